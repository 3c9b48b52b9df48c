"""The command that trains a method over a grid of its settings."""

import argparse
from pathlib import Path
from typing import Any

from ..engine.core.errors import InputError
from ..engine.core.runs import finish
from ..engine.models.methods import METHODS
from ..progress import progress_bar
from ..workflows.grids import Grid, GridSize, usual_axes, values_of
from ..workflows.sweeps import sweep
from .commands import say, shows_progress

EPILOG = (
    "--NAME VALUE fixes any other setting that `train METHOD --help` lists. "
    "--NAME-from and --NAME-to give the ends of a setting that varies."
)


def _names() -> list[str]:
    return list(dict.fromkeys(name for each in METHODS.values() for name in each.settings.specs()))


def _value(text: str) -> float | str:
    """A number if it is one. The setting that it is for says whether it may be."""
    try:
        return float(text)
    except ValueError:
        return text.strip()


def add_sweep_flags(command: argparse.ArgumentParser) -> None:
    """Adds all but the flags for the files."""
    command.epilog = EPILOG
    command.add_argument(
        "--method", type=str.lower, choices=METHODS, default="goal", metavar="METHOD",
        help=f"{', '.join(METHODS)} (default: goal)",
    )  # fmt: skip
    command.add_argument(
        "--vary", action="append", default=[], metavar="NAME[=A,B,…]",
        help="a setting to vary, over its usual range or these values; give it once for each "
        "(default: the method's first two weights, such as kappa and mu)",
    )  # fmt: skip
    command.add_argument(
        "--size", type=float, default=GridSize.size, metavar="N",
        help=f"how many values a range gets (default: {GridSize.size})",
    )  # fmt: skip
    for name in _names():
        for ending in ("", "-from", "-to"):
            flag = f"--{name.replace('_', '-')}{ending}"
            command.add_argument(flag, type=_value, help=argparse.SUPPRESS)
    command.set_defaults(act=run_sweep)


def _grid(options: argparse.Namespace) -> Grid:
    method, flags, size = METHODS[options.method], vars(options), GridSize(size=options.size).size
    given = {name: flags[name] for name in _names() if flags[name] is not None}
    ends = {name: (flags[f"{name}_from"], flags[f"{name}_to"]) for name in _names()}
    ranged = [name for name in ends if ends[name] != (None, None)]
    listed = {
        name.strip().lower().replace("-", "_"): [_value(each) for each in text.split(",") if text]
        for name, _, text in (each.partition("=") for each in options.vary)
    }
    if both := [name for name in ranged if listed.get(name)]:
        raise InputError(f"{both[0]} has both a list of values and a range; give one.")
    names = [*dict.fromkeys([*listed, *ranged])]
    if not listed:  # the usual settings make up two, in their usual order
        usual = [name for name in usual_axes(method) if name not in given]
        names += [name for name in usual if name not in names][: max(2 - len(names), 0)]
        names.sort(key=lambda name: usual.index(name) if name in usual else len(usual))
    if not names:
        raise InputError("All of the usual settings are fixed; name another with --vary.")
    Grid(method, {}, given)  # refuses a bad value before a range is made from it
    axes: dict[str, Any] = {
        name: listed.get(name) or values_of(method, name, size, given, ends.get(name, (None, None)))
        for name in names
    }
    return Grid(method, axes, given)


def run_sweep(options: argparse.Namespace) -> int:
    """Trains a model for each point of the grid, and prints the table of results."""
    with progress_bar("Sweeping", shows_progress(options)) as show:
        swept = finish(sweep(options.inputs, _grid(options), Path(options.output)), show)
    print(*(f"{name:>17}" for name in swept.points[0].row))
    for row in (point.row.values() for point in swept.points):
        print(*(f"{each:17.4g}" if isinstance(each, float) else f"{each:>17}" for each in row))
    if swept.remark:
        say(f"sparsestudio: {swept.remark}")
    return 0
