"""The main window's menus, with their shortcuts."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar, QMessageBox

from .. import __version__
from ..files import samples
from ..files.pictures.sequences import has_frames
from . import dialogs, theme
from .restore.workspace import RestoreWorkspace
from .session import Session
from .widgets.basics import Segments

Keys = QKeySequence.StandardKey


def _add(menu: QMenu, text: str, act: Callable[[], object], keys: str | Keys = "") -> QAction:
    action = menu.addAction(text, lambda: act())
    action.setShortcuts(keys if isinstance(keys, Keys) else QKeySequence.listFromString(keys))
    return action


class MenuBar(QMenuBar):
    """File, Edit, View and Help. What only the window can do, it asks for by a signal."""

    open_wanted = Signal()
    export_wanted = Signal()
    paste_wanted = Signal()
    theme_chosen = Signal(str)

    def __init__(self, session: Session, restore: RestoreWorkspace, tabs: Segments) -> None:
        super().__init__()
        self.session = session
        self.picture_actions: list[QAction] = []  # those that need a picture in Restore
        output, reuse, canvas = restore.output, restore.reuse, restore.stage.canvas

        def add_for_picture(*arguments: Any) -> None:
            self.picture_actions.append(_add(*arguments))

        file, edit, view, about = map(self.addMenu, ("&File", "&Edit", "&View", "&Help"))
        _add(file, "&Open…", self.open_wanted.emit, Keys.Open)
        _add(file, "Open &frames…", self._open_frames, "Ctrl+Shift+O")
        self.recent = file.addMenu("Open &recent")
        self.recent.aboutToShow.connect(self._list_recent)
        included = file.addMenu("Open sa&mple")
        for sample in samples.samples():
            _add(included, sample.title, partial(session.open_sample, sample))
        _add(file, "&Export…", self.export_wanted.emit, "Ctrl+S; Ctrl+E")
        add_for_picture(file, "Export all pic&tures…", output.export_all, "Ctrl+Shift+E")
        add_for_picture(file, "E&xport frames…", output.export_frames)
        file.aboutToShow.connect(partial(self._offer_frames, self.picture_actions[-1]))
        add_for_picture(file, "Save &project…", reuse.save_project, "Ctrl+Shift+S")
        add_for_picture(file, "&Close", restore.close_document, "Ctrl+W")
        add_for_picture(file, "Close a&ll", restore.close_all, "Ctrl+Shift+W")
        file.addSeparator()
        _add(file, "&Batch…", reuse.open_batch, "Ctrl+B")
        add_for_picture(file, "&Save recipe…", reuse.save_recipe)
        add_for_picture(file, "&Apply recipe…", output.choose_recipe)
        file.addSeparator()
        _add(file, "&Quit", lambda: self.window().close(), "Ctrl+Q")

        add_for_picture(edit, "&Undo", restore.undo, Keys.Undo)
        add_for_picture(edit, "&Redo", restore.redo, "Ctrl+Shift+Z; Ctrl+Y")
        add_for_picture(edit, "&Apply", restore.apply, "Ctrl+Return")
        edit.addSeparator()
        _add(edit, "&Paste picture", self.paste_wanted.emit, Keys.Paste)
        add_for_picture(edit, "Copy steps as a &command", reuse.copy_command)
        add_for_picture(edit, "Copy steps as P&ython", reuse.copy_python)

        for number, (name, tab) in enumerate(tabs.buttons.items(), 1):
            _add(view, tab.text(), partial(tabs.choose, name), f"Alt+{number}")
        view.addSeparator()
        add_for_picture(view, "&Next picture", partial(restore.show_next, 1), "PgDown")
        add_for_picture(view, "&Previous picture", partial(restore.show_next, -1), "PgUp")
        add_for_picture(view, "Zoom &in", lambda: canvas.zoom_by(2**0.5), "Ctrl++; Ctrl+=")
        add_for_picture(view, "Zoom &out", lambda: canvas.zoom_by(2**-0.5), Keys.ZoomOut)
        add_for_picture(view, "&Fit", canvas.fit, "Ctrl+0")
        add_for_picture(view, "&Actual pixels", canvas.show_actual_pixels, "Ctrl+1")
        view.addSeparator()
        themes, group = view.addMenu("&Theme"), QActionGroup(self)
        for name in ("system", *theme.THEMES):
            action = group.addAction(
                _add(themes, name.capitalize(), partial(self.theme_chosen.emit, name))
            )
            action.setCheckable(True)
            action.setChecked(name == session.settings.value("theme", "system"))
        _add(about, "&About SparseStudio", self._show_about)

    def _open_frames(self) -> None:
        self.session.open_frames(
            dialogs.choose_folder(self, "Open numbered frames as one sequence")
        )

    def _offer_frames(self, action: QAction) -> None:
        document = self.session.current
        action.setVisible(bool(document and has_frames(document.picture)))

    def _show_about(self) -> None:
        credits = "\n".join(sample.credit for sample in samples.samples())
        text = f"SparseStudio {__version__}\nImage restoration with learned sparse models."
        QMessageBox.about(self, "About SparseStudio", f"{text}\n\nSamples:\n{credits}")

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in self.session.recent():
            self.recent.addAction(path.name.replace("&", "&&"), partial(self.session.open, [path]))
        if self.recent.isEmpty():
            self.recent.addAction("Nothing yet").setEnabled(False)
