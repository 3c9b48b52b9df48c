"""An array with named axes, seen as planes that are restored one by one."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from operator import attrgetter
from threading import RLock
from typing import Any

import numpy as np

from .acquisition import Acquisition
from .errors import InputError
from .scratch import MAX_BYTES, in_use, stack_zeros
from .threads import in_parallel

Window = tuple[Any, ...]  # rows and columns: two slices, or what `numpy.ix_` gives
EVERYTHING: Window = (slice(None), slice(None))

MAX_PIXELS = 500_000_000  # in memory: one plane, or all of a stack that does not stream
MAX_STACK = 64 * 2**30  # bytes, on disk
HIGHLIGHT = 10  # times the rest of a picture
OUTLIER = 50.0  # times the image's range; what lies beyond bypasses the model, and cannot ring

# Brightness is the mean of R, G and B. The rows are orthogonal and equally long, so noise that
# is independent in R, G and B stays independent, with 1/√3 of its deviation.
OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[9], [6], [18]])


def size_of(shape: tuple[int, ...]) -> str:
    """As people write it: the width first."""
    return f"{shape[1]}×{shape[0]}"


def opaque(alpha: np.ndarray) -> float:
    """The value at which an alpha channel of that type hides nothing."""
    return np.iinfo(alpha.dtype).max if alpha.dtype.kind in "ui" else 1


def check_size(
    what: str, shape: tuple[int, ...], axes: str, dtype: Any, streams: bool = False
) -> None:
    """Refuses an image beyond the limits, before any memory is taken for it.

    A stack that `streams` will lie on disk, and so may be larger.
    """
    sides = dict(zip(axes, shape, strict=True))
    planes = math.prod(side for axis, side in zip(axes, shape, strict=True) if axis not in "YXS")
    streams = streams and planes > 1
    pixels, most = sides["X"] * sides["Y"], MAX_STACK if streams else MAX_BYTES
    if (
        pixels * (1 if streams else planes) > MAX_PIXELS
        or math.prod(shape) * np.dtype(dtype).itemsize > most
    ):
        raise InputError(
            f"{what} has {f'{planes} planes of ' if planes > 1 else ''}{sides['X']}×{sides['Y']} "
            f"pixels; the limit is {MAX_PIXELS // 10**6} megapixels{' a plane' * streams} "
            f"and {most >> 30} GiB."
        )


def value_range(values: np.ndarray, skipped_share: float = 0.005) -> tuple[float, float]:
    """The finite values' range without that share at each end; widened if nothing is left."""
    finite = values[np.isfinite(values)]
    if finite.size == 0:
        return 0.0, 1.0
    finite.sort(kind="stable" if finite.itemsize <= 2 else None)  # stable is then a radix sort
    skipped = int(finite.size * skipped_share)
    for low, high in finite[[[skipped, -1 - skipped], [0, -1]]].astype(float).tolist():
        if high > low:
            return low, high
    only = float(finite[0])
    return only, only + (abs(only) or 1)


def thinned(shape: tuple[int, ...], pixels: int = 40_000) -> Window:
    """A regular sample of about that many pixels. An odd step avoids locking onto patterns."""
    step = int(math.sqrt(shape[0] * shape[1] / pixels)) | 1
    return slice(None, None, step), slice(None, None, step)


def nearest(small: tuple[int, ...], large: tuple[int, int], window: Window = EVERYTHING) -> Window:
    """For a window of a picture at a large size: the nearest pixels at the small one."""
    if small[:2] == large:
        return window
    return np.ix_(*(
        (2 * np.arange(*part.indices(side)) + 1) * few // (2 * side)
        for side, few, part in zip(large, small, window, strict=False)
    ))  # fmt: skip


def enlarged(
    samples: np.ndarray, shape: tuple[int, int], window: Window = EVERYTHING
) -> np.ndarray:
    """A window of the samples at another size, where each pixel takes the nearest."""
    return np.array(samples[nearest(samples.shape, shape, window)])


