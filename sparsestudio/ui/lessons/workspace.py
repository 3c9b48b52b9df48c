"""Lessons: a question, a control or two, a live picture, and what to notice."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QLabel

from ...engine.core.errors import InputError
from ...engine.core.runs import Run
from ...engine.core.settings import Settings
from ...engine.core.threads import serial_blas
from ...lessons import texts
from ...lessons.frames import Frame
from .. import jobs
from ..session import Session
from ..widgets.basics import STRETCH, button, column, combo, fill, label, refill, row, scrolling
from ..widgets.figures import export
from ..widgets.sliders import Form, short
from ..workspace import Workspace
from .stage import Stage

WIDTH = 380
PRESENTING = "* { font-size: 15pt; } [role=question] { font-size: 21pt; }"


def _prose() -> QLabel:
    widget = label(wrap=True)
    widget.setTextFormat(Qt.TextFormat.RichText)  # `typeset` escapes what a lesson's author wrote
    return widget


class LessonsWorkspace(Workspace):
    """The workspace that leads through the lessons, step by step."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.job: jobs.Job[Frame] | None = None
        self.frame: Frame | None = None
        self.lessons, failures = texts.lessons()
        self.place, self.form = (0, 0), Form(Settings)
        self.menu = combo(
            "Lesson", {str(n): f"{n}. {lesson.title}" for n, lesson in enumerate(self.lessons, 1)}
        )
        self.menu.setMaxVisibleItems(20)
        self.counter, self.question = label(role="muted"), label(role="question", wrap=True)
        self.text = _prose()
        self.notice = _prose()
        self.figures = label(role="figure", wrap=True)
        self.controls = column()
        self.back = button("Back", lambda: self.advance(-1), "caret-left")
        self.next = button("Next", lambda: self.advance(1), primary=True)
        self.presenter = button("Present", self.toggle_presenting, "projector-screen")
        self.opener = button("Open in the workspace", self._open, "arrow-square-out")
        self.panels = Stage()
        self.panels.moved.connect(self._drag)
        self.dragged: dict[str, object] = {}
        notice = column(label("Notice", "heading"), self.notice, margin=10, gap=2, role="aside")
        parts = self.counter, self.question, self.text, self.controls, self.figures, notice
        page = column(*parts, STRETCH, margin=(16, 0), gap=10)
        self.side = column(
            column(self.menu, margin=(16, 12)),
            scrolling(page),
            column(row(self.opener, self.presenter), row(self.back, self.next), margin=(16, 10)),
            gap=0,
        )
        self.side.setFixedWidth(WIDTH)
        self.screen_ = row(self.side, self.panels, gap=0, role="screen")
        fill(self, self.screen_)
        self.menu.activated.connect(lambda index: self.show_step(index, 0))
        for keys, action in (
            ("PgDown", lambda: self.advance(1)),
            ("PgUp", lambda: self.advance(-1)),
            ("F5", self.toggle_presenting),
            ("Esc", self._leave),
        ):
            QShortcut(keys, self.screen_, action)
        session.closing.connect(self._leave)
        if failures:
            session.fail(" ".join(failures[:3]))

    @property
    def step(self) -> texts.LessonStep:
        """The lesson's step that is on show."""
        return self.lessons[self.place[0]].steps[self.place[1]]

    @property
    def settings(self) -> Settings:
        """The step's settings, as the user has moved them."""
        return replace(self.step.start, **self.dragged | self.form.values())

    def _drag(self, values: dict[str, object]) -> None:
        self.dragged |= values
        self.form.set_values(values)
        self.form.changed.emit()

    def showEvent(self, event: object) -> None:
        if not self.job:
            self.show_step(*self.place)

    def hideEvent(self, event: object) -> None:
        if not self.screen_.isWindow():
            self._stop()

    def _stop(self) -> None:
        if self.job:
            self.job.stop()
        self.job = None
        self.session.rest(self)

    def receive(self, paths: Sequence[Path]) -> None:
        if paths[0].suffix.lower() != ".toml":
            super().receive(paths)
            return
        try:
            self.lessons.append(texts.read_lesson(paths[0]))
        except InputError as error:
            self.session.fail(str(error))
        else:
            self.menu.addItem(f"{len(self.lessons)}. {self.lessons[-1].title}")
            self.show_step(len(self.lessons) - 1, 0)

    def export(self) -> None:
        export(self.panels, self.lessons[self.place[0]].title)

    def advance(self, direction: int) -> None:
        """Goes a step forwards (1) or back (−1), into the next lesson if need be."""
        places = [
            (number, step)
            for number, lesson in enumerate(self.lessons)
            for step in range(len(lesson.steps))
        ]
        if 0 <= (index := places.index(self.place) + direction) < len(places):
            self.show_step(*places[index])

    def show_step(self, lesson: int, number: int) -> None:
        """Shows a step of a lesson, both counted from 0, and starts its demonstration."""
        self._stop()
        self.place, self.frame, steps = (lesson, number), None, self.lessons[lesson].steps
        step, self.dragged = self.step, {}
        self.menu.setCurrentIndex(lesson)
        self.counter.setText(f"Step {number + 1} of {len(steps)}")
        self.question.setText(step.question)
        self.text.setText(texts.typeset(step.text))
        self.notice.setText(texts.typeset(step.notice))
        self.figures.clear()
        self.back.setEnabled(self.place != (0, 0))
        self.next.setEnabled(self.place != (len(self.lessons) - 1, len(steps) - 1))
        self.next.setText("Next" if number + 1 < len(steps) else "Next lesson")
        self.opener.setText(f"Open in {step.demo.opening(step.start).workspace.capitalize()}")
        self.form = Form(step.demo.settings, step.controls)
        self.form.set_values(step.start.values())
        refill(self.controls, self.form)
        self.form.changed.connect(lambda: self.job.send(self.settings) if self.job else None)

        def run() -> Run[Frame]:
            with serial_blas():
                yield from step.demo.run(step.start)

        self.job = jobs.Job(run(), self._show, self.session.fail, resident=True, interval=0.04)

    def _show(self, arrived: list[Frame]) -> None:
        self.frame = frame = arrived[-1]
        self.panels.show_frame(frame)
        figures = {name: short(n) if n < 1e3 else f"{n:.0f}" for name, n in frame.figures.items()}
        self.figures.setText("\n".join(f"{name}: {text}" for name, text in figures.items()))
        self.session.busy.emit(self, "Computing", frame.progress, None)

    def toggle_presenting(self) -> None:
        """Enters or leaves a full-screen window with large type."""
        is_starting = not self.screen_.isWindow()
        self.screen_.setWindowFlag(Qt.WindowType.Window, is_starting)
        self.screen_.setStyleSheet(PRESENTING * is_starting)
        self.side.setFixedWidth(
            max(self.screen().size().width() // 3, 540) if is_starting else WIDTH
        )
        self.presenter.setText("Leave (Esc)" if is_starting else "Present")
        self.screen_.showFullScreen() if is_starting else self.screen_.showNormal()
        self.layout().invalidate()  # type: ignore[union-attr]

    def _leave(self) -> None:
        if self.screen_.isWindow():
            self.toggle_presenting()

    def _open(self) -> None:
        self._leave()
        self.session.opening_wanted.emit(self.step.demo.opening(self.settings))
