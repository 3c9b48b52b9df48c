"""Inside a cascade: a stage's Ω and U, which atoms it couples, its gates, and the picture after it."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from ...engine.core.image import Plane
from ...engine.evaluation.unfolding import Unfolding
from ...engine.models.cascade.model import Cascade
from ...engine.tasks.task import Trial
from ...workflows.display import Display
from .. import jobs
from ..session import Session
from ..widgets.basics import Segments, expanding, label, row
from ..widgets.canvas import Canvas
from ..widgets.cards import board, card
from ..widgets.drawing import to_qimage
from ..widgets.gram import GramMatrix, signed_image
from ..widgets.layers import Layer
from ..widgets.mosaics import AtomGrid
from ..widgets.plots import Chart
from ..widgets.viewport import Scene

PICTURES = {
    "estimate": ("Estimate", "", "The degraded picture, and the estimate after this stage"),
    "change": ("Change", "", "What this stage changed in the brightness, amplified"),
}
GATES = {
    "all": ("All atoms", "", "The mean of all gates"),
    "atom": ("This atom", "", "Where the chosen atom's gate is shut"),
}
KEPT = np.array([255, 150, 40])  # the tint of a shut gate
PARTNERS = 4


@dataclass(frozen=True)
class Opened:
    """One stage of a network's work on a trial."""

    model: Cascade
    unfolding: Unfolding
    stage: int
    kept: np.ndarray  # 1 − the gate, as (row, column, atom)
    coupling: np.ndarray  # as a share of the strongest

    @property
    def writers(self) -> int:
        """How many atoms change the picture. Any after them look at a guide."""
        return len(self.coupling) - self.model.network.layout.guide_atoms


_unfolded = lru_cache(1)(Unfolding)  # so that going through the stages runs the network once


def _open(question: tuple[Cascade, Trial, int]) -> Opened:
    model, trial, stage = question
    found = _unfolded(model, trial)
    coupling = found.network.coupling(stage)
    coupling /= max(np.abs(coupling).max(), 1e-30)
    return Opened(model, found, stage, 1 - found.network.gates(stage), coupling)


