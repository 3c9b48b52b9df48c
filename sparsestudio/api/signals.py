"""Planted signals, and reconstruction through a user's own operator."""

from math import inf
from typing import Any

import numpy as np

from ..engine.core.errors import InputError
from ..engine.core.settings import Spec
from ..engine.evaluation.planted import Planted
from ..engine.models.signal_model import SignalModel
from ..engine.reconstruction import reconstructed_picture, reconstructed_signals
from ..files import library
from ..files.matrices import Reading
from .docstrings import documented
from .models import Model, ModelLike


@documented(Planted)
def planted(
    atoms: int = Planted.atoms, length: int = Planted.length, sparsity: int = Planted.sparsity,
    count: int = Planted.count, *, noise: float = 0.0, seed: int = 0, kind: str = "dictionary",
) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
    """Makes signals from random atoms, to see whether a method finds those.

    Parameters
    ----------
    {parameters}
    kind : 'dictionary' or 'analysis'
        Whether a signal is a sum of a few atoms, or orthogonal to many.

    Returns
    -------
    signals : array
        Of shape (count, length).
    truth : array
        The atoms, as (atoms, length).

    Examples
    --------
    >>> signals, truth = ss.planted(atoms=12, length=8, sparsity=2, count=500)
    >>> model = ss.train("ksvd", signals=signals, atoms=12, sparsity=2)
    >>> bool(np.median(abs(truth @ model.atoms.T).max(axis=1)) > 0.99)
    True
    """
    made = Planted(
        atoms=atoms, length=length, sparsity=sparsity, count=count, noise=noise, seed=seed
    ).signals(Reading(kind=kind).kind == "dictionary")
    return made.values, np.asarray(made.truth)


def reconstruct(
    measured: Any,
    operator: Any,
    shape: tuple[int, ...] | None = None,
    model: ModelLike = None,
    sigma: float = 0.0,
) -> np.ndarray:
    """Finds the picture or the signals x behind the measurements y = Ax + noise.

    Parameters
    ----------
    measured : array
        The values y, real or complex. A model of signals also takes a row of them for each signal.
    operator : scipy.sparse.linalg.LinearOperator, or a dense or sparse matrix
        The map A, which acts on `x.ravel()`. For a picture it needs its adjoint, `rmatvec`.
    shape : tuple, optional
        The picture's (H, W) or (H, W, 3). A model of signals needs none.
    model : str, path or Model, optional
        Any model that denoises, or one that was learned from signals. Unless set, the cascade.
    sigma : float
        The deviation of the noise in the measurements; if complex, in each of their parts.

    Returns
    -------
    array
        Real floats, in the units that the operator implies.

    Examples
    --------
    >>> from scipy.sparse import eye_array
    >>> half = eye_array(camera.size, format="csr")[rng.random(camera.size) < 0.5]
    >>> found = ss.reconstruct(half @ camera.ravel(), half, camera.shape, "goal")
    >>> bool(np.std(found - camera) < 15)
    True
    """
    learned = model.learned if isinstance(model, Model) else library.load(model)
    sigma = Spec("", "", (0, inf)).checked("sigma", sigma)
    if isinstance(learned, SignalModel):
        return reconstructed_signals(measured, operator, learned, sigma)
    if shape is None or np.ndim(shape) != 1 or len(shape) < 2 or tuple(shape[2:]) not in ((), (3,)):
        raise InputError(f"shape must be the picture's (H, W) or (H, W, 3), not {shape!r}.")
    return reconstructed_picture(measured, operator, tuple(shape), learned, sigma)
