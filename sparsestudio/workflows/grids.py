"""Which settings of a method a sweep varies, and over which values."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from ..engine.core.errors import InputError
from ..engine.core.settings import Settings, Spec, check_names, setting
from ..engine.models.methods import Method

MOST_POINTS = 1000
BRIEF = {"patches": 20_000, "iterations": 200}  # the most that a point gets, unless these are set
# From nearly collapsed to nearly tight, and from coherent to diverse.
ENDS = {("goal", "kappa"): (5e3, 3e5), ("goal", "mu"): (100.0, 1e5)}


@dataclass(frozen=True, kw_only=True)
class GridSize(Settings):
    """How finely a sweep divides each range."""

    size: int = setting(
        5, "Grid size", "How many values each setting takes.", span=(2, 10), limits=(2, 30), whole=True
    )  # fmt: skip


@dataclass(frozen=True)
class Grid:
    """A method, the values of each setting that varies, and any others that are set."""

    method: Method
    axes: Mapping[str, Sequence[Any]]
    given: Mapping[str, Any]

    def __post_init__(self) -> None:
        kind = self.method.settings
        for name, values in (*self.axes.items(), *((n, [v]) for n, v in self.given.items())):
            for value in values:
                _spec(kind, name).checked(name, value)
        if both := self.axes.keys() & self.given.keys():
            raise InputError(f"{min(both)} cannot be both set and varied.")
        if (count := math.prod(map(len, self.axes.values()))) > MOST_POINTS:
            raise InputError(f"A sweep has at most {MOST_POINTS} points, not {count}.")

    @property
    def shared(self) -> dict[str, Any]:
        """The settings of all points, where they are not the method's defaults."""
        kind = self.method.settings
        values = brief(self.method) | dict(self.given)
        return {
            name: kind.specs()[name].checked(name, value)
            for name, value in values.items()
            if name in BRIEF or value != kind.default(name)
        }

    @property
    def sides(self) -> dict[str, list[Any]]:
        """The axes, with each value once and in its setting's own type."""
        specs = self.method.settings.specs()
        return {
            name: [*dict.fromkeys(specs[name].checked(name, value) for value in values)]
            for name, values in self.axes.items()
        }

    @property
    def points(self) -> list[dict[str, Any]]:
        """The values of the settings that vary, at each point. The last setting runs fastest."""
        return [dict(zip(self.axes, each, strict=True)) for each in product(*self.sides.values())]


def _spec(kind: type[Settings], name: str) -> Spec:
    check_names([name], [*kind.specs()])
    return kind.specs()[name]


def brief(method: Method) -> dict[str, int]:
    """How many patches and steps a sweep gives each model, unless they are set."""
    kind = method.settings
    return {
        name: min(most, kind.default(name)) for name, most in BRIEF.items() if name in kind.specs()
    }


def usual_axes(method: Method) -> list[str]:
    """A method's first two weights; if it has only one, that and a size."""
    specs = method.settings.specs()
    weights = [name for name, spec in specs.items() if spec.live and name not in BRIEF]
    return [*weights, *(name for name in ("atoms", "iterations") if name in specs)][:2]


def usual_ends(method: Method, name: str, given: Mapping[str, Any]) -> tuple[float, float]:
    """A range around a setting's default. Atoms go from one to four for each pixel."""
    spec, usual = _spec(method.settings, name), method.settings.default(name)
    usual = brief(method).get(name, usual)
    if name == "atoms":
        pixels = given.get("patch_size", method.settings.default("patch_size")) ** 2
        low = pixels * (3 if given.get("colours") == "rgb" else 1)
        high = 4 * low
    elif usual and (spec.log or spec.whole):
        reach = 2 if spec.whole else 10
        low, high = usual / reach, usual * reach
    else:
        low, high = spec.span
    ends = np.clip(ENDS.get((method.name, name), (low, high)), *spec.span)
    low, high = (round(end) if spec.whole else float(f"{end:.3g}") for end in ends)
    return low, high


def values_of(
    method: Method,
    name: str,
    size: int,
    given: Mapping[str, Any],
    ends: tuple[float | None, float | None] = (None, None),
) -> list[Any]:
    """So many values of a setting, spaced as on its slider; or all of its choices."""
    spec = _spec(method.settings, name)
    if spec.choices:
        return list(spec.choices)
    low, high = (
        usual if end is None else spec.checked(name, end)
        for end, usual in zip(ends, usual_ends(method, name, given), strict=True)
    )
    values = (np.geomspace if spec.log and low * high > 0 else np.linspace)(low, high, size)
    return [round(each) if spec.whole else float(f"{each:.3g}") for each in values.tolist()]
