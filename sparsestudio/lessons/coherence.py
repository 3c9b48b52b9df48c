"""Demonstrations of coherence, and of when a sparse code can be found again."""

from dataclasses import dataclass

import numpy as np

from ..engine.core.runs import Run
from ..engine.core.settings import Settings, setting
from ..engine.models import diagnostics
from ..engine.models.dictionaries.coding import Coder
from ..engine.optimising.spheres import normalise
from ..files.figures.parts import Diagram, Scale, Shape
from .drawings import Drawing, Handle
from .frames import Demo, Frame, Gram, Opening, restarting
from .planes import direction, plane, turning

ATOMS, LENGTH = 48, 192
COHERENCES, COUNTS = np.linspace(0.05, 0.95, 19), np.arange(1, 21)  # of the phase diagram's cells
TRIALS = 400  # for each cell


@dataclass(frozen=True, kw_only=True)
class Spread(Settings):
    """The controls of `spread`: where two of three atoms point."""

    second: float = setting(25.0, "Second atom", "Its angle, in degrees.", span=(0, 180))
    third: float = setting(90.0, "Third atom", "Its angle, in degrees.", span=(0, 180))


def spread(settings: Spread) -> Frame:
    """Shows three atoms in a plane, with their Gram matrix and their coherence."""
    atoms = direction([0, settings.second, settings.third])
    shapes = [Shape(direction(np.linspace(0, 360, 121)))]
    for name, atom in zip(("d₁", "d₂", "d₃"), atoms, strict=True):
        shapes += [
            Shape(np.outer([0, 1], atom), name),
            Shape(np.outer([0, -1], atom), name, "dashes"),
            Shape(atom[None], name, "dots"),
        ]
    handles = [turning(settings, "second"), turning(settings, "third")]
    drawing = plane(("First value", "Second value"), 1.15, shapes)
    cosines = diagnostics.gram(atoms).round(12) + 0
    panels = [Drawing("Drag two of the atoms", drawing, handles), Gram("Gram matrix", cosines)]
    entries = {"G₁₂": cosines[0, 1], "G₁₃": cosines[0, 2], "G₂₃": cosines[1, 2]}
    return Frame(panels, entries | {"Coherence": diagnostics.largest_cosine(cosines)})


def bumps(coherence: float) -> np.ndarray:
    """Gaussian bumps around a ring, as rows, so wide that neighbours have this cosine."""
    offsets = np.linspace(0, ATOMS, LENGTH, endpoint=False) - np.arange(ATOMS)[:, None]
    distances = (offsets + ATOMS / 2) % ATOMS - ATOMS / 2
    return normalise(coherence ** (2 * distances**2))


def planted_codes(count: int, trials: int) -> np.ndarray:
    """Codes with `count` non-zeros. A larger count adds to the same ones."""
    rng = np.random.default_rng(0)
    ranks, sizes, signs = rng.random((trials, 3, ATOMS)).transpose(1, 0, 2)
    return (ranks.argsort(axis=1) < count) * np.copysign(0.5 + sizes / 2, signs - 0.5)


