"""What a run learns from: pictures, files and folders of them, or signals."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..engine.core.errors import InputError
from ..engine.core.signals import Signals
from ..engine.evaluation.planted import Planted
from ..engine.models.methods import Method
from ..files.finding import find_pictures
from ..files.pictures.picture import Picture
from ..files.signals import SignalFile, holds_signals

type SignalSource = Signals | SignalFile | Planted
type Source = Path | Picture | SignalSource
FOR_PICTURES = ("patch_size", "colours", "slices")  # settings that mean nothing for signals


def recognised(sources: Sequence[Source]) -> list[Source]:
    """The sources, with each file that holds a matrix as a file of signals."""
    return [
        SignalFile(path=each) if isinstance(each, Path) and holds_signals(each) else each
        for each in sources
    ]


def pictures_in(sources: Sequence[Source]) -> list[Path | Picture]:
    """Those sources that are pictures, or files and folders of them."""
    return [each for each in sources if isinstance(each, Path | Picture)]


def are_signals(sources: Sequence[Source]) -> bool:
    """Whether any of some recognised sources is signals."""
    return len(pictures_in(sources)) < len(sources)


def check_for_signals(given: Mapping[str, Any]) -> None:
    """Refuses the settings that only pictures have."""
    if name := next((name for name in FOR_PICTURES if name in given), None):
        raise InputError(f"{name} is for pictures; atoms are as long as the signals.")


def check_no_matrix(paths: Sequence[Path]) -> None:
    """Refuses a folder in which a matrix would be taken for a picture."""
    for path in find_pictures(paths):
        if holds_signals(path):
            raise InputError(f"{path.name} holds signals and no picture; give it by itself.")


def read_signals(method: Method, sources: Sequence[Source]) -> Signals:
    """The signals of all sources together. Planted ones are made to suit the method."""
    if not method.takes_signals:
        raise InputError(f"{method.name} learns from pictures, and not from signals.")
    parts = []
    for source in sources:
        if isinstance(source, Path | Picture):
            raise InputError(
                f"A run learns from pictures or from signals; {source.name} is a picture."
            )
        if isinstance(source, Planted):
            source = source.signals(method.family.synthesises)
        parts.append(source.read() if isinstance(source, SignalFile) else source)
    if len(parts) == 1:
        return parts[0]
    if odd := next(
        (each for each in parts if each.values.shape[1:] != parts[0].values.shape[1:]), None
    ):
        raise InputError(f"{parts[0].name} holds {parts[0]}, but {odd.name} holds {odd}.")
    joined = Signals(np.concatenate([each.values for each in parts]))
    joined.remark = " ".join(each.remark for each in parts).strip()
    return joined


def noted(source: Source) -> dict[str, Any]:
    """What a model's record needs, besides their names, to find its signals again."""
    if isinstance(source, SignalFile):
        return {"read": {"variable": source.variable, **source.values()}}
    return {"planted": source.values()} if isinstance(source, Planted) else {}


def as_noted(sources: Sequence[Source], record: Mapping[str, Any]) -> list[Source]:
    """The sources of a model's run, from their files and its record."""
    data = record.get("data", {})
    if "planted" in data:
        return [Planted(**data["planted"])]
    return [
        SignalFile(path=each, **data["read"]) if "read" in data and isinstance(each, Path) else each
        for each in sources
    ]


def storable(sources: Sequence[Source]) -> list[Path | Picture]:
    """The files and pictures among sources, which `as_noted` makes them from again."""
    return pictures_in([each.path if isinstance(each, SignalFile) else each for each in sources])
