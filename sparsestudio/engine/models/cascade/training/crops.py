"""Random crops of clean images, drawn on whichever device trains."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn import functional

from ....core.errors import InputError
from ....core.image import Image, Plane
from ....measuring.depth import depth_plane, guide_channels, nearest_fill
from ....restoring.tiles import grid

# Shrunk copies add variety, and wash out the JPEG artefacts and noise of the originals.
SCALES = {1.0: 0.55, 0.8: 0.25, 0.6: 0.2}  # each with its share of the crops
PIECE = 640  # large images are cut into pieces, and only MAX_PIXELS of them are kept
MAX_PIXELS = 160_000_000


def uniform(low: float, high: float, *shape: int) -> Tensor:
    """Random numbers, spread evenly between two values."""
    return torch.rand(shape) * (high - low) + low


def log_uniform(low: float, high: float, *shape: int) -> Tensor:
    """Random numbers whose logarithms are spread evenly."""
    return uniform(np.log(low), np.log(high), *shape).exp()


def sometimes(chance: float, values: Tensor, otherwise: Tensor | float) -> Tensor:
    """For each crop of a batch, `values` with that chance."""
    return torch.where(
        uniform(0, 1, len(values), *[1] * (values.ndim - 1)) < chance, values, otherwise
    )


def fair_split(crops: Tensor, shares: Sequence[float]) -> tuple[Tensor, ...]:
    """The batch in parts of those shares. Chance rounds them, so that small batches miss no part;
    but a CUDA graph needs the same shapes in every step.
    """
    offset = 0.5 if crops.is_cuda else float(torch.rand((), device="cpu"))
    ends = np.cumsum(shares)[:-1] / np.sum(shares) * len(crops) + offset
    return crops.tensor_split(ends.astype(int).tolist())


def partly_grey(crops: Tensor, share: float) -> tuple[Tensor, Tensor]:
    """The crops, that share of them without colour; and 1 for each channel that is kept."""
    only_brightness = torch.eye(crops.shape[1])[0, :, None, None]
    is_colour = sometimes(1 - share, torch.ones(*crops.shape[:2], 1, 1), only_brightness)
    return crops * is_colour, is_colour


def smooth_field(count: int, side: int, cells: int) -> Tensor:
    """(count, 1, side, side): random hills of height about 1, that many to a side."""
    return functional.interpolate(torch.randn(count, 1, cells, cells), side, mode="bicubic")


def squared_frequencies(side: int) -> tuple[Tensor, Tensor]:
    """Down and across, over half a spectrum, in radians per pixel."""
    return (2 * np.pi * torch.fft.fftfreq(side)[:, None]) ** 2, (
        2 * np.pi * torch.fft.rfftfreq(side)
    ) ** 2


def filtered(pictures: Tensor, response: Tensor) -> Tensor:
    """The pictures with their half spectra multiplied by a response."""
    return torch.fft.irfft2(torch.fft.rfft2(pictures) * response, pictures.shape[-2:])


def blurred(pictures: Tensor, width: Tensor | float) -> Tensor:
    """By a Gaussian of that deviation; the pictures wrap around."""
    down, across = squared_frequencies(pictures.shape[-1])
    return filtered(pictures, (-0.5 * width**2 * (down + across)).exp())


def mirrored(indices: Tensor, side: int) -> Tensor:
    """Indices past either end of a line, reflected into it."""
    return torch.minimum(torch.maximum(indices, -1 - indices), 2 * side - 1 - indices)


def blocks(pictures: Tensor, side: int) -> Tensor:
    """As (count, channel, row of blocks, column of blocks, side, side)."""
    return pictures.unflatten(3, (-1, side)).unflatten(2, (-1, side)).transpose(3, 4)


def mixed(matrix: Tensor, pictures: Tensor) -> Tensor:
    """The matrix applied to each pixel's channels."""
    return (matrix @ pictures.flatten(2)).unflatten(2, pictures.shape[2:])


def constant(array: ArrayLike) -> Tensor:
    """A table as a tensor, to be made before a step is recorded in a CUDA graph."""
    return torch.tensor(np.asarray(array), dtype=torch.float32)


