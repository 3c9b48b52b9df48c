"""A lesson as a PDF: each step with its figure, and the answers at the end."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import batched
from pathlib import Path
from string import ascii_lowercase

from ..engine.core.errors import InputError
from ..engine.core.runs import Run
from ..engine.core.settings import Settings
from ..files.atomic import check_target
from ..files.figures.formulas import set_formula, without_terms
from ..files.figures.parts import Column, Equation, Key, Part, Row, Style, Text, Titled
from ..files.figures.writing import A4, write_pages
from .frames import Frame, Panel, written
from .markup import Span, paragraphs
from .pictures import OwnPicture
from .symbols import defined
from .texts import Lesson, LessonStep

PAPER = replace(A4, text_size=9)
ONE_PAGE = 2000  # characters; a step with fewer is kept together with its figure
CHART_SHARE, LEAST_SHARES, MOST_SHARES = 1.5, 3, 4.6  # of a row, where a square picture has 1


@dataclass(frozen=True)
class Written:
    """How far a handout has got."""

    progress: float


def writing_handout(
    lesson: Lesson, path: Path, own: OwnPicture | None = None, overwrite: bool = True
) -> Run[Written]:
    """Runs each step from its start until it is at rest, and saves the lesson with those frames."""
    if path.suffix.lower() != ".pdf":
        raise InputError(f"{path.name} does not end in .pdf")
    check_target(path, overwrite)
    frames = []
    for done, step in enumerate(lesson.steps):
        with closing(step.run(own=own)) as run:
            while (frame := next(run)).progress < 1:
                yield Written((done + frame.progress) / (len(lesson.steps) + 1))
        frames.append(frame)
    write_pages([*handout(lesson, frames)], path, PAPER)
    yield Written(1.0)


def handout(lesson: Lesson, frames: list[Frame]) -> Iterator[Part]:
    """The parts of a handout, with a frame for each step."""
    yield Text(lesson.title, "title")
    yield from _prose(lesson.assumes, lead="Assumes: ", style="note")
    steps = zip(lesson.steps, frames, lesson.definitions(), strict=True)
    for number, (step, frame, meanings) in enumerate(steps, 1):
        yield from _prose(step.question or " ", lead=f"{number}. ", style="section")
        texts = *_prose(step.text, frame.colours()), *_prose(defined(meanings), style="note")
        body = [*texts, _figure(step, frame), *_exercise(step)]
        is_short = sum(map(len, step.texts())) < ONE_PAGE and len(body) < 20
        yield from [Column(body)] if is_short else body
    if lesson.learned:
        yield Text("What you learned", "section")
        yield from _prose(lesson.learned)
    yield from _prose(lesson.source, lead="Source: ", style="note")
    if answers := [part for n, step in enumerate(lesson.steps, 1) for part in _answer(n, step)]:
        yield from (Text("Answers", "section"), *answers)


def _mathtext(span: Span) -> str:
    with suppress(InputError):  # version 1 took any character for a formula
        if span.is_formula and set_formula(span.text):
            return f"${without_terms(span.text)}$"
    return span.text.replace("$", r"\$")


def _prose(
    text: str, colours: Mapping[str, str] = {}, lead: str = "", style: Style = "plain"
) -> Iterator[Part]:
    for index, spans in enumerate(paragraphs(text)):
        line = lead * (index == 0) + "".join(map(_mathtext, spans))
        if len(spans) == 1 and line.startswith("$"):
            yield Equation(spans[0].text, colours)
        else:
            yield Text(line, style, has_formulas=True)


def _titled(panel: Panel) -> Part:
    printed = panel.printed()
    return Titled(panel.title, Column([printed, Key(panel.key)]) if panel.key else printed)


def _share(panel: Panel) -> float:
    return panel.aspect() or CHART_SHARE


def _row(panels: Sequence[Panel]) -> Row:
    """Few panels leave part of the width empty, or they would take most of a page."""
    shares = [*map(_share, panels)]
    spare = [LEAST_SHARES - sum(shares)] * (sum(shares) < LEAST_SHARES - 0.2)
    return Row([*map(_titled, panels), *[Text("")] * len(spare)], shares + spare)


def _figure(step: LessonStep, frame: Frame) -> Part:
    rows = math.ceil(sum(map(_share, frame.panels)) / MOST_SHARES)
    plots = map(_row, batched(frame.panels, math.ceil(len(frame.panels) / rows), strict=False))
    start = _listed(step.start, step.controls)
    readings = "; ".join(f"{name}: {text}" for name, text in frame.readings().items())
    caption = " ".join(f"{each}." for each in (start, readings) if each)
    return Column([*plots, Text(caption, "note")])


def _listed(settings: Settings, names: Iterable[str]) -> str:
    specs, values = settings.specs(), settings.values()
    return "; ".join(
        f"{specs[name].label} {specs[name].symbol}".strip()
        + f": {written(value) if isinstance(value := values[name], float) else value}"
        for name in names
    )


def _exercise(step: LessonStep) -> Iterator[Part]:
    if asked := step.prediction:
        choices = zip(ascii_lowercase, asked.choices, strict=False)
        lines = [part for letter, text in choices for part in _prose(text, lead=f"({letter}) ")]
        yield Column([*_prose(asked.question, lead="Predict: "), *lines])
    elif step.challenge:
        yield from _prose(step.challenge.task, lead="Challenge: ")
        yield from _prose(step.challenge.hint, lead="Hint: ", style="note")
    else:
        yield from _prose(step.notice, lead="Notice: ")


def _answer(number: int, step: LessonStep) -> Iterator[Part]:
    if asked := step.prediction:
        letter = ascii_lowercase[asked.answer]
        yield from _prose(f"({letter}) {asked.because} {step.notice}", lead=f"{number}. ")
    elif step.challenge and ((solution := step.challenge.solution) or step.notice):
        listed = _listed(replace(step.start, **solution), solution)
        yield from _prose(f"{listed}{'.' * bool(listed)} {step.notice}", lead=f"{number}. ")
