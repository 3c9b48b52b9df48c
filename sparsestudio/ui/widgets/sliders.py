"""Controls made from the declarations of settings."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QSlider, QWidget

from ...engine.core.errors import InputError
from ...engine.core.settings import Settings, Spec
from ..session import Session
from .basics import STRETCH, combo, fill, label, row, styled, tool

POSITIONS = 600


def short(value: float, figures: int = 4) -> str:
    """A number in few characters: 0.25, 12.4, 500, 3e4, 2e-4."""
    value = float(f"{value:.{figures}g}")
    if value == 0 or 1e-3 <= abs(value) < 1e4:
        return f"{value:.4g}"
    digits, exponent = f"{value:.2e}".split("e")
    return f"{digits.rstrip('0').rstrip('.')}e{int(exponent)}"


def level(value: float) -> str:
    """A pixel's value in few characters, with 16-bit levels written out."""
    return str(round(value)) if 1e3 <= abs(value) < 1e7 else short(value)


class Slider(QSlider):
    """A horizontal slider that answers the wheel only while it has the focus."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def wheelEvent(self, event: QWheelEvent) -> None:
        # Scrolling a panel must not move the sliders that pass under the pointer.
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()


class NumberControl(QWidget):
    """A slider, a typed value and a reset. While the value is None, `fallback` is shown."""

    changed = Signal()

    def __init__(self, spec: Spec, default: float | None) -> None:
        super().__init__()
        self.spec, self.default, self.value, self.fallback = spec, default, default, spec.span[0]
        self.fallback_note = ""
        title = f"{spec.label} {spec.symbol}".strip()
        self.slider = Slider()
        self.entry = styled(QLineEdit(), "value")
        self.note = label("", "muted")
        self.slider.setRange(0, self._positions())
        self.slider.setSingleStep(max(self._positions() // 100, 1))
        self.slider.setPageStep(max(self._positions() // 10, 1))
        self.entry.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.reset = styled(
            tool("arrow-counter-clockwise", "Reset", lambda: self.choose(self.default)), "small"
        )
        self.reset.setFixedSize(18, 18)
        for part in (self.slider, self.entry):
            part.setAccessibleName(title)
        self.setToolTip(spec.help)
        top = row(label(title), STRETCH, self.note, self.entry, self.reset, gap=4)
        fill(self, top, self.slider, gap=2)
        self.slider.valueChanged.connect(self._slid)
        self.entry.editingFinished.connect(self._typed)
        self._show()

    def resizeEvent(self, event: object) -> None:
        self.entry.setFixedWidth(self.fontMetrics().horizontalAdvance("0000000") + 12)

    def choose(self, value: float | None) -> None:
        """Sets the value, as the user would."""
        is_new = value != self.value
        self.set_value(value)
        if is_new:
            self.changed.emit()

    def set_value(self, value: float | None) -> None:
        """Shows a value, without a signal."""
        self.value = value
        self._show()

    def set_fallback(
        self, value: float, note: str = "", span: tuple[float, float] | None = None
    ) -> None:
        """Sets what is shown while the value is None."""
        self.fallback, self.fallback_note = value, note
        self.spec = replace(self.spec, span=span or self.spec.span)
        self._show()

    def _positions(self) -> int:
        low, high = self.spec.span
        return int(high - low) if self.spec.whole and not self.spec.log else POSITIONS

    def _slid(self, position: int) -> None:
        (low, high), share = self.spec.span, position / self._positions()
        value = low * (high / low) ** share if self.spec.log else low + (high - low) * share
        if position == 0 and self.spec.bounds[0] == 0:
            value = 0  # a log scale cannot reach it otherwise
        digits = 2 - math.floor(math.log10(value if self.spec.log and value else high - low))
        value = round(value, min(digits, 0) if self.spec.whole else digits)
        value = self.spec.checked(self.spec.label, min(max(value, self.spec.bounds[0]), high))
        if value != self.value:
            self.value = value
            self._show(move_slider=False)
            self.changed.emit()

    def _typed(self) -> None:
        if not self.entry.isModified():
            return
        self.entry.setModified(False)
        text = self.entry.text().strip().replace("−", "-")
        try:
            self.choose(self.spec.checked(self.spec.label, float(text)) if text else self.default)
        except ValueError as error:
            self._show()
            hint = f"{self.spec.label} must be a number such as 0.25 or 3e4, not {text!r}."
            Session.of(self).fail(str(error) if isinstance(error, InputError) else hint)

    def _show(self, move_slider: bool = True) -> None:
        value = self.fallback if self.value is None else self.value
        if not (self.entry.hasFocus() and self.entry.isModified()):
            self.entry.setText(str(int(value)) if self.spec.whole else short(value))
        self.note.setText(self.fallback_note if self.value is None else "")
        self.reset.setEnabled(self.value != self.default)
        if move_slider:
            low, high = self.spec.span
            value = min(max(value, low), high)
            if self.spec.log:
                value, low, high = map(math.log, (value, low, high))
            share = (value - low) / (high - low)
            self.slider.blockSignals(True)
            self.slider.setValue(round(share * self._positions()))
            self.slider.blockSignals(False)


class ChoiceControl(QWidget):
    """A labelled drop-down list for a setting with named choices."""

    changed = Signal()

    def __init__(self, spec: Spec, default: str | None) -> None:
        super().__init__()
        self.value, self.fallback = default, spec.choices[0]
        self.box = combo(spec.label, {choice: choice for choice in spec.choices})
        self.box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.box.setMinimumWidth(1)  # it asks for room for its words, but yields to a narrow panel
        self.set_value(default)
        self.setToolTip(spec.help)
        fill(self, label(spec.label), self.box, across=True)
        self.box.activated.connect(lambda: self.choose(self.box.currentData()))

    def choose(self, value: str | None) -> None:
        """Sets the value, as the user would."""
        self.set_value(value)
        self.changed.emit()

    def set_value(self, value: str | None) -> None:
        """Shows a value, without a signal."""
        self.value = value
        self.box.setCurrentIndex(self.box.findData(value or self.fallback))

    def set_fallback(self, value: str) -> None:
        """Sets what is shown while the value is None."""
        self.fallback = value
        self.set_value(self.value)


class Form(QWidget):
    """Controls for some or all of the fields of a `Settings` class."""

    changed = Signal()
    edited = Signal(str, object)  # which setting, and its new value

    def __init__(self, settings: type[Settings], names: Iterable[str] | None = None) -> None:
        super().__init__()
        self.controls: dict[str, Any] = {}
        for name in settings.specs() if names is None else names:
            spec = settings.specs()[name]
            kind = ChoiceControl if spec.choices else NumberControl
            self.controls[name] = control = kind(spec, settings.default(name))
            control.changed.connect(partial(self._tell, name))
        fill(self, *self.controls.values(), gap=8)

    def _tell(self, name: str) -> None:
        self.edited.emit(name, self.controls[name].value)
        self.changed.emit()

    def values(self) -> dict[str, Any]:
        """The values of all its controls, by name."""
        return {name: control.value for name, control in self.controls.items()}

    def set_values(self, values: Mapping[str, Any]) -> None:
        """Shows those of the values that it has controls for, without a signal."""
        for name, control in self.controls.items():
            if values.get(name, control.value) != control.value:  # a drag must not be disturbed
                control.set_value(values[name])

    def show_only(self, names: Iterable[str]) -> None:
        """Hides all controls but these. That changes none of their values."""
        shown = set(names) & self.controls.keys()
        for name, control in self.controls.items():
            control.setVisible(name in shown)
        self.setVisible(bool(shown))
