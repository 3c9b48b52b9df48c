"""Text and line art, as a screen shows it and four times as fine."""

import string

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

FINE = 8  # shapes are drawn this many times as large, and then averaged down
PIXEL_FONT = 16  # text up to this size is fitted to the pixels
SHAPES = ("line", "ellipse", "rectangle", "polygon")


def drawing(side: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The ink's cover, from 0 to 1, on `side` pixels and on four times as many.

    Half of the small pictures are anti-aliased, and the others have whole pixels only.
    """
    small, large = Image.new("L", (side, side)), Image.new("L", (FINE * side, FINE * side))
    is_smooth = rng.random() < 0.5
    if has_text := rng.random() < 0.6:
        size = int(8.5 * 3.3 ** rng.random() ** 1.5)
        if is_smooth or size > PIXEL_FONT:
            _write(large, size, FINE, rng)
            small = large.reduce(FINE).point(lambda cover: 255 * (cover > 115))
        else:
            _write(small, size, 1, rng)
            large = _joined_pixels(small)
    for _ in range(rng.integers(0, 3) if has_text else rng.integers(2, 7)):
        _draw_shape(small, large, rng)
    covers = [large.reduce(FINE) if is_smooth else small, large.reduce(FINE // 4)]
    turns = int(rng.integers(4)) * (rng.random() < 0.4)
    coarse, fine = (np.rot90(np.asarray(cover, np.float32) / 255, turns) for cover in covers)
    return coarse, fine


def writing(side: int, rng: np.random.Generator) -> np.ndarray:
    """The ink's cover of lines of text, small or large."""
    page = Image.new("L", (2 * side, 2 * side))
    _write(page, int(8 * 6 ** rng.random() ** 1.3), 2, rng)
    return np.asarray(page.reduce(2), np.float32) / 255


def _write(picture: Image.Image, size: int, scale: int, rng: np.random.Generator) -> None:
    pen = ImageDraw.Draw(picture)
    pen.fontmode = "1" if scale == 1 else "L"
    font = ImageFont.load_default(size * scale)
    letters = list(
        string.ascii_letters + 2 * string.ascii_lowercase + string.digits + " .,()/%    "
    )
    boldness = int(scale * rng.random() ** 3 * size / 16)
    for top in range(-rng.integers(size), picture.height // scale, int(size * rng.uniform(1.1, 2))):
        place = (-int(rng.integers(size)) * scale, top * scale)
        pen.text(place, "".join(rng.choice(letters, 14)), 255, font, stroke_width=boldness)


def _stroke(pen: ImageDraw.ImageDraw, corners: np.ndarray, width: int) -> None:
    """On the large picture: a line with round ends through the centres of those pixels."""
    centres, radius = (corners + 0.5) * FINE - 0.5, (width * FINE - 1) / 2
    pen.line(centres.ravel().tolist(), 255, width * FINE)
    for centre in centres:
        pen.ellipse([*(centre - radius), *(centre + radius)], 255)


def _joined_pixels(small: Image.Image) -> Image.Image:
    """Pixel fonts have no outlines, so what they mean is strokes from each pixel to the next."""
    large = Image.new("L", (FINE * small.width, FINE * small.height))
    ink, pen = np.pad(np.asarray(small) > 0, 1), ImageDraw.Draw(large)
    for y, x in np.argwhere(ink):
        for dy, dx in ((0, 0), (0, 1), (1, 0), (1, 1), (1, -1)):
            is_shortcut = dx and dy and (ink[y, x + dx] != ink[y + dy, x])
            if ink[y + dy, x + dx] and not is_shortcut:
                _stroke(pen, np.array([[x, y], [x + dx, y + dy]]) - 1, 1)
    return large.filter(ImageFilter.GaussianBlur(0.35 * FINE)).point(lambda ink: 255 * (ink > 125))


def _draw_shape(small: Image.Image, large: Image.Image, rng: np.random.Generator) -> None:
    kind, width = str(rng.choice(SHAPES)), int(rng.choice([1, 1, 1, 1, 3]))
    corners = rng.integers(-small.width // 3, small.width * 4 // 3, (3, 2))
    coarse, fine = ImageDraw.Draw(small), ImageDraw.Draw(large)
    if kind == "line":
        coarse.line(corners.ravel().tolist(), 255)
        _stroke(fine, corners, 1)
    elif kind == "polygon":
        coarse.polygon(corners.ravel().tolist(), 255, 255)
        fine.polygon(((corners + 0.5) * FINE - 0.5).ravel().tolist(), 255)
        _stroke(fine, corners[[0, 1, 2, 0]], 1)
    else:
        low, high = corners[:2].min(axis=0), corners[:2].max(axis=0) + 2 * width
        fill = 255 if rng.random() < 0.2 else None
        getattr(coarse, kind)([*low, *high], fill, 255, width)
        getattr(fine, kind)([*(low * FINE), *((high + 1) * FINE - 1)], fill, 255, width * FINE)
