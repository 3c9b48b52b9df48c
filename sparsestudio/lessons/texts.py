"""Lesson files: TOML, with steps that each name a demonstration."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..engine.core.errors import InputError, explain
from ..engine.core.settings import Settings
from ..files.places import RESOURCES, user_folder
from ..files.tables import lowered, read_toml
from . import learning, restoring, sparsity
from .frames import Demo

VERSION = 1
DEMOS = sparsity.DEMOS | learning.DEMOS | restoring.DEMOS


@dataclass(frozen=True)
class LessonStep:
    """One page of a lesson: its texts, and a demonstration with the controls to show."""

    question: str
    text: str
    notice: str
    demo: Demo
    controls: Sequence[str]
    start: Settings


@dataclass(frozen=True)
class Lesson:
    """A title, and the steps to go through."""

    title: str
    steps: Sequence[LessonStep]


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
    table, steps = read_toml(path, "lesson", VERSION, _step, keys=("title",))
    return Lesson(str(table.get("title", path.stem)), steps)


def _step(entry: dict[str, Any]) -> LessonStep:
    question, text, notice, name = (
        str(entry.pop(key, "")).strip() for key in ("question", "text", "notice", "demo")
    )
    if (demo := DEMOS.get(name.lower())) is None:
        raise InputError(f"demo must be one of {', '.join(DEMOS)}, not {name!r}.")
    names = demo.settings.specs()
    listed = entry.pop("controls", list(names))
    start = entry.pop("start", {})
    if entry or not isinstance(start, dict):
        raise InputError(
            f"{next(iter(entry), 'start')!r} is not understood; start is a table such as {{ p = 0 }}."
        )
    controls = [str(each).lower() for each in (listed if isinstance(listed, list) else [listed])]
    if not set(controls) <= set(names):
        raise InputError(f"the controls of {name} are {', '.join(names)}.")
    return LessonStep(question, text, notice, demo, controls, demo.settings.create(lowered(start)))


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
