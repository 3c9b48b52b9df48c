"""The command line. Its flags are made from the settings' declarations."""

import argparse
import io
import json
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

from .engine.core.errors import InputError, explain
from .engine.core.runs import finish
from .engine.core.settings import Settings
from .engine.models.methods import METHODS
from .engine.models.model import Learned
from .engine.tasks.depth.restoration import filled_pixels
from .engine.tasks.task import TASKS, Depth
from .files import library
from .files.atomic import check_apart, check_target
from .files.finding import find_pictures
from .files.matrices import Reading
from .files.models import save_model
from .files.pictures.reading import read_picture
from .files.pictures.writing import format_for, write_mask
from .progress import progress_bar
from .signals import Terminated, interruptible
from .workflows import batch, reports, sweeps, training
from .workflows.checkpoints import Checkpoint
from .workflows.planning import plan
from .workflows.recipes import ARRAY_READERS, read_recipe
from .workflows.steps import Step
from .workflows.workers import FileJob

COMMANDS = (*TASKS, "run", "train", "sweep", "inspect")
ARRAY_HELP = {
    "mask": "a picture of the same size; non-zero pixels are filled",
    "guide": "a picture of the same view, 1 to 16 times as large",
    "psf": "a picture or .npy of the blur kernel, centred at shape // 2",
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help).\n")


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows has no κ
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if not words or (words[0] not in COMMANDS and _look_like_files(words)):
            from .ui.launch import launch

            return launch(_expanded([Path(word) for word in words]))
        options = parser().parse_args(words)
        if "inputs" in options:
            options.inputs = _expanded(options.inputs)
        with interruptible():
            return options.act(options)
    except KeyboardInterrupt as interrupt:
        _say("sparsestudio: stopped.")
        return 128 + interrupt.number if isinstance(interrupt, Terminated) else 130
    except Exception as error:
        _say(f"sparsestudio: {explain(error)}")
        return 1


def _look_like_files(words: Sequence[str]) -> bool:
    return all(Path(word).exists() or (Path(word).suffix and word[0] != "-") for word in words)


def _expanded(paths: Sequence[Path]) -> list[Path]:
    """Windows' shells leave * and ? to the program."""
    found = []
    for path in paths:
        is_pattern = {"*", "?"} & set(path.name) and not path.exists()
        matches = sorted(path.parent.glob(path.name.replace("[", "[[]"))) if is_pattern else []
        found += matches or [path]
    return found


def parser() -> Parser:
    root = Parser(
        prog="sparsestudio",
        usage="sparsestudio [FILE...]  |  sparsestudio COMMAND ...",
        description="Restore images with learned sparse models. Without a command, opens the window.",
    )
    root.add_argument(
        "--version", action="version", version=f"SparseStudio {version('sparsestudio')}"
    )
    commands = root.add_subparsers(
        title="commands", metavar="COMMAND", required=True, prog=root.prog
    )
    for name, task in TASKS.items():
        command = commands.add_parser(name, help=task.summary.lower(), description=task.summary)
        _add_batch_flags(command)
        command.add_argument("--model", help=f"a name or a file (default: {library.DEFAULT})")
        if task.array_name:
            command.add_argument(
                f"--{task.array_name}", type=Path, required=name != "deblur",
                help=ARRAY_HELP[task.array_name],
            )  # fmt: skip
        if task is Depth:
            command.add_argument(
                "--filled",
                type=Path,
                metavar="MASK",
                help="write a mask that is white where holes were filled",
            )
        _add_settings(command, task)
        command.set_defaults(act=_restore, task=task)

    command = commands.add_parser("run", help="apply a recipe's steps to files or folders")
    command.add_argument("recipe", type=Path, metavar="RECIPE")
    _add_batch_flags(command)
    command.set_defaults(act=_run_recipe)

    methods = commands.add_parser("train", help="learn a model").add_subparsers(
        metavar="METHOD", required=True
    )
    for name, method in METHODS.items():
        command = methods.add_parser(name, help=method.title, description=method.title)
        _add_files(command, "MODEL", "the model file to write (.npz)")
        command.add_argument(
            "--start", metavar="MODEL",
            help=f"a model to continue from, or random (default: {method.usual_start or 'random'})",
        )  # fmt: skip
        _add_settings(command, method.settings)
        command.set_defaults(act=_train, method=method)

    command = commands.add_parser("inspect", help="describe a model")
    command.add_argument("model", metavar="MODEL", help="a name or a file")
    command.add_argument("--json", action="store_true", help="print JSON")
    command.add_argument("-o", "--output", type=Path, help="also save it as .npz, .npy or .mat")
    command.add_argument("--variable", help="which matrix of a .mat file to take")
    _add_settings(command, Reading)
    command.set_defaults(act=_inspect)

    command = commands.add_parser("sweep", help="train GOAL over a grid of κ and μ")
    _add_files(
        command, "FOLDER", "for the operators and their table; a stopped sweep resumes there"
    )
    _add_settings(command, sweeps.SweepSettings)
    command.set_defaults(act=_sweep)
    return root


def _add_files(command: argparse.ArgumentParser, output: str, help: str) -> None:
    command.add_argument("inputs", nargs="+", type=Path, metavar="IN", help="files or folders")
    command.add_argument("-o", "--output", required=True, metavar=output, help=help)
    command.add_argument("--overwrite", action="store_true", help="replace files that exist")
    command.add_argument("--quiet", action="store_true", help="show no progress bar")


def _add_batch_flags(command: argparse.ArgumentParser) -> None:
    _add_files(command, "OUT", "a file, or a folder for several inputs")
    command.add_argument("--format", help="png, tif, jpg… for a folder (default: each input's own)")
    command.add_argument("--report", type=Path, metavar="CSV", help="write each file's outcome")
    command.add_argument("--cluster", metavar="ADDRESS", help="a Dask scheduler to do the work")