def first_centre(factor: float, rng: np.random.Generator) -> float:
    """A tile may start anywhere between two samples; at whole factors, on a pixel's edge."""
    shift = rng.integers(round(factor)) if factor % 1 == 0 else rng.uniform(0, factor)
    return (factor / 2 + shift) % factor


def clean_pieces(planes: Sequence[Plane], channels: int, side: int) -> list[np.ndarray]:
    """(channels, height, width) parts of the planes that have no holes and can hold a crop."""
    places = [(plane, tile.window) for plane in planes for tile in grid(plane.shape, 1, PIECE)]
    pieces, pixels = [], 0
    for index in np.random.default_rng(0).permutation(len(places)):
        plane, window = places[index]
        known = plane.known(window)
        if min(known.shape) >= side and known.all() and pixels < MAX_PIXELS:
            values = plane.read(window)[:channels].clip(-4, 4)
            pieces.append(np.pad(values, ((0, channels - len(values)), (0, 0), (0, 0))))
            pixels += known.size
    if not pieces:
        raise InputError(
            f"Training needs an image of at least {side}×{side} pixels, without holes."
        )
    return pieces


def guided_pieces(pairs: Sequence[Sequence[Image]], side: int) -> list[np.ndarray]:
    """As (channel, height, width): depth with its holes filled, the guide, and 1 where it is known."""
    pieces = []
    for *_, guide, depth in pairs:
        plane = depth_plane(depth.planes[0])
        channels = [nearest_fill(plane), guide_channels(guide.planes[0]), plane.known()[None]]
        whole = np.concatenate(channels, dtype=np.float32).clip(-4, 4)
        parts = [whole[:, *tile.window] for tile in grid(plane.shape, 1, PIECE)]
        pieces += [part for part in parts if min(part.shape[1:]) >= side]
    if not pieces:
        raise InputError(f"Training needs a pair of at least {side}×{side} pixels.")
    return pieces


class Crops:
    """Draws crops from pieces, each of which is as likely as another."""

    def __init__(self, pieces: Sequence[np.ndarray], side: int, is_depth: bool = False) -> None:
        self.side = side
        pictures, shares = [], []
        for piece in pieces:
            for scale, share in SCALES.items():
                size = [max(side, round(length * scale)) for length in piece.shape[1:]]
                picture = torch.as_tensor(piece)[None]
                pictures.append(
                    functional.interpolate(picture, size, mode="bicubic", antialias=True)[0]
                )
                if is_depth:  # filtering would leave points floating between surfaces
                    picked = functional.interpolate(picture[:, ::4], size, mode="nearest-exact")
                    pictures[-1][::4] = picked[0]
                shares.append(share)
        self.pixels = torch.cat([picture.flatten(1) for picture in pictures], dim=1).T.contiguous()
        self.shapes = torch.tensor([picture.shape[1:] for picture in pictures])
        self.starts = self.shapes.prod(dim=1).cumsum(0) - self.shapes.prod(dim=1)
        self.odds = torch.tensor(np.cumsum(shares)[:-1] / np.sum(shares))

    def draw(self, count: int) -> Tensor:
        """(count, channels, side, side), flipped and transposed at random."""
        chosen = torch.searchsorted(self.odds, uniform(0, 1, count).double())
        shapes = self.shapes[chosen]
        corners = (uniform(0, 0.9999, count, 2) * (shapes - self.side + 1)).long()
        steps = torch.arange(self.side).expand(count, -1)
        rows, columns = (
            corners[:, axis, None] + sometimes(0.5, steps.flip(1), steps) for axis in (0, 1)
        )
        places = (self.starts[chosen, None] + rows * shapes[:, 1:])[:, :, None] + columns[:, None]
        return self.pixels[sometimes(0.5, places.mT, places)].permute(0, 3, 1, 2).contiguous()


def held_back(pieces: list[np.ndarray], side: int) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The pieces to train on, and one in twenty-five to validate on."""
    if len(pieces) == 1:
        pieces = np.array_split(pieces[0], 2, axis=1 + int(np.argmax(pieces[0].shape[1:])))
        if min(pieces[1].shape[1:]) < side:
            raise InputError(
                f"Training needs two images, or one of at least {2 * side}×{side} pixels."
            )
    count = max(1, len(pieces) // 25)
    return pieces[count:], pieces[:count]
