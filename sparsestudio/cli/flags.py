"""The commands' flags, made from the declarations of tasks, methods and settings."""

import argparse
from pathlib import Path
from typing import NoReturn

from .. import __version__
from ..engine.core.settings import Settings
from ..engine.evaluation.planted import Planted
from ..engine.models.methods import METHODS, Tuning
from ..files import library
from ..files.matrices import Reading
from ..files.signals import SignalFile
from ..workflows.auto import kinds
from .commands import diagnose_files, inspect_model, restore_files, run_recipe, train_model
from .evaluating import add_evaluate_flags
from .sweeping import add_sweep_flags
from .teaching import add_handout_flags

# Besides one for each task.
COMMANDS = ("diagnose", "run", "train", "sweep", "evaluate", "inspect", "handout")
WHERE_HELP = "a picture of the same size; the task acts only where that is non-zero"
AXES_HELP = "a letter for each axis: YXC takes channels apart, YXS as colours, ZYX as slices"


class Parser(argparse.ArgumentParser):
    """An argument parser that reports a mistake in one line, without the whole usage."""

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help).\n")


def parser() -> Parser:
    """The parser of all commands. Each sets `act` to the function that carries it out."""
    root = Parser(
        prog="sparsestudio",
        usage="sparsestudio [FILE...]  |  sparsestudio COMMAND ...",
        description="Restore images with learned sparse models. Without a command, opens the window.",
    )
    root.add_argument("--version", action="version", version=f"SparseStudio {__version__}")
    commands = root.add_subparsers(
        title="commands", metavar="COMMAND", required=True, prog=root.prog
    )
    for name, task in kinds().items():
        command = commands.add_parser(name, help=task.summary.lower(), description=task.summary)
        _add_batch_flags(command)
        command.add_argument("--model", help=f"a name or a file (default: {library.DEFAULT})")
        for each in filter(None, (task.attachment, task.by_product)):
            command.add_argument(f"--{each.name}", type=Path, metavar="FILE", help=each.help)
        command.add_argument("--where", type=Path, metavar="FILE", help=WHERE_HELP)
        _add_settings(command, task)
        _add_settings(command, Tuning, "settings of some models")
        command.set_defaults(act=restore_files, task=task)

    command = commands.add_parser("diagnose", help="say what is wrong with pictures")
    command.add_argument("inputs", nargs="+", type=Path, metavar="IN", help="files or folders")
    command.add_argument("--json", action="store_true", help="print JSON")
    command.add_argument("--axes", help=AXES_HELP)
    command.set_defaults(act=diagnose_files)

    command = commands.add_parser("run", help="apply a recipe's steps to files or folders")
    command.add_argument("recipe", type=Path, metavar="RECIPE")
    _add_batch_flags(command)
    command.set_defaults(act=run_recipe)

    methods = commands.add_parser("train", help="learn a model").add_subparsers(
        metavar="METHOD", required=True
    )
    for name, method in METHODS.items():
        command = methods.add_parser(name, help=method.title, description=method.title)
        _add_files(command, "MODEL", "the model file to write (.npz)", method.takes_signals)
        command.add_argument(
            "--start", metavar="MODEL",
            help=f"a model to continue from, or random (default: {method.usual_start or 'random'})",
        )  # fmt: skip
        command.add_argument(
            "--replay", metavar="MODEL",
            help="make this model's run again: its settings, and each change at its iteration",
        )  # fmt: skip
        _add_settings(command, method.settings)
        if method.takes_signals:
            _add_signal_flags(command)
        command.set_defaults(act=train_model, method=method)

    add_evaluate_flags(commands.add_parser("evaluate", help="score models on clean pictures"))

    command = commands.add_parser("inspect", help="describe a model")
    command.add_argument("model", metavar="MODEL", help="a name or a file")
    command.add_argument("--json", action="store_true", help="print JSON")
    command.add_argument("-o", "--output", type=Path, help="also save it as .npz, .npy or .mat")
    command.add_argument("--variable", help="which matrix of a .mat file to take")
    _add_settings(command, Reading)
    command.set_defaults(act=inspect_model)

    command = commands.add_parser("sweep", help="train a method over a grid of its settings")
    _add_files(command, "FOLDER", "for the models and their table; a stopped sweep resumes there")
    add_sweep_flags(command)

    add_handout_flags(commands.add_parser("handout", help="save a lesson as a PDF"))
    return root


def _add_files(
    command: argparse.ArgumentParser, output: str, help: str, are_optional: bool = False
) -> None:
    command.add_argument(
        "inputs",
        nargs="*" if are_optional else "+",
        type=Path,
        metavar="IN",
        help="files or folders",
    )
    command.add_argument("-o", "--output", required=True, metavar=output, help=help)
    command.add_argument("--overwrite", action="store_true", help="replace files that exist")
    command.add_argument("--quiet", action="store_true", help="show no progress bar")


def _add_signal_flags(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("signals, in place of pictures")
    group.add_argument(
        "--signals", nargs="+", type=Path, metavar="FILE", help="matrices as .npy, .mat or CSV"
    )
    group.add_argument("--variable", help="which matrix of a .mat file to take")
    group.add_argument(
        "--signals-in", choices=("rows", "columns"), help=SignalFile.specs()["signals_in"].help
    )
    usual = " ".join(f"{name}={value:g}" for name, value in Planted().values().items())
    group.add_argument(
        "--planted", nargs="*", metavar="NAME=N",
        help=f"signals made from hidden atoms; says how many are found (default: {usual})",
    )  # fmt: skip


def _add_batch_flags(command: argparse.ArgumentParser) -> None:
    _add_files(command, "OUT", "a file, or a folder for several inputs")
    command.add_argument("--format", help="png, tif, jpg… for a folder (default: each input's own)")
    command.add_argument(
        "--quality", type=int, metavar="N", help="1 to 100, for JPEG (default: 95) and WebP (100: lossless)"
    )  # fmt: skip
    command.add_argument("--report", type=Path, metavar="CSV", help="write each file's outcome")
    command.add_argument("--axes", help=AXES_HELP)
    either = command.add_mutually_exclusive_group()
    either.add_argument(
        "--sequence", action="store_true",
        help="take a folder's numbered frames as one sequence; OUT is a stack, or a folder of frames",
    )  # fmt: skip
    either.add_argument("--cluster", metavar="ADDRESS", help="a Dask scheduler to do the work")


def _add_settings(
    command: argparse.ArgumentParser, settings: type[Settings], title: str = "settings"
) -> None:
    group = command.add_argument_group(title)
    for name, spec in settings.specs().items():
        default = settings.default(name)
        group.add_argument(
            f"--{name.replace('_', '-')}",
            type=str.lower if spec.choices else float,
            choices=spec.choices or None,
            metavar=None if spec.choices else "N",
            help=spec.help.replace("%", "%%")
            + ("" if default is None else f" Default: {default}."),
        )