def to_dtype(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Integers are rounded and held within their type; floats are not clipped."""
    if dtype.kind == "f":
        return values.astype(dtype)
    if dtype.kind == "b":
        return values >= 0.5
    limits = np.iinfo(dtype)
    highest = limits.max if dtype.itemsize < 8 else np.nextafter(float(limits.max), 0)
    return np.clip(np.rint(values), limits.min, highest).astype(dtype)


class Plane:
    """One grey or RGB picture, perhaps with alpha, and what has been measured on the whole of it.

    The engine sees it as float32 (channels, height, width) in opponent colours, with its range
    of values mapped to 0…1. That is what makes every result independent of units.
    """

    def __init__(
        self, samples: np.ndarray, hidden: np.ndarray | None = None, no_data: float | None = None
    ) -> None:
        self.samples, self.hidden, self.no_data = samples, hidden, no_data
        self.shape: tuple[int, int] = samples.shape[:2]
        has_alpha = samples.shape[2] in (2, 4)
        self.colours = samples[..., :-1] if has_alpha else samples
        self.alpha = samples[..., -1] if has_alpha else None
        self._measured: dict[Callable[..., Any], tuple[tuple[Any, ...], Any]] = {}
        self._lock = RLock()

    def measured[T](self, measure: Callable[..., T], *given: Any) -> T:
        """measure(self, *given), computed once however many ask, until other things are given."""
        with self._lock:
            earlier = self._measured.get(measure)
            if not (earlier and all(map(np.array_equal, earlier[0], given))):
                self._measured[measure] = given, measure(self, *given)
            return self._measured[measure][1]

    @cached_property
    def channels(self) -> int:
        """1 also for grey that is stored as RGB, whose noise is not three independent draws."""
        parts = (self.colours[thinned(self.shape)], self.colours)
        is_grey = self.colours.shape[2] == 1 or all(
            np.array_equal(part[..., 0], part[..., other]) for part in parts for other in (1, 2)
        )
        return 1 if is_grey else 3

    @cached_property
    def levels(self) -> tuple[float, float]:
        """The value that is mapped to 0, and the span that is mapped to 1."""
        sample = thinned(self.shape)
        if not self.known(sample).any():
            sample = EVERYTHING
        colours, known = self.colours[sample], self.known(sample)
        values = colours if known.all() else colours[known]
        low, high = value_range(values)
        if values.size > 400 and values.itemsize > 1:
            # A sun may be far above the rest. That sets the range only if the rest is just noise.
            rest = values[values < low + (high - low) / HIGHLIGHT]
            top = value_range(rest, 0.05)[1]
            if rest.size > 0.9 * values.size and top - low > 8 * self._usual_step():
                high = min(high, low + 2 * (top - low))
        return low, high - low

    def _usual_step(self) -> float:
        """The median difference between neighbours that differ."""
        lines = thinned(self.shape)[0], slice(None)
        values = np.where(self.known(lines), self.colours[lines][..., 0].astype(float), np.nan)
        steps = np.abs(np.diff(values))
        return float(np.median(steps[steps > 0])) if (steps > 0).any() else math.inf

    def is_never_negative(self) -> bool:
        """Whether no known pixel is below zero."""
        return self.samples.dtype.kind in "ub" or not (self.colours < 0)[self.known()].any()

    def is_missing(self, window: Window = EVERYTHING) -> np.ndarray:
        """True where a pixel holds no measurement: the no-data value, NaN, infinity, or the
        extreme of float32, which many programs use as a marker.
        """
        if self.no_data is None and self.colours.dtype.kind != "f":
            return np.broadcast_to(False, self.shape)[window].copy()
        colours = self.colours[window]
        missing = self._holds_no_data(colours)
        if colours.dtype.kind == "f":
            is_finite = np.abs(colours) < np.float32(3.4e38)
            if not is_finite.all():  # much quicker than along the short last axis
                missing |= ~is_finite.all(axis=2)
        return missing

    def is_no_data(self, window: Window = EVERYTHING) -> np.ndarray:
        """True where a pixel holds the value by which its file marks what was not measured."""
        return self._holds_no_data(self.colours[window])

    def _holds_no_data(self, colours: np.ndarray) -> np.ndarray:
        if self.no_data is None:
            return np.zeros(colours.shape[:2], bool)
        marked = np.isnan(colours) if math.isnan(self.no_data) else colours == self.no_data
        return np.asarray(marked.any(axis=2))

    def as_image(self) -> Image:
        return Image(self.samples, "YXS", self.no_data)

    def known(self, window: Window = EVERYTHING) -> np.ndarray:
        """False where a pixel is hidden, fully transparent or missing."""
        known = ~self.is_missing(window)
        if self.alpha is not None:
            known &= self.alpha[window] != 0
        if self.hidden is not None:
            known &= ~self.hidden[window]
        return known

    def read(self, window: Window = EVERYTHING) -> np.ndarray:
        """The engine's view of a window; 0 where it is not `known`."""
        return self.normalised(self.colours[window], self.known(window))

    def normalised(self, colours: np.ndarray, known: np.ndarray) -> np.ndarray:
        low, span = self.levels
        values = np.moveaxis(colours, -1, 0)[: self.channels].astype(float, order="C")
        if not known.all():
            values[:, ~known] = low
        values -= low
        values /= span
        np.clip(values, -1e30, 1e30, out=values)
        if self.channels == 3:
            values = np.tensordot(OPPONENT, values, 1)
        return values.astype(np.float32)

    def in_own_units(self, values: np.ndarray) -> np.ndarray:
        """The inverse of `read`, in float64 and with the channels last."""
        low, span = self.levels
        mixing = OPPONENT * 3 if len(values) == 3 else np.ones((1, self.colours.shape[2]))
        return np.tensordot(values, mixing * span, (0, 0)) + low

    def brightness(self, levels: tuple[float, float] | None = None) -> np.ndarray:
        """The whole plane as grey with a range of about 1; NaN where it is not `known`."""
        low, span = levels or self.levels
        with np.errstate(invalid="ignore", over="ignore"):
            grey = ((self.colours.mean(axis=2, dtype=float) - low) / span).astype(np.float32)
        grey[~self.known()] = np.nan
        return grey


class Planes(Sequence[Plane]):
    """An image's planes. Of a stack that lies on disk, those last asked for are in memory."""

    def __init__(self, planes: Sequence[Plane]) -> None:
        self._planes = planes

    def __len__(self) -> int:
        return len(self._planes)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Planes(self._planes[index])
        in_use((plane := self._planes[index]).samples)
        return plane


class Image:
    """`axes` has one letter for each: Y and X are the picture, S holds grey or RGB and perhaps
    alpha, and any other letter (C, Z, T…) counts planes that are independent of each other.
    Pixels that hold the value `no_data` are missing. `acquisitions` are those of the channels.
    """

    def __init__(
        self,
        pixels: Any,
        axes: str | None = None,
        no_data: float | None = None,
        acquisitions: Sequence[Acquisition] = (),
    ) -> None:
        self.pixels = pixels = np.asarray(pixels)
        self.no_data, self.acquisitions = no_data, acquisitions
        if pixels.dtype.kind not in "buif":
            raise InputError(f"An image holds real numbers, not {pixels.dtype}.")
        if pixels.size == 0:
            raise InputError(f"The image is empty: its shape is {pixels.shape}.")
        self.axes = axes = (axes or default_axes(pixels.shape)).upper()
        if len(axes) != pixels.ndim or len(set(axes)) != len(axes) or not {*"YX"} <= {*axes}:
            raise InputError(
                f"axes={axes!r} does not fit shape {pixels.shape}: it needs a different letter "
                "for each axis, with Y and X among them."
            )
        stack = pixels if "S" in axes else pixels[..., None]
        stack = np.moveaxis(stack, [(axes + "S").index(name) for name in "YXS"], [-3, -2, -1])
        if stack.shape[-1] > 4:
            raise InputError(f"Axis S holds grey or RGB and alpha, not {stack.shape[-1]} channels.")
        self.shape: tuple[int, int] = (stack.shape[-3], stack.shape[-2])
        self.stack_axes = dict(zip([a for a in axes if a not in "YXS"], stack.shape, strict=False))
        self.planes: Sequence[Plane] = Planes(
            [Plane(stack[index], None, no_data) for index in np.ndindex(stack.shape[:-3])]
        )
        self._renamed: dict[str, Image] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """The planes are views and hold locks, so they are made anew instead of being pickled."""
        return Image, (self.pixels, self.axes, self.no_data, self.acquisitions)

    def with_pixels(self, pixels: np.ndarray) -> Image:
        return Image(pixels, self.axes, self.no_data, self.acquisitions)

    def with_axes(self, axes: str | None) -> Image:
        """The same pixels under other axes. It is made once, so that what is measured on it lasts."""
        if not axes or (axes := axes.upper()) == self.axes:
            return self
        if axes not in self._renamed:
            self._renamed[axes] = Image(self.pixels, axes, self.no_data, self.acquisitions)
        return self._renamed[axes]

    def stack_through(self, index: int) -> list[int]:
        """The planes that make a volume with this one: along Z, or an axis of no known meaning."""
        axis = next((axis for axis in "ZQI" if axis in self.stack_axes), None)
        if axis is None:
            return [index]
        sizes = tuple(self.stack_axes.values())
        place: list[Any] = list(np.unravel_index(index, sizes))
        place[list(self.stack_axes).index(axis)] = slice(None)
        return np.arange(len(self.planes)).reshape(sizes)[tuple(place)].tolist()

    def channel_planes(self) -> list[int]:
        """The first plane of each channel."""
        indices = np.arange(len(self.planes)).reshape(tuple(self.stack_axes.values()))
        return indices[*(slice(None if a == "C" else 1) for a in self.stack_axes)].ravel().tolist()

    def acquisition(self, index: int) -> Acquisition:
        """What the file says about the microscope that took a plane."""
        places = np.unravel_index(index, tuple(self.stack_axes.values()))
        channel = int(dict(zip(self.stack_axes, places, strict=True)).get("C", 0))
        return self.acquisitions[channel] if channel < len(self.acquisitions) else Acquisition()

    def measure_levels(self) -> None:
        """Finds the `levels` of a stack's planes on all cores, before one thread asks for each."""
        if len(self.planes) > 1:
            list(in_parallel(attrgetter("levels"), self.planes))

    def blank(self, shape: tuple[int, int], dtype: Any = None) -> Image:
        """Zeros of the same kind with another height and width, unless that is past the limits."""
        sides = dict(zip(self.axes, self.pixels.shape, strict=True), Y=shape[0], X=shape[1])
        whole, dtype = tuple(sides.values()), dtype or self.pixels.dtype
        check_size("The result", whole, self.axes, dtype, streams=True)
        return self.with_pixels((stack_zeros if len(self.planes) > 1 else np.zeros)(whole, dtype))


def outer_axes(axes: str) -> int:
    """How many axes come before those of a plane."""
    return min(axes.index(axis) for axis in "YXS" if axis in axes)


def default_axes(shape: tuple[int, ...]) -> str:
    """The axes of an array that names none, by its shape alone."""
    if len(shape) == 2:
        return "YX"
    if len(shape) == 3 and shape[2] in (1, 3, 4):
        return "YXS"
    if len(shape) == 3 and shape[2] <= 16:
        return "YXC"
    raise InputError(
        f"Shape {shape} is neither (height, width) nor (height, width, channels); "
        'name its axes, as in axes="ZYX".'
    )
