"""What the methods that learn from patches share: sizes, a start, and a descent that can be steered."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..core.patches import sample_patches
from ..core.runs import Run
from ..core.settings import Settings, setting
from ..core.signals import Signals
from ..core.threads import serial_blas
from ..optimising.conjugate_gradient import Cost, minimise
from ..optimising.spheres import normalise
from .diagnostics import coherence, condition_number
from .examples import Data, Examples, sample_signals
from .model import Learned, SparseModel


@dataclass(frozen=True, kw_only=True)
class PatchSettings(Settings):
    """The settings of every method that learns from patches."""

    atoms_per_pixel = 2.0  # unless `atoms` is set
    most_for_signals = 1024  # likewise

    patch_size: int = setting(
        8, "Patch size", "The side of an atom, in pixels.", span=(2, 16), whole=True, live=False
    )
    colours: str = setting(
        "grey",
        "Colours",
        "With rgb, an atom spans the three channels of a colour picture.",
        choices=("grey", "rgb"), live=False,
    )  # fmt: skip
    atoms: int | None = setting(
        None,
        "Atoms",
        "How many atoms to learn; twice the pixels of a patch unless set.",
        span=(3, 1024), limits=(1, 1024), log=True, whole=True, live=False,
    )  # fmt: skip
    patches: int = setting(
        100_000,
        "Patches",
        "How many patches to learn from, or the most signals. More give cleaner atoms and slower steps.",
        span=(1e3, 2e6), limits=(100, 5e6), log=True, whole=True, live=False,
    )  # fmt: skip
    iterations: int = setting(
        500,
        "Iterations",
        "Learning rests this many steps after the last change of a setting.",
        span=(10, 1e4), limits=(1, 1e6), log=True, whole=True,
    )  # fmt: skip
    seed: int = setting(
        0,
        "Seed",
        "The same seed draws the same patches and the same start.",
        span=(0, 100), limits=(0, 2**31 - 1), whole=True, live=False,
    )  # fmt: skip

    @property
    def atom_count(self) -> int:
        """How many atoms to learn from pictures, whether or not `atoms` is set."""
        return self._atoms(self.patch_size**2 * (3 if self.colours == "rgb" else 1))

    def atoms_for(self, length: int) -> int:
        """How many atoms to learn from signals of that length."""
        return self.atoms or min(self._atoms(length), self.most_for_signals)

    def _atoms(self, length: int) -> int:
        fewest, most = self.specs()["atoms"].span
        return self.atoms or int(np.clip(self.atoms_per_pixel * length, fewest, most))


def examples_of(
    data: Data,
    settings: PatchSettings,
    rng: np.random.Generator,
    unit_length: bool | None = True,
    slices: int = 1,
) -> Examples:
    """Draws what a method learns from. With `unit_length` None, only patches get length one."""
    if isinstance(data, Signals):
        if slices > 1 or settings.colours != "grey":
            raise InputError("slices and colours are for pictures, and not for signals.")
        rows = sample_signals(data, settings.patches, rng, bool(unit_length))
        return Examples(rows, data.values.shape[1:], settings.atoms_for(rows.shape[1]))
    size, in_colour = settings.patch_size, settings.colours == "rgb"
    is_scaled = unit_length is not False
    rows = sample_patches(data, size, settings.patches, rng, slices, is_scaled, in_colour)
    return Examples(rows, (size, size, 3)[: 2 + in_colour], settings.atom_count)


def atoms_of(start: SparseModel | None, examples: Examples) -> np.ndarray | None:
    """The atoms of a model to continue from, which must be one layer of the examples' kind."""
    if start is None:
        return None
    shape = start.stages[0].shape[1:]
    if examples.are_signals:
        fits, wanted = np.prod(shape) == examples.length, f"atoms of length {examples.length}"
    else:
        fits = len(shape) == len(examples.shape) and shape[0] <= 32
        wanted = "grey atoms" if len(examples.shape) == 2 else "colour atoms"
    if len(start.stages) > 1 or not fits:
        raise InputError(f"This run can only continue from a model with one layer of {wanted}.")
    return start.atoms


