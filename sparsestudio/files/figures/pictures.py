"""Pictures, mosaics and matrices on paper."""

import math
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize

from .axes import BAR, Axis, Bar, colour_map, framed, written
from .colours import COSINE_TICKS, SERIES, diverging, emphasised
from .mosaics import mosaic_pixels
from .parts import SQUARE, Atoms, Gram, Matrix, Picture, Scale
from .sheet import GREY, RULE, Box, Crowded, Font, Sheet

CRISP = 8  # pixels to a millimetre, at the least: some viewers blur what they must enlarge
SMALL = 14  # lines of text: a narrower Gram matrix has no room for axes
CURVE_CELL = 8, 5  # the width and height of an atom that is drawn as a curve


def _paint(axes: Axes, pixels: np.ndarray, box: Box, corner: float = 0) -> None:
    height, width = pixels.shape[:2]
    down, across = math.ceil(CRISP * box.height / height), math.ceil(CRISP * box.width / width)
    pixels = pixels.repeat(down, 0).repeat(across, 1)
    pixels = np.dstack([pixels] * 3) if np.atleast_3d(pixels).shape[2] == 1 else pixels
    extent = corner, corner + width, corner + height, corner
    axes.imshow(pixels, aspect="auto", extent=extent, interpolation="none")


def draw_picture(picture: Picture, sheet: Sheet, box: Box) -> None:
    """Draws a picture as large as fits, with what is marked on it."""
    (height, width), font = picture.pixels.shape[:2], sheet.font
    bar = Bar(picture.scale) if picture.scale else None
    room = box.inset(bottom=1.6 * font.line * bool(picture.ruler))
    plot = room.fitted(height / width)
    beside = 0.0
    while bar and (needed := bar.width(plot.height, font)) > beside:  # a lower one may be wider
        beside = needed
        plot = room.inset(0, font.line / 2, beside, font.line / 2).fitted(height / width)
    axes = sheet.axes(plot, is_bare=True)
    _paint(axes, picture.pixels, plot)
    for points, colour in picture.lines:
        axes.plot(*points.T, color=colour, linewidth=0.9, scalex=False, scaley=False)
    if bar:
        bar.draw(sheet, plot)
    if picture.ruler:
        length, y = picture.ruler[0] * plot.width / width, plot.bottom + font.line
        sheet.rule(plot.left, plot.left + length, y, color="black", lw=2, solid_capstyle="butt")
        sheet.write(picture.ruler[1], plot.left + length + 1.5, y)


def _coloured(values: np.ndarray, scale: Scale) -> np.ndarray:
    shares = Normalize(scale.low, scale.high)(np.ma.masked_invalid(values))
    return np.asarray(colour_map(scale)(shares, bytes=True))


def _draw_cells(matrix: Matrix, bar: Bar, aspect: float, sheet: Sheet, box: Box) -> Box:
    rows, columns = matrix.values.shape
    across = Axis(matrix.across, 0.5, columns + 0.5, is_whole=True, names=matrix.columns)
    up = Axis(matrix.up, rows + 0.5, 0.5, is_whole=True, names=matrix.rows)
    axes, plot = framed(sheet, box, across, up, bar, aspect)
    _paint(axes, _coloured(matrix.values, matrix.scale), plot, 0.5)
    return plot


def draw_matrix(matrix: Matrix, sheet: Sheet, box: Box) -> None:
    """Draws a matrix with the scale of its colours, and with its values if all have room."""
    plot, font = _draw_cells(matrix, Bar(matrix.scale), 0, sheet, box), sheet.font
    height, width = np.divide((plot.height, plot.width), matrix.values.shape)
    if height < font.line:
        return
    decimals = max(
        1 - math.floor(math.log10(abs(matrix.scale.high - matrix.scale.low) / 2 or 1)), 0
    )
    texts = {
        place: f"{value:z.{decimals}f}".replace("-", "−")
        for place, value in np.ndenumerate(matrix.values)
        if np.isfinite(value)
    }
    if all(font.width(text) + 1 < width for text in texts.values()):
        is_dark = _coloured(matrix.values, matrix.scale)[..., :3] @ (0.3, 0.6, 0.1) < 130
        for (row, column), text in texts.items():
            x, y = plot.left + (column + 0.5) * width, plot.top + (row + 0.5) * height
            ink = replace(font, colour="white") if is_dark[row, column] else font
            sheet.write(text, x, y, ink, ha="center")


def gram_heights(width: float, font: Font) -> tuple[float, float]:
    """The height of a Gram matrix's labels, and that of the matrix."""
    if width < SMALL * font.line:
        return 2 * BAR + font.line, width
    return 3 * font.line, width - 7 * font.line


