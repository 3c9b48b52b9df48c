"""The list of a composite's channels."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from ...workflows.channels import USUAL_COLOURS
from ...workflows.display import Display
from ...workflows.document import Document
from ..widgets.drawing import colours_of, cropped_icon, to_qimage

SWATCH = QSize(14, 14)
TIP = (
    "Tick the channels to show together. Contrast, findings and measurements are of the chosen one."
)


def _swatch(display: Display) -> QIcon:
    """The brighter half of its colours."""
    ramp = to_qimage(colours_of(display)[None, 128:]).scaled(SWATCH * 4)
    return cropped_icon(ramp, *(SWATCH * 4).toTuple())


class ChannelList(QListWidget):
    """Each channel's colour and name, with a tick that puts it into the composite."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.document: Document | None = None
        self._listed: object = None
        self.setAccessibleName("Channels on show")
        self.setToolTip(TIP)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setIconSize(SWATCH)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.currentRowChanged.connect(self._choose)
        self.itemChanged.connect(self._tick)

    def show_document(self, document: Document) -> None:
        """Follows a document's channels; hidden if it has but one."""
        self.document, channels = document, document.channels
        self.setVisible(len(channels) > 1)
        self.blockSignals(True)
        looks = [
            (each.name, each.display.colour_map, each.display.own_colours) for each in channels
        ]
        if looks != self._listed:
            self._listed = looks
            self.clear()
            for channel in channels:
                self.addItem(QListWidgetItem(_swatch(channel.display), channel.name))
        for index, channel in enumerate(channels):
            is_on = channel.is_ticked
            self.item(index).setCheckState(
                Qt.CheckState.Checked if is_on else Qt.CheckState.Unchecked
            )
        self.setCurrentRow(document.channel)
        self.setMinimumHeight(self.sizeHintForRow(0) * min(len(channels), 4) + 2)
        self.setMaximumHeight(self.sizeHintForRow(0) * min(len(channels), len(USUAL_COLOURS)) + 2)
        self.blockSignals(False)

    def _choose(self, index: int) -> None:
        if self.document and index >= 0:
            self.document.choose_channel(index)
            self.changed.emit()

    def _tick(self, item: QListWidgetItem) -> None:
        if self.document:
            self.document.tick_channel(self.row(item), item.checkState() == Qt.CheckState.Checked)
            self.changed.emit()
