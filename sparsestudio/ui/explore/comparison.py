"""Two models side by side: their atoms matched, and their results on one degraded picture."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtWidgets import QFrame

from ...engine.core.errors import InputError
from ...engine.core.image import Image
from ...engine.evaluation import exploring
from ...engine.models import diagnostics
from ...engine.models.model import SparseModel
from ...files import library
from .. import jobs
from ..session import Session
from ..widgets.basics import label
from ..widgets.canvas import Canvas
from ..widgets.cards import board, card
from ..widgets.layers import Layer
from ..widgets.mosaics import AtomGrid
from ..widgets.picker import ModelPicker
from ..widgets.viewport import Scene
from .subject import Scored, restored, trial_for


@dataclass(frozen=True)
class Compared:
    """Two models' atoms in matching order, and how each did on one picture."""

    atoms: list[np.ndarray]  # matched ones first, in the same places
    cosines: np.ndarray
    outcomes: list[Scored]
    scores: list[str]


def _centred(atoms: np.ndarray, shape: np.ndarray) -> np.ndarray:
    spare = shape - atoms.shape[1:]
    return np.pad(atoms, [(0, 0), *((each // 2, each - each // 2) for each in spare)])


def compare(question: tuple[SparseModel, int, str, Image | None]) -> Compared:
    """Matches a model's stage with a named model, and tries both on a picture."""
    first, stage, name, image = question
    models = first, library.load(name)
    sets = [each.stages[min(stage, len(each.stages) - 1)] for each in models]
    shape = np.maximum(sets[0].shape[1:3], sets[1].shape[1:3])
    *places, signs = diagnostics.matching(
        *(padded := [_centred(exploring.grey(each), shape) for each in sets])
    )
    ordered = [
        each[[*own, *np.setdiff1d(np.arange(len(each)), own)]]
        for each, own in zip(sets, places, strict=True)
    ]
    ordered[1][: len(signs)] *= signs.reshape(-1, *[1] * (ordered[1].ndim - 1))
    cosines = np.abs(np.sum(padded[0][places[0]] * padded[1][places[1]], axis=(1, 2)))
    kinds = [each.usual_kind for each in models]
    shared = [kind for kind in kinds if all(each.solves(kind) for each in models)]
    if not shared:
        raise InputError("These two models have no task in common.")
    trial = trial_for(shared[0], image)
    # The first run may have had to compile.
    outcomes = [
        min((restored(each, trial) for _ in range(2)), key=lambda outcome: outcome.seconds)
        for each in models
    ]
    scores = [
        f"{each.psnr:.2f} dB · "
        + f"MSSIM {each.mssim:.3f} · " * (trial.bad is None)
        + f"{1000 * each.seconds:.0f} ms"
        for each in outcomes
    ]
    return Compared(ordered, cosines, outcomes, scores)


class Comparison(QFrame):
    """The page that shows two models side by side."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.asked: tuple[SparseModel, int, Image | None] | None = None
        self.found: Compared | None = None
        self.is_chosen = False
        self.titles = [label(role="heading"), label(role="heading")]
        self.picker, self.canvas = ModelPicker(session, "Against"), Canvas()
        self.grids = [AtomGrid(), AtomGrid()]
        self.scores = [label(role="figure"), label(role="figure")]
        self.likeness = label(role="muted")
        self.canvas.set_mode("side")
        self.canvas.border = 4
        models = [*map(card, self.titles, self.scores, self.grids)]
        results = card("The same degraded picture, restored by each", self.likeness, self.canvas)
        board(self, [models, [results, results]], rows=(1, 1), columns=(1, 1))
        self.job = jobs.follower(compare, self._show, session.fail)
        self.picker.changed.connect(self._ask)
        self.picker.box.activated.connect(lambda: setattr(self, "is_chosen", True))
        for grid in self.grids:
            grid.hovered.connect(self._light)

    def compare_with(
        self, model: SparseModel, picker: ModelPicker, stage: int, image: Image | None
    ) -> None:
        """Compares a model with the chosen one, or until there is one, with the most alike."""
        self.asked = model, stage, image
        self.titles[0].setText(picker.title)
        if self.is_chosen:
            self._ask()
        else:
            method = model.record.get("method", "")
            alike = [n for n, each in library.included().items() if each.family is type(model)]
            rivals = (method, *alike, "goal", "goal-separable")
            self.picker.choose(
                next(n for n in rivals if n in library.INCLUDED and n != picker.name)
            )

    def _ask(self) -> None:
        if self.asked:
            model, stage, image = self.asked
            self.titles[1].setText(self.picker.title)
            self.job.send((model, stage, self.picker.name, image))

    def _show(self, found: Compared) -> None:
        self.found = found
        largest = tuple(np.max([each.shape[:3] for each in found.atoms], axis=0).tolist())
        for grid, figure, atoms, score in zip(
            self.grids, self.scores, found.atoms, found.scores, strict=True
        ):
            grid.laid_out_for = largest
            grid.show_atoms(atoms)
            figure.setText(score)
        first, second = (Layer.of(each.result.planes[0], each.display) for each in found.outcomes)
        titles = {"before": self.titles[0].text(), "after": self.titles[1].text()}
        self.canvas.set_scene(Scene(first, second, titles=titles))
        self._light(-1)

    def _light(self, index: int) -> None:
        if self.found:
            cosines = self.found.cosines
            is_matched = 0 <= index < len(cosines)
            for grid in self.grids:
                grid.marks = {index: 2} if is_matched else {}
                grid.update()
            overall = f"{len(cosines)} atoms matched, best first; mean cosine {cosines.mean():.2f}"
            self.likeness.setText(
                f"this pair's cosine: {cosines[index]:.2f}" if is_matched else overall
            )
