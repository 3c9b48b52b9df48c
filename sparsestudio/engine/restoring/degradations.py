"""Degradations: linear maps A from a picture x to an observation y, both (..., height, width).

A task is one of these, not another solver. Each can also say what it is on a window of x.
"""

from abc import ABC, abstractmethod
from functools import cached_property, lru_cache
from typing import Any, ClassVar

import numpy as np

from ..core.convolution import Convolution, frequency_response
from ..core.image import Window

EXACT = 1e9  # a weight on the data that leaves no misfit
KERNEL_NOISE = 0.012  # the misfit that a blur in full doubt leaves, as a share of the range


class Degradation(ABC):
    """A linear map from a picture to what was observed of it."""

    # Models look up their constants or networks by it, and have a way for a kind that is new to them.
    kind: ClassVar[str] = "general"
    mixes_channels: ClassVar[bool] = False  # False: each can be solved by itself

    @abstractmethod
    def apply(self, x: np.ndarray) -> np.ndarray:
        """Ax: what would be observed of the picture x."""

    @abstractmethod
    def adjoint(self, y: np.ndarray) -> np.ndarray:
        """Aᵀy: an observation spread back over the pixels that it came from."""

    @abstractmethod
    def pull(self, x: np.ndarray, y: np.ndarray, weight: float) -> np.ndarray:
        """Moves x towards the data: the z that minimises ‖z − x‖² + weight · ‖Az − y‖²."""

    def spread(self) -> Degradation:
        """This map with single pixels widened to means. A sparse prior would leave them as spikes."""
        return self

    def misfit(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Ax − y, wherever something was observed."""
        return self.apply(x) - y

    def observed_part(self, x: np.ndarray) -> np.ndarray:
        """The orthogonal projection of x onto what the observation determines."""
        return x - self.pull(x, np.zeros_like(self.apply(x)), EXACT)

    def start(self, y: np.ndarray) -> np.ndarray:
        """A first guess at x that is linear in y."""
        return y

    def spread_out(self, y: np.ndarray) -> np.ndarray:
        """Like `start`, but with no ringing."""
        return self.start(y)

    def framed(self, x: np.ndarray) -> np.ndarray:
        """x without the pixels that lie beyond the picture's frame."""
        return x

    def within(self, window: Window) -> tuple[Degradation, Window]:
        """The map on a window of x, and the window of y that it leads to."""
        return self, window

    def result_shape(self, observed: tuple[int, int]) -> tuple[int, int]:
        """The size of x, for an observation of that size."""
        return observed

    def margin(self, usual: int) -> int:
        """A model's usual margin around a tile, widened if the map reaches further."""
        return usual


class Projection(Degradation):
    """Keeps a part of the picture as it is, and drops the rest: A = Aᵀ = A²."""

    def adjoint(self, y: np.ndarray) -> np.ndarray:
        return self.apply(y)

    def pull(self, x: np.ndarray, y: np.ndarray, weight: float) -> np.ndarray:
        return x + self.apply(y - x) * (weight / (1 + weight))


class Identity(Projection):
    """Observes the picture as it is, so that only noise is left to remove."""

    kind = "denoise"

    def apply(self, x: np.ndarray) -> np.ndarray:
        return x


class Mask(Projection):
    """Keeps the pixels that are not `missing`."""

    kind = "inpaint"

    def __init__(self, missing: np.ndarray) -> None:
        self.missing = missing

    @cached_property
    def known(self) -> np.ndarray:
        """1 where a pixel was observed, and 0 where it is missing."""
        return (~self.missing).astype(np.float32)

    def apply(self, x: np.ndarray) -> np.ndarray:
        return x * self.known

    def misfit(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return self.apply(x - y)  # y holds a smooth fill, not zeros, where it is missing

    def anchored(self, depth: int) -> Mask:
        """A mask in which pixels more than `depth` inside a hole count as known.

        They hold the smooth start. That comes from the whole image, so it keeps tiles that cannot
        see the hole's rim from drifting apart.
        """
        deep = self.missing
        for _ in range(2):
            counts = np.cumsum(np.pad(~deep, ((depth + 1, depth), (0, 0))), axis=0, dtype=np.int32)
            deep = (counts[2 * depth + 1 :] == counts[: len(deep)]).T
        return Mask(self.missing & ~deep)

    def within(self, window: Window) -> tuple[Degradation, Window]:
        return Mask(self.missing[window]), window


class FourierSamples(Projection):
    """Keeps some frequencies, as an MRI scanner does; y is the picture that they add up to."""

    def __init__(self, kept: np.ndarray) -> None:
        self.kept = kept | np.roll(kept[::-1, ::-1], 1, (0, 1))  # a real picture has both halves

    def apply(self, x: np.ndarray) -> np.ndarray:
        return np.fft.ifft2(np.fft.fft2(x) * self.kept).real


def bicubic_matrix(centres: np.ndarray, size: int, width: float) -> np.ndarray:
    """Rows that sample a line of `size` pixels at `centres`, as Pillow's bicubic filter does."""
    t = np.abs(np.arange(size) + 0.5 - centres[:, None]) / width
    weights = np.where(t < 1, (1.5 * t - 2.5) * t * t + 1, ((2.5 - 0.5 * t) * t - 4) * t + 2)
    weights[t >= 2] = 0
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


class AxisShrink:
    """Bicubic shrinking along one axis, from `size` pixels to `count` that lie `step` apart."""

    def __init__(self, size: int, count: int, first_centre: float, step: float) -> None:
        self.down = bicubic_matrix(first_centre + step * np.arange(count), size, step)
        self.up = bicubic_matrix((np.arange(size) + 0.5 - first_centre) / step + 0.5, count, 1)
        gains, modes = np.linalg.eigh(self.down.astype(float) @ self.down.T)
        self.gains, self.modes = gains.astype(np.float32), modes.astype(np.float32)
        self.mode_shapes = self.modes.T @ self.down


_axis_shrink = lru_cache(32)(AxisShrink)


class Decimation(Degradation):
    """Reduces a picture from the size `large` to `small`, by one matrix for each axis.

    With a `window`, it is the part of that map which acts there.
    """

    def __init__(
        self, large: tuple[int, int], small: tuple[int, int], window: Window | None = None
    ) -> None:
        self.large, self.small = large, small
        self.factor = large[1] / small[1]
        self.window = window or (slice(0, large[0]), slice(0, large[1]))
        # The observed pixels whose centres lie in the window.
        rows, columns = (
            slice(*(int(np.ceil(edge * few / many - 0.5)) for edge in (part.start, part.stop)))
            for part, few, many in zip(self.window, small, large, strict=True)
        )
        self.samples = rows, columns

    @property
    @abstractmethod
    def axes(self) -> tuple[Any, ...]:
        """The maps of the rows and of the columns, each with matrices `down` and `up`."""

    @abstractmethod
    def on(self, window: Window) -> Decimation:
        """The part of this map that acts on a window of the large picture."""

    def spacing(self, axis: int) -> tuple[int, int, float, float]:
        """Along an axis: how many pixels and samples, the first one's centre, and their step."""
        part, samples = self.window[axis], self.samples[axis]
        step = self.large[axis] / self.small[axis]
        first_centre = (samples.start + 0.5) * step - part.start
        return part.stop - part.start, samples.stop - samples.start, first_centre, step

    def apply(self, x: np.ndarray) -> np.ndarray:
        return self.axes[0].down @ x @ self.axes[1].down.T

    def adjoint(self, y: np.ndarray) -> np.ndarray:
        return self.axes[0].down.T @ y @ self.axes[1].down

    def start(self, y: np.ndarray) -> np.ndarray:
        return self.axes[0].up @ y @ self.axes[1].up.T

    def spread_out(self, y: np.ndarray) -> np.ndarray:
        rows, columns = (
            axis.up.clip(0) / axis.up.clip(0).sum(1, keepdims=True) for axis in self.axes
        )
        return rows @ y @ columns.T

    def within(self, window: Window) -> tuple[Degradation, Window]:
        local = self.on(window)
        return local, local.samples

    def result_shape(self, observed: tuple[int, int]) -> tuple[int, int]:
        return self.large


class Shrink(Decimation):
    """Bicubic blur and decimation."""

    kind = "upscale"

    @cached_property
    def axes(self) -> tuple[AxisShrink, ...]:
        return tuple(_axis_shrink(*self.spacing(axis)) for axis in (0, 1))

    def pull(self, x: np.ndarray, y: np.ndarray, weight: float) -> np.ndarray:
        return x + self.lifted(y - self.apply(x), weight)

    def lifted(self, y: np.ndarray, weight: float) -> np.ndarray:
        """Aᵀ(AAᵀ + I/weight)⁻¹y, in the eigenvectors of each axis's AAᵀ."""
        rows, columns = self.axes
        modes = rows.modes.T @ y @ columns.modes
        modes /= np.outer(rows.gains, columns.gains) + 1 / weight
        return rows.mode_shapes.T @ modes @ columns.mode_shapes

    def on(self, window: Window) -> Shrink:
        return Shrink(self.large, self.small, window)


class Blur(Degradation):
    """Convolution with `psf`, observed on those of `shape` pixels that are `known`.

    x reaches beyond the frame at least as far as the kernel does, to a size that is quick to
    transform. Those pixels are unknowns like the rest, which keeps the borders from ringing.
    """

    kind = "deblur"

    def __init__(
        self, psf: np.ndarray, shape: tuple[int, ...], rounds: int = 8, known: Any = True
    ) -> None:
        self.psf, self.shape, self.rounds, self.known = psf, shape, rounds, known

    @cached_property
    def padding(self) -> list[tuple[int, int]]:
        """How many pixels x has before and after the frame, along each axis."""
        from scipy.fft import next_fast_len

        spare = (
            4 * next_fast_len(-(-(side + reach - 1) // 4), real=True) - side
            for side, reach in zip(self.shape, self.psf.shape, strict=True)
        )
        return [(pixels // 2, pixels - pixels // 2) for pixels in spare]

    @cached_property
    def convolution(self) -> Convolution:
        """The blur on the padded grid, where it is periodic."""
        import scipy.fft

        observed = np.pad(np.full(self.shape, self.known, np.float32), self.padding)
        return Convolution(frequency_response(self.psf, observed.shape), observed, scipy.fft)

    def framed(self, x: np.ndarray) -> np.ndarray:
        (top, _), (left, _) = self.padding
        return x[..., top : top + self.shape[0], left : left + self.shape[1]]

    def apply(self, x: np.ndarray) -> np.ndarray:
        return self.framed(self.convolution.apply(x))

    def adjoint(self, y: np.ndarray) -> np.ndarray:
        return self.convolution.adjoint(self.start(y))

    def start(self, y: np.ndarray) -> np.ndarray:
        return np.pad(y, [(0, 0)] * (y.ndim - 2) + self.padding, "edge")

    def misfit(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return self.apply(x) - y * self.known

    def pull(self, x: np.ndarray, y: np.ndarray, weight: float) -> np.ndarray:
        misfit = self.start(y) - self.convolution.apply(x)
        return x + self.convolution.solve(misfit, weight, self.rounds)

    def within(self, window: Window) -> tuple[Degradation, Window]:
        rows, columns = window
        return Blur(self.psf, (rows.stop - rows.start, columns.stop - columns.start)), window

    def margin(self, usual: int) -> int:
        return usual + -(-max(self.psf.shape) // 8) * 8
