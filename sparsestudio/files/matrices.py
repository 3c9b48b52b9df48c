"""Plain matrices as models, and back: .npy and .mat."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ..engine.core.errors import InputError
from ..engine.core.settings import Settings, setting
from ..engine.models.analysis.model import AnalysisOperator
from ..engine.models.dictionaries.model import Dictionary
from ..engine.models.model import SparseModel

SUFFIXES = (".npy", ".mat")
MAX_ENTRIES = 2**23
NEARLY_ZERO = 1e-2  # of the median atom's length
REAL = ("double", "single", *(f"{kind}{8 << n}" for kind in ("int", "uint") for n in range(4)))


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
        None, "Patch height", "Unless set, patches are square.", span=(1, 32), whole=True
    )
    variable: str | None = None  # of a .mat file; unless set, its only real matrix


def variables(path: Path) -> dict[str, tuple[int, ...]]:
    """The matrices in a .mat file, by name, found without loading them."""
    from scipy.io import whosmat

    return {
        name: shape
        for name, shape, kind in whosmat(path)
        if kind in REAL and len(shape) == 2 and min(shape) > 1
    }


def _load(path: Path, variable: str | None) -> tuple[np.ndarray, str | None]:
    if path.suffix.lower() == ".npy":
        return np.load(path, mmap_mode="r", allow_pickle=False), None
    from scipy.io import loadmat

    found = variables(path)
    wanted = [name for name in found if variable in (None, name)]
    if any(math.prod(found[name]) > MAX_ENTRIES for name in wanted):
        raise InputError(f"it holds a matrix of more than {MAX_ENTRIES} entries.")
    loaded = loadmat(path, variable_names=wanted)
    real = [name for name in found if name in loaded and np.isrealobj(loaded[name])]
    if len(real) != 1:
        raise InputError(
            f"name the variable to take; its matrices are {', '.join(found)}."
            if found
            else "it holds no real matrix."
        )
    return loaded[real[0]], real[0]


def read_matrix(path: Path, reading: Reading | None = None) -> SparseModel:
    """Reads a .npy or .mat file as a model, whose record says under `assumed` how it was read."""
    try:
        return _model(path, reading or Reading())
    except InputError as error:
        raise InputError(f"{path.name} cannot be used as a model: {error}") from error
    except NotImplementedError:
        raise InputError(f"{path.name} is in MATLAB's format 7.3; save it with -v7.") from None
    except FileNotFoundError:
        raise
    except Exception as error:  # the readers raise every kind of error on damaged data
        raise InputError(f"{path.name} is damaged, pickled, or not a matrix.") from error


def _model(path: Path, reading: Reading) -> SparseModel:
    matrix, variable = _load(path, reading.variable)
    is_real_matrix = matrix.ndim in (2, 3) and matrix.dtype.kind in "uif"
    if not (is_real_matrix and 0 < matrix.size <= MAX_ENTRIES):
        raise InputError(
            f"it holds {matrix.dtype} of shape {matrix.shape}, not a real matrix "
            f"of up to {MAX_ENTRIES} entries."
        )
    if not np.isfinite(matrix).all():
        raise InputError("it holds values that are not finite numbers.")
    is_wide = matrix.ndim == 2 and len(matrix) < matrix.shape[1]
    atoms_in = reading.atoms_in or ("columns" if is_wide else "rows")
    order = reading.pixel_order or ("columns" if variable else "rows")
    atoms = np.array(matrix.T if atoms_in == "columns" else matrix, float)
    if atoms.ndim == 2:
        pixels = atoms.shape[1]
        height = reading.height or math.isqrt(pixels)
        if pixels % height or not (reading.height or height**2 == pixels):
            raise InputError(
                f"its {atoms_in} of {pixels} values make no "
                f"{f'patches {height} high' if reading.height else 'square patches'}; "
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
    family = AnalysisOperator if reading.kind == "analysis" else Dictionary
    return family({"atoms": atoms[is_kept] / lengths[is_kept, None, None]}, record)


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
