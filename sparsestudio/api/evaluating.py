"""Tables of scores in Python."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any
from warnings import warn

import numpy as np

from ..engine.core.errors import InputError
from ..files.pairs import Source
from ..files.pictures.picture import Picture
from ..workflows.evaluating.planning import plan_table
from ..workflows.evaluating.tables import evaluating
from .docstrings import documented
from .models import Model, ModelLike
from .pictures import as_picture, read
from .watching import Progress, Watcher, follow


@documented()
def evaluate(
    images: Any = (), task: str | None = None, models: ModelLike | Iterable[ModelLike] = None, *,
    table: str | None = None, progress: bool = False, watch: Watcher = None, **settings: Any,
) -> list[dict[str, Any]]:  # fmt: skip
    """Damages clean pictures, restores them with each model, and scores the results.

    Parameters
    ----------
    images : arrays, pictures, files or folders
        One, several, or a dict of them by name. For depth, each is a tuple: (guide, depth).
    task : str, optional
        denoise, inpaint, upscale, deblur or depth. Unless set, denoise.
    models : str, path or Model, or several, optional
        Unless set, the cascade. "none" scores the damaged picture, enlarged by bicubic.
    table : str, optional
        Remakes a published table on your copies of its pictures, and adds its published rows:
        4.1, 5.1 to 5.4, 6.1 or 6.2 of the thesis, or I, II or III of the transform's paper.
    {parameters}
    **settings
        The damage: `sigma`, `missing` (per cent), `factor`, `gaussian` or, for depth, `coarser`;
        and any setting of the task or the models. Given as lists, all combinations are tried.

    Returns
    -------
    list of dict
        Rows with image, model, the settings, psnr, mssim and seconds; for depth also bad_percent
        and rmse. `pandas.DataFrame` takes them. A run that is stopped gives the rows so far.

    Examples
    --------
    >>> rows = ss.evaluate({"camera": camera}, "denoise", ["goal", "none"], sigma=[10, 20])
    >>> len(rows), list(rows[0])
    (4, ['image', 'model', 'sigma', 'psnr', 'mssim', 'seconds'])
    """
    is_one = isinstance(models, str | PathLike | Model)
    named = None if models is None else [*map(_named, [models] if is_one else models)]  # type: ignore[arg-type]
    planned = plan_table(_sources(images), task, named, settings, table)
    for remark in planned.remarks:
        warn(remark, stacklevel=2)
    state = Progress()
    last = follow(
        evaluating(planned), state, planned.title, progress, lambda _: watch and watch(state)
    )
    for failure in last.failures:
        warn(failure, stacklevel=2)
    return last.rows


def _named(model: ModelLike) -> Any:
    if not isinstance(model, str | PathLike | Model):
        raise InputError(f"A model is a name, a path or a Model, not {model!r}.")
    return (model.name, model.learned) if isinstance(model, Model) else model


def _sources(images: Any) -> list[Source]:
    """Files stay files. An array goes by its key, or else by its place in the list."""
    is_array = isinstance(images, np.ndarray) and (images.ndim < 3 or images.shape[-1] <= 4)
    is_single = is_array or isinstance(images, str | PathLike | Picture)
    is_named = isinstance(images, Mapping)
    sources: list[Source] = []
    for key, group in images.items() if is_named else enumerate([images] if is_single else images):
        for item in group if isinstance(group, tuple) else [group]:
            if isinstance(item, str | PathLike) and not is_named:
                sources.append(Path(item))
                continue
            picture = read(item) if isinstance(item, str | PathLike) else as_picture(item)
            is_own = isinstance(item, Picture) and not is_named
            sources.append(picture if is_own else replace(picture, name=str(key)))
    return sources
