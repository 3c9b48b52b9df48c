"""Keeping a document's results up with its steps."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal

from ...workflows.auto import Auto
from ...workflows.document import Document
from ...workflows.history import Steps
from ...workflows.previewing import Request
from ...workflows.steps import Applied, Decided, Known, apply_each, deciding
from .. import jobs
from ..session import Session

WORKING = "Working out the steps"


class Follower(QObject):
    """Works out one step that is due, as far as its preview has not, and tells the history."""

    advanced = Signal()
    failed = Signal(str)

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self.session = session
        self._steps: Steps = ()  # those that lead to the result in hand
        self._stop: Callable[[], None] = lambda: None

    def keep_to(self, request: Request | None) -> None:
        """Gives up a result that is no longer the one asked for."""
        if self._steps and not (request and request.steps == self._steps):
            self._stop()

    def finish(self, document: Document, request: Request, known: Known | None = None) -> None:
        """Works out the last step of a request, unless that is under way."""

        def finished(last: Applied) -> None:
            history.learn(request.steps, last.results)
            shown = last.results[-1]
            jobs.call(lambda: history.spill(shown), lambda _: None, self.session.fail)
            self.advanced.emit()
            if last.remarks and request.step in history.steps:
                self.session.tell(" ".join(dict.fromkeys(last.remarks)))

        def decided(last: Decided) -> None:
            if self.session.choices.is_editing:  # the places of later steps are about to change
                self.session.choices.close_step()
            history.expand(request.step, last.steps)
            self.session.tell(last.sentence)
            self.advanced.emit()

        def ended() -> None:
            self._steps = ()

        if request.steps != self._steps:
            history, self._steps = document.history, request.steps
            picture, left = history.reached(request.steps)
            follow = partial(self.session.follow, WORKING, ended=ended, fail=self.failed.emit)
            if isinstance(request.step.task, Auto):
                self._stop = follow(deciding(picture, request.step), decided)
            else:
                self._stop = follow(apply_each(picture, left, known), finished)
