"""Lesson files: TOML, with steps that each name a demonstration."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..engine.core.errors import InputError, explain
from ..engine.core.runs import Run
from ..engine.core.settings import Settings
from ..engine.core.threads import serial_blas
from ..files.figures.formulas import set_formula
from ..files.places import RESOURCES, user_folder
from ..files.tables import lowered, read_toml
from .demos import DEMOS
from .frames import Demo, Frame
from .markup import formulas, upgraded
from .pictures import OwnPicture, using
from .symbols import first_used, shown

VERSION = 2
MOST_CHOICES = 5


@dataclass(frozen=True)
class Prediction:
    """A question to answer before the controls are free."""

    question: str
    choices: Sequence[str]
    answer: int  # counted from 0
    because: str


@dataclass(frozen=True)
class Goal:
    """The range in which one of a frame's figures must end."""

    name: str
    above: float = -math.inf
    below: float = math.inf

    def is_met(self, frame: Frame) -> bool:
        """Whether the frame has that figure, within the range."""
        return bool(self.above < frame.figures.get(self.name, math.nan) < self.below)

    def __str__(self) -> str:
        limits = {"above": self.above, "below": self.below}
        words = (f"{side} {limit:g}" for side, limit in limits.items() if math.isfinite(limit))
        return f"{self.name} {' and '.join(words)}"


@dataclass(frozen=True)
class Challenge:
    """Something to reach with the controls."""

    task: str
    hint: str
    goals: Sequence[Goal]
    solution: Mapping[str, Any]  # changes to the start that solve it; it may be empty

    def is_solved(self, frame: Frame) -> bool:
        """Whether a finished frame meets every goal."""
        return frame.progress >= 1 and all(goal.is_met(frame) for goal in self.goals)


@dataclass(frozen=True)
class LessonStep:
    """One page of a lesson: its texts, and a demonstration with the controls to show."""

    question: str
    text: str
    notice: str
    demo: Demo
    controls: Sequence[str]
    start: Settings
    prediction: Prediction | None = None
    challenge: Challenge | None = None

    def run(self, changes: Mapping[str, Any] = {}, own: OwnPicture | None = None) -> Run[Frame]:
        """Its demonstration, from the start with some changes, perhaps on the class's picture."""
        with serial_blas(), using(own):
            yield from self.demo.run(replace(self.start, **changes))

    def texts(self) -> list[str]:
        """All that it says, in the order of reading."""
        texts = [self.question, self.text]
        if asked := self.prediction:
            texts += [asked.question, *asked.choices, asked.because]
        if self.challenge:
            texts += [self.challenge.task, self.challenge.hint]
        return [*texts, self.notice]


@dataclass(frozen=True)
class Lesson:
    """A title, the steps to go through, and what is said before and after them."""

    title: str
    steps: Sequence[LessonStep]
    assumes: str = ""
    learned: str = ""
    source: str = ""
    symbols: Mapping[str, str] = field(default_factory=dict)  # TeX or a word, and its meaning

    def definitions(self) -> list[dict[str, str]]:
        """For each step, the symbols that it is the first to use, with their meanings."""
        return first_used(self.symbols, (step.texts() for step in self.steps))


def own_folder() -> Path:
    """Where the user's own lesson files are looked for."""
    return user_folder() / "lessons"


def lessons() -> tuple[list[Lesson], list[str]]:
    """All lessons, the included ones first, and a sentence for each file that cannot be read."""
    found, failures = [], []
    # Setting every formula takes seconds, so those of the included lessons are left to the tests.
    for folder, read in ((RESOURCES / "lessons", _read), (own_folder(), read_lesson)):
        for path in sorted(each for each in folder.glob("*") if each.suffix.lower() == ".toml"):
            try:
                found.append(read(path))
            except (InputError, OSError) as error:
                failures.append(explain(error))
    return found, failures


def read_lesson(path: Path) -> Lesson:
    """The lesson in a TOML file, once all its formulas have been tried."""
    return _read(path, tries_formulas=True)


def _try_formulas(lesson: Lesson, name: str) -> None:
    meanings = [*map(shown, lesson.symbols), *lesson.symbols.values()]
    places = {name: [lesson.assumes, lesson.learned, lesson.source, *meanings]}
    places |= {f"{name}, step {n}": step.texts() for n, step in enumerate(lesson.steps, 1)}
    for place, texts in places.items():
        try:
            for tex in formulas("\n\n".join(texts)):
                set_formula(tex)
        except InputError as error:
            raise InputError(f"{place}: {error}") from error


