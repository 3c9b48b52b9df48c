"""A blurred picture as the search sees it, and the parts of it that tell most."""

from dataclasses import dataclass

import numpy as np
import PIL.Image
from scipy import ndimage

from ..core.image import Plane, Window, thinned
from ..measuring.blur import clipped, noise_to_deblur, without_glare

REGION = 1280  # the side of the part of a large picture that is searched
FINE, MIDDLE, COARSE = 0.7, 2.0, 5.0  # widths of the Gaussians through which edges are seen


@dataclass(frozen=True)
class Shot:
    """The brightness of a blurred picture, and what is known about it."""

    grey: np.ndarray
    known: np.ndarray  # False at lamps, whose light was clipped
    sigma: float
    subject: tuple[float, float] | None = None  # down and across, as shares

    def shrunk(self, times: float) -> Shot:
        """The shot at a smaller size."""
        size = round(self.grey.shape[1] / times), round(self.grey.shape[0] / times)
        grey, known = (
            np.asarray(PIL.Image.fromarray(each.astype("f4")).resize(size, reducing_gap=3))
            for each in (self.grey, self.known)
        )
        return Shot(grey, known > 0.9, self.sigma / times, self.subject)

    def part(self, side: int) -> Shot:
        """The square that holds the subject, or else tells most about the blur."""
        window = best_window(self.grey, self.known, side, self.subject)
        return Shot(self.grey[window], self.known[window], self.sigma)

    def has_edges(self) -> bool:
        """Whether anything but even shading stands out of the noise, by which to tell a blur."""
        inner = (slice(15, -15),) * 2
        bends = abs(ndimage.gaussian_laplace(self.grey, COARSE, truncate=5))[inner]
        is_seen = self.known[inner]
        least = 0.03 * self.sigma + 2e-4
        return bool(is_seen.mean() > 0.5 and np.quantile(bends[is_seen], 0.98) > least)

    def steepness(self) -> float:
        """How much of the strongest edges' height shows at the finest scale, in the direction where
        that is least. Sharp photographs have 0.6 to 1, and shaken ones under 0.4.
        """
        turns = np.exp(1j * np.pi * np.arange(8) / 8)[:, None]

        def heights(width: float) -> np.ndarray:
            inner = (slice(4, -4, max(int(width), 1)),) * 2
            across, down = (
                ndimage.gaussian_filter(self.grey, width, order)[inner][self.known[inner]]
                for order in ((0, 1), (1, 0))
            )
            tops = np.quantile(abs(turns.real * across + turns.imag * down), 0.999, axis=1) * width
            return np.sqrt((tops**2 - (0.5 * self.sigma / width) ** 2).clip(1e-12))

        fine, middle, coarse = map(heights, (FINE, MIDDLE, COARSE))
        return float((fine / middle).min() + (fine / np.maximum(middle, coarse)).min()) / 2


def best_window(
    grey: np.ndarray, known: np.ndarray, side: int, subject: tuple[float, float] | None
) -> Window:
    """A square around the subject; or where the edges are steepest, and run in all directions."""
    sides, step = np.minimum(side, grey.shape), max(min(side, *grey.shape) // 100, 1)
    if subject:
        middle = np.multiply(subject, grey.shape)
    else:
        slopes = np.gradient(ndimage.uniform_filter(grey[::step, ::step], 2))
        down, across = (each * ndimage.minimum_filter(known[::step, ::step], 7) for each in slopes)
        a, b, c = (
            ndimage.uniform_filter(each, sides // step, mode="constant")
            for each in (down * down, down * across, across * across)
        )
        middle = step * np.array(np.unravel_index(np.argmax(a * c - b * b), a.shape))
    firsts = (middle - sides // 2).clip(0, grey.shape - sides).astype(int)
    return tuple(map(slice, firsts.tolist(), (firsts + sides).tolist()))


def shot_of(plane: Plane, subject: tuple[float, float] | None) -> Shot:
    """The plane, or the best region of a large one, with a range of about 1."""
    sample = thinned(plane.shape, 200_000)
    step = sample[0].step
    rows, columns = best_window(
        plane.read(sample)[0].clip(-1, 2), ~clipped(plane, sample), REGION // step, subject
    )
    window = tuple(
        slice(part.start * step, min(part.stop * step, side))
        for part, side in zip((rows, columns), plane.shape, strict=True)
    )
    if subject:
        down, across = (
            (share * side - part.start) / (part.stop - part.start)
            for share, side, part in zip(subject, plane.shape, window, strict=True)
        )
        subject = down, across
    values, known = without_glare(plane, window)
    sigma = plane.measured(noise_to_deblur).sigma / plane.channels**0.5
    return Shot(values[0], known, sigma, subject)
