"""What the specks network practises on: dust, hairs, scratches and cracks on grainy photographs,
beside stars, eyes and text, which are none of these.
"""

from collections.abc import Callable

import numpy as np
import torch
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter1d
from torch import Tensor
from torch.nn import functional

from ....core.pyramid import halve
from .crops import blurred, constant, fair_split, log_uniform, smooth_field, sometimes, uniform
from .drawings import writing
from .jpeg import Jpeg
from .scenes import ColourSpace, close_ups, points

FINE = 3  # marks are drawn this many times as large, and then averaged down
PIXELS_PER_SHEET = 4  # of a crop, so that whoever trains on small crops waits less

Mark = Callable[[ImageDraw.ImageDraw, int, np.random.Generator], None]


def _path(rng: np.random.Generator, length: float, bend: float, smoothing: float) -> np.ndarray:
    """Points a pixel apart, as complex numbers, along a wandering line through zero."""
    turns = gaussian_filter1d(rng.standard_normal(int(length) + 2), smoothing) * smoothing**0.5
    heading = rng.uniform(0, 2 * np.pi) + bend * (turns.cumsum() if smoothing > 3 else turns)
    path = np.exp(1j * heading).cumsum()
    return path - path[len(path) // 2]


def _stroke(pen: ImageDraw.ImageDraw, path: np.ndarray, widths: np.ndarray) -> None:
    places = FINE * np.column_stack([path.real, path.imag])
    for first, last, width in zip(places, places[1:], FINE * widths, strict=False):
        pen.line([*first, *last], 255, round(width))
        if width > 3:
            pen.ellipse([*(first - width / 2 + 0.5), *(first + width / 2 - 0.5)], 255)


def _anywhere(side: int, rng: np.random.Generator) -> complex:
    return complex(*rng.uniform(0, side, 2))


def _dust(pen: ImageDraw.ImageDraw, side: int, rng: np.random.Generator) -> None:
    largest, raggedness = 1.5 * 5 ** rng.random(), rng.uniform(-0.25, 0.6)
    for _ in range(int((side**2 / 250) ** rng.random())):
        radii = np.exp(max(raggedness, 0) * gaussian_filter1d(rng.normal(0, 2, 14), 1, mode="wrap"))
        outline = radii * np.exp(2j * np.pi * np.arange(14) / 14) * 0.6 * largest ** rng.random()
        outline = (
            outline.real * (1 + rng.exponential(0.8) * (rng.random() < 0.4)) + 1j * outline.imag
        )
        outline = FINE * (outline * np.exp(7j * rng.random()) + _anywhere(side, rng))
        pen.polygon(np.column_stack([outline.real, outline.imag]).ravel().tolist(), 255)


def _hairs(pen: ImageDraw.ImageDraw, side: int, rng: np.random.Generator) -> None:
    for _ in range(rng.integers(1, 4)):
        path = _path(rng, 7 * 12 ** rng.random(), rng.uniform(0.03, 0.35), 5)
        _stroke(pen, path + _anywhere(side, rng), np.full(len(path), rng.uniform(0.6, 2.2)))


def _scratches(pen: ImageDraw.ImageDraw, side: int, rng: np.random.Generator) -> None:
    for _ in range(rng.integers(1, 3)):
        path = _path(rng, 25 * 12 ** rng.random(), max(rng.uniform(-0.015, 0.02), 0), 10)
        _stroke(pen, path + _anywhere(side, rng), np.full(len(path), 0.6 * 5 ** rng.random()))


def _cracks(pen: ImageDraw.ImageDraw, side: int, rng: np.random.Generator) -> None:
    through, width = _anywhere(side, rng), 0.9 * 7 ** rng.random() ** 1.4
    for _ in range(rng.integers(1, 4)):
        path = through + _path(rng, 30 * 8 ** rng.random(), rng.uniform(0.2, 1.3), 2.5)
        swelling = gaussian_filter1d(rng.standard_normal(len(path)), rng.uniform(1, 5))
        _stroke(pen, path, width * np.exp(rng.uniform(0.3, 1.3) * swelling))
        through, width = rng.choice(path), max(0.8, 0.6 * width)


MARKS: dict[Mark, float] = {_dust: 0.75, _hairs: 0.25, _scratches: 0.3, _cracks: 0.22}  # chances


def sheet(side: int, rng: np.random.Generator) -> np.ndarray:
    """How much of each pixel a few marks cover."""
    picture = Image.new("L", (FINE * side, FINE * side))
    for mark, chance in MARKS.items():
        if rng.random() < chance:
            mark(ImageDraw.Draw(picture), side, rng)
    if rng.random() < 0.2:  # whole pixels only
        return 1.0 * (np.asarray(picture.reduce(FINE)) > 110)
    return np.asarray(picture.reduce(FINE)) / 255


def _night_skies(crops: Tensor) -> Tensor:
    """Many faint stars and a few bright ones; at times with galaxies, which are drawn out."""
    count, side, each = len(crops), crops.shape[-1], (len(crops), 1, 1, 1)
    fine = (count, 1, 2 * side, 2 * side)
    is_star = uniform(0, 1, *fine) < log_uniform(2e-4, 8e-3, *each)
    peaks = log_uniform(0.03, 0.25, *each) / uniform(0.002, 1, *fine) ** 0.7
    width = 2 * log_uniform(0.4, 1.3, *each)
    stars = halve(blurred(is_star * peaks, width) * (2 * np.pi * width**2)).clip(0)
    stars = sometimes(0.25, points(count, side, 0.03, 3) + points(count, side, 0.02, 0.4), stars)
    for _ in range(2):
        squeeze = torch.eye(2, 3) + uniform(-0.45, 0.45, count, 2, 3)
        places = functional.affine_grid(squeeze, list(crops.shape), False)
        blobs = functional.grid_sample(points(count, side, 0.05, 1.2), places, align_corners=False)
        stars = stars + sometimes(0.2, blobs, 0.0)
    sky = blurred(crops, 3.0) * uniform(0, 0.6, *each) ** 2 + uniform(0, 0.55, *each) ** 2
    return (sky + stars).clip(max=1.1)


def _with_eyes(scenes: Tensor) -> Tensor:
    """An iris, a pupil and a highlight or two, between lids."""
    side, each = scenes.shape[-1], (len(scenes), 1, 1, 1)
    radius, line = log_uniform(2.2, 15, *each), torch.arange(side)
    y, x = ((at - side * uniform(0.25, 0.75, *each)) / radius for at in (line[:, None], line))

    def disc(down: Tensor, across: Tensor, size: Tensor | float) -> Tensor:
        return ((size - (down**2 + across**2).sqrt()) * radius + 0.5).clip(0, 1)

    eye = uniform(0.25, 0.9, *each).lerp(uniform(0.02, 0.4, *each), disc(y, x, 1))
    eye = eye * (1 - 0.85 * disc(y, x, uniform(0.3, 0.6, *each)))
    for chance in (1, 0.3):
        down, across = y + uniform(-0.2, 0.5, *each), x + uniform(-0.5, 0.5, *each)
        light = disc(down, across * uniform(0.6, 1.3, *each), uniform(0.1, 0.3, *each))
        eye = eye.lerp(uniform(0.6, 1.1, *each), sometimes(chance, light, 0.0))
    gap = uniform(0.7, 1.1, *each) * (1 - ((x + uniform(-0.6, 0.6, *each)) / 2.3) ** 2)
    opening = ((gap - y.abs()) * radius + 0.5).clip(0, 1)
    lashes = (-(((gap + y) / 0.3) ** 2)).exp() * (gap > 0) * uniform(0.3, 0.9, *each)
    skin = uniform(0.2, 0.85, *each) + (scenes - scenes.mean((2, 3), keepdim=True)) / 2
    return blurred(skin.lerp(eye, opening) * (1 - lashes), uniform(0, 0.9, *each))


class Specks:
    """Lays light and dark marks on crops."""

    def __init__(self, side: int) -> None:
        rng, count = np.random.default_rng(0), side**2 // PIXELS_PER_SHEET
        self.sheets = constant([sheet(side, rng) for _ in range(count)])
        self.pages = constant([writing(side, rng) for _ in range(count // 8)])
        self.colours, self.jpeg = ColourSpace(), Jpeg()

    def __call__(self, crops: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The marked crops, where the marks are, and which pixels are plain enough to be scored."""
        count, side, each = len(crops), crops.shape[-1], (len(crops), 1, 1, 1)
        scenes = self._scenes(crops)
        sigma = log_uniform(0.003, 0.07, *each)
        grain = blurred(torch.randn_like(scenes), sometimes(0.6, uniform(0, 1.1, *each), 0.0))
        grain = sigma * grain / grain.std(dim=(2, 3), keepdim=True)
        grain_below = sometimes(0.5, grain, 0.0)

        marked, covered = scenes + grain_below, torch.zeros_like(scenes)
        softness = sometimes(0.6, uniform(0, 1.1, *each), 0.0)
        for chance, ink in ((0.65, uniform(0.75, 1.1, *each)), (0.35, uniform(-0.1, 0.2, *each))):
            cover = self.sheets[torch.randint(len(self.sheets), (count,)), None]
            cover = sometimes(chance, sometimes(0.5, cover.mT, cover.flip(2)), 0.0)
            cover = blurred(cover, softness).clip(0, 1)
            fading = uniform(0, 0.5, *each) * smooth_field(count, side, side // 8)
            opacity = sometimes(0.7, (uniform(0.35, 1.1, *each) + fading).clip(0.15, 1), 1.0)
            marked, covered = marked.lerp(ink, cover * opacity), covered.maximum(cover)
        contrast = functional.max_pool2d((marked - scenes - grain_below).abs(), 3, 1, 1)
        marked = marked + grain - grain_below
        marked = sometimes(0.25, self.jpeg(marked, 1.0)[0], marked)

        is_mark = (covered > 0.3) & (contrast > 0.035 + 1.5 * sigma)
        return marked, is_mark, is_mark | (covered < 0.04)

    def _scenes(self, crops: Tensor) -> Tensor:
        count, side, each = len(crops), crops.shape[-1], (len(crops), 1, 1, 1)
        scenes = sometimes(0.35, close_ups(crops, self.colours), crops)
        scenes = sometimes(0.25, blurred(scenes, uniform(0.4, 1.8, *each)), scenes)
        page = self.pages[torch.randint(len(self.pages), (count,)), None]
        page = blurred(page, uniform(0, 0.8, *each)) * sometimes(
            0.6, smooth_field(count, side, 2) > 0, True
        )
        paper = sometimes(0.5, scenes, uniform(0, 1, *each))
        ink = sometimes(0.7, 1 - paper.mean((2, 3), keepdim=True).round(), uniform(0, 1, *each))
        scenes = sometimes(0.1, paper.lerp(ink, page), scenes)
        eyes, skies, rest = fair_split(scenes, (0.07, 0.1, 0.83))
        return torch.cat([_with_eyes(eyes), _night_skies(skies), rest])
