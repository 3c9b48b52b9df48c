"""The model file: a versioned .npz of arrays and one JSON record. It is never a pickle."""

import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..engine.core.errors import InputError
from ..engine.models.methods import FAMILIES
from ..engine.models.model import SparseModel
from . import matrices
from .atomic import replacing

VERSION = 3  # it may hold the history of the cost, and atoms that are signals or in colour
MAX_BYTES = 256 * 2**20


def save_model(model: SparseModel, path: Path, overwrite: bool = True) -> None:
    """Saves a model whole, or as a plain matrix if the name ends in .npy or .mat."""
    if path.suffix.lower() in matrices.SUFFIXES:
        with replacing(path, overwrite) as file:
            matrices.write_matrix(file, model, path.suffix.lower())
        return
    header = {"format": "sparsestudio-model", "version": VERSION, "family": model.family}
    entries: dict[str, Any] = {"record": json.dumps({**header, "record": dict(model.record)})}
    for name, array in model.arrays.items():
        halved = array.clip(-6e4, 6e4).astype(np.float16)
        entries[name] = halved if np.array_equal(halved, array) else array
    if len(model.costs):
        entries["costs"] = model.costs
    with replacing(path, overwrite) as file:
        np.savez(file, **entries)


def read_model(path: Path) -> SparseModel:
    """The model in a file."""
    with _opened(path) as (family, record, entries):
        arrays = {name: entries[name] for name in entries if name not in ("record", "costs")}
        if not all(each.dtype.kind == "f" and np.isfinite(each).all() for each in arrays.values()):
            raise InputError("it holds values that are not finite numbers.")
        return family(arrays, record).with_costs(np.ravel(entries.get("costs", ())).astype(float))


def read_record(path: Path) -> tuple[type[SparseModel], dict[str, Any]]:
    """Reads a model's family and record only, which is quicker than reading its arrays."""
    with _opened(path) as (family, record, _):
        return family, dict(record)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[type[SparseModel], Any, Mapping[str, np.ndarray]]]:
    """Turns whatever goes wrong while a model file is read into a sentence."""
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                    raise InputError(f"it unpacks to more than the limit of {MAX_BYTES >> 20} MiB.")
            file.seek(0)
            with np.load(file, allow_pickle=False) as entries:
                header = json.loads(str(entries.get("record", "{}")))
                if header.get("format") != "sparsestudio-model":
                    raise InputError("it has no SparseStudio record.")
                if header["version"] > VERSION or header["family"] not in FAMILIES:
                    raise InputError("it was saved by a newer SparseStudio; please upgrade.")
                yield FAMILIES[header["family"]], header["record"], entries
        except InputError as error:
            raise InputError(f"{path.name} cannot be used as a model: {error}") from error
        except Exception as error:  # the readers raise every kind of error on damaged data
            file.seek(0)
            start = file.read(2)
            cause = "is truncated or damaged" if start == b"PK" else "is not a model file (.npz)"
            if start[:1] == b"\x80" or "pickle" in str(error):
                cause = "holds pickled data, which is not safe to load"
            raise InputError(f"{path.name} {cause}.") from error
