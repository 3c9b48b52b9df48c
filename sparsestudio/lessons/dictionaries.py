"""Demonstrations of how K-SVD learns a dictionary, round by round."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..engine.core.image import Image
from ..engine.core.settings import Settings, restated, setting
from ..engine.evaluation.planted import FOUND, Planted, recovery
from ..engine.models import diagnostics
from ..engine.models.dictionaries.coding import Coder
from ..engine.models.dictionaries.ksvd import KsvdSettings, ksvd_round, learn_ksvd
from ..files.figures.parts import Diagram, Shape
from .drawings import Drawing
from .frames import Atoms, Curves, Demo, Frame, Opening, Panel, PicturePanel, restarting
from .pictures import PORTRAIT_FILE, portrait
from .planes import cloud, direction, line_through, plane, turning

HIDDEN = (15, 55, 125)  # the angles of the atoms that the cloud is made from
ROUNDS = 8
PLANTED = Planted(count=1500)


@dataclass(frozen=True, kw_only=True)
class Turns(Settings):
    """The controls of `turns`."""

    rounds: int = setting(
        0, "Round", "How often the atoms have been refitted.", span=(0, ROUNDS), whole=True
    )
    start: float = setting(
        150.0, "Start of the third atom", "Its angle before round 1, in degrees.", span=(0, 180)
    )


def turns(settings: Turns) -> Frame:
    """Shows three atoms turning into three streaks of signals, each of which takes one atom."""
    signals = cloud(HIDDEN, 360, 0.05)
    first = direction([120, 140, settings.start])
    course = [first]
    for _ in range(ROUNDS):  # no atom is replaced for being like another
        course.append(ksvd_round(course[-1], signals, 1, 0, max_coherence=2)[0])
    codes = [Coder([each]).omp(signals.T, 1) for each in course]
    errors = [100 * (1 - np.sum(values**2) / np.sum(signals**2)) for _, values in codes]
    chosen, shapes = codes[settings.rounds][0][:, 0], []
    for index, name in enumerate(("d₁", "d₂", "d₃")):
        shapes += [
            Shape(line_through((0, 0), first[index]), style="dashes"),
            Shape(signals[chosen == index], name, "cloud"),
            Shape(line_through((0, 0), course[settings.rounds][index]), name),
        ]
    curve = np.column_stack([range(ROUNDS + 1), errors])[: settings.rounds + 1]
    marks = [Shape(curve, "error"), Shape(curve, "error", "dots")]
    spans = (-0.3, ROUNDS + 0.3), (0, 1.15 * max(errors))
    panels = [
        Drawing(
            "Signals, coloured by their atom",
            plane(("First value", "Second value"), 1.5, shapes),
            [turning(settings, "start", 1.4)],
        ),
        Drawing(
            "What the atoms leave unexplained",
            Diagram("Round", "Error, %", marks, spans, first_colour=3),
        ),
    ]
    return Frame(panels, {"Error, %": float(errors[settings.rounds])})


@dataclass(frozen=True, kw_only=True)
class Budget(Settings):
    """The control of `replant` and `edges`."""

    sparsity: int = restated(
        KsvdSettings, "sparsity", 1, label="Atoms in a code", symbol="n", span=(1, 12)
    )

    def for_signals(self) -> KsvdSettings:
        """The settings of a run on the planted signals."""
        return KsvdSettings(sparsity=self.sparsity, atoms=PLANTED.atoms, iterations=50)

    def for_patches(self) -> KsvdSettings:
        """The settings of a quick run on a picture."""
        return KsvdSettings(sparsity=self.sparsity, atoms=64, patches=6000, iterations=25)


def replant(settings: Budget) -> Iterator[Frame]:
    """Shows K-SVD finding the atoms that some signals were made from."""
    signals, found, errors = PLANTED.signals(synthesised=True), [], []
    assert signals.truth is not None
    for learned in learn_ksvd(signals, settings.for_signals()):
        atoms = diagnostics.unit_rows(learned.model.atoms)
        found.append(recovery(atoms, signals.truth)[0])
        errors.append(100 * learned.curves["misfit"])
        cosines = np.abs(signals.truth @ atoms.T).max(axis=1)
        points = np.column_stack([np.arange(PLANTED.atoms) + 1, cosines])
        shapes = [
            Shape(line_through((0, FOUND), (PLANTED.atoms, 0)), style="dashes"),
            Shape(points[cosines > FOUND], "found", "dots"),
            Shape(points[cosines <= FOUND], "not found", "dots"),
        ]
        spans = (0, PLANTED.atoms + 1), (0.3, 1.03)
        matches = Diagram("Hidden atom", "Cosine", shapes, spans, first_colour=2)
        curves = {"atoms found": list(found), "error": list(errors)}
        panels: list[Panel] = [
            Drawing("The nearest learned atom to each", matches),
            Curves("Round by round", ("Round", "%"), curves, np.arange(len(found))),
        ]
        figures = {"Atoms found, %": found[-1], "Error, %": errors[-1]}
        yield Frame(panels, figures, learned.progress)


def edges(settings: Budget) -> Iterator[Frame]:
    """Shows cosines turning into the edges and lines of a picture."""
    first, errors = None, []
    for learned in learn_ksvd([Image(portrait())], settings.for_patches()):
        first = learned.model.atoms if first is None else first
        errors.append(100 * learned.curves["misfit"])
        curves, rounds = {"error": list(errors)}, np.arange(len(errors))
        panels: list[Panel] = [
            PicturePanel("The picture", portrait()),
            Curves("What the atoms leave unexplained", ("Round", "Error, %"), curves, rounds),
            Atoms("The atoms at the start", first),
            Atoms("The atoms now", learned.model.atoms),
        ]
        figures = {"Error at first, %": errors[0], "Error now, %": errors[-1]}
        yield Frame(panels, figures, learned.progress)


def _on_planted_signals(settings: Budget) -> Opening:
    return Opening("train", "ksvd", values=settings.for_signals().values(), sources=[PLANTED])


DEMOS = {
    "turns": Demo(Turns, restarting(turns), lambda _: _on_planted_signals(Budget(sparsity=3))),
    "replant": Demo(Budget, restarting(replant), _on_planted_signals),
    "edges": Demo(
        Budget,
        restarting(edges),
        lambda s: Opening(
            "train", "ksvd", values=s.for_patches().values(), sources=[PORTRAIT_FILE]
        ),
    ),
}
