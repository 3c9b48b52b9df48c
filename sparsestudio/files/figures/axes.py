"""Axes with as many ticks as have room, and colour bars."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, ListedColormap
from matplotlib.ticker import MaxNLocator

from .parts import Scale
from .sheet import Box, Crowded, Font, Sheet

TICK = 1.5  # millimetres from an axis to its numbers
BAR = 2.2  # the width of a colour bar
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
type Ticks = dict[float, str]


def written(value: float) -> str:
    """A number in full, with a power of ten only if it is very large or small."""
    if value == 0 or 1e-4 <= abs(value) < 1e6:
        return f"{value:z.10g}".replace("-", "−")
    digits, power = f"{value:.9e}".split("e")
    return (
        f"{written(float(digits))}×".removeprefix("1×") + "10" + str(int(power)).translate(_RAISED)
    )


@dataclass(frozen=True)
class Axis:
    """An axis's name and range."""

    name: str
    low: float
    high: float
    log: bool = False
    is_whole: bool = False
    names: Sequence[str] = ()  # of the places 1, 2 and so on

    def share(self, value: float) -> float:
        """How far along the axis a value lies, from 0 to 1."""
        low, high, value = map(math.log if self.log else float, (self.low, self.high, value))
        return (value - low) / (high - low)

    def ticks(self, length: float, room: Callable[[str], float]) -> Ticks:
        """The most ticks at which each text has the `room` that it needs."""
        for values in self._candidates():
            ticks = {v: self._text(v) for v in values if -1e-9 <= self.share(v) <= 1 + 1e-9}
            if ticks and all(
                abs(self.share(b) - self.share(a)) * length >= (room(ticks[a]) + room(ticks[b])) / 2
                for a, b in pairwise(ticks)
            ):
                return ticks
        raise Crowded

    def _text(self, value: float) -> str:
        return self.names[round(value) - 1] if self.names else written(value)

    def _candidates(self) -> Iterator[Sequence[float]]:
        low, high = sorted((self.low, self.high))
        if self.names:
            yield from (range(1, len(self.names) + 1, n) for n in range(1, len(self.names) + 1))
        elif self.log and high > 8 * low:
            powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
            if high < 300 * low:
                yield [digit * 10.0**power for power in powers for digit in (1, 2, 5)]
            for step in range(1, len(powers) + 1):
                yield [10.0**power for power in powers if power % step == 0]
        for count in range(7, 0, -1):
            locator = MaxNLocator(count, steps=[1, 2, 5, 10], integer=self.is_whole, min_n_ticks=1)
            values = np.asarray(locator.tick_values(low, high))
            values[np.abs(values) < 1e-9 * (high - low)] = 0
            yield values[values > 0].tolist() if self.log else values.tolist()


def _upright_ticks(axis: Axis, length: float, font: Font) -> tuple[Ticks, list[str], float]:
    """An upright axis's ticks, the lines of its name, and the width that both take."""
    ticks = axis.ticks(length, lambda _: (1.1 if axis.names else 1.5) * font.line)
    lines = font.wrapped(axis.name, length)
    return ticks, lines, TICK + max(map(font.width, ticks.values())) + 1 + len(lines) * font.line


def _upright_name(sheet: Sheet, lines: Sequence[str], left: float, box: Box) -> None:
    for index, line in enumerate(lines):
        x, y = left + (index + 0.5) * sheet.font.line, box.top + box.height / 2
        sheet.write(line, x, y, rotation=90, ha="center")


def colour_map(scale: Scale) -> Colormap:
    """A scale's colours, as matplotlib takes them."""
    colours = scale.colours
    return colormaps[colours] if isinstance(colours, str) else ListedColormap(colours / 255)


@dataclass(frozen=True)
class Bar:
    """A colour bar, which stands to the right of its plot."""

    scale: Scale
    ticks: Ticks | None = None  # unless given, round numbers

    def _labels(self, height: float, font: Font) -> tuple[Ticks, list[str], float]:
        scale = self.scale
        axis = Axis(
            scale.label, scale.low, scale.high if scale.high != scale.low else scale.low + 1
        )
        if not self.ticks:
            return _upright_ticks(axis, height, font)
        step = 1 if height > len(self.ticks) * font.line else 2
        ticks = dict(list(self.ticks.items())[::step])
        return ticks, [], TICK + max(map(font.width, ticks.values()))

    def width(self, height: float, font: Font) -> float:
        """The room that it needs beside a plot of that height."""
        return 2 * BAR + self._labels(height, font)[2]

    def draw(self, sheet: Sheet, plot: Box) -> None:
        """Draws it beside a plot."""
        ticks, lines, width = self._labels(plot.height, sheet.font)
        axes = sheet.axes(box := Box(plot.right + BAR, plot.top, BAR, plot.height))
        low, high = self.scale.low, self.scale.high + (self.scale.high == self.scale.low)
        ramp, extent = np.linspace(1, 0, 256)[:, None], (0, 1, low, high)
        axes.imshow(ramp, colour_map(self.scale), aspect="auto", extent=extent)
        axes.set_xticks([])
        axes.yaxis.tick_right()
        axes.set_yticks(list(ticks), list(ticks.values()))
        _upright_name(sheet, lines, box.right + width - len(lines) * sheet.font.line, box)


def framed(
    sheet: Sheet, box: Box, across: Axis, up: Axis, bar: Bar | None = None, aspect: float = 0
) -> tuple[Axes, Box]:
    """Axes that keep within a box with all their labels, and the box inside their frame."""
    font, plot = sheet.font, box
    below, beside = [across.name], 0.0
    for _ in range(4):  # the margins depend on the ticks, and those on the room that is left
        foot = TICK + (1 + len(below)) * font.line
        height = min(plot.height, box.inset(top=font.line / 2, bottom=foot).height)
        upright, name, left = _upright_ticks(up, height, font)
        beside = max(beside, bar.width(height, font) if bar else 0)
        plot = box.inset(left, font.line / 2, beside, foot)
        plot = plot.fitted(aspect) if aspect else plot
        level = across.ticks(plot.width, lambda text: font.width(text) + font.line)
        below = font.wrapped(across.name, plot.width)
        last = max(level)
        beside = max(beside, font.width(level[last]) / 2 - (1 - across.share(last)) * plot.width)
    if min(plot.width, plot.height) < 2 * font.line:
        raise Crowded
    axes = sheet.axes(plot)
    axes.set(xscale="log" if across.log else "linear", yscale="log" if up.log else "linear")
    axes.minorticks_off()
    axes.set_xticks(list(level), list(level.values()))
    axes.set_yticks(list(upright), list(upright.values()))
    axes.set(xlim=(across.low, across.high), ylim=(up.low, up.high), autoscale_on=False)
    _upright_name(sheet, name, box.left, plot)
    for index, line in enumerate(below):
        y = plot.bottom + TICK + (index + 1.5) * font.line
        sheet.write(line, plot.left + plot.width / 2, y, ha="center")
    if bar:
        bar.draw(sheet, plot)
    return axes, plot