def _read(path: Path, tries_formulas: bool = False) -> Lesson:
    words = ("title", "assumes", "learned", "source")
    table, steps = read_toml(path, "lesson", VERSION, _step, keys=(*words, "symbols"))
    try:
        title, assumes, learned, source = (_text(table, key) for key in words)
        symbols = _table(table, "symbols", "h = 'The barrier.'")
        symbols = {name.strip("$ "): _text(symbols, name, True) for name in list(symbols)}
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error
    lesson = Lesson(title or path.stem, steps, assumes, learned, source, symbols)
    if table["version"] < 2:
        return replace(lesson, steps=[*map(_upgraded, steps)])
    if tries_formulas:
        _try_formulas(lesson, path.name)
    return lesson


def _upgraded(step: LessonStep) -> LessonStep:
    """In version 1, formulas had a simpler syntax, and a question had none."""
    question = step.question.replace("$", r"\$")
    return replace(step, question=question, text=upgraded(step.text), notice=upgraded(step.notice))


def _text(entry: dict[str, Any], key: str, is_needed: bool = False) -> str:
    """Takes a text out of a table."""
    if isinstance(value := entry.pop(key, ""), dict | list):
        raise InputError(f"{key} must be a text in quotes.")
    if not (text := str(value).strip()) and is_needed:
        raise InputError(f"{key} needs a text.")
    if re.search(r"[\b\f]|\t(erm|ext|heta|imes|op|au|ilde)\b", text):
        raise InputError(f"{key} has TeX in double quotes, which swallow \\. Use single quotes.")
    return text


def _table(entry: dict[str, Any], key: str, example: str) -> dict[str, Any]:
    """Takes a table out of a table."""
    if not isinstance(value := entry.pop(key, {}), dict):
        raise InputError(f"{key} must be a table such as {{ {example} }}.")
    return value


def _check_keys(entry: dict[str, Any], owner: str, *known: str) -> None:
    for key in (key for key in entry if key not in known):
        raise InputError(f"{key!r} is not understood; {owner} has {', '.join(known)}.")


def _step(entry: dict[str, Any]) -> LessonStep:
    words = ("question", "text", "notice", "demo")
    _check_keys(entry, "a step", *words, "controls", "start", "prediction", "challenge")
    question, text, notice, name = (_text(entry, key) for key in words)
    if (demo := DEMOS.get(name.lower())) is None:
        raise InputError(f"demo must be one of {', '.join(DEMOS)}, not {name!r}.")
    names = demo.settings.specs()
    listed = entry.pop("controls", list(names))
    controls = [str(each).lower() for each in (listed if isinstance(listed, list) else [listed])]
    if not set(controls) <= set(names):
        raise InputError(f"the controls of {name} are {', '.join(names)}.")
    start = demo.settings.create(lowered(_table(entry, "start", "p = 0")))
    if len(entry) > 1:
        raise InputError("a step has a prediction or a challenge, not both.")
    prediction = challenge = None
    if "prediction" in entry:
        prediction = _prediction(lowered(_table(entry, "prediction", "question = '…'")))
    if "challenge" in entry:
        challenge = _challenge(lowered(_table(entry, "challenge", "task = '…'")))
        demo.settings.create(challenge.solution)
    return LessonStep(question, text, notice, demo, controls, start, prediction, challenge)


def _prediction(entry: dict[str, Any]) -> Prediction:
    _check_keys(entry, "a prediction", "question", "choices", "answer", "because")
    choices, answer = entry.get("choices"), entry.get("answer")
    if not (isinstance(choices, list) and 2 <= len(choices) <= MOST_CHOICES):
        raise InputError(f"choices must be a list of 2 to {MOST_CHOICES} texts.")
    if type(answer) is not int or not 1 <= answer <= len(choices):
        raise InputError(f"answer must be the number of a choice, from 1 to {len(choices)}.")
    choices = [_text({"each choice": each}, "each choice", True) for each in choices]
    return Prediction(_text(entry, "question", True), choices, answer - 1, _text(entry, "because"))


def _challenge(entry: dict[str, Any]) -> Challenge:
    _check_keys(entry, "a challenge", "task", "hint", "goals", "solution")
    example = "'PSNR, dB' = { above = 29 }"
    if not (goals := [_goal(*each) for each in _table(entry, "goals", example).items()]):
        raise InputError(f"a challenge needs goals, such as {{ {example} }}.")
    solution = lowered(_table(entry, "solution", "p = 0"))
    return Challenge(_text(entry, "task", True), _text(entry, "hint"), goals, solution)


def _goal(name: str, limits: Any) -> Goal:
    limits = lowered(limits) if isinstance(limits, dict) else {}
    _check_keys(limits, "a goal", "above", "below")
    if not limits or not all(type(n) in (int, float) and math.isfinite(n) for n in limits.values()):
        raise InputError(f"the goal for {name} needs a number, as in {{ above = 29 }}.")
    if (goal := Goal(name, **limits)).above >= goal.below:
        raise InputError(f"the goal {goal} cannot be met.")
    return goal
