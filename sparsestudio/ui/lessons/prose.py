"""A lesson's text with its formulas, and the meanings of its symbols under the pointer."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

from PySide6.QtCore import QEvent, QPoint, QPointF, QSize, Qt, QUrl
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QColor,
    QFont,
    QFontInfo,
    QImage,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPalette,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextImageFormat,
)
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from ...engine.core.errors import InputError
from ...files.figures.formulas import Formula, set_formula
from ...lessons import symbols
from ...lessons.markup import Span, paragraphs
from ..theme import colours
from ..widgets.basics import column

LEADING, PARAGRAPH_GAP = 0.22, 0.55  # in units of the text's size
DISPLAYED = 1.15  # how much larger a formula is on a line of its own
TIP_WIDTH = 26
BLANK = "blank"


@lru_cache(512)
def _paths(formula: Formula) -> dict[str, QPainterPath]:
    """The outline of each term."""
    paths: dict[str, QPainterPath] = {}
    for outline, term in formula.outlines:
        path = paths.setdefault(term, QPainterPath())
        path.setFillRule(Qt.FillRule.WindingFill)
        draws = {
            outline.MOVETO: path.moveTo,
            outline.LINETO: path.lineTo,
            outline.CURVE3: path.quadTo,
            outline.CURVE4: path.cubicTo,
        }
        for points, code in outline.iter_segments(simplify=False):
            draws.get(code, lambda *_: None)(*points.tolist())  # type: ignore[operator]
    return paths


class Prose(QWidget):
    """Paragraphs, bold and formulas. Nothing else in a text is taken for markup.

    Qt breaks the lines around blanks, into which the formulas are painted as outlines.
    """

    def __init__(
        self, text: str = "", size: float = 1.08, is_bold: bool = False, ink: str = "text"
    ):
        super().__init__()
        self.relative_size, self.is_bold, self.ink = size, is_bold, ink
        self.text, self.meanings = text, dict[str, str]()
        self.term_colours: Mapping[str, str] = {}
        self.document = QTextDocument(self, documentMargin=0, undoRedoEnabled=False)
        self.tip: QFrame | None = None
        self._formulas: list[tuple[int, Formula, float]] = []  # position, and size in pixels
        self._set_for: object = None
        self._overhang = self._widest = 0.0  # of formulas: below the last line, and across
        policy = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.setMouseTracking(True)
        self.setAccessibleName(text)

    def set_text(self, text: str) -> None:
        """Shows another text. Without one, it takes no room."""
        self.text = text
        self._drop_tip()
        self.setAccessibleName(text)
        self.setVisible(bool(text))
        self.updateGeometry()
        self.update()

    def explain(self, meanings: Mapping[str, str], term_colours: Mapping[str, str]) -> None:
        """Sets what the symbols mean, and the colour of each term."""
        if (meanings, term_colours) != (self.meanings, self.term_colours):
            self.meanings, self.term_colours = dict(meanings), term_colours
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(100, self.heightForWidth(self.width()))

    def heightForWidth(self, width: int) -> int:
        document = self._set(width)
        after_last_line = LEADING * document.defaultFont().pixelSize()
        return math.ceil(document.size().height() - after_last_line + self._overhang)

    def _set(self, width: int) -> QTextDocument:
        """The document at a width. That changes its content only where a formula has to shrink."""

        def wanted() -> object:
            room = min(width, self._widest)
            return self.text, self.font(), self.relative_size, self.meanings, room

        if self.document.textWidth() != width:
            self.document.setTextWidth(width)
        if self._set_for != wanted():
            self._write()
            self._set_for = wanted()
        return self.document

    def _write(self) -> None:
        self._formulas, self._overhang, self._widest, font = [], 0, 0, QFont(self.font())
        font.setPixelSize(round(QFontInfo(font).pixelSize() * self.relative_size))
        font.setBold(self.is_bold)
        self.document.clear()
        self.document.setDefaultFont(font)
        blank = QImage(1, 1, QImage.Format.Format_ARGB32)
        blank.fill(0)
        self.document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(BLANK), blank)
        cursor = QTextCursor(self.document)
        for index, spans in enumerate(paragraphs(self.text)):
            self._write_paragraph(cursor, spans, index == 0, font.pixelSize())

    def _write_paragraph(
        self, cursor: QTextCursor, spans: Sequence[Span], is_first: bool, em: float
    ) -> None:
        block = QTextBlockFormat()
        is_displayed = len(spans) == 1 and spans[0].is_formula
        block.setLineHeight(LEADING * em, QTextBlockFormat.LineHeightTypes.LineDistanceHeight.value)
        block.setTopMargin(PARAGRAPH_GAP * em + self._overhang)
        if is_displayed:
            block.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        cursor.setBlockFormat(block) if is_first else cursor.insertBlock(block)
        self._overhang = 0
        for before, span in pairwise([Span(" "), *spans]):
            if (before.is_formula or span.is_formula) and " " not in before.text[-1] + span.text[0]:
                cursor.insertText("\N{WORD JOINER}", QTextCharFormat())  # as before a full stop
            try:
                if span.is_formula:
                    self._write_formula(cursor, span.text, em, is_displayed)
                    continue
            except InputError:
                pass  # version 1 took any character for a formula; it is shown as it was typed
            self._write_words(cursor, span)

    def _write_formula(self, cursor: QTextCursor, tex: str, em: float, is_displayed: bool) -> None:
        formula, blank = set_formula(tex), QTextImageFormat()
        room = max(self.document.textWidth() - 2, 1)
        size = min(usual := em * DISPLAYED**is_displayed, room / max(formula.width, 0.1))
        self._widest = max(self._widest, usual * formula.width + 2)
        blank.setName(BLANK)
        blank.setWidth(max(formula.width * size, 1))
        blank.setHeight(max(formula.above * size, 1))
        blank.setAnchorNames(symbols.in_formula(self.meanings, tex))
        self._formulas.append((cursor.position(), formula, size))
        spare = -LEADING * em if is_displayed else LEADING * em
        self._overhang = max(self._overhang, formula.below * size - spare)
        cursor.insertImage(blank)

    def _write_words(self, cursor: QTextCursor, span: Span) -> None:
        plain, done = QTextCharFormat(), 0
        words = re.sub(r"(?<=\d) (?=%|dB|\d{3}\b)", "\N{NO-BREAK SPACE}", span.text)
        if span.is_bold:
            plain.setFontWeight(QFont.Weight.Bold)
        for symbol, start, end in symbols.in_words(self.meanings, span.text):
            if start >= done:
                defined = QTextCharFormat(plain)
                defined.setAnchorNames([symbol])
                cursor.insertText(words[done:start], plain)
                cursor.insertText(words[start:end], defined)
                done = end
        cursor.insertText(words[done:], plain)

    def origin(self, position: int) -> QPointF:
        """Where the baseline of a character begins."""
        block = self.document.findBlock(position)
        line = block.layout().lineForTextPosition(position := position - block.position())
        across = line.cursorToX(position)[0]  # type: ignore[index]
        return block.layout().position() + QPointF(across, line.y() + line.ascent())

    def paintEvent(self, event: QPaintEvent) -> None:
        context, ink = QAbstractTextDocumentLayout.PaintContext(), getattr(colours(), self.ink)
        context.palette.setColor(QPalette.ColorRole.Text, ink)
        with QPainter(self) as painter:
            self._set(self.width()).documentLayout().draw(painter, context)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for position, formula, size in self._formulas:
                painter.save()
                painter.translate(self.origin(position).toPoint())
                painter.scale(size, -size)
                for term, path in _paths(formula).items():
                    painter.fillPath(path, QColor(self.term_colours.get(term, ink)))
                painter.restore()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        layout = self._set(self.width()).documentLayout()
        found = layout.formatAt(event.position()).toCharFormat().anchorNames()
        text = symbols.defined({each: self.meanings[each] for each in found})
        if text != (self.tip.accessibleName() if self.tip else ""):
            self._drop_tip()
            if text:
                self._show_tip(text, event.globalPosition().toPoint() + QPoint(8, 18))

    def _show_tip(self, text: str, corner: QPoint) -> None:
        """Qt's own tooltips cannot show formulas."""
        self.tip = tip = column(Prose(text), margin=8, role="tip")
        tip.setParent(self, Qt.WindowType.ToolTip)
        tip.setAccessibleName(text)
        tip.ensurePolished()
        width, screen = TIP_WIDTH * self.fontMetrics().height(), self.screen().availableGeometry()
        tip.setFixedSize(width, height := tip.heightForWidth(width))
        is_low = corner.y() + height > screen.bottom()
        tip.move(min(corner.x(), screen.right() - width), corner.y() - is_low * (height + 30))
        tip.show()

    def _drop_tip(self) -> None:
        if self.tip:
            self.tip.hide()
            self.tip.deleteLater()
        self.tip = None

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Leave, QEvent.Type.Hide):
            self._drop_tip()
        return super().event(event)