def pursued(dictionary: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The codes that OMP finds for the signals that these make, given the number of non-zeros."""
    signals = (codes @ dictionary).T.astype(np.float32)
    atoms, values = Coder([dictionary]).omp(signals, int(np.count_nonzero(codes[0])))
    found = np.zeros((len(codes), ATOMS + 1))  # the last column takes the −1 of an unused place
    np.put_along_axis(found, atoms, values, axis=1)
    return found[:, :-1]


def recovered(coherence: float, count: int) -> float:
    """The percentage of planted codes of which OMP finds every atom."""
    codes = planted_codes(count, TRIALS)
    found = pursued(bumps(coherence), codes)
    return 100 * float(np.mean(np.all((found != 0) == (codes != 0), axis=1)))


@dataclass(frozen=True, kw_only=True)
class Pursuit(Settings):
    """The controls of `pursuit` and `phases`."""

    coherence: float = setting(
        0.3, "Coherence", "Raising it widens the bumps, so that they overlap.", span=(0.05, 0.95)
    )
    count: int = setting(
        8, "Non-zeros", "How many atoms make a signal.", symbol="n", span=(1, 20), whole=True
    )


def _trial(settings: Pursuit) -> tuple[Drawing, Drawing, int]:
    """One signal, its planted code beside the found one, and how many atoms OMP has missed."""
    dictionary, codes = bumps(settings.coherence), planted_codes(settings.count, 1)
    (code,), (found,) = codes, pursued(dictionary, codes)
    places, spans = np.linspace(0, ATOMS, LENGTH, endpoint=False), ((-1, ATOMS), (-1.9, 1.9))
    tall = dictionary / dictionary.max()
    parts = [Shape(np.column_stack([places, code[n] * tall[n]])) for n in np.flatnonzero(code)]
    signal = Shape(np.column_stack([places, code @ tall]), "signal")
    planted, picked = (np.column_stack([np.flatnonzero(c), c[c != 0]]) for c in (code, found))
    stems = [Shape(np.array([(n, 0), (n, value)]), "planted") for n, value in planted]
    marks = [
        Shape(np.array([(-1, 0), (ATOMS, 0)])),
        *stems,
        Shape(planted, "planted", "dots"),
        Shape(picked, "found", "rings"),
    ]
    return (
        Drawing(
            "The signal, and in grey its atoms", Diagram("Place", "Value", [*parts, signal], spans)
        ),
        Drawing("Its code", Diagram("Atom", "Coefficient", marks, spans, first_colour=1)),
        int(np.sum((code != 0) & (found == 0))),
    )


def pursuit(settings: Pursuit) -> Frame:
    """Shows OMP looking for the bumps that a signal was made of."""
    signal, code, missed = _trial(settings)
    return Frame([signal, code], {"Atoms missed": missed})


def guaranteed(coherence: np.ndarray) -> np.ndarray:
    """OMP finds every code that has fewer non-zeros than this (Tropp, 2004)."""
    return (1 + 1 / coherence) / 2


def _phase_diagram(cells: np.ndarray, settings: Pursuit) -> Drawing:
    def at(x: float, y: float) -> dict[str, float]:
        return {"coherence": round(20 * x) / 20, "count": round(y)}

    fine, place = np.linspace(0.025, 0.975, 200), (settings.coherence, settings.count)
    shapes = [
        Shape(np.column_stack([fine, guaranteed(fine)]), "guarantee"),
        Shape(np.array([place]), "chosen", "dots"),
    ]
    spans, scale = ((0.025, 0.975), (0.5, 20.5)), Scale(0, 100, label="Codes recovered, %")
    diagram = Diagram(
        "Coherence", "Non-zeros n", shapes, spans, cells=cells.copy(), scale=scale, first_colour=4
    )
    return Drawing("Drag the dot over the phase diagram", diagram, [Handle(place, Pursuit, at)])


def phases(settings: Pursuit) -> Run[Frame]:
    """Shows how often OMP succeeds, cell by cell. Moving the controls keeps the finished cells."""
    cells, done = np.full((len(COUNTS), len(COHERENCES)), np.nan), 0
    while True:
        if done < len(COUNTS):
            cells[done] = [recovered(each, COUNTS[done]) for each in COHERENCES]
            done += 1
        figures = {"Codes recovered, %": recovered(settings.coherence, settings.count)}
        frame = Frame([_phase_diagram(cells, settings)], figures, done / len(COUNTS))
        settings = (yield frame) or settings


def _opening(_: Settings) -> Opening:
    return Opening("explore", "odct")


DEMOS = {
    "spread": Demo(Spread, restarting(spread), _opening),
    "pursuit": Demo(Pursuit, restarting(pursuit), _opening),
    "phases": Demo(Pursuit, phases, _opening),
}
