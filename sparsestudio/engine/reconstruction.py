"""Undoing any linear map that a user brings, with a model as the prior."""

from typing import Any

import numpy as np

from .core.errors import InputError
from .core.image import Image, value_range
from .models.model import SparseModel
from .restoration import Restoration
from .restoring.splitting import NOISE_FLOOR
from .tasks.denoise import Denoise

ROUNDS = 40
FIRST_SIGMA, LAST_SIGMA = 0.3, 0.02  # as shares of the picture's range
LAM = 0.25  # the prior's weight against the data
STEPS = 12  # of conjugate gradient in each round
MOST_TRUST = 1e4


class Measurement:
    """A user's operator as a real map of real vectors, with a norm of about one."""

    def __init__(self, operator: Any, size: int) -> None:
        from scipy.sparse.linalg import aslinearoperator

        try:
            self.operator = aslinearoperator(operator)
        except TypeError, ValueError:
            raise InputError("The operator must be a LinearOperator, or a matrix.") from None
        self.count, columns = self.operator.shape
        if columns != size:
            raise InputError(f"The operator takes {columns} values, but the result has {size}.")

    def apply(self, x: np.ndarray) -> np.ndarray:
        """Ax, for a flat x."""
        return np.ravel(self.operator.matvec(x))

    def adjoint(self, y: np.ndarray) -> np.ndarray:
        """The real part of Aᴴy."""
        try:
            return np.ravel(self.operator.rmatvec(y)).real
        except NotImplementedError:
            raise InputError("The operator needs its adjoint: give it an rmatvec.") from None

    def squared_norm(self) -> float:
        """The largest eigenvalue of AᵀA. On the way, the adjoint is put to the test."""
        rng = np.random.default_rng(0)
        x, z = rng.standard_normal((2, self.operator.shape[1]))
        x, y = x + 1, self.apply(z)
        seen = self.apply(x)
        if not (np.isfinite(seen).all() and seen.any()):
            raise InputError("The operator gives only zeros, or values that are not finite.")
        for probe in (y, seen):
            gap = abs(np.vdot(probe, seen).real - self.adjoint(probe) @ x)
            if not gap <= 0.02 * np.linalg.norm(probe) * np.linalg.norm(seen):
                raise InputError("The operator's rmatvec is not the adjoint of its matvec.")
        for _ in range(12):
            x = self.adjoint(self.apply(x / np.linalg.norm(x)))
        return float(np.linalg.norm(x))

    def solved(self, right: np.ndarray, weight: float, start: np.ndarray, steps: int) -> np.ndarray:
        """Approaches the x with (I + weight · AᵀA) x = right, by conjugate gradient from `start`."""
        from scipy.sparse.linalg import LinearOperator, cg

        system = LinearOperator(
            (len(right),) * 2, lambda x: x + weight * self.adjoint(self.apply(x)), dtype=float
        )
        left = right - system @ start  # so that the tolerance is on what there is to do
        return start + cg(system, left, rtol=1e-5, maxiter=steps)[0]


def _checked(measured: Any, count: int, many: bool) -> np.ndarray:
    measured = np.asarray(measured)
    fits = measured.size == count or (many and measured.shape[1:] == (count,))
    if not fits:
        raise InputError(
            f"The operator gives {count} values, but shape {measured.shape} was given."
        )
    if measured.dtype.kind not in "buifc" or not np.isfinite(measured).all():
        raise InputError("The measurements must be finite numbers.")
    return measured.astype(np.result_type(measured, float)).reshape(-1, count)


def reconstructed_signals(
    measured: Any, operator: Any, model: SparseModel, sigma: float
) -> np.ndarray:
    """The signals, one for each row of measurements, that a model of signals finds likeliest."""
    measurement = Measurement(operator, model.codec.length)
    rows = _checked(measured, measurement.count, many=True)
    matrix = np.array([measurement.apply(each) for each in np.eye(model.codec.length)]).T
    if not (np.isfinite(matrix).all() and matrix.any()):
        raise InputError("The operator gives only zeros, or values that are not finite.")
    if np.iscomplexobj(matrix):
        matrix, rows = np.vstack([matrix.real, matrix.imag]), np.hstack([rows.real, rows.imag])
    found = model.codec.recovered(rows.real, matrix, sigma)
    return found if np.shape(measured)[1:] == (measurement.count,) else found[0]


def reconstructed_picture(
    measured: Any, operator: Any, shape: tuple[int, ...], model: SparseModel, sigma: float
) -> np.ndarray:
    """The picture behind some measurements, by ADMM with the model's denoiser as the prior.

    The denoiser's σ falls from round to round, and the data are trusted the less for it. The dual
    variable fades with it, as a denoiser is not the proximal map that ADMM needs to settle.
    """
    measurement = Measurement(operator, int(np.prod(shape)))
    y = _checked(measured, measurement.count, many=False)[0]
    gain, back = measurement.squared_norm(), measurement.adjoint(y)
    # A flat picture goes first, as a map that sees little of the mean would lose it otherwise.
    flat = measurement.adjoint(measurement.apply(np.ones(len(back))))
    is_mean_seen = flat.sum() > 1e-6 * gain * len(back)
    x = np.full(len(back), back.sum() / flat.sum() if is_mean_seen else 0.0)
    x = measurement.solved(x + 30 / gain * back, 30 / gain, x, 2 * STEPS)
    low, high = value_range(x)
    if np.ptp(x) <= 1e-9 * np.abs(x).max():
        return x.reshape(shape)
    span = high - low
    noise = np.hypot(sigma / np.sqrt(gain), NOISE_FLOOR * span)
    clean, dual = x, np.zeros_like(x)
    last = max(LAST_SIGMA * span, noise)
    for level in np.geomspace(max(FIRST_SIGMA * span, last), last, ROUNDS).tolist():
        weight = min((level / noise) ** 2 / LAM, MOST_TRUST) / gain
        x = measurement.solved(clean - dual + weight * back, weight, x, STEPS)
        noisy = Image((x + dual).reshape(shape), "YXS"[: len(shape)])
        clean = Restoration(noisy, Denoise(sigma=level), model).result().pixels.ravel()
        dual = (dual + x - clean) * (1 - last / level)
    if not sigma:  # exact measurements are kept
        clean = measurement.solved(clean + weight * back, weight, clean, STEPS)
    return clean.reshape(shape)
