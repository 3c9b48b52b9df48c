"""Bringing the planes beside one to bear on its problems."""

from collections.abc import Generator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..core.image import OUTLIER, Image, Plane, Window
from ..core.pyramid import box_mean
from ..measuring.account import Account, account_of
from ..measuring.findings import Finding
from ..measuring.sequences import Line
from ..restoring.problem import Problem
from ..restoring.uneven import UnevenNoise

FEWEST, MOST = 9, 33  # planes, the own among them
PER_NOISE = 115  # planes, times the noise as a share of the range
USELESS = 0.97  # with this share of its noise left, a tile is taken alone
THICKEST = 9  # of a slab


@dataclass(frozen=True)
class Neighbours:
    """The planes beside one, along time and depth. What they do for a tile depends on nothing else,
    and they are read a window at a time.
    """

    image: Image
    lines: Mapping[str, Line]
    view: Plane  # the own plane, in whose units the others are read
    account: Account  # of what is there, however much of it is to be removed
    strengths: tuple[float, float]
    slices: int | None  # at most so many planes, the own among them

    @property
    def count(self) -> int:
        """How many are tried. The noisier they are, the more it takes."""
        usual = min(max(2 * round(PER_NOISE * self.account.total.sigma / 2) + 1, FEWEST), MOST)
        at_hand = sum(len(side) for line in self.lines.values() for side in line)
        return min((self.slices or usual) - 1, at_hand)

    @property
    def finding(self) -> Finding:
        """What users are told."""
        names = dict.fromkeys({"T": "frames", "Z": "slices"}.get(a, "planes") for a in self.lines)
        sentence = (
            f"Up to {self.count} of the {' and '.join(names)} beside this one are used too, "
            "wherever they show the same."
        )
        return Finding("neighbours", self.count, "Neighbours used", sentence)

    def posed(self, problem: Problem, thickness: int) -> Generator[None, None, Problem]:
        """The problem with the neighbours merged into it; or beside it, for a model that codes
        volumes of some `thickness`. It yields as it goes, so as to be stoppable.
        """
        depths = [line for axis, line in self.lines.items() if axis != "T"]
        if thickness > 1 and depths:
            return self._with_slab(problem, depths[0], min(self.slices or thickness, THICKEST))
        from ..restoring.merging import Merge  # it loads numba

        assert problem.noise
        own, merge = problem.observed, Merge(problem.observed, self.account.total)
        yield from merge.gather(
            self._read, self.lines.values(), self.count, problem.window, self.image.shape
        )
        if merge.left.mean() > USELESS:
            return problem
        values, factors = merge.result()
        noise = UnevenNoise.of(problem.noise, factors * problem.noise.gain_map(values[0]))
        shares = np.array(self.strengths, "f4").clip(None, 1).repeat([1, len(own) - 1])
        return replace(problem, observed=own + shares[:, None, None] * (values - own), noise=noise)

    def _read(self, index: int, window: Window) -> np.ndarray:
        """A window of another plane, as the own is read. Holes are NaN, unless they are small."""
        plane = self.image.planes[index]
        colours, known = plane.colours[window], plane.known(window)
        if self.account.stripes:
            unstriped = plane.measured(account_of).view(plane)
            colours = unstriped.in_own_units(unstriped.read(window))
        values = self.view.normalised(colours, known).clip(-OUTLIER, OUTLIER)
        if self.account.outliers:
            values = self.account.mended(values)
        if known.all():
            return values
        around = box_mean(known.astype(np.float32), np)
        return np.where(
            known, values, box_mean(values, np) / np.where(around > 0.5, around, np.nan)
        )

    def _with_slab(self, problem: Problem, line: Line, thickness: int) -> Problem:
        before = line[0][: max(thickness // 2, thickness - 1 - len(line[1]))]
        after = line[1][: thickness - 1 - len(before)]
        slab = [self._read(index, problem.window) for index in (*before[::-1], *after)]
        slab = [np.where(np.isnan(each), problem.observed, each) for each in slab]
        slab.insert(len(before), problem.observed)
        return replace(problem, slab=np.stack(slab, axis=1), slab_index=len(before))
