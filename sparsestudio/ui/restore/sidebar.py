"""The open images, the steps taken on the current one, and how it is displayed."""

from html import escape
from weakref import WeakKeyDictionary

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem

from ...engine.core.image import thinned
from ...workflows.document import Document
from ...workflows.mask import MaskEditor
from ...workflows.opening import titles
from ..session import Session
from ..widgets.basics import STRETCH, Fold, combo, fill, label, row, tool, with_keys
from ..widgets.drawing import composite, cropped_icon
from .channels import ChannelList
from .contrast import Contrast
from .steps import StepList

THUMBNAIL = 40
MEANINGS = {"colours": "Colours", "apart": "Separate channels"}
MEANINGS_TIP = (
    "<p>Colours are restored together, and a fourth channel is their transparency.</p>"
    "<p>Separate channels, such as stains or bands, are each restored alone.</p>"
)


def _listing[W: QListWidget](widget: W, name: str) -> W:
    widget.setAccessibleName(name)
    widget.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    widget.setTextElideMode(Qt.TextElideMode.ElideMiddle)
    widget.setMinimumHeight(60)
    return widget


class Sidebar(QFrame):
    """The lists of open images and of steps, what the channels are, and the display's controls."""

    close_wanted = Signal()
    undo_wanted = Signal()
    redo_wanted = Signal()
    apart_chosen = Signal(bool)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.thumbnails: WeakKeyDictionary[Document, QIcon] = WeakKeyDictionary()
        self.images = _listing(QListWidget(), "Open images")
        self.steps = _listing(StepList(), "Steps")
        self.images.setIconSize(QSize(THUMBNAIL, THUMBNAIL))
        self.undo = tool("arrow-u-up-left", with_keys("Undo", "Ctrl+Z"), self.undo_wanted.emit)
        self.redo = tool(
            "arrow-u-up-right", with_keys("Redo", "Ctrl+Shift+Z"), self.redo_wanted.emit
        )
        self.contrast = Contrast(session)
        self.display = Fold("Display", self.contrast)
        self.meaning = combo("Channels", MEANINGS)
        self.meaning.setToolTip(MEANINGS_TIP)
        self.meaning.activated.connect(
            lambda: self.apart_chosen.emit(self.meaning.currentData() == "apart")
        )
        self.composite = ChannelList()
        self.channels = Fold("Channels", self.meaning, self.composite)
        close = tool("x", with_keys("Close this image", "Ctrl+W"), self.close_wanted.emit)
        images = row(label("Images", "heading"), STRETCH, close), self.images
        steps = row(label("Steps", "heading"), STRETCH, self.undo, self.redo, gap=0), self.steps
        fill(self, *images, *steps, self.channels, self.display, margin=(10, 8), gap=4)
        self.setMinimumWidth(170)
        self.images.currentRowChanged.connect(lambda index: session.show(session.documents[index]))
        session.documents_changed.connect(self._list_images)
        session.current_changed.connect(self._mark_current)
        session.save_ended.connect(self._name_images)
        self.wants_display = False  # besides for a composite, which opens it
        self.display.toggled.connect(lambda is_open: setattr(self, "wants_display", is_open))

    def _list_images(self) -> None:
        documents, scrolled = self.session.documents, self.images.verticalScrollBar().value()
        with QSignalBlocker(self.images):
            self.images.clear()
            for document in documents:
                self.images.addItem(item := QListWidgetItem(self._thumbnail(document), ""))
                item.setToolTip(f"<p>{escape(str(document.path or document.name))}</p>")
        self._name_images()
        self.images.doItemsLayout()
        self.images.verticalScrollBar().setValue(scrolled)
        self._mark_current()

    def _name_images(self) -> None:
        documents = self.session.documents
        for index, (document, title) in enumerate(zip(documents, titles(documents), strict=True)):
            name, *notes = filter(None, [*title.split("\n"), document.status])
            if item := self.images.item(index):
                item.setText("\n".join([name, " · ".join(notes)]).strip())

    def _mark_current(self) -> None:
        """The list itself must stay as it is, since a click on it may still be under way."""
        if self.session.current in self.session.documents:
            with QSignalBlocker(self.images):
                self.images.setCurrentRow(self.session.documents.index(self.session.current))

    def _thumbnail(self, document: Document) -> QIcon:
        if document not in self.thumbnails:
            planes = [document.image.planes[index] for index in document.planes("")[0]]
            displays = [document.channels[index].display for index in document.shown_channels]
            small, side = composite(planes, displays, thinned(planes[0].shape)), 2 * THUMBNAIL
            self.thumbnails[document] = cropped_icon(small, side, side)
        return self.thumbnails[document]

    def show_channels(self, document: Document) -> None:
        """Shows what a document's channels are taken as. For a photo, that stays folded away."""
        is_composite = len(document.channels) > 1
        self.channels.setVisible(is_composite or document.is_apart is not None)
        self.channels.set_open(is_composite or document.is_switched)
        self.display.set_open(self.wants_display or is_composite)
        self.meaning.setVisible(document.is_apart is not None)
        self.meaning.setCurrentIndex(
            self.meaning.findData("apart" if document.is_apart else "colours")
        )

    def show_steps(self, document: Document, editor: MaskEditor | None) -> None:
        """Lists a document's steps. Undo and Redo also count the strokes of `editor`."""
        self.steps.show_document(document)
        self._name_images()
        self.undo.setEnabled(bool(document.history.done or (editor and editor.done)))
        self.redo.setEnabled(bool(document.history.undone or (editor and editor.undone)))
