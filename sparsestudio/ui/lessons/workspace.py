"""Lessons: a question, a control or two, a live picture, and something to do or to notice."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QWidget

from ...engine.core.errors import InputError, explain
from ...engine.core.settings import Settings
from ...files import matrices
from ...files.pictures.reading import READ
from ...lessons import texts
from ...lessons.frames import Frame
from ...lessons.handout import writing_handout
from ...lessons.pictures import OwnPicture
from ...lessons.progress import SEEN, SOLVED, Progress
from ...lessons.symbols import defined
from .. import dialogs, jobs
from ..session import Session
from ..widgets.basics import button, column, combo, fill, label, refill, row, scrolling, tool
from ..widgets.figures import export
from ..widgets.sliders import Form
from ..workspace import Workspace
from . import asides
from .page import MARGIN, Page
from .prose import Prose
from .review import review, ring
from .stage import GAP, Stage

WIDTH = 380
OWN_PICTURE, INCLUDED_PICTURES = "Use your own picture…", "Use the included pictures"


def _large_type(height: int) -> str:
    """The style for presenting on a screen of that height. Plots have less room for their type."""
    sizes = {"*": 46, "Stage, Stage *": 54, "QLabel[role=reading]": 30}
    return " ".join(f"{what} {{ font-size: {height // n}px; }}" for what, n in sizes.items())


class LessonsWorkspace(Workspace):
    """The workspace that leads through the lessons, step by step."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.job: jobs.Job[Frame] | None = None
        self.frame: Frame | None = None
        self.own: OwnPicture | None = None
        self.box: asides.ChallengeBox | None = None
        self.changes: dict[str, Any] = {}  # to the step's start
        self.is_told = False  # whether the step's solution was shown, which does not solve it
        self.lessons, failures = texts.lessons()
        self.progress, self._failure = Progress(), ""
        self.place, self.form = (0, 0), Form(Settings)
        self._lay_out()
        self.menu.activated.connect(self._take_up)
        self.panels.moved.connect(self.change)
        for keys, action in (
            ("PgDown", lambda: self.advance(1)),
            ("PgUp", lambda: self.advance(-1)),
            ("F5", self.toggle_presenting),
            ("Esc", self._leave),
        ):
            QShortcut(keys, self.screen_, action)
        session.closing.connect(self._leave)
        self._keeping(self.progress.load)
        self._list_lessons()
        if failures:
            session.fail(" ".join(failures[:3]))

    def _lay_out(self) -> None:
        self.menu = combo("Lesson")
        self.menu.setMaxVisibleItems(20)
        self.chooser = tool("image", OWN_PICTURE, self._toggle_picture)
        self.chooser.setCheckable(True)
        handout = tool("file-pdf", "Save this lesson as a handout…", self.save_handout)
        self.page, self.picture_note = Page(), label(role="muted", wrap=True)
        self.back = button("Back", lambda: self.advance(-1), "caret-left")
        self.next = button("Next", lambda: self.advance(1), primary=True)
        self.presenter = button("Present", self.toggle_presenting, "projector-screen")
        self.opener = button("", self._open, "arrow-square-out")
        buttons = row(self.opener, self.presenter), row(self.back, self.next)
        self.side = column(
            row(self.menu, self.chooser, handout, margin=(MARGIN, 10), gap=2),
            self.page,
            column(self.picture_note, *buttons, margin=(MARGIN, 10), gap=6),
            gap=0,
        )
        self.side.setFixedWidth(WIDTH)
        self.figures, self.panels, self.strip = asides.Figures(), Stage(), row(gap=GAP)
        self.review = column()
        self.demonstration = column(self.figures, self.panels, self.strip, gap=GAP)
        self.ending = scrolling(self.review)
        stage = column(self.demonstration, self.ending, margin=GAP, role="stage")
        self.screen_ = row(self.side, stage, gap=0, role="screen")
        fill(self, self.screen_)

    @property
    def lesson(self) -> texts.Lesson:
        """The lesson that is on show."""
        return self.lessons[self.place[0]]

    @property
    def step(self) -> texts.LessonStep:
        """The step that is on show; on a lesson's closing screen, its last."""
        return self.lesson.steps[: self.place[1] + 1][-1]

    @property
    def settings(self) -> Settings:
        """The step's settings, as the user has moved them."""
        return replace(self.step.start, **self.changes)

    def showEvent(self, event: object) -> None:
        if not self.job:
            self.show_step(*self.place)

    def hideEvent(self, event: object) -> None:
        if not self.screen_.isWindow():
            self._stop()

    def _stop(self) -> None:
        if self.job:
            self.job.stop()
        self.job = self.frame = None
        self.session.rest(self)

    def receive(self, paths: Sequence[Path]) -> None:
        if (suffix := paths[0].suffix.lower()) == ".toml":
            read = partial(texts.read_lesson, paths[0])
            self.session.in_background("Opening", read, self._add_lesson)
        elif suffix in {*READ} - {*matrices.SUFFIXES}:
            read_own = partial(OwnPicture.read, paths[0])
            self.session.in_background("Opening", read_own, self.use_picture)
        else:
            super().receive(paths)

    def _add_lesson(self, lesson: texts.Lesson) -> None:
        """One that has the title of another takes its place, as when its author tries it again."""
        titles = [each.title for each in self.lessons]
        index = [*titles, lesson.title].index(lesson.title)
        self.lessons[index : index + 1] = [lesson]
        self.show_step(index, 0)

    def _toggle_picture(self) -> None:
        self.chooser.setChecked(bool(self.own))
        if self.own:
            self.use_picture(None)
        elif paths := dialogs.choose_files(self.screen_, "Your own picture"):
            read = partial(OwnPicture.read, paths[0])
            self.session.in_background("Opening", read, self.use_picture)

    def use_picture(self, own: OwnPicture | None) -> None:
        """Runs all lessons on that picture, or on the included ones."""
        self.own = own
        self.chooser.setChecked(bool(own))
        self.chooser.setToolTip(INCLUDED_PICTURES if own else OWN_PICTURE)
        self.show_step(*self.place)

    def export(self) -> None:
        export(self.panels, self.lesson.title) if self.job else self.save_handout()

    def save_handout(self) -> None:
        """Asks for a path, and saves the lesson there as a PDF."""
        name = re.sub(r"\W+", "-", self.lesson.title.lower()).strip("-") + ".pdf"
        if path := dialogs.choose_target(self.screen_, "Save handout", name, "PDF (*.pdf)"):
            self.session.follow(
                "Making the handout",
                writing_handout(self.lesson, path, self.own),
                then=lambda _: self.session.tell(f"Saved {path.name}."),
                fail=partial(self.session.fail_to_save, path),
            )

    def _places(self) -> list[tuple[int, int]]:
        return [
            (index, number)
            for index, lesson in enumerate(self.lessons)
            for number in range(len(lesson.steps) + bool(lesson.learned))
        ]

    def advance(self, direction: int) -> None:
        """Goes a step forwards (1) or back (−1), into the next lesson if need be."""
        places = self._places()
        if 0 <= (index := places.index(self.place) + direction) < len(places):
            self.show_step(*places[index])

    def _take_up(self, index: int) -> None:
        """Opens a lesson at the first step that is not done."""
        lesson = self.lessons[index]
        done = [self.progress.is_done(lesson, step) for step in lesson.steps]
        self.show_step(index, 0 if all(done) else done.index(False))

    def show_step(self, lesson: int, number: int) -> None:
        """Shows a step of a lesson, both counted from 0, or after its last what was learned."""
        self._stop()
        self.place, self.changes, self.is_told = (lesson, number), {}, False
        places, is_step = self._places(), number < len(self.lesson.steps)
        self.back.setEnabled(self.place != places[0])
        self.next.setEnabled(self.place != places[-1])
        self.next.setText("Next" if (lesson, number + 1) in places else "Next lesson")
        self.opener.setText(f"Open in {self.step.demo.opening(self.step.start).workspace.title()}")
        self.form = Form(self.step.demo.settings, self.step.controls if is_step else [])
        self.form.set_values(self.step.start.values())
        self.form.edited.connect(lambda name, value: self.change({name: value}))
        refill(self.page.controls, self.form)
        self.form.show()
        self.picture_note.hide()
        self.figures.show_figures({})
        self.panels.say("Computing…")
        self.demonstration.setVisible(is_step)
        self.ending.setVisible(not is_step)
        self._start_step() if is_step else self._look_back()
        self._list_lessons()

    def _start_step(self) -> None:
        lesson, step, number = self.lesson, self.step, self.place[1]
        self.page.write(
            f"Step {number + 1} of {len(lesson.steps)}",
            step.question,
            f"*Assumes:* {lesson.assumes}" * (number == 0 and bool(lesson.assumes)),
            step.text,
            defined(lesson.definitions()[number]),
        )
        if not (step.prediction or step.challenge):
            self._keeping(partial(self.progress.mark, lesson, step, SEEN))
        self._show_asides()
        self.own = self.own and replace(self.own, is_used=False)
        if self.isVisible() or self.screen_.isWindow():
            run = step.run(own=self.own)
            self.job = jobs.Job(run, self._show, self._fail, resident=True, interval=0.04)

    def _look_back(self) -> None:
        lesson = self.lesson
        source = f"*Source:* {lesson.source}" * bool(lesson.source)
        self.page.write("The end of the lesson", "What you learned", "", lesson.learned, source)
        refill(self.review, review(lesson, self.progress, partial(self.show_step, self.place[0])))
        self._explain()

    def _list_lessons(self) -> None:
        self.menu.clear()
        for index, lesson in enumerate(self.lessons):
            done, count = self.progress.count(lesson), len(lesson.steps)
            self.menu.addItem(ring(done / count), f"{index + 1}. {lesson.title}", str(index + 1))
            self.menu.setItemData(
                index, f"Steps done: {done} of {count}", Qt.ItemDataRole.ToolTipRole
            )
        self.menu.setCurrentIndex(self.place[0])

    def _keeping(self, action: Callable[[], object]) -> None:
        """Reads or saves the progress. A failure is told once, and the lesson goes on."""
        try:
            action()
        except (InputError, OSError) as error:
            if explain(error) != self._failure:
                self._failure = explain(error)
                self.session.fail(self._failure)

    def _mark(self, mark: str | None) -> None:
        self._keeping(partial(self.progress.mark, self.lesson, self.step, mark))
        self._show_asides()
        self._list_lessons()

    def _show_asides(self) -> None:
        """The notice is held back until the prediction is made, or the challenge is over."""
        step, boxes, self.box = self.step, list[QWidget](), None
        is_done = self.progress.is_done(self.lesson, step)
        if asked := step.prediction:
            if (answer := self.progress.answer(self.lesson, step)) is None:
                boxes.append(asides.question(asked, lambda n: self._mark(asked.choices[n])))
            else:
                boxes.append(asides.verdict(asked, answer, self._ask_again))
        if step.challenge:
            self.box = asides.ChallengeBox(step.challenge, is_done)
            self.box.solution_wanted.connect(self._tell_solution)
            self.box.show_check(self.frame)
            boxes.append(self.box)
        if step.notice and (is_done or self.is_told or (self.own and not asked)):
            boxes.append(asides.aside("Notice", Prose(step.notice)))
        lengths = [sum(len(each.text) for each in box.findChildren(Prose)) for box in boxes]
        refill(self.strip, *boxes, shares=[length + 80 for length in lengths])
        self.strip.setVisible(bool(boxes))
        self.form.setEnabled(is_done or not asked)
        self.panels.lock(not self.form.isEnabled())
        self._explain()

    def _ask_again(self) -> None:
        self._mark(None)
        self.show_step(*self.place)

    def _tell_solution(self) -> None:
        if challenge := self.step.challenge:
            self.is_told = True
            self.change(self.step.start.values() | dict(challenge.solution))
            self._show_asides()

    def _explain(self) -> None:
        """Symbols mean what this lesson says, or else what the latest before it did."""
        earlier = self.lessons[: self.place[0] + 1]
        meanings = {name: meaning for each in earlier for name, meaning in each.symbols.items()}
        colours = self.frame.colours() if self.frame else {}
        for prose in self.screen_.findChildren(Prose):
            prose.explain(meanings, colours)

    def change(self, values: dict[str, Any]) -> None:
        """Changes some of the step's settings."""
        self.changes |= values
        self.form.set_values(values)
        if self.job:
            self.job.send(self.settings)

    def _show(self, arrived: list[Frame]) -> None:
        earlier, self.frame = self.frame, (frame := arrived[-1])
        self.figures.show_figures(frame.readings())
        self.panels.show_frame(frame)
        if not earlier or earlier.colours() != frame.colours():
            self._explain()
        if own := self.own:
            note = f"On {own.name}." if own.is_used else f"This step has no use for {own.name}."
            self.picture_note.setText(note)
            self.picture_note.show()
        if self.box and own and own.is_used:
            self.box.show_check(None, "It is checked only on the included pictures.")
        elif self.box:
            self.box.show_check(frame)
            is_new = not (self.is_told or self.progress.is_done(self.lesson, self.step))
            if is_new and self.box.challenge.is_solved(frame):
                self._mark(SOLVED)
        self.session.busy.emit(self, "Computing", frame.progress, None)

    def _fail(self, message: str) -> None:
        self.session.rest(self)
        self.panels.say(message)  # the window's own message is hidden while presenting
        self.session.fail(message)

    def toggle_presenting(self) -> None:
        """Enters or leaves a full-screen window with large type."""
        is_starting, size = not self.screen_.isWindow(), self.screen().size()
        self.screen_.setWindowFlag(Qt.WindowType.Window, is_starting)
        self.screen_.setStyleSheet(
            _large_type(min(size.height(), size.width() * 9 // 16)) * is_starting
        )
        self.side.setFixedWidth(size.width() // 3 if is_starting else WIDTH)
        self.presenter.setText("Leave (Esc)" if is_starting else "Present")
        self.screen_.showFullScreen() if is_starting else self.screen_.showNormal()
        self.layout().invalidate()  # type: ignore[union-attr]

    def _leave(self) -> None:
        if self.screen_.isWindow():
            self.toggle_presenting()

    def _open(self) -> None:
        self._leave()
        self.session.opening_wanted.emit(self.step.demo.opening(self.settings))