def _add_settings(command: argparse.ArgumentParser, settings: type[Settings]) -> None:
    group = command.add_argument_group("settings")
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


def _given(options: argparse.Namespace, settings: type[Settings]) -> dict[str, Any]:
    return {
        name: value for name in settings.specs() if (value := getattr(options, name)) is not None
    }


def _shows_progress(options: argparse.Namespace) -> bool:
    return sys.stderr.isatty() and not options.quiet


def _say(message: str) -> None:
    from tqdm import tqdm

    # A file's name must not be able to send control codes to the terminal.
    tqdm.write("".join(c if c.isprintable() else " " for c in message), sys.stderr)


def _restore(options: argparse.Namespace) -> int:
    values, array_name, files = _given(options, options.task), options.task.array_name, []
    if array_name and (path := getattr(options, array_name)):
        values[array_name] = ARRAY_READERS[array_name](path)
        files.append(path)
    steps = [Step.using(options.task(**values), options.model, *files)]
    jobs, folder = _plan(options, steps)
    if isinstance(task := steps[0].task, Depth) and options.filled:
        if len(jobs) > 1:
            raise InputError("--filled needs a single depth map.")
        others = [jobs[0].source, jobs[0].target, *steps[0].files, options.report]
        check_apart(options.filled, filter(None, others))
        filled = filled_pixels(read_picture(jobs[0].source).image, task)
        write_mask(filled, options.filled, options.overwrite)
    return _batch(options, steps, jobs, folder)


def _run_recipe(options: argparse.Namespace) -> int:
    steps = read_recipe(options.recipe)
    return _batch(options, steps, *_plan(options, steps))


def _plan(options: argparse.Namespace, steps: Sequence[Step]) -> tuple[list[FileJob], Path | None]:
    """The jobs, and the folder of results unless -o names a single file."""
    output, first = Path(options.output), options.inputs[0]
    is_folder = output.is_dir() or not output.suffix or options.output.endswith(("/", "\\"))
    folder = output if is_folder or len(options.inputs) > 1 or first.is_dir() else None
    suffix = options.format and "." + options.format.lower().lstrip(".")
    wanted = format_for("result" + suffix) if suffix else None
    if folder:
        jobs = plan(options.inputs, folder, steps, suffix)
    else:
        if wanted and wanted != format_for(output.name):
            raise InputError(
                f"{output.name} and --format {options.format} ask for different formats."
            )
        jobs = [FileJob(first, output)]
        batch.check_job(jobs[0], steps, options.overwrite)
    if options.report:
        check_apart(options.report, [output, *(file for step in steps for file in step.files)])
        reports.check_report(jobs, options.report, options.overwrite)
    return jobs, folder


def _batch(
    options: argparse.Namespace, steps: Sequence[Step], jobs: Sequence[FileJob], folder: Path | None
) -> int:
    outcomes, notice = list[batch.Outcome](), ""
    title = ", ".join(step.task.describe() for step in steps)

    def watch(snapshot: batch.Batched) -> None:
        nonlocal notice
        outcomes.extend(snapshot.outcomes)
        show(snapshot)
        if snapshot.notice not in ("", notice):
            _say(snapshot.notice)
        notice = snapshot.notice
        for outcome in snapshot.outcomes:
            if outcome.status in ("note", "failed"):
                _say(f"{outcome.job.source if folder else 'sparsestudio'}: {outcome.message}")

    try:
        with progress_bar(title, _shows_progress(options)) as show:
            finish(batch.run_batch(jobs, steps, options.overwrite, folder, options.cluster), watch)
    finally:  # also a batch that was stopped says how far it got
        if options.report:
            reports.write_report(jobs, outcomes, options.report, options.overwrite)
        if folder and outcomes:
            _say(reports.summary(jobs, outcomes))
    return int(any(outcome.status == "failed" for outcome in outcomes))


def _train(options: argparse.Namespace) -> int:
    method, output = options.method, Path(options.output)
    check_target(output, options.overwrite)
    check_apart(output, find_pictures(options.inputs))
    checkpoint = Checkpoint(output, options.start, options.overwrite)
    start = training.starting_model(method, options.start)
    settings = method.settings_from(_given(options, method.settings), start)

    def watch(snapshot: Learned) -> None:
        checkpoint.follow(snapshot)
        show(snapshot)

    try:
        with progress_bar(f"Training {method.name}", _shows_progress(options)) as show:
            last = finish(training.learn(method, options.inputs, settings, start), watch)
        save_model(last.model, output, options.overwrite)
    except BaseException:
        if checkpoint.save():
            _say(f"The run so far is in {checkpoint.path}; --start continues from it.")
        raise
    checkpoint.remove()
    return 0


def _sweep(options: argparse.Namespace) -> int:
    settings = sweeps.SweepSettings(**_given(options, sweeps.SweepSettings))
    with progress_bar("Sweeping", _shows_progress(options)) as show:
        points = finish(sweeps.sweep(options.inputs, settings, Path(options.output)), show).points
    print(*(f"{name:>17}" for name in sweeps.COLUMNS))
    for point in points:
        print(*(f"{getattr(point, name):17.4g}" for name in sweeps.COLUMNS))
    return 0


def _inspect(options: argparse.Namespace) -> int:
    model = library.load(
        options.model, Reading(**_given(options, Reading), variable=options.variable)
    )
    summary = model.summary()
    if options.output:
        save_model(model, options.output, overwrite=False)
    if options.json:
        print(json.dumps(summary, indent=2))
    else:
        for name, value in summary.items():
            print(f"{name:18}{f'{value:.3f}' if isinstance(value, float) else json.dumps(value)}")
    return 0
