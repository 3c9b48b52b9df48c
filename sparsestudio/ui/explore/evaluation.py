"""The page that scores models on clean pictures, and shows the pictures behind a score."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QFrame

from ...engine.core.errors import InputError
from ...engine.core.runs import Run
from ...files.atomic import write_bytes
from ...files.pairs import Source
from ...workflows.evaluating.layout import METRICS, as_csv, described, lines_of, written
from ...workflows.evaluating.planning import plan_table
from ...workflows.evaluating.tables import Cell, Evaluated, Looked, Outcome, evaluating, looking
from .. import dialogs
from ..session import Session
from ..widgets.basics import Segments, button, column, combo, expanding, fill, label, row
from ..widgets.canvas import Canvas
from ..widgets.cards import board, card
from ..widgets.layers import Layer
from ..widgets.viewport import Scene
from .evaluation_panel import EvaluationPanel
from .score_grid import ScoreGrid

HINT = "Each clean picture is damaged at each level, restored by each model, and scored."
BESIDE = {
    "given": ("Damaged", "", "What the model was given"),
    "truth": ("Truth", "", "The original"),
}


class Evaluation(QFrame):
    """Makes a table of scores in the background, and fills it in as they arrive."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.stop: Callable[[], None] | None = None  # while it runs
        self.stop_looking: Callable[[], None] = lambda: None
        self.state: Evaluated | None = None
        self.outcome: Outcome | None = None
        self.panel, self.grid = expanding(EvaluationPanel()), expanding(ScoreGrid())
        self.toggle = button("Start", self.start_or_stop, primary=True)
        side = column(self.panel, column(self.toggle, margin=12), gap=0)
        side.setFixedWidth(310)

        self.title, self.notes = label("Scores", "heading"), label(HINT, "muted", wrap=True)
        self.metrics = combo("Metric", {"psnr": METRICS["psnr"][0]})
        self.metrics.setFixedWidth(120)
        scores = card(self.title, self.metrics, self.notes, self.grid)
        self.shown, self.figures = (
            label("Click a score to see its pictures", "heading"),
            label(role="figure"),
        )
        self.canvas, self.beside = Canvas(), Segments(BESIDE)
        self.canvas.set_mode("side")
        self.canvas.border = 4
        pictures = card(self.shown, row(self.figures, self.beside, gap=12), self.canvas)
        cards = board(QFrame(), [[scores], [pictures]], rows=(1, 1), columns=(1,))
        fill(self, side, cards, across=True, gap=0)
        self.metrics.activated.connect(self._show_table)
        self.grid.chosen.connect(self._look)
        self.beside.chosen.connect(self._show_pictures)

    def showEvent(self, event: object) -> None:
        self.panel.list_models(self.panel.chosen_models())  # the library may have grown

    def start_or_stop(self) -> None:
        """Starts a table, or stops the one that is being made."""
        if self.stop:
            self.stop()
        elif (files := self.panel.files()) is None:
            self.session.with_results(self._start)
        else:
            self._start(files)

    def _start(self, sources: Sequence[Source]) -> None:
        if self.stop:
            return
        panel = self.panel
        try:
            asked = sources, panel.task, panel.chosen_models(), panel.values(), panel.table
        except InputError as error:
            self.session.fail(str(error))
            return

        def run() -> Run[Evaluated]:
            yield from evaluating(plan_table(*asked))  # planning reads files, so it waits too

        self.stop = self.session.follow("Evaluating", run(), ended=self._end, watch=self._receive)
        self.toggle.setText("Stop")
        panel.setEnabled(False)

    def _end(self) -> None:
        self.stop = None
        self.toggle.setText("Start")
        self.panel.setEnabled(True)

    def _receive(self, snapshots: list[Evaluated]) -> None:
        earlier, state = self.state, snapshots[-1]
        self.state = state
        if not earlier or earlier.table is not state.table:
            self.title.setText(state.table.title)
            self.grid.selectionModel().clear()
            self.metrics.clear()
            for name in dict.fromkeys([*state.table.metrics, "seconds"]):
                self.metrics.addItem(METRICS[name][0], name)
        elif len(earlier.figures) == len(state.figures) and state.progress < 1:
            return
        self.notes.setText(" ".join([*state.table.remarks, *state.failures[:3]]))
        self.notes.setVisible(bool(self.notes.text()))
        self._show_table()

    def _show_table(self) -> None:
        if self.state:
            self.grid.show_lines(*lines_of(self.state), self.metrics.currentData())

    def _look(self, cell: Cell) -> None:
        """Pictures are not kept, so the cell is worked out again."""
        metrics = self.state.table.metrics if self.state else ()

        def show(last: Looked) -> None:
            assert last.outcome
            self.outcome, figures = last.outcome, last.outcome.figures
            self.shown.setText(f"{cell.image} · {cell.model} · {described(cell.settings)}")
            texts = (f"{METRICS[name][0]} {written(figures.get(name), name)}" for name in metrics)
            self.figures.setText(" · ".join(texts))
            self._show_pictures()

        self.stop_looking()
        self.stop_looking = self.session.follow("Remaking the pictures", looking(cell), show)

    def _show_pictures(self) -> None:
        if outcome := self.outcome:
            pair = getattr(outcome, self.beside.current), outcome.result
            before, after = (Layer.of(each.planes[0], outcome.display) for each in pair)
            title = "Truth" if pair[0] is outcome.truth else "Damaged"
            self.canvas.set_scene(Scene(before, after, titles={"before": title, "after": "Result"}))

    def export(self) -> None:
        """Saves the rows so far, as the command line does."""
        if not (state := self.state) or not state.figures:
            self.session.fail("There are no scores yet; press Start.")
        elif path := dialogs.choose_target(self, "Export", "scores.csv", "Table (*.csv)"):
            self.session.save(path, lambda: write_bytes(as_csv(state), path))
