"""How a foreign matrix was understood, and a way to say otherwise."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from ...engine.models.model import SparseModel
from ...files import matrices
from .. import jobs
from ..widgets.basics import STRETCH, button, combo, fill, label, styled
from ..widgets.sliders import Form


class Assumptions(QFrame):
    """A bar with the guesses that were made in reading a plain matrix, each of them changeable."""

    changed = Signal()
    keep_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.path: Path | None = None
        self.form = Form(matrices.Reading)
        self.variable = combo("Variable")
        self.dropped = label(role="muted")
        self.variable.setFixedWidth(150)
        self.form.controls["height"].setFixedWidth(180)
        parts = label("Assumed", "heading"), self.variable, *self.form.controls.values()
        keep = button("Keep in the library…", self.keep_wanted.emit)
        styled(self, "bar")
        fill(self, *parts, self.dropped, STRETCH, keep, across=True, margin=(12, 6), gap=14)
        self.form.changed.connect(self.changed)
        self.variable.activated.connect(self.changed)
        self.hide()

    def follow(self, name: str) -> None:
        """Turns to another model. The bar shows only for a matrix, with no guess changed yet."""
        path = Path(name) if Path(name).suffix.lower() in matrices.SUFFIXES else None
        self.setVisible(path is not None)
        if path != self.path:
            self.path = path
            self.form.set_values(matrices.Reading().values())
            self.variable.clear()
            self.variable.hide()
            if path and path.suffix.lower() == ".mat":
                jobs.call(lambda: [*matrices.variables(path)], self._offer, lambda _: None)

    def _offer(self, names: list[str]) -> None:
        self.variable.addItem("Its only matrix" if len(names) == 1 else "Choose…")
        for name in names:
            self.variable.addItem(name, name)
        self.variable.show()

    def reading(self) -> matrices.Reading:
        """How the user wants the matrix to be read."""
        return matrices.Reading(**self.form.values(), variable=self.variable.currentData())

    def show_assumed(self, model: SparseModel) -> None:
        """Shows what was guessed in reading this model."""
        if self.path and (assumed := model.record.get("assumed")):
            for name, control in self.form.controls.items():
                control.set_fallback(assumed[name])
            self.variable.setCurrentIndex(max(self.variable.findData(assumed["variable"]), 0))
            self.dropped.setText(
                f"{model.record['dropped']} near zero dropped" * bool(model.record["dropped"])
            )
