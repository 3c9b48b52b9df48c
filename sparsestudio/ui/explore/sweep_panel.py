"""The controls of a sweep: a method, the two settings that vary, and the others."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from ...engine.core.settings import Spec
from ...engine.models.methods import METHODS, Method
from ...workflows.grids import Grid, GridSize, brief, usual_axes, usual_ends, values_of
from ..widgets.basics import STRETCH, Segments, column, combo, fill, label, refill, row
from ..widgets.sliders import Form, NumberControl

PANES = {
    "grid": ("Grid", "", "The two settings that vary"),
    "others": ("Other settings", "", "What all of the models share"),
}


def title_of(spec: Spec) -> str:
    """A setting's name, with its symbol."""
    return f"{spec.label} {spec.symbol}".strip()


class AxisControl(QFrame):
    """Which setting varies along one side of the grid, and between which ends."""

    changed = Signal()

    def __init__(self, title: str) -> None:
        super().__init__()
        self.box, self.range = combo(title), column()
        self.ends: list[NumberControl] = []
        heading = label(title, "heading")
        heading.setMinimumWidth(self.fontMetrics().horizontalAdvance("Method") + 4)
        fill(self, row(heading, self.box), self.range)

    @property
    def name(self) -> str:
        """The name of the setting."""
        return self.box.currentData()

    def offer(self, method: Method, name: str, given: dict[str, Any]) -> None:
        """Lists a method's settings, with this one chosen over its usual range."""
        specs = method.settings.specs()
        self.box.clear()
        for key, spec in specs.items():
            self.box.addItem(title_of(spec), key)
        self.box.setCurrentIndex(self.box.findData(name))
        self.box.setToolTip(specs[name].help)
        ends = () if specs[name].choices else usual_ends(method, name, given)
        self.ends = [
            NumberControl(replace(specs[name], label=title, symbol=""), end)
            for title, end in zip(("From", "To"), ends, strict=False)
        ]
        for end in self.ends:
            end.changed.connect(self.changed)
        refill(self.range, *self.ends)


class SweepPanel(QFrame):
    """Asks for a `Grid`."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.sources = combo(
            "Learn from",
            {"samples": "Learn from the samples", "open": "Learn from the open images"},
        )
        self.methods = combo("Method", {name: method.title for name, method in METHODS.items()})
        self.panes, self.fineness = Segments(PANES), Form(GridSize)
        self.axes = [AxisControl("Down"), AxisControl("Across")]
        self.grid_pane, self.other_pane = column(*self.axes, self.fineness, gap=16), column()
        chooser = row(label("Method"), self.methods, gap=8)
        panes = self.panes, self.grid_pane, self.other_pane
        fill(self, self.sources, chooser, *panes, STRETCH, margin=14, gap=10)
        self.panes.chosen.connect(self._show_pane)
        self.methods.activated.connect(self._show_method)
        for signal in (self.sources.activated, self.fineness.changed):
            signal.connect(self.changed)
        for axis in self.axes:
            axis.changed.connect(self.changed)
            axis.box.activated.connect(lambda _, axis=axis: self._vary(axis))
        self._show_method()
        self._show_pane()

    @property
    def method(self) -> Method:
        """The learning method that is chosen."""
        return METHODS[self.methods.currentData()]

    def grid(self) -> Grid:
        """The grid that the controls ask for."""
        size, given, axes = self.fineness.values()["size"], self._given(), {}
        for axis in self.axes:
            low, high = [end.value for end in axis.ends] or (None, None)
            axes[axis.name] = values_of(self.method, axis.name, size, given, (low, high))
        return Grid(self.method, axes, given)

    def _given(self) -> dict[str, Any]:
        varied, values = [axis.name for axis in self.axes], self.others.values()
        return {n: value for n, value in values.items() if n not in varied and value is not None}

    def _show_pane(self) -> None:
        self.grid_pane.setVisible(self.panes.current == "grid")
        self.other_pane.setVisible(self.panes.current == "others")

    def _show_method(self) -> None:
        self.others = Form(self.method.settings)
        for name, value in brief(self.method).items():
            self.others.controls[name].default = value
            self.others.controls[name].set_value(value)
        self.others.changed.connect(self._show_others)
        refill(self.other_pane, self.others)
        for axis, name in zip(self.axes, usual_axes(self.method), strict=True):
            axis.offer(self.method, name, {})
        self._show_others()

    def _vary(self, axis: AxisControl) -> None:
        """If the other side had this setting, it gets another."""
        axis.offer(self.method, axis.name, self._given())
        for other in self.axes:
            if other is not axis and other.name == axis.name:
                spare = next(name for name in usual_axes(self.method) if name != axis.name)
                other.offer(self.method, spare, self._given())
        self._show_others()

    def _show_others(self) -> None:
        controls = self.others.controls
        self.others.show_only(controls.keys() - {axis.name for axis in self.axes})
        if "atoms" in controls:
            shape: dict[str, Any] = {
                n: controls[n].value for n in ("patch_size", "colours") if n in controls
            }
            sizes = self.method.settings.create(shape)
            controls["atoms"].set_fallback(getattr(sizes, "atom_count", 0))
        self.changed.emit()