class Inside(QFrame):
    """The page that shows a cascade's network at work, one stage at a time."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.opened: Opened | None = None
        self.selected = 0
        self.analysis, self.synthesis, self.coupling = AtomGrid(), AtomGrid(), GramMatrix()
        self.own, self.partners = AtomGrid(), AtomGrid()
        self.picture, self.gates, self.scores = Canvas(), Canvas(), Chart("Stage", "PSNR, dB")
        self.picture_views, self.gate_views = Segments(PICTURES), Segments(GATES)
        self.figures = {name: label(role="figure") for name in ("atom", "pair", "score")}
        self.size_note, self.kept_note = label(role="muted"), label(role="muted")
        self.partner_note = label(role="muted", wrap=True)
        self.picture.border = self.gates.border = 0
        self.own.setToolTip("The chosen atom in Ω and in U")
        self.partners.setToolTip("The atoms whose activity shuts its gate most")
        self.coupling.setToolTip(
            "How far the gate of a row's atom shuts when a column's atom is active nearby,\n"
            "as a share of the strongest coupling. Where it is negative, the gate opens."
        )
        for each in (self.own, self.partners):
            each.setMinimumSize(40, 40)
        self.analysis.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.synthesis.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

        figures = self.figures
        omega = card("Analysis Ω", figures["atom"], self.analysis)
        u = card("Synthesis U", None, self.synthesis)
        picture = card("After this stage", self.picture_views, self.picture, self.size_note)
        coupling = card("Coupling", figures["pair"], self.coupling)
        close_ups = expanding(
            row(label("Ω, U", "muted"), self.own, label("Partners", "muted"), self.partners)
        )
        partners = card("Atom and partners", None, close_ups, self.partner_note)
        scores = card("Stage by stage", figures["score"], self.scores)
        gates = card("Gates", self.gate_views, self.gates, self.kept_note)
        cards = [[omega, u, picture], [coupling, partners, gates], [coupling, scores, gates]]
        board(self, cards, rows=(12, 4, 8), columns=(1, 1, 1))

        self.job = jobs.follower(_open, self._show, session.fail)
        for view in (self.analysis, self.synthesis, self.coupling):
            view.chosen.connect(self.choose)
        self.partners.chosen.connect(lambda place: self.choose(self._partners()[place]))
        self.coupling.hovered.connect(self._light)
        self.picture_views.chosen.connect(self._show_picture)
        self.gate_views.chosen.connect(self._show_gates)
        self.picture.view_changed.connect(lambda: self.gates.look_as(self.picture))
        self.gates.view_changed.connect(lambda: self.picture.look_as(self.gates))

    def show_stage(self, model: Cascade, trial: Trial, stage: int) -> None:
        """Runs the network that the cascade shows on a trial, and then shows one of its stages."""
        self.job.send((model, trial, stage))

    def _show(self, opened: Opened) -> None:
        self.opened, stage, scores = opened, opened.stage, opened.unfolding.scores
        self.analysis.show_atoms(opened.model.stages[stage])
        self.synthesis.show_atoms(opened.model.syntheses[stage])
        self.coupling.show_cosines(opened.coupling)
        self.scores.clear()
        self.scores.show_curves({"PSNR, dB": scores})
        self.scores.point_at(stage + 1)
        self.figures["score"].setText(f"{scores[stage]:.2f} dB")
        layout = opened.model.network.layout
        times = layout.coarseness(stage)
        size = f"at 1/{times} of the size" if times > 1 else "at the full size"
        helped = ", with similar patches" * (stage >= layout.stages - layout.coupled)
        self.size_note.setText(f"Stage {stage + 1} works {size}{helped}.")
        self._show_picture()
        self._select(min(self.selected, layout.atoms - 1))

    def _partners(self) -> list[int]:
        strongest = np.argsort(-self.opened.coupling[self.selected]) if self.opened else np.zeros(0)
        return strongest[strongest != self.selected][:PARTNERS].tolist()

    def choose(self, index: int) -> None:
        """Chooses an atom, and shows its own gate."""
        self.gate_views.set_current("atom")
        self._select(index)

    def _select(self, index: int) -> None:
        if opened := self.opened:
            self.selected = self.analysis.current = self.synthesis.current = index
            partners = self._partners()
            self.own.show_atoms(np.stack([self.analysis.atoms[index], self.synthesis.atoms[index]]))
            self.partners.show_atoms(self.analysis.atoms[partners])
            named = ", ".join(f"{n + 1} ({opened.coupling[index, n]:.2f})" for n in partners)
            self.partner_note.setText(
                f"Its gate shuts most for {named}."
                if index < opened.writers
                else "It looks at the guide, and only steers the other atoms."
            )
            self.figures["atom"].setText(f"atom {index + 1} of {len(opened.coupling)}")
            self._light(None)
            self._show_gates()

    def _light(self, pair: tuple[int, int] | None) -> None:
        if opened := self.opened:
            marks = dict.fromkeys(self._partners(), 1) | {self.selected: 0}
            for grid in (self.analysis, self.synthesis):
                grid.marks = marks | dict.fromkeys(pair or (), 2)
                grid.update()
            self.figures["pair"].setText(
                f"{pair[1] + 1} on {pair[0] + 1}: {opened.coupling[pair]:z.2f}" if pair else ""
            )

    def _show_picture(self) -> None:
        if not (opened := self.opened):
            return
        trial, display = opened.unfolding.trial, Display.of_trial(opened.unfolding.trial)
        pictures = [trial.task.plain(trial.damaged.planes[0]), *opened.unfolding.pictures]
        before, after = pictures[opened.stage : opened.stage + 2]
        if self.picture_views.current == "change":
            change = np.nan_to_num(after - before).mean(axis=2)
            shown = change / max(3 * change.std(), 1e-30)
            scene = Scene(Layer(change.shape, lambda window: signed_image(shown[window]), change))
        else:
            degraded, estimate = (Layer.of(Plane(each), display) for each in (pictures[0], after))
            titles = {"before": "Degraded", "after": f"Stage {opened.stage + 1}"}
            scene = Scene(degraded, estimate, titles=titles)
        self.picture.set_scene(scene)

    def _show_gates(self) -> None:
        if not (opened := self.opened):
            return
        found, is_one = opened.unfolding, self.gate_views.current == "atom"
        atoms = slice(self.selected, self.selected + 1) if is_one else slice(opened.writers)
        of_patches = opened.kept[..., atoms].mean(axis=2)
        kept = found.on_picture(opened.stage, of_patches)
        # Many gates are never quite open, so the tint spans what is there.
        low, high = np.quantile(kept, (0.01, 0.99))
        tint = ((kept - low) / max(high - low, 1e-3)).clip(0, 1)[..., None]
        light = (
            Display(*found.trial.levels).bytes_of(found.pictures[-1].mean(axis=2))[..., None] / 255
        )
        pixels = ((1 - tint) * 130 * light + tint * KEPT * (0.5 + 0.5 * light)).astype(np.uint8)
        layer = Layer(kept.shape, lambda window: to_qimage(pixels[window]), 1 - kept)
        self.gates.set_scene(Scene(layer))
        self.kept_note.setText(
            f"Grey keeps {100 * low:.0f} % of a response, and orange {100 * high:.0f} %."
        )
