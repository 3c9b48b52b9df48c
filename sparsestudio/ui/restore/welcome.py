"""What shows while no image is open: a drop target, and the samples."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QFrame, QToolButton, QWidget

from ...files.samples import FOLDER, Sample, samples
from ..session import Session
from ..widgets.basics import STRETCH, button, column, fill, label, row, styled
from ..widgets.drawing import cropped_icon

TILE = QSize(150, 108)


def _centred(*children: QWidget, gap: int = 6) -> QFrame:
    return row(STRETCH, *children, STRETCH, gap=gap)


class Welcome(QFrame):
    """The first page: a place to drop a picture, and a tile for each sample."""

    def __init__(self, session: Session, choose: Callable[[], object]) -> None:
        super().__init__()
        self.session = session
        self.samples = {sample.title: self._tile(sample) for sample in samples()}
        target = column(
            _centred(label("Drop a picture here", "title")),
            _centred(label("or paste one. PNG, JPEG, TIFF, 16-bit stacks and more.", "muted")),
            _centred(button("Open a picture…", choose, "folder-open", primary=True)),
            margin=(120, 56),
            gap=14,
            role="drop",
        )
        fill(
            styled(self, "stage"),
            STRETCH,
            _centred(target),
            column(_centred(label("Or try a sample", "heading")), _centred(*self.samples.values())),
            STRETCH,
            margin=16,
            gap=36,
        )

    def _tile(self, sample: Sample) -> QToolButton:
        tile = styled(QToolButton(), "sample")
        picture = QImage(str(FOLDER / (sample.guide or sample.file)))
        tile.setIcon(cropped_icon(picture, 2 * TILE.width(), 2 * TILE.height()))
        tile.setIconSize(TILE)
        tile.setText(sample.title)
        tile.setToolTip(sample.credit)
        tile.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        tile.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        tile.clicked.connect(lambda: self.session.open_sample(sample))
        return tile