def first_operator(
    atoms: np.ndarray | None, examples: Examples, rng: np.random.Generator
) -> np.ndarray:
    """The operator that learning starts from, as coefficients over the examples' basis.

    It holds `atoms`, centred in the patch, and random ones to make up the count.
    """
    operator = rng.standard_normal((examples.atoms, len(examples.basis)))
    if atoms is not None:
        atoms, size = atoms[: len(operator)], examples.shape[0]
        if not examples.are_signals:
            atoms = np.pad(atoms, [(0, 0), (size, size), (size, size), (0, 0)][: atoms.ndim])
            top, left = ((side - size) // 2 for side in atoms.shape[1:3])
            atoms = atoms[:, top : top + size, left : left + size]
        given = atoms.reshape(len(atoms), -1) @ examples.basis.T
        usable = np.linalg.norm(given, axis=1, keepdims=True) > 1e-6
        operator[: len(given)] = np.where(usable, given, operator[: len(given)])
    return normalise(operator)


def first_factors(
    shapes: Mapping[str, tuple[int, int]], start: SparseModel | None, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """The factors that a separable method starts from, by name: `start`'s, or random ones."""
    factors = {name: normalise(rng.standard_normal(shape)) for name, shape in shapes.items()}
    if start is None:
        return factors
    fitting = {key: each for key, each in start.arrays.items() if each.shape == shapes.get(key)}
    if not {"rows", "columns"} <= fitting.keys():
        sizes = dict.fromkeys("{}×{}".format(*shapes[name]) for name in ("rows", "columns"))
        raise InputError(
            f"This can only continue from a separable model with factors of {' and '.join(sizes)}."
        )
    return factors | fitting


def loosened(atoms: np.ndarray) -> np.ndarray:
    """Shakes atoms a little if some have merged, as those feel equal forces and would never part."""
    sets = atoms.reshape(-1, *atoms.shape[-2:])
    if all(coherence(each) < 0.999 and condition_number(each) < 1e3 for each in sets):
        return atoms
    return normalise(atoms + 0.01 * np.random.default_rng(0).standard_normal(atoms.shape))


Namer = Callable[[np.ndarray, dict[str, Any]], SparseModel]  # from a point and a record
Round = tuple[np.ndarray, Mapping[str, float]]  # the next point, and the cost's terms at this one
Iterates = Iterator[tuple[np.ndarray, Mapping[str, float], bool]]  # point, terms, converged


def namer(
    family: type[SparseModel], method: str, shape: tuple[int, ...], basis: np.ndarray | None = None
) -> Namer:
    """Gives the function that turns a point of the optimiser, and a record, into a model.

    The point holds one atom of that `shape` to a row: as it is, or as coefficients over `basis`.
    """

    def model(point: np.ndarray, record: dict[str, Any]) -> SparseModel:
        rows = point if basis is None else point @ basis
        return family({"atoms": rows.reshape(-1, *shape)}, {"method": method, **record})

    return model


def descend[T: PatchSettings](
    cost: Callable[[T], Cost], point: np.ndarray, settings: T, model: Namer, **options: Any
) -> Run[Learned]:
    """A learning run that minimises a cost by conjugate gradient. `options` go to `minimise`."""

    def iterates(point: np.ndarray, settings: T) -> Iterates:
        start = point if "space" in options else loosened(point)
        for each in minimise(cost(settings), start, **options):
            yield each.point, each.evaluation.terms, each.converged

    return _steered(iterates, point, settings, model)


def alternate[T: PatchSettings](
    advance: Callable[[np.ndarray, T], Round], point: np.ndarray, settings: T, model: Namer
) -> Run[Learned]:
    """A learning run that repeats `advance`, which gives the next point and the cost's terms."""

    def iterates(point: np.ndarray, settings: T) -> Iterates:
        while True:
            following, terms = advance(point, settings)
            yield point, terms, False
            point = following

    return _steered(iterates, point, settings, model)


def _steered[T: PatchSettings](
    iterates: Callable[[np.ndarray, T], Iterates], point: np.ndarray, settings: T, model: Namer
) -> Run[Learned]:
    """New settings start new iterates from the present point: the model bends, and does not restart."""
    iteration, is_first = 0, True
    while True:
        # A start is shown only once, or a drag of a slider would never let the model move.
        course = islice(enumerate(_serially(iterates(point, settings))), not is_first, None)
        for since_change, (point, terms, converged) in course:
            iteration, is_first = iteration + (since_change > 0), False
            changed = yield Learned(
                model(point, {"settings": settings.values(), "iterations": iteration}),
                iteration,
                {"cost": sum(terms.values()), **terms} if len(terms) > 1 else terms,
                1.0 if converged else min(1.0, since_change / settings.iterations),
            )
            if changed is not None:
                settings = changed
                break


def _serially(iterates: Iterates) -> Iterates:
    """Holds BLAS only during each step, so that a run which is left half-way holds nothing."""
    while True:
        with serial_blas():
            iterate = next(iterates, None)
        if iterate is None:
            return
        yield iterate
