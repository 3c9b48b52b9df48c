"""Lesson files: TOML, with steps that each name a demonstration."""

import html
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..engine.core.errors import InputError, explain
from ..engine.core.settings import Settings
from ..files.places import RESOURCES, user_folder
from ..files.tables import lowered, read_toml
from . import learning, restoring, sparsity
from .frames import Demo, Frame

VERSION = 2
MOST_CHOICES = 5
DEMOS = sparsity.DEMOS | learning.DEMOS | restoring.DEMOS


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


@dataclass(frozen=True)
class Lesson:
    """A title, the steps to go through, and what is said before and after them."""

    title: str
    steps: Sequence[LessonStep]
    assumes: str = ""
    learned: str = ""
    source: str = ""
    symbols: Mapping[str, str] = field(default_factory=dict)  # TeX or a word, and its meaning
    version: int = VERSION


def own_folder() -> Path:
    """Where the user's own lesson files are looked for."""
    return user_folder() / "lessons"


def lessons() -> tuple[list[Lesson], list[str]]:
    """All lessons, the included ones first, and a sentence for each file that cannot be read."""
    found, failures = [], []
    for folder in (RESOURCES / "lessons", own_folder()):
        for path in sorted(each for each in folder.glob("*") if each.suffix.lower() == ".toml"):
            try:
                found.append(read_lesson(path))
            except (InputError, OSError) as error:
                failures.append(explain(error))
    return found, failures


def read_lesson(path: Path) -> Lesson:
    """The lesson in a TOML file."""
    words = ("title", "assumes", "learned", "source")
    table, steps = read_toml(path, "lesson", VERSION, _step, keys=(*words, "symbols"))
    try:
        title, assumes, learned, source = (_text(table, key) for key in words)
        symbols = _table(table, "symbols", "h = 'The barrier.'")
        symbols = {name.strip("$ "): _text(symbols, name, True) for name in list(symbols)}
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error
    return Lesson(title or path.stem, steps, assumes, learned, source, symbols, table["version"])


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


def _formula(source: str) -> str:
    """Single letters are italic; _ and ^ lower and raise one character, or what is in braces."""
    text = re.sub(r"(?<![A-Za-z&])([A-Za-zα-ω])(?![A-Za-z;])", r"<i>\1</i>", source)
    for mark, tag in (("_", "sub"), (r"\^", "sup")):
        text = re.sub(mark + r"(?:\{(.*?)\}|(<i>.</i>|.))", rf"<{tag}>\1\2</{tag}>", text)
    return f"<span style='font-family:serif; white-space:nowrap'>{text}</span>"


def typeset(text: str) -> str:
    """Turns paragraphs, *bold* and $formulas$ into rich text. A formula on its own is centred."""
    paragraphs = []
    for paragraph in re.split(r"\n\s*\n", html.escape(text.strip(), quote=False)):
        is_formula = re.fullmatch(r"\$[^$]+\$", paragraph)
        body = re.sub(r"\*([^*]+)\*", r"<b>\1</b>", paragraph)
        body = re.sub(r"\$([^$]+)\$", lambda found: _formula(found[1]), body)
        paragraphs.append(
            f"<p align='center'><big>{body}</big></p>"
            if is_formula
            else f"<p style='line-height:125%'>{body}</p>"
        )
    return "".join(paragraphs)
