"""How far a student has got: on a lesson's last screen, and in the list of lessons."""

from collections.abc import Callable
from functools import cache, partial

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QFrame, QWidget

from ...lessons.progress import Progress
from ...lessons.symbols import defined
from ...lessons.texts import Lesson
from ..theme import ICON_GREY, SERIES, icon
from ..widgets.basics import STRETCH, column, label, refill, row
from .asides import Choice
from .prose import Prose


@cache
def ring(share: float) -> QIcon:
    """A ring that fills as a lesson is worked through, and then becomes a tick."""
    if share >= 1:
        return icon("check-circle-fill", SERIES[2])
    pixmap, circle = QPixmap(64, 64), QRectF(11, 11, 42, 42)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(ICON_GREY), 4))
        painter.drawEllipse(circle)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(SERIES[2]))
        painter.drawPie(circle, 90 * 16, -round(360 * 16 * share))
    return QIcon(pixmap)


def _box(title: str, *children: QWidget) -> QFrame:
    return column(label(title, "heading"), *children, STRETCH, margin=14, role="card")


def review(lesson: Lesson, progress: Progress, go_to: Callable[[int], object]) -> QFrame:
    """A lesson's steps, with those that are done ticked, beside its symbols."""
    steps = [
        Choice(
            f"{'✓' if progress.is_done(lesson, step) else '○'}  {step.question}", partial(go_to, n)
        )
        for n, step in enumerate(lesson.steps)
    ]
    boxes = [_box(f"Steps done: {progress.count(lesson)} of {len(steps)}", *steps)]
    if lesson.symbols:
        boxes.append(_box("Symbols and words", Prose(defined(lesson.symbols))))
    refill(both := row(gap=10), *boxes, shares=[4, 5][: len(boxes)])
    return column(STRETCH, both, STRETCH)
