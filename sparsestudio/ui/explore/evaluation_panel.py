"""The controls that say which table of scores to make."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLineEdit, QListWidget, QListWidgetItem

from ...engine.core.errors import InputError
from ...engine.evaluation.protocol import level_of
from ...engine.models.analysis.solvers import SOLVERS
from ...engine.tasks.register import TASKS
from ...files import library, samples
from ...workflows.evaluating import recovering
from ...workflows.evaluating.cases import is_guided
from ...workflows.evaluating.presets import presets
from ...workflows.evaluating.restoring import models_for, specs_for
from .. import dialogs
from ..widgets.basics import combo, expanding, fill, label, row, tool

KEY = Qt.ItemDataRole.UserRole
USUAL_MODELS = (library.DEFAULT, "goal", "odct", "jid")
SOURCES = {"samples": "The samples", "open": "The open pictures"}


class EvaluationPanel(QFrame):
    """A task or a published table, the pictures, the levels of damage and the models."""

    def __init__(self) -> None:
        super().__init__()
        self.paths: Sequence[Path] = ()
        own = {name: f"{name.capitalize()}: my own table" for name in TASKS}
        self.what = combo("Table", own | {name: each.title for name, each in presets().items()})
        self.what.setMaxVisibleItems(20)
        self.sources = combo("Clean pictures", SOURCES)
        browse = tool("folder-open", "Choose a folder of clean pictures…", self._browse)
        self.pictures = row(self.sources, browse)
        self.level_name, self.levels = label(), QLineEdit()
        self.level_name.setBuddy(self.levels)
        self.levels.setToolTip("One or more values, with spaces between them")
        self.solver = combo("Solver", {name: f"Operators' solver: {name}" for name in SOLVERS})
        self.models = expanding(QListWidget())
        self.models.setAccessibleName("Models")
        self.models.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        fill(
            self, self.what, self.pictures, row(self.level_name, self.levels), self.solver,
            self.models, margin=(14, 10),
        )  # fmt: skip
        self.what.activated.connect(self._reset)
        self._reset()

    @property
    def table(self) -> str | None:
        """The number of the published table that is chosen, if one is."""
        return None if (key := self.what.currentData()) in TASKS else key

    @property
    def task(self) -> str:
        """The name of the task, or for Table 5.1 of what stands for one."""
        return presets()[self.table].task if self.table else self.what.currentData()

    def take(self, paths: Sequence[Path]) -> None:
        """Makes some files or folders the clean pictures."""
        self.paths = paths
        self.sources.removeItem(len(SOURCES))
        self.sources.addItem(paths[0].name if len(paths) == 1 else f"{len(paths)} files", "paths")
        self.sources.setCurrentIndex(len(SOURCES))

    def _browse(self) -> None:
        if folder := dialogs.choose_folder(self, "Choose a folder of clean pictures"):
            self.take([folder])

    def files(self) -> Sequence[Path] | None:
        """The chosen files or folders; None for the open pictures."""
        if self.task not in TASKS:
            return []
        if self.table and self.sources.currentData() == "samples":
            self._browse()  # no published picture is among them
        included = samples.training(paired=is_guided(TASKS[self.task]))
        return {"samples": included, "paths": self.paths, "open": None}[self.sources.currentData()]

    def _reset(self) -> None:
        kind, preset = TASKS.get(self.task), presets().get(self.table or "")
        self.level, usual = (preset.level, preset.levels) if preset else level_of(TASKS[self.task])
        spec = (specs_for(kind) if kind else recovering.SPECS)[self.level]
        self.level_name.setText(f"{spec.label} {spec.symbol}".strip())
        self.levels.setText(" ".join(map(str, usual)))
        self.levels.setCursorPosition(0)
        self.pictures.setVisible(bool(kind))
        self.solver.setVisible(bool(kind))
        self.list_models(preset.models if preset else USUAL_MODELS)

    def list_models(self, checked: Sequence[str]) -> None:
        """Lists the models that suit the task, with some of them ticked."""
        self.models.clear()
        kind = TASKS.get(self.task)
        for name, title in (models_for(kind) if kind else recovering.LEARNERS).items():
            item = QListWidgetItem(title, self.models)
            item.setData(KEY, name)
            item.setCheckState(
                Qt.CheckState.Checked if name in checked else Qt.CheckState.Unchecked
            )

    def chosen_models(self) -> list[str]:
        """The names of the models that are ticked."""
        items = map(self.models.item, range(self.models.count()))
        return [item.data(KEY) for item in items if item.checkState() == Qt.CheckState.Checked]

    def values(self) -> dict[str, Any]:
        """The settings of the table."""
        try:
            levels = [*map(float, re.findall(r"[^\s,;]+", self.levels.text()))]
        except ValueError:
            raise InputError(f"{self.level_name.text()} needs numbers, such as 2 4 8.") from None
        is_other = self.solver.currentIndex() > 0 and self.task in TASKS
        return {self.level: levels, "solver": self.solver.currentData() if is_other else None}
