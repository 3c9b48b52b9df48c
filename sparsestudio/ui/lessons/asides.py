"""What stands above and below a step's panels: its figures, what to do, and what to notice."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QFrame, QLabel, QPushButton, QSizePolicy, QWidget

from ...lessons.frames import Frame
from ...lessons.texts import Challenge, Prediction
from ..widgets.basics import STRETCH, button, column, fill, label, refill, row, styled, tool
from .prose import Prose

UNBROKEN = str.maketrans(" -", "\N{NO-BREAK SPACE}\N{NON-BREAKING HYPHEN}")
FULL_ROW = 70  # letters in the names of figures


def aside(title: str | QLabel, *children: QWidget, beside: QWidget | None = None) -> QFrame:
    """A tinted box under a heading."""
    heading = label(title, "heading") if isinstance(title, str) else title
    top = row(heading, STRETCH, *[beside] * bool(beside))
    top.setMinimumHeight(24)  # so that boxes with a button and without are in line
    return column(top, *children, STRETCH, margin=(12, 8), gap=4, role="aside")


class Figures(QFrame):
    """A frame's numbers, side by side."""

    def __init__(self) -> None:
        super().__init__()
        self.values: dict[str, QLabel] = {}
        fill(self, across=True, margin=(4, 0), gap=16)

    def show_figures(self, figures: Mapping[str, str]) -> None:
        """Shows other numbers, and keeps the labels that it has."""
        if list(figures) != list(self.values):
            self.values = {name: label(role="reading") for name in figures}
            tiles = [
                column(STRETCH, label(name, "muted", wrap=True), value, gap=0)
                for name, value in self.values.items()
            ]
            shares = [max(len(name), 12) for name in figures]
            refill(self, *tiles, QWidget(), shares=[*shares, max(FULL_ROW - sum(shares), 0)])
        for name, text in figures.items():
            self.values[name].setText(text)
        self.setVisible(bool(figures))


class Choice(QPushButton):
    """A button whose text wraps, and may hold formulas."""

    def __init__(self, text: str, action: Callable[[], object]) -> None:
        super().__init__()
        self.prose = Prose(text)
        self.setAccessibleName(text)
        fill(self, STRETCH, self.prose, STRETCH, margin=(10, 6), gap=0)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.clicked.connect(lambda: action())

    def sizeHint(self) -> QSize:
        return QSize(100, self.heightForWidth(self.width()))


def question(prediction: Prediction, choose: Callable[[int], object]) -> QFrame:
    """A prediction that is still to be made."""
    choices = row(gap=8)
    buttons = [Choice(text, partial(choose, n)) for n, text in enumerate(prediction.choices)]
    refill(choices, *buttons, shares=[1] * len(buttons))
    return aside("Predict first", Prose(prediction.question), choices)


def verdict(prediction: Prediction, answer: int, ask_again: Callable[[], object]) -> QFrame:
    """Whether a prediction was right, and why."""
    title = "✓ As you predicted" if answer == prediction.answer else "Not as you predicted"
    right = prediction.choices[prediction.answer]
    stop = "." * (not right.endswith((".", "?", "!")))
    again = styled(tool("arrow-counter-clockwise", "Ask again", ask_again), "small")
    return aside(title, Prose(f"{right}{stop} {prediction.because}"), beside=again)


class ChallengeBox(QFrame):
    """A challenge, with its hint on request, and how far each goal is met."""

    solution_wanted = Signal()

    def __init__(self, challenge: Challenge, is_solved: bool) -> None:
        super().__init__()
        self.challenge = challenge
        self.hint, self.check = Prose(ink="muted"), label(role="figure", wrap=True)
        self.helper = styled(button("Hint", self._help), "slim")
        title = "✓ Challenge solved" if is_solved else "Challenge"
        box = aside(title, Prose(challenge.task), self.hint, self.check, beside=self.helper)
        fill(self, box)
        self.hint.hide()
        self.helper.setVisible(bool(challenge.hint) and not is_solved)
        self.show_check(None)

    def _help(self) -> None:
        if self.hint.text:
            self.solution_wanted.emit()
        else:
            self.hint.set_text(self.challenge.hint)
            self.helper.setText("Show a solution")
            self.helper.setVisible(bool(self.challenge.solution))

    def show_check(self, frame: Frame | None, excuse: str = "") -> None:
        """Ticks the goals that a frame meets, or says why they are not checked."""
        goals = self.challenge.goals
        if frame and frame.progress >= 1:
            for goal in (each for each in goals if each.name not in frame.figures):
                excuse = f"There is no figure {goal.name!r}, only {'; '.join(frame.figures)}."
        marks = (f"{'✓' if frame and goal.is_met(frame) else '○'} {goal}" for goal in goals)
        unbroken = (each.translate(UNBROKEN) for each in marks)
        self.check.setText(excuse or "     ".join(unbroken))
