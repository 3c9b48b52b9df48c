"""The dialog that applies a chain of steps to files or folders."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QFormLayout,
    QFrame,
    QLineEdit,
    QProgressBar,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)  # fmt: skip

from ...engine.runs import Run
from ...files import batch
from ...files.recipes import read_recipe
from ...files.steps import Step
from .. import dialogs, jobs
from ..session import Session
from ..widgets.basics import STRETCH, button, combo, fill, label, row

FORMATS = {
    "": "The same as each input",
    ".png": "PNG",
    ".tif": "TIFF",
    ".jpg": "JPEG",
    ".webp": "WebP",
}


@dataclass(frozen=True)
class Planned:
    jobs: Sequence[batch.Job]
    progress: float = 0.0


class BatchDialog(QDialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent)
        self.session = session
        self.job: jobs.Job[Planned | batch.Batched] | None = None
        self.steps: Sequence[Step] = []
        self.inputs: list[Path] = []
        self.rows: dict[batch.Job, QTreeWidgetItem] = {}
        self.outcomes: list[batch.Outcome] = []
        self.setWindowTitle("Batch")
        self.resize(720, 540)

        self.chain, self.sources, self.summary = (
            label(wrap=True),
            label(wrap=True),
            label(wrap=True),
        )
        self.folder = QLineEdit(placeholderText="A folder for the results")
        self.cluster = QLineEdit(
            placeholderText="A Dask scheduler's address; empty for this computer"
        )
        self.format, self.overwrite = (
            combo("Format", FORMATS),
            QCheckBox("Replace files that exist"),
        )
        self.choices = QFrame()
        form = QFormLayout(self.choices)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow(
            "Steps", row(self.chain, STRETCH, button("Load a recipe…", self._choose_recipe))
        )
        form.addRow(
            "Pictures",
            row(
                self.sources,
                STRETCH,
                button("Files…", self._choose_files),
                button("Folder…", self._choose_inputs_folder),
            ),
        )
        form.addRow("Save into", row(self.folder, button("Choose…", self._choose_output)))
        form.addRow("Format", row(self.format, self.overwrite, gap=12))
        form.addRow("Cluster", self.cluster)
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setUniformRowHeights(True)
        self.table.setHeaderLabels(["File", "Status", "Note"])
        self.table.setColumnWidth(0, 240)
        self.bar = QProgressBar(textVisible=False)
        self.report = button("Save the report…", self._save_report)
        self.stop_button, self.start_button = (
            button("Stop", self.stop),
            button("Start", self.start, primary=True),
        )
        buttons = row(self.summary, STRETCH, self.report, self.stop_button, self.start_button)
        fill(self, self.choices, self.table, self.bar, buttons, margin=14, gap=10)
        self.folder.textChanged.connect(self._show_state)

    def offer(self, steps: Sequence[Step]) -> None:
        if steps and not self.job:
            self.steps = steps
        self._show_state()
        self.show()
        self.raise_()

    def set_inputs(self, paths: Sequence[Path]) -> None:
        if paths:
            self.inputs = list(paths)
            if not self.folder.text():
                self.folder.setText(
                    str((paths[0] if paths[0].is_dir() else paths[0].parent) / "restored")
                )
            self._show_state()

    def _show_state(self) -> None:
        names = [f"{step.task.describe()} ({Path(step.model_name).name})" for step in self.steps]
        self.chain.setText(" → ".join(names) or "None yet: restore a picture, or load a recipe")
        count = len(self.inputs)
        self.sources.setText(
            f"{count} files" if count > 1 else self.inputs[0].name if count else "None chosen"
        )
        self.choices.setEnabled(not self.job)
        self.start_button.setEnabled(
            bool(self.steps and count and self.folder.text().strip()) and not self.job
        )
        self.stop_button.setEnabled(bool(self.job))
        self.report.setEnabled(bool(self.outcomes) and not self.job)

    def _choose_recipe(self) -> None:
        if paths := dialogs.choose_files(
            self, self.session.settings, "Load a recipe", dialogs.RECIPES
        ):
            jobs.call(lambda: read_recipe(paths[0]), self.offer, self.summary.setText)

    def _choose_files(self) -> None:
        self.set_inputs(dialogs.choose_files(self, self.session.settings, "Pictures to restore"))

    def _choose_inputs_folder(self) -> None:
        if folder := dialogs.choose_folder(self, self.session.settings, "A folder of pictures"):
            self.set_inputs([folder])

    def _choose_output(self) -> None:
        if folder := dialogs.choose_folder(self, self.session.settings, "A folder for the results"):
            self.folder.setText(str(folder))

    def start(self) -> None:
        inputs, steps, folder = (
            self.inputs,
            self.steps,
            Path(self.folder.text().strip()).expanduser(),
        )
        suffix, overwrite, cluster = (
            self.format.currentData(),
            self.overwrite.isChecked(),
            self.cluster.text().strip(),
        )

        def run() -> Run[Planned | batch.Batched]:
            planned = batch.plan(inputs, folder, suffix or None)
            yield Planned(planned)
            with closing(
                batch.run_batch(planned, steps, overwrite, folder, cluster or None)
            ) as running:
                yield from running

        self.table.clear()
        self.rows, self.outcomes = {}, []
        self.summary.clear()
        self.job = jobs.Job(run(), self._receive, self._fail, interval=0.08)
        self._show_state()

    def stop(self) -> None:
        if self.job:
            self.job.stop()
        self.job = None
        for item in self.rows.values():
            if item.text(1).endswith("%"):
                item.setText(1, "Stopped")
        is_unfinished = sum(outcome.status != "note" for outcome in self.outcomes) < len(self.rows)
        self.summary.setText(batch.summary(self.outcomes, len(self.rows)) if self.rows else "")
        self.start_button.setText("Resume" if is_unfinished else "Start")
        self.session.busy.emit(self, "", 1.0, None)
        self._show_state()

    def _fail(self, message: str) -> None:
        self.stop()
        self.summary.setText(message)

    def _receive(self, snapshots: list[Planned | batch.Batched]) -> None:
        for snapshot in snapshots:
            if isinstance(snapshot, Planned):
                self.rows = {
                    job: QTreeWidgetItem([job.source.name, "Waiting"]) for job in snapshot.jobs
                }
                self.table.addTopLevelItems(list(self.rows.values()))
                continue
            for job, share in snapshot.active.items():
                self.rows[job].setText(1, f"{100 * share:.0f} %")
            for outcome in snapshot.outcomes:
                self.outcomes.append(outcome)
                self.rows[outcome.job].setText(
                    1, "Saving" if outcome.status == "note" else outcome.status.capitalize()
                )
                self.rows[outcome.job].setText(2, outcome.message)
        progress = snapshots[-1].progress
        self.bar.setValue(round(100 * progress))
        self.session.busy.emit(self, "Batch", progress, self.stop)
        if progress >= 1:
            self.stop()

    def _save_report(self) -> None:
        outcomes = self.outcomes
        if path := dialogs.choose_target(
            self, self.session.settings, "Save the report", "report.csv", "CSV (*.csv)"
        ):
            jobs.call(
                lambda: batch.write_report(outcomes, path, True),
                lambda _: None,
                self.summary.setText,
            )
