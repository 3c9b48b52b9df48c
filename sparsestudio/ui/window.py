"""The main window: workspaces, and what is dropped, pasted or left unsaved."""

from collections.abc import Sequence
from pathlib import Path
from traceback import print_exception
from typing import Any

from PySide6.QtCore import QMimeData, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QImage
from PySide6.QtWidgets import QApplication, QMainWindow, QStackedWidget

from ..engine.core.errors import explain
from ..files import matrices
from ..files.pictures.reading import READ
from ..files.places import RESOURCES
from ..lessons.frames import Opening
from ..workflows.document import Document
from ..workflows.history import History
from ..workflows.projects import SUFFIX, Training
from . import dialogs, jobs, theme
from .clipboard import local_files, picture_of
from .menus import MenuBar
from .recovery import Recovery
from .restore.workspace import RestoreWorkspace
from .session import Session
from .status import Banner, Offer, StatusBar
from .warm_up import warm_up
from .widgets.basics import STRETCH, Segments, button, column, expanding, row
from .workspace import Workspace

USUAL_SIZE = QSize(1340, 860)
WORKSPACES = {
    "restore": ("Restore", "", "Denoise, inpaint, upscale or deblur a picture"),
    "train": ("Train", "", "Learn a model, and watch it answer the sliders"),
    "explore": ("Explore", "", "Look inside any model"),
    "lessons": ("Lessons", "", "Short guided demonstrations"),
}


def _later_workspace(name: str) -> type[Workspace]:
    """Loaded when one is first shown, so that the window does not wait for the plotting library."""
    from .explore.workspace import ExploreWorkspace
    from .lessons.workspace import LessonsWorkspace
    from .train.workspace import TrainWorkspace

    return {"train": TrainWorkspace, "explore": ExploreWorkspace, "lessons": LessonsWorkspace}[name]