def draw_gram(gram: Gram, sheet: Sheet, box: Box) -> None:
    """Draws a square of cosines. A small one has no axes, and has its scale below it."""
    scale, values = Scale(-1, 1, diverging()), emphasised(gram.cosines)
    places, font = emphasised(np.array(COSINE_TICKS)).tolist(), sheet.font
    ticks = dict(zip(places, map(written, COSINE_TICKS), strict=True))
    if box.width >= SMALL * font.line:
        _draw_cells(Matrix("Atom", "Atom", values, scale), Bar(scale, ticks), 1, sheet, box)
        return
    plot = box.inset(bottom=gram_heights(box.width, font)[0]).fitted(1)
    if plot.width < 3 * font.line:
        raise Crowded
    bar = Box(plot.left, plot.bottom + BAR / 2, plot.width, BAR)
    for shown, place in ((values, plot), (np.linspace(-1, 1, 255)[None], bar)):
        _paint(axes := sheet.axes(place), _coloured(shown, scale), place)
        axes.set(xticks=[], yticks=[])
    for share, text in list(ticks.items())[:: 1 if plot.width > 10 * font.line else 2]:
        x, side = bar.left + (share + 1) / 2 * bar.width, {-1: "left", 1: "right"}.get(share)
        sheet.write(text, x, bar.bottom + BAR / 4 + font.line / 2, ha=side or "center")


def arrangement(atoms: np.ndarray, width: float, height: float) -> tuple[int, float]:
    """The columns that suit a room, with a full last row if that costs little; and their aspect."""
    across, down = CURVE_CELL if atoms.ndim == 2 else np.add(atoms.shape[2:0:-1], 1)
    columns = np.arange(1, len(atoms) + 1)
    rows = -(-len(atoms) // columns)
    sizes = np.minimum(width / (columns * across), height / (rows * down))
    best = np.argmax(sizes * np.where(len(atoms) % columns, 1, 1.15))
    return int(columns[best]), rows[best] * down / (columns[best] * across)


def draw_atoms(part: Atoms, sheet: Sheet, box: Box) -> None:
    """Draws atoms in rows: as small pictures, or as curves if they have one dimension."""
    atoms = part.atoms
    columns, aspect = arrangement(atoms, box.width, box.height)
    rows, corners = -(-len(atoms) // columns), np.divmod(np.arange(len(atoms)), columns)
    if atoms.ndim == 2:
        (across, down), gap = CURVE_CELL, 1.4
        axes = sheet.axes(box.fitted(min(box.height / box.width, 1.6 * aspect)), is_bare=True)
        axes.set(xlim=(0, columns * across - gap), ylim=(rows * down - gap / 2, -gap / 2))
        _draw_curves(part, axes, corners[1] * across, corners[0] * down, gap)
    else:
        down, across = np.add(atoms.shape[1:3], 1)
        pixels = mosaic_pixels(atoms, columns, peak=part.peak)
        for index in part.faded:
            top, left = corners[0][index] * down, corners[1][index] * across
            pixels[top : top + down, left : left + across, 3] //= 6
        plot = box.fitted(len(pixels) / pixels.shape[1])
        _paint(axes := sheet.axes(plot, is_bare=True), pixels, plot)
        lefts, tops = corners[1] * across, corners[0] * down
        outlines = np.dstack([lefts, tops])[0, :, None] + SQUARE * (across - 1, down - 1)
        # Or a white atom would be lost on the paper.
        axes.add_collection(LineCollection([*outlines], colors=GREY, lw=0.2, clip_on=False), False)


def _draw_curves(part: Atoms, axes: Axes, lefts: np.ndarray, tops: np.ndarray, gap: float) -> None:
    width, height = np.subtract(CURVE_CELL, gap)
    peaks = part.peak or np.maximum(np.abs(part.atoms).max(axis=1, keepdims=True), 1e-12)
    x = lefts[:, None] + np.linspace(0, width, part.atoms.shape[1])
    zero = np.broadcast_to(tops[:, None] + height / 2, x.shape)
    y = zero - (part.atoms / peaks).clip(-1, 1) * height / 2
    colours = [GREY + "40" if index in part.faded else SERIES[0] for index in range(len(x))]
    axes.add_collection(LineCollection([*np.dstack([x, zero])[:, [0, -1]]], colors=RULE, lw=0.3))
    axes.add_collection(LineCollection([*np.dstack([x, y])], colors=colours, lw=0.8, clip_on=False))
