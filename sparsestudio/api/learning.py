"""Training a model in Python."""

from collections.abc import Iterable
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any
from warnings import warn

import numpy as np

from ..engine.core.errors import InputError
from ..engine.core.signals import Signals, looks_like_signals
from ..engine.models.course import departure
from ..engine.models.methods import METHODS, Method, method_called
from ..engine.models.model import Learned
from ..files.pictures.picture import Picture
from ..files.signals import SignalFile
from ..workflows import training
from ..workflows.sources import Source, are_signals, check_for_signals, recognised
from .docstrings import documented
from .models import Model, ModelLike, load_model
from .pictures import as_picture
from .watching import Progress, Watcher, follow

_SETTINGS = {name for method in METHODS.values() for name in method.settings.specs()}


@documented(SignalFile, *(method.settings for method in METHODS.values()))
def train(
    method: str, images: Iterable[Any] | None = None, start: ModelLike = None, axes: str | None = None,
    progress: bool = False, *, watch: Watcher = None, replay: ModelLike = None,
    signals: Any = None, variable: str | None = None, signals_in: str | None = None,
    colours: str | None = None, iterations: int | None = None, seed: int | None = None,
    patch_size: int | None = None, atoms: int | None = None, patches: int | None = None,
    kappa: float | None = None, mu: float | None = None, lam: float | None = None,
    p: float | None = None, nu: float | None = None, slices: int | None = None,
    sparsity: int | None = None, max_coherence: float | None = None,
    cosparsity: int | None = None, step: float | None = None,
    lam1: float | None = None, lam2: float | None = None, lam3: float | None = None,
    lam4: float | None = None, network: str | None = None, learning_rate: float | None = None,
    crops: int | None = None, crop_size: int | None = None, **others: Any,
) -> Model:  # fmt: skip
    """Learns a model from images, or from signals.

    Each method has some of the settings below, and its own defaults, which
    `sparsestudio train METHOD --help` lists. A setting that the method lacks is refused.

    Parameters
    ----------
    method : str
        goal, goal-separable, sedil, sedil-separable, ksvd, online, transform, analysis-ksvd, aol,
        jid, cascade or depth-cascade.
    images : iterable of arrays, pictures, files or folders
        For jid and depth-cascade, each may be a tuple of aligned images: (intensity, depth).
    signals : array or path, optional
        In place of images: a matrix (count, length), or a .npy, .mat or CSV file. The model's atoms
        are then (atoms, length). Square patches may be given as (count, side, side).
    variable : str, optional
        Which matrix of a .mat file holds the signals, if it has several.
    start : str, path or Model, optional
        A model to continue from, or "random".
    replay : str, path or Model, optional
        A model whose run is made again: with its settings, and each change at its iteration.
        If the atoms come out otherwise, as on other images, a warning says so.
    {parameters}
    **others
        The settings of a method that you have registered yourself.

    Returns
    -------
    Model
        If the run is interrupted or fails, the exception's `model` is what had been learned.

    Examples
    --------
    >>> ss.train("goal", [camera], patch_size=4, patches=1000, iterations=10).atoms.shape
    (32, 4, 4)
    >>> ss.train("ksvd", signals=rng.normal(size=(500, 20)), atoms=40, iterations=5).atoms.shape
    (40, 20)
    """
    values = {
        name: value for name, value in locals().items() if name in _SETTINGS and value is not None
    }
    chosen = method_called(method)
    sources: list[Source]
    if (images is None) == (signals is None):
        raise InputError("Training needs either images or signals.")
    if isinstance(signals, str | PathLike):
        sources = [SignalFile(path=Path(signals), variable=variable, signals_in=signals_in)]
        modalities = None
    elif variable or signals_in:
        raise InputError("variable and signals_in are for a file that is given as signals.")
    elif images is None:
        sources, modalities = [Signals(signals)], None
    else:
        sources, modalities = _pictures(images, axes, chosen)
    if are_signals(sources):
        check_for_signals(values)
    first = start.learned if isinstance(start, Model) else training.starting_model(chosen, start)
    if replay is None:
        state = Progress(settings := chosen.settings_from(values | others, first))
        run = training.learn(chosen, sources, settings, first, modalities)
    elif given := values | others:
        raise InputError(f"A replay takes its settings from the model; leave out {min(given)}.")
    else:
        state, replay = Progress(), replay if isinstance(replay, Model) else load_model(replay)
        run = training.replay(chosen, sources, replay.learned, first if start else None, modalities)

    def advance(snapshot: Learned) -> None:
        state.iteration, state.curves = snapshot.iteration, dict(snapshot.curves)
        state.model = Model(snapshot.model, chosen.name)
        if watch:
            watch(state)

    try:
        learned = follow(run, state, f"Training {chosen.name}", progress, advance).model
    except BaseException as error:
        if state.model:
            vars(error)["model"] = state.model
            error.add_note("The model so far is this exception's `model` (sys.last_value.model).")
        raise
    if replay and not state.is_stopped and (remark := departure(replay.learned, learned)):
        warn(remark, stacklevel=2)
    return Model(learned, chosen.name)


def _pictures(images: Any, axes: str | None, method: Method) -> tuple[list[Source], int | None]:
    """What `train` was given as images, and how many go together if they came in tuples."""
    is_single = isinstance(images, str | PathLike | Picture)
    if isinstance(images, np.ndarray):
        is_single = images.ndim == len(axes) if axes else images.ndim <= 2 or images.shape[-1] <= 4
    groups = [
        group if method.paired and isinstance(group, tuple | list) else [group]
        for group in ([images] if is_single else images)
    ]
    sources: list[Source] = []
    may_be_signals = method.takes_signals and len(groups) == 1 and not axes
    for item in chain.from_iterable(groups):
        if may_be_signals and isinstance(item, np.ndarray) and looks_like_signals(item):
            raise InputError(
                f"An array of shape {item.shape} looks like a matrix. To learn from its rows, give "
                'it as signals=; to cut it into patches as a picture, add axes="YX".'
            )
        sources.append(Path(item) if isinstance(item, str | PathLike) else as_picture(item, axes))
    modalities = max((len(group) for group in groups if len(group) > 1), default=None)
    return recognised(sources) if method.takes_signals else sources, modalities