class Window(QMainWindow):
    """The main window, which shows one of the four workspaces at a time."""

    def __init__(self) -> None:
        super().__init__()
        self.session = session = Session()
        self._apply_theme()
        self.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
        self.setAcceptDrops(True)
        self.restore = RestoreWorkspace(session)
        self.workspaces: dict[str, Workspace] = {"restore": self.restore}
        self.stack = expanding(QStackedWidget())
        self.stack.addWidget(self.restore)
        self.tabs = Segments(WORKSPACES, look="tabs")
        self.tabs.chosen.connect(self.show_workspace)
        self.export_button = button("Export", self.export, "export", primary=True)
        opener = button("Open", self.choose_files, "folder-open")
        bar = row(self.tabs, STRETCH, opener, self.export_button, margin=(10, 6), role="bar")
        self.banner = Banner(session)
        self.setCentralWidget(column(bar, Offer(session), self.banner, self.stack, gap=0))
        self.setStatusBar(StatusBar(session))
        self.menus = MenuBar(session, self.restore, self.tabs)
        self.setMenuBar(self.menus)
        self.menus.open_wanted.connect(self.choose_files)
        self.menus.export_wanted.connect(self.export)
        self.menus.paste_wanted.connect(self._paste)
        self.menus.theme_chosen.connect(self.set_theme)
        session.current_changed.connect(self._follow_document)
        session.documents_changed.connect(self._follow_document)
        session.workspace_wanted.connect(self.tabs.choose)
        session.opening_wanted.connect(self.present)
        self._follow_document()
        self.stack.setFocus()
        self._place()
        QApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self.recovery = Recovery(session, self._unsaved_training, self._resume_training)
        self.recovery.take_up()
        if session.had_damaged_settings:
            session.fail(
                "Part of the settings file was damaged, so those settings are back at their defaults."
            )

    def workspace(self, name: str) -> Workspace:
        """The workspace of that name, which is made when it is first needed."""
        if name not in self.workspaces:
            self.workspaces[name] = _later_workspace(name)(self.session)
            self.stack.addWidget(self.workspaces[name])
        return self.workspaces[name]

    def _unsaved_training(self) -> Training | None:
        return self.workspaces.get("train", self.restore).unsaved_training()

    def _resume_training(self, run: Training) -> bool:
        self.tabs.choose("train")
        return self.workspace("train").resume_training(run)

    def show_workspace(self, name: str) -> None:
        """Brings a workspace to the front."""
        self.stack.setCurrentWidget(self.workspace(name))
        self._follow_document()

    def present(self, opening: Opening) -> None:
        """Goes on from a lesson, in the workspace that it names."""
        self.tabs.choose(opening.workspace)
        self.workspace(opening.workspace).present(opening)

    def export(self) -> None:
        """Exports from the workspace on show."""
        self.workspace(self.tabs.current).export()

    def warm_up(self) -> None:
        """Gets the usual models ready in the background."""
        self.session.in_background("Getting ready", warm_up, lambda _: None)

    def report_fault(self, kind: type[BaseException], error: BaseException, trace: Any) -> None:
        """Prints an error that nothing caught, and says it in the window."""
        print_exception(error)
        self.session.fail(explain(error))

    def set_theme(self, name: str) -> None:
        """Chooses a theme, and remembers it."""
        self.session.settings.setValue("theme", name)
        self._apply_theme()

    def _apply_theme(self) -> None:
        theme.apply(str(self.session.settings.value("theme", "system")))

    def _place(self) -> None:
        """As it was left, or else as large as suits the screen."""
        if not self.restoreGeometry(self.session.stored_layout("geometry")):
            self.resize(USUAL_SIZE.boundedTo(self.screen().availableSize() * 0.92))
            if self.size() != USUAL_SIZE:
                self.setWindowState(Qt.WindowState.WindowMaximized)

    def _follow_document(self) -> None:
        document = self.session.current
        # Qt takes [*] in a title for its own marker, unless it is doubled.
        name = f"{document.name.replace('[*]', '[*][*]')} – " if document else ""
        self.setWindowTitle(f"{name}SparseStudio")
        self.export_button.setEnabled(document is not None or self.tabs.current != "restore")
        for action in self.menus.picture_actions:
            action.setEnabled(document is not None and self.tabs.current == "restore")

    def open(self, paths: Sequence[Path]) -> None:
        """Gives files to the workspace on show."""
        is_project = any(path.suffix.lower() == SUFFIX for path in paths)
        self.workspace("restore" if is_project else self.tabs.current).receive(paths)

    def choose_files(self) -> None:
        """Asks for files. Pictures open in Restore, and the rest as if it were dropped."""
        paths = dialogs.choose_documents(self)
        if {path.suffix.lower() for path in paths} <= {*READ} - {*matrices.SUFFIXES}:
            self.session.open(paths)
        else:
            self.open(paths)

    def receive(self, data: QMimeData | None) -> None:
        """Takes what is dropped or pasted: files, or a picture from another program."""
        if data and (paths := local_files(data)):
            self.open(paths)
        elif data and data.hasImage():
            picture = picture_of(QImage(data.imageData()))
            self.session.add([Document.of(History(picture))])
        else:
            self.session.fail("There is no picture or file to take.")

    def _paste(self) -> None:
        self.receive(QApplication.clipboard().mimeData())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls() or event.mimeData().hasImage():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.receive(event.mimeData())

    def closeEvent(self, event: QCloseEvent) -> None:
        unsaved = [what for workspace in self.workspaces.values() for what in workspace.unsaved()]
        if failure := self.recovery.keep_for_next_start():
            names = [each.name for each in self.session.documents if each.is_unsaved]
            unsaved += [*names, f"\nThey cannot be kept for the next start: {failure}"] * bool(
                names
            )
        if unsaved and not dialogs.confirm(
            self, "Not saved yet:\n" + "\n".join(unsaved), "Quit anyway"
        ):
            event.ignore()
            return
        self.session.settings.setValue("geometry", self.saveGeometry())
        self.session.closing.emit()
        self.session.settings.sync()
        self.hide()
        for timer in self.findChildren(QTimer):  # or one could start a job that nothing ends
            timer.stop()
        jobs.Job.stop_all(wait=True)
        self.recovery.close()
