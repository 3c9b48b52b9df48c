"""How the window speaks: a banner for sentences, and a status bar for work under way."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QProgressBar, QStatusBar

from .session import Session
from .widgets.basics import button, fill, label, styled, tool

NOTICE_MILLISECONDS = 6000
MOST_LINES = 4


class Banner(QFrame):
    """A bar that shows the last failure until something succeeds, or another picture is shown.

    Files that were not saved stay on it until they are, or until it is dismissed.
    """

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.text = label(wrap=True)
        self.unsaved: dict[str, str] = {}  # why, by the file's name
        dismiss = tool("x", "Dismiss", self._dismiss)
        fill(styled(self, "error"), self.text, dismiss, across=True, margin=(14, 4))
        session.save_ended.connect(lambda name, why: self.unsaved.update({name: why}))
        session.told.connect(lambda message, is_failure: self._say(message * is_failure))
        session.current_changed.connect(self._say)
        self.hide()

    def _dismiss(self) -> None:
        self.unsaved.clear()
        self._say()

    def _say(self, failure: str = "") -> None:
        lines = dict.fromkeys(filter(None, (*self.unsaved.values(), failure)))
        self.text.setText("\n".join([*lines][-MOST_LINES:]))
        self.setVisible(bool(lines))


class Offer(QFrame):
    """Questions that wait, one at a time, without being in the way."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.text = label(wrap=True)
        self.waiting: list[tuple[str, str, tuple[Callable[[], object], ...]]] = []
        self.accept = button("", lambda: self._answer(0), primary=True)
        discard = button("Discard", lambda: self._answer(1))
        fill(styled(self, "bar"), self.text, self.accept, discard, across=True, margin=(14, 6))
        session.offered.connect(self._offer)
        self.hide()

    def _offer(self, text: str, action: str, *answers: Callable[[], object]) -> None:
        self.waiting.append((text, action, answers))
        self._show_first()

    def _show_first(self) -> None:
        self.setVisible(bool(self.waiting))
        for text, action, _ in self.waiting[:1]:
            self.text.setText(text)
            self.accept.setText(action)

    def _answer(self, index: int) -> None:
        *_, answers = self.waiting.pop(0)
        self._show_first()
        answers[index]()


class StatusBar(QStatusBar):
    """Shows the pixel under the pointer, passing news, and the latest work with its Stop button."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.pointer = label(role="muted")
        self.notice = label(role="figure")
        self.doing = label(role="muted")
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedWidth(140)
        self.stop = styled(tool("stop-fill", "Stop", self._stop), "small")
        self.work: dict[object, tuple[str, float, Callable[[], None] | None]] = {}
        self.fading = QTimer(self, singleShot=True, interval=NOTICE_MILLISECONDS)
        self.fading.timeout.connect(self.notice.clear)
        self.setSizeGripEnabled(False)
        self.setContentsMargins(10, 0, 10, 0)
        self.notice.setMinimumWidth(1)  # a long name must not widen the window
        self.addWidget(self.pointer)
        self.addWidget(self.notice, 1)
        for part in (self.doing, self.bar, self.stop):
            self.addPermanentWidget(part)
        session.pointed.connect(self.pointer.setText)
        session.told.connect(self._say)
        session.busy.connect(self._follow)
        self._follow(None, "", 1.0, None)

    def _say(self, message: str, is_failure: bool) -> None:
        self.notice.setText("" if is_failure else message)
        self.fading.start()

    def _follow(
        self, who: object, what: str, progress: float, stop: Callable[[], None] | None
    ) -> None:
        self.work[who] = what, progress, stop
        if progress >= 1:
            del self.work[who]
        what, progress, stop = next(reversed(self.work.values()), ("", 1.0, None))
        self.doing.setText(what)
        self.bar.setVisible(progress < 1)
        self.bar.setMaximum(0 if progress < 0 else 100)
        self.bar.setValue(int(100 * progress))
        self.stop.setVisible(stop is not None)

    def _stop(self) -> None:
        if stop := next(reversed(self.work.values()))[2]:
            stop()
