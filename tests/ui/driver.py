"""Works the window with clicks and keys, and answers its dialogs."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QImage, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QInputDialog

from sparsestudio.ui import dialogs
from sparsestudio.ui.widgets.paper_dialog import PaperDialog
from sparsestudio.ui.window import Window
from sparsestudio.workflows.previewing import tiles_in

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def full(_):
    """Stands in for a call that finds the disk full."""
    raise OSError(28, "No space left on device")


class Driver:
    def __init__(self, qtbot, monkeypatch):
        self.qtbot, self.answer, self.agrees = qtbot, "", True
        self.failures, self.questions = [], []
        monkeypatch.setattr(
            QFileDialog, "getSaveFileName", lambda *given: (str(self.answer), given[-1])
        )
        monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(self.answer)], ""))
        monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(self.answer))
        monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: (str(self.answer), True))
        monkeypatch.setattr(
            dialogs,
            "confirm",
            lambda _, question, __: self.questions.append(question) or self.agrees,
        )
        monkeypatch.setattr(PaperDialog, "exec", lambda dialog: self.size_figure(dialog))
        self.size_figure = lambda dialog: True  # the sizes that it offers are accepted
        self.window = window = Window()
        qtbot.addWidget(window)  # one that is left over slows every later change of theme
        self.session = window.session
        self.choices = window.session.choices
        self.choices.select("denoise")  # Auto has tests of its own, and takes longer
        self.restore = window.restore
        self.panel = window.restore.panel
        self.session.told.connect(
            lambda message, is_failure: is_failure and self.failures.append(message)
        )
        window.showNormal()
        window.resize(1366, 740)
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=120_000)

    def settle(self):
        self.until(lambda: not self.window.statusBar().work and self.is_preview_at_rest())
        self.until(self.are_tallies_shown)

    def are_tallies_shown(self):
        job = self.restore.tallier.job
        is_idle = not job or (job._resting and not job._arrived)
        return is_idle and all(each.is_up_to_date for each in self.restore.viewer.tallies)

    def is_preview_at_rest(self):
        """Whether all that is in view is up to date."""
        preview = self.restore.preview
        if preview._waiting or not preview.current:
            return not preview.is_active
        return set(tiles_in(preview.view, preview.current.restoration)) <= preview.done.keys()

    def click(self, text, answer=None, within=None):
        self.answer = answer or self.answer
        (button,) = [
            each
            for each in (within or self.window).findChildren(QAbstractButton)
            if each.isVisible() and text in (each.text(), each.toolTip())
        ]
        assert button.isEnabled()
        QTest.mouseClick(button, LEFT)

    def enter(self, name):
        """Clicks a workspace's tab, and returns the workspace."""
        self.click(name.capitalize())
        return self.window.workspace(name)

    def press(self, keys, answer=None):
        self.answer = answer or self.answer
        QTest.keySequence(self.window, keys)

    def type(self, control, text):
        control.entry.selectAll()
        QTest.keyClicks(control.entry, str(text))
        QTest.keyClick(control.entry, Qt.Key.Key_Return)

    def choose(self, box, key):
        box.setCurrentIndex(box.findData(key))
        box.activated.emit(box.currentIndex())

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(Path(path).absolute())) for path in paths])
        self.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, LEFT, PLAIN))
        self.settle()

    def drag(self, widget, start, end):
        start, end = (
            each.toPoint() if isinstance(each, QPointF) else QPoint(*each) for each in (start, end)
        )
        QTest.mousePress(widget, LEFT, PLAIN, start)
        QTest.mouseMove(widget, end)
        QTest.mouseRelease(widget, LEFT, PLAIN, end)

    def hover(self, widget, point):
        """Unlike QTest's, this does not depend on which window is on top."""
        none = Qt.MouseButton.NoButton
        QApplication.sendEvent(
            widget, QMouseEvent(QEvent.Type.MouseMove, QPointF(point), QPointF(), none, none, PLAIN)
        )

    def export(self, name):
        self.press("Ctrl+S", name)
        self.until(Path(name).exists)
        self.settle()
        return Path(name)

    def on_screen(self, x, y):
        """The colour that the canvas shows at the middle of a pixel of the picture."""
        canvas = self.restore.stage.canvas
        canvas.grab()  # the first frame may be a glimpse
        image = canvas.grab().toImage().convertToFormat(QImage.Format.Format_RGB32)
        return np.array(
            image.pixelColor(canvas.point(QPointF(x + 0.5, y + 0.5)).toPoint()).getRgb()[:3]
        )
