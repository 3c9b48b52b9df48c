"""What the student has seen, answered and solved. It is kept by the texts, not by their numbers."""

import json
from pathlib import Path
from typing import Any

from ..engine.core.errors import InputError
from ..files.atomic import write_bytes
from ..files.places import user_folder
from .texts import Lesson, LessonStep

VERSION = 1
SEEN, SOLVED = "seen", "solved"


def _key(step: LessonStep) -> str:
    if step.prediction:
        return step.prediction.question
    return step.challenge.task if step.challenge else step.question


class Progress:
    """A mark for each step that is done: that it was seen or solved, or the choice that was made."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or user_folder() / "lesson-progress.json"
        self.marks: dict[str, dict[str, str]] = {}

    def load(self) -> None:
        """Reads the file, if there is one. A damaged one is put aside, with an error."""
        if not self.path.exists():
            return
        try:
            stored: Any = json.loads(self.path.read_bytes())
            if not (is_newer := stored["version"] > VERSION):
                self.marks = {title: {**marks} for title, marks in stored["lessons"].items()}
        except ValueError, LookupError, TypeError, AttributeError, RecursionError:
            aside = self.path.replace(self.path.with_suffix(".damaged"))
            raise InputError(
                f"The record of your lessons was damaged, and is now {aside}. A new one begins."
            ) from None
        if is_newer:
            raise InputError(
                f"{self.path.name} was saved by a newer SparseStudio, so this one leaves it alone."
            )

    def mark(self, lesson: Lesson, step: LessonStep, mark: str | None) -> None:
        """Marks a step, or with None takes its mark away. That holds even if it cannot be saved."""
        if mark == self._mark(lesson, step):
            return
        try:
            self.load()  # another window may have added to it
        finally:
            marks = self.marks.setdefault(lesson.title, {})
            marks.pop(_key(step), None)
            marks |= {_key(step): mark} if mark else {}
        text = json.dumps({"version": VERSION, "lessons": self.marks}, ensure_ascii=False, indent=1)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(text.encode(), self.path)

    def _mark(self, lesson: Lesson, step: LessonStep) -> str | None:
        return self.marks.get(lesson.title, {}).get(_key(step))

    def answer(self, lesson: Lesson, step: LessonStep) -> int | None:
        """Which choice of a step's prediction was made."""
        choices, mark = step.prediction.choices if step.prediction else [], self._mark(lesson, step)
        return choices.index(mark) if mark in choices else None

    def is_done(self, lesson: Lesson, step: LessonStep) -> bool:
        """Whether a step's prediction is made or its challenge solved; or else, that it was seen."""
        if step.prediction:
            return self.answer(lesson, step) is not None
        return self._mark(lesson, step) == (SOLVED if step.challenge else SEEN)

    def count(self, lesson: Lesson) -> int:
        """How many of a lesson's steps are done."""
        return sum(self.is_done(lesson, step) for step in lesson.steps)
