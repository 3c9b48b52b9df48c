"""Plain matrices as models, and back: .npy and .mat."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ..engine.core.errors import InputError
from ..engine.core.settings import Settings, setting
from ..engine.models.analysis.families import OPERATORS
from ..engine.models.dictionaries.families import DICTIONARIES
from ..engine.models.model import SparseModel

SUFFIXES = (".npy", ".mat")
MAX_ENTRIES = 2**23
NEARLY_ZERO = 1e-2  # of the median atom's length
WHOLE = [f"{kind}{8 << n}" for kind in ("int", "uint") for n in range(4)]
REAL = ("double", "single", "sparse", *WHOLE)


@dataclass(frozen=True, kw_only=True)
class Reading(Settings):
    """How to understand a plain matrix from another program as a model."""

    kind: str = setting(
        "analysis",
        "Kind",
        "An analysis operator, or a synthesis dictionary.",
        choices=("analysis", "dictionary"),
    )
    atoms_in: str | None = setting(
        None, "Atoms are its", "Unless set, along the longer axis.", choices=("rows", "columns")
    )
    pixel_order: str | None = setting(
        None,
        "Pixels run along",
        "Unless set, down the columns for .mat, as in MATLAB, and else along the rows.",
        choices=("rows", "columns"),
    )
    height: int | None = setting(
        None,
        "Patch height",
        "Unless set, patches are square if they can be. At 1, the atoms are signals.",
        span=(1, 32),
        whole=True,
    )
    variable: str | None = None  # of a .mat file; unless set, its only real matrix


def variables(path: Path) -> dict[str, tuple[int, ...]]:
    """The matrices in a .mat file and its stacks of them, by name, found without loading them."""
    from scipy.io import whosmat

    return {
        name: shape
        for name, shape, kind in whosmat(path)
        if kind in REAL and len(shape) in (2, 3) and sum(side > 1 for side in shape) > 1
    }


def load_array(path: Path, variable: str | None, most: int) -> tuple[np.ndarray, str | None]:
    """The real array of two or three axes in a .npy or .mat file, and its name in the latter."""
    if path.suffix.lower() == ".npy":
        array, variable = np.load(path, mmap_mode="r", allow_pickle=False), None
    else:
        array, variable = _load_variable(path, variable, most)
    if not (array.ndim in (2, 3) and array.dtype.kind in "buif" and 0 < array.size <= most):
        raise InputError(
            f"it holds {array.dtype} of shape {array.shape}, not a real matrix "
            f"of up to {most} entries."
        )
    return array, variable


def _load_variable(path: Path, variable: str | None, most: int) -> tuple[np.ndarray, str]:
    from scipy.io import loadmat
    from scipy.sparse import issparse

    found = variables(path)
    if not found:
        raise InputError("it holds no matrix of numbers, outside any struct or cell.")
    wanted = [name for name in found if variable in (None, name)]
    if any(math.prod(found[name]) > most for name in wanted):
        raise InputError(f"it holds a matrix of more than {most} entries.")
    loaded = loadmat(path, variable_names=wanted, spmatrix=False)
    real = [name for name in wanted if np.isrealobj(loaded[name])]
    if wanted and not real:
        raise InputError(f"{wanted[0]} is complex.")
    if len(real) != 1:
        raise InputError(f"name the variable to take; its matrices are {', '.join(found)}.")
    matrix = loaded[real[0]]
    return matrix.toarray() if issparse(matrix) else matrix, real[0]


def items_in(array: np.ndarray, is_matlab: bool) -> str:
    """Whether the first axis counts an array's atoms or signals ("rows"), or the last does.

    It is the one that leaves square patches, or else the longer one.
    """
    first, last = len(array), array.shape[-1]
    if array.ndim == 3 and (array.shape[1] in (first, last) or first == last):
        is_last = is_matlab if first == last else first == array.shape[1]
        return "columns" if is_last else "rows"
    return "columns" if first < last else "rows"


@contextmanager
def explained(path: Path, purpose: str) -> Iterator[None]:
    """Turns whatever goes wrong while a matrix is read into a sentence that names its file."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path.name} cannot be used as {purpose}: {error}") from error
    except NotImplementedError:
        raise InputError(f"{path.name} is in MATLAB's format 7.3; save it with -v7.") from None
    except FileNotFoundError, PermissionError:
        raise
    except Exception as error:  # the readers raise every kind of error on damaged data
        raise InputError(f"{path.name} is damaged, pickled, or not a matrix.") from error


def read_matrix(path: Path, reading: Reading | None = None) -> SparseModel:
    """Reads a .npy or .mat file as a model, whose record says under `assumed` how it was read."""
    with explained(path, "a model"):
        return _model(path, reading or Reading())


def _model(path: Path, reading: Reading) -> SparseModel:
    matrix, variable = load_array(path, reading.variable, MAX_ENTRIES)
    if not np.isfinite(matrix).all():
        raise InputError("it holds values that are not finite numbers.")
    atoms_in = reading.atoms_in or items_in(matrix, bool(variable))
    order = reading.pixel_order or ("columns" if variable else "rows")
    atoms = np.array(np.moveaxis(matrix, -1, 0) if atoms_in == "columns" else matrix, float)
    if atoms.ndim == 2:
        pixels, side = atoms.shape[1], math.isqrt(atoms.shape[1])
        height = reading.height or (side if side**2 == pixels else 1)
        if pixels % height:
            raise InputError(
                f"its {atoms_in} of {pixels} values make no patches {height} high; "
                "set the patch height, or the other axis."
            )
        atoms = atoms.reshape(len(atoms), height, -1, order="F" if order == "columns" else "C")
    lengths = np.linalg.norm(atoms, axis=(1, 2))
    is_kept = lengths > NEARLY_ZERO * np.median(lengths[lengths > 0] if lengths.any() else 1)
    assumed = Reading(
        kind=reading.kind, atoms_in=atoms_in, pixel_order=order, height=min(atoms.shape[1], 32)
    ).values()
    record = {
        "method": "imported",
        "assumed": assumed | {"variable": variable},
        "dropped": int(np.sum(~is_kept)),
    }
    if not is_kept.any():
        raise InputError("all its values are zero.")
    atoms = atoms[is_kept] / lengths[is_kept, None, None]
    atoms = atoms[:, 0] if atoms.shape[1] == 1 else atoms
    families = OPERATORS if reading.kind == "analysis" else DICTIONARIES
    return families[atoms.ndim - 1]({"atoms": atoms}, record)


def write_matrix(file: BinaryIO, model: SparseModel, suffix: str) -> None:
    """Writes a model's atoms as a .npy or .mat matrix, one to a row.

    Their pixels are in the order that reading assumes. A cascade's stages follow each other.
    """
    atoms = np.concatenate(model.stages) if len(model.stages) > 1 else model.atoms
    if suffix == ".npy":
        np.save(file, atoms.reshape(len(atoms), -1))
    else:
        from scipy.io import savemat

        savemat(file, {"atoms": atoms.reshape(len(atoms), -1, order="F").astype(float)})
