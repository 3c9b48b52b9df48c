"""The dialog that applies a chain of steps to files or folders."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtGui import QDragEnterEvent, QDropEvent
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
)

from ...engine.core.runs import Run
from ...workflows import batch, planning, reports
from ...workflows.recipes import read_recipe
from ...workflows.steps import Step
from ...workflows.workers import FileJob
from .. import dialogs, jobs
from ..clipboard import local_files
from ..session import Session
from ..widgets.basics import STRETCH, Fold, button, column, combo, fill, label, refill, row

FORMATS = {
    "": "The same as each input",
    ".png": "PNG",
    ".tif": "TIFF",
    ".jpg": "JPEG",
    ".webp": "WebP",
}


@dataclass(frozen=True)
class Planned:
    """A batch's first snapshot: the files that it will work on."""

    jobs: Sequence[FileJob]
    progress: float = 0.0


class BatchDialog(QDialog):
    """The dialog in which a batch is set up, run and watched."""

    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent)
        self.session = session
        self.stop: Callable[[], None] | None = None  # while it runs
        self.offered: list[tuple[Step, QCheckBox]] = []
        self.inputs: list[Path] = []
        self.rows: dict[FileJob, QTreeWidgetItem] = {}
        self.outcomes: list[batch.Outcome] = []
        self.setWindowTitle("Batch")
        self.resize(720, 540)
        self.setAcceptDrops(True)

        self.chain = column(label("None yet: restore a picture, or load a recipe"), gap=4)
        self.sources = label("Drop files or a folder here", wrap=True)
        self.summary = label(wrap=True)
        self.folder = QLineEdit(placeholderText="A folder for the results")
        self.cluster = QLineEdit(
            placeholderText="A Dask scheduler's address; empty for this computer"
        )
        self.format = combo("Format", FORMATS)
        self.overwrite = QCheckBox("Replace files that exist")
        self.fields = QFrame()
        form = QFormLayout(self.fields)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow(
            "Steps", row(self.chain, STRETCH, button("Load a recipe…", self._choose_recipe))
        )
        files = button("Files…", self._choose_files)
        folder = button("Folder…", self._choose_inputs_folder)
        form.addRow("Pictures", row(self.sources, STRETCH, files, folder))
        form.addRow("Save into", row(self.folder, button("Choose…", self._choose_output)))
        form.addRow("Format", row(self.format, self.overwrite, gap=12))
        form.addRow(Fold("On a cluster", self.cluster))
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setUniformRowHeights(True)
        self.table.setHeaderLabels(["File", "Status", "Note"])
        self.table.setColumnWidth(0, 240)
        self.bar = QProgressBar(textVisible=False)
        self.report = button("Save the report…", self._save_report)
        self.stop_button = button("Stop", lambda: self.stop and self.stop())
        self.start_button = button("Start", self.start, primary=True)
        buttons = row(self.summary, STRETCH, self.report, self.stop_button, self.start_button)
        fill(self, self.fields, self.table, self.bar, buttons, margin=14, gap=10)
        self.folder.textChanged.connect(self._show_state)

    @property
    def steps(self) -> list[Step]:
        """The steps that are ticked."""
        return [step for step, box in self.offered if box.isChecked()]

    def offer(self, steps: Sequence[Step], is_recipe: bool = True) -> None:
        """Shows the dialog with these steps to tick.

        A mask or a guide belongs to the picture that it was made for, unless a recipe holds it.
        """
        if steps and not self.stop:
            self.offered = []
            for step in steps:
                given = None if is_recipe else step.task.attachment
                is_tied = given and not given.suits_other_images
                note = f", with this picture's {given.name}" if given and is_tied else ""
                note = note or ", as painted here" * (step.where is not None and not is_recipe)
                box = QCheckBox(step.title().replace("&", "&&") + note)
                box.setChecked(not note)
                box.toggled.connect(self._show_state)
                self.offered.append((step, box))
            remarks = [label(remark, "muted") for step in steps for remark in step.remarks()]
            refill(self.chain, *(box for _, box in self.offered), *remarks)
        self._show_state()
        self.show()
        self.raise_()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.mimeData().hasUrls() and not self.stop)

    def dropEvent(self, event: QDropEvent) -> None:
        self.set_inputs(local_files(event.mimeData()))

    def set_inputs(self, paths: Sequence[Path]) -> None:
        """Takes the files and folders to restore, and suggests a folder for the results."""
        if paths:
            self.inputs = list(paths)
            self.sources.setText(f"{len(paths)} files and folders" if paths[1:] else paths[0].name)
            if not self.folder.text():
                self.folder.setText(
                    str((paths[0] if paths[0].is_dir() else paths[0].parent) / "restored")
                )
            self._show_state()

    def _show_state(self) -> None:
        self.fields.setEnabled(not self.stop)
        self.start_button.setEnabled(
            bool(self.steps and self.inputs and self.folder.text().strip()) and not self.stop
        )
        self.stop_button.setEnabled(bool(self.stop))
        self.report.setEnabled(bool(self.rows) and not self.stop)

    def _choose_recipe(self) -> None:
        if paths := dialogs.choose_files(self, "Load a recipe", dialogs.RECIPES):
            jobs.call(lambda: read_recipe(paths[0]), self.offer, self.summary.setText)

    def _choose_files(self) -> None:
        self.set_inputs(dialogs.choose_files(self, "Pictures to restore"))

    def _choose_inputs_folder(self) -> None:
        if folder := dialogs.choose_folder(self, "A folder of pictures"):
            self.set_inputs([folder])

    def _choose_output(self) -> None:
        if folder := dialogs.choose_folder(self, "A folder for the results"):
            self.folder.setText(str(folder))

    def start(self) -> None:
        """Starts the batch, or resumes it."""
        inputs = self.inputs
        steps = self.steps
        folder = Path(self.folder.text().strip()).expanduser()
        suffix = self.format.currentData()
        overwrite = self.overwrite.isChecked()
        cluster = self.cluster.text().strip()

        def run() -> Run[Planned | batch.Batched]:
            planned = planning.plan(inputs, folder, steps, suffix or None)
            yield Planned(planned)
            yield from batch.run_batch(planned, steps, overwrite, folder, cluster or None)

        self.table.clear()
        self.rows, self.outcomes = {}, []
        self.summary.clear()
        self.stop = self.session.follow(
            "Batch", run(), ended=self._end, watch=self._receive, fail=self.summary.setText
        )
        self._show_state()

    def _end(self) -> None:
        self.stop = None
        for item in self.rows.values():
            if item.text(1).endswith("%"):
                item.setText(1, "Stopped")
        is_unfinished = sum(outcome.status != "note" for outcome in self.outcomes) < len(self.rows)
        self.summary.setText(reports.summary([*self.rows], self.outcomes) if self.rows else "")
        self.start_button.setText("Resume" if is_unfinished else "Start")
        self._show_state()

    def _receive(self, snapshots: list[Planned | batch.Batched]) -> None:
        for snapshot in snapshots:
            if isinstance(snapshot, Planned):
                self.rows = {
                    job: QTreeWidgetItem([job.source.name, "Waiting"]) for job in snapshot.jobs
                }
                self.table.addTopLevelItems(list(self.rows.values()))
                continue
            self.summary.setText(snapshot.notice)
            for job, share in snapshot.active.items():
                self.rows[job].setText(1, f"{100 * share:.0f} %")
            for outcome in snapshot.outcomes:
                self.outcomes.append(outcome)
                self.rows[outcome.job].setText(
                    1, "Saving" if outcome.status == "note" else outcome.status.capitalize()
                )
                self.rows[outcome.job].setText(2, outcome.message)
        self.bar.setValue(round(100 * snapshots[-1].progress))

    def _save_report(self) -> None:
        planned, outcomes = [*self.rows], self.outcomes
        if path := dialogs.choose_target(self, "Save the report", "report.csv", "CSV (*.csv)"):
            jobs.call(
                lambda: reports.write_report(planned, outcomes, path, True),
                lambda _: None,
                self.summary.setText,
            )
