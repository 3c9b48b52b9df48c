"""The command that scores models on clean pictures."""

import argparse
import sys
from pathlib import Path

from ..engine.core.errors import InputError
from ..engine.core.runs import finish
from ..engine.core.settings import Spec
from ..engine.evaluation.protocol import LEVELS
from ..engine.tasks.register import TASKS
from ..files import library
from ..files.atomic import check_target, write_bytes
from ..progress import progress_bar
from ..workflows.evaluating import recovering
from ..workflows.evaluating.layout import as_csv, as_text
from ..workflows.evaluating.planning import plan_table
from ..workflows.evaluating.presets import presets
from ..workflows.evaluating.restoring import EXTRA_MODELS, specs_for
from ..workflows.evaluating.tables import Evaluated, evaluating
from .commands import say


def _specs() -> dict[str, Spec]:
    specs = {name: spec for kind in TASKS.values() for name, spec in specs_for(kind).items()}
    return specs | recovering.SPECS


def add_evaluate_flags(command: argparse.ArgumentParser) -> None:
    """Makes a parser into the command `evaluate`."""
    command.add_argument("inputs", nargs="*", type=Path, metavar="IN", help="clean pictures")
    command.add_argument("--task", type=str.lower, choices=TASKS, help="default: denoise")
    command.add_argument(
        "--model", action="append", dest="models", metavar="MODEL",
        help=f"a name, a file, {' or '.join(EXTRA_MODELS)}; repeat it for more (default: {library.DEFAULT})",
    )  # fmt: skip
    command.add_argument(
        "--table", type=str.upper, choices=presets(),
        help="remake a published table on your copies of its pictures",
    )  # fmt: skip
    command.add_argument("-o", "--output", type=Path, metavar="CSV", help="write all rows")
    command.add_argument("--overwrite", action="store_true", help="replace a file that exists")
    command.add_argument("--quiet", action="store_true", help="show no progress bar")
    damage = command.add_argument_group("damage; all combinations of the values are tried")
    others = command.add_argument_group("further settings, which take several values too")
    levels = {level for level, _ in LEVELS.values()}
    for name, spec in _specs().items():
        (damage if name in levels else others).add_argument(
            f"--{name.replace('_', '-')}", nargs="+", action="extend",
            type=str.lower if spec.choices else float, choices=spec.choices or None,
            metavar=None if spec.choices else "N", help=spec.help.replace("%", "%%"),
        )  # fmt: skip
    command.set_defaults(act=evaluate_files)


def evaluate_files(options: argparse.Namespace) -> int:
    """Prints a table of scores, and writes its rows. One that is stopped writes those so far."""
    if options.output:
        check_target(options.output, options.overwrite)
        if options.output.suffix.lower() != ".csv":
            raise InputError(f"{options.output.name} must end in .csv.")
    values = {name: getattr(options, name) for name in _specs()}
    table = plan_table(options.inputs, options.task, options.models, values, options.table)
    for remark in table.remarks:
        say(f"sparsestudio: {remark}")
    last = Evaluated(0.0, table)

    def watch(snapshot: Evaluated) -> None:
        nonlocal last
        show(last := snapshot)

    try:
        with progress_bar(table.title, sys.stderr.isatty() and not options.quiet) as show:
            finish(evaluating(table), watch)
    finally:
        if last.figures:
            for line in as_text(last):
                say(line, sys.stdout)
            if options.output:
                write_bytes(as_csv(last), options.output, options.overwrite)
    for failure in last.failures:
        say(f"sparsestudio: {failure}")
    return int(bool(last.failures))
