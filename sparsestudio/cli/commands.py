"""What each command does, once its flags are read."""

import argparse
import json
import sys
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TextIO

from ..engine.core.errors import InputError, explain
from ..engine.core.runs import finish
from ..engine.core.settings import Settings
from ..engine.evaluation.planted import Planted, found_among
from ..engine.finding.diagnosis import diagnosis
from ..engine.measuring.findings import NOTHING_FOUND
from ..engine.models.course import departure
from ..engine.models.methods import Tuning
from ..engine.models.model import Learned
from ..files import library
from ..files.atomic import check_apart, check_target
from ..files.attachments import read_attachment
from ..files.finding import find_pictures
from ..files.matrices import Reading
from ..files.models import save_model
from ..files.pictures.reading import read_picture
from ..files.pictures.writing import checked_quality, format_for, suffix_of, write_mask
from ..files.signals import SignalFile
from ..progress import progress_bar
from ..workflows import batch, reports, training
from ..workflows.checkpoints import Checkpoint
from ..workflows.planning import plan, plan_sequences
from ..workflows.recipes import read_recipe
from ..workflows.sources import (
    Source,
    are_signals,
    check_for_signals,
    read_signals,
    recognised,
    storable,
)
from ..workflows.steps import Step, roles_of
from ..workflows.workers import FileJob


def _given(options: argparse.Namespace, settings: type[Settings]) -> dict[str, Any]:
    return {
        name: value for name in settings.specs() if (value := getattr(options, name)) is not None
    }


def shows_progress(options: argparse.Namespace) -> bool:
    """Whether a command is to draw a progress bar."""
    return sys.stderr.isatty() and not options.quiet


def say(message: str, stream: TextIO | None = None) -> None:
    """Prints a line on standard error, above any progress bar."""
    from tqdm import tqdm

    # A file's name must not be able to send control codes to the terminal.
    tqdm.write("".join(c if c.isprintable() else " " for c in message), stream or sys.stderr)


def restore_files(options: argparse.Namespace) -> int:
    """Applies one task to files or folders."""
    kind, files = options.task, list[Path]()
    values = _given(options, kind) | _given(options, Tuning) | {"axes": options.axes}
    for name, role in roles_of(kind).items():
        if path := getattr(options, name):
            values[name], files = read_attachment(role, path), [*files, path]
    steps = [step := Step.of(kind, values, options.model, files)]
    jobs, folder = _plan(options, steps)
    if kind.by_product and (target := getattr(options, kind.by_product.name)):
        if len(jobs) > 1 or options.sequence:
            raise InputError(f"--{kind.by_product.name} needs a single input.")
        needed = [jobs[0].source, jobs[0].target, *step.files, options.report]
        check_apart(target, filter(None, needed))
        write_mask(step.task.marked(read_picture(jobs[0].source).image), target, options.overwrite)
    return _batch(options, steps, jobs, folder)


def run_recipe(options: argparse.Namespace) -> int:
    """Applies a recipe's steps to files or folders."""
    steps = [replace(step, axes=options.axes or step.axes) for step in read_recipe(options.recipe)]
    return _batch(options, steps, *_plan(options, steps))


def _plan(options: argparse.Namespace, steps: Sequence[Step]) -> tuple[list[FileJob], Path | None]:
    """The jobs, and the folder of results unless -o names a single file."""
    output, first = Path(options.output), options.inputs[0]
    is_folder = output.is_dir() or not output.suffix or options.output.endswith(("/", "\\"))
    are_many = not options.sequence and (len(options.inputs) > 1 or first.is_dir())
    folder = output if is_folder or are_many else None
    suffix = options.format and suffix_of(options.format)
    wanted = format_for("result" + suffix) if suffix else None
    if wanted and not folder and wanted != format_for(output.name):
        raise InputError(f"{output.name} and --format {options.format} ask for different formats.")
    if options.sequence:
        jobs = plan_sequences(options.inputs, output, not folder, suffix)
    else:
        jobs = (
            plan(options.inputs, folder, steps, suffix, options.quality)
            if folder
            else [FileJob(first, output)]
        )
    if options.quality is not None:
        names = [job.targets[0].name for job in jobs]
        lossy = next((name for name in names if format_for(name).lossy), names[0])
        quality = checked_quality(options.quality, lossy)
        jobs = [job.at(quality) for job in jobs]
    if not folder:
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
    for remark in (remark for step in steps for remark in step.remarks()):
        say(f"sparsestudio: {remark}")

    def watch(snapshot: batch.Batched) -> None:
        nonlocal notice
        outcomes.extend(snapshot.outcomes)
        show(snapshot)
        if snapshot.notice not in ("", notice):
            say(snapshot.notice)
        notice = snapshot.notice
        for outcome in snapshot.outcomes:
            if outcome.status in ("note", "failed"):
                say(f"{outcome.job.source if folder else 'sparsestudio'}: {outcome.message}")

    try:
        with progress_bar(title, shows_progress(options)) as show:
            finish(batch.run_batch(jobs, steps, options.overwrite, folder, options.cluster), watch)
    finally:  # also a batch that was stopped says how far it got
        if options.report:
            reports.write_report(jobs, outcomes, options.report, options.overwrite)
        if folder and outcomes:
            say(reports.summary(jobs, outcomes))
    return int(any(outcome.status == "failed" for outcome in outcomes))


def diagnose_files(options: argparse.Namespace) -> int:
    """Prints what is wrong with each picture. One that cannot be read does not stop the others."""
    report, paths = [], find_pictures(options.inputs)
    for path in paths:
        try:
            found = diagnosis(read_picture(path).with_axes(options.axes).image)
        except (InputError, OSError) as error:
            say(f"{path}: {explain(error)}")
            continue
        report.append({"file": str(path), "findings": [*map(asdict, found)]})
        if not options.json:
            say(f"{path}: {' '.join(each.sentence for each in found) or NOTHING_FOUND}", sys.stdout)
    if options.json:
        print(json.dumps(report, indent=2))
    return int(len(report) < len(paths))


def train_model(options: argparse.Namespace) -> int:
    """Learns a model and saves it. A run that ends early leaves a checkpoint."""
    method, output = options.method, Path(options.output)
    check_target(output, options.overwrite)
    sources = _training_sources(options)
    check_apart(output, find_pictures(files) if (files := _files(sources)) else [])
    checkpoint = Checkpoint(output, options.start, options.overwrite)
    start = training.starting_model(method, options.start)
    given, original = _given(options, method.settings), None
    signals = None
    if are_signals(sources):
        check_for_signals(given)
        signals = read_signals(method, sources)
        if signals.remark and not options.quiet:
            say(signals.remark)
    if not options.replay:
        run = training.learn(method, sources, method.settings_from(given, start), start)
    elif given:
        flag = min(given).replace("_", "-")
        raise InputError(f"A replay takes its settings from the model; leave out --{flag}.")
    else:
        original = library.load(options.replay)
        run = training.replay(method, sources, original, start if options.start else None)

    def watch(snapshot: Learned) -> None:
        checkpoint.follow(snapshot)
        show(snapshot)

    try:
        with progress_bar(f"Training {method.name}", shows_progress(options)) as show:
            last = finish(run, watch)
        save_model(last.model, output, options.overwrite)
    except BaseException:
        if checkpoint.save():
            say(f"The run so far is in {checkpoint.path}; --start continues from it.")
        raise
    checkpoint.remove()
    if original and (remark := departure(original, last.model)):
        say(f"sparsestudio: {remark}")
    if signals and signals.truth is not None:
        say(f"{found_among(last.model.atoms, signals.truth)}.", sys.stdout)
    return 0


def _files(sources: Sequence[Source]) -> list[Path]:
    return [each for each in storable(sources) if isinstance(each, Path)]


def _training_sources(options: argparse.Namespace) -> list[Source]:
    if not options.method.takes_signals:
        return options.inputs
    reading = {"variable": options.variable, "signals_in": options.signals_in}
    inputs = [] if any(reading.values()) else options.inputs
    matrices = (options.signals or []) + options.inputs[len(inputs) :]
    sources = recognised(inputs) + [SignalFile(path=path, **reading) for path in matrices]
    if options.planted is not None:
        try:
            values = {name: float(n) for name, n in (each.split("=") for each in options.planted)}
        except ValueError:
            raise InputError("--planted takes pairs such as atoms=40 length=20.") from None
        sources.append(Planted.create(values))
    if not sources:
        raise InputError("Training needs pictures, --signals or --planted.")
    return sources


def inspect_model(options: argparse.Namespace) -> int:
    """Prints a model's summary, and saves it in another format if asked to."""
    reading = Reading(**_given(options, Reading), variable=options.variable)
    model = library.load(options.model, reading)
    summary = model.summary()
    if options.output:
        save_model(model, options.output, overwrite=False)
    if options.json:
        print(json.dumps(summary, indent=2))
    else:
        for name, value in summary.items():
            print(f"{name:18}{f'{value:.3f}' if isinstance(value, float) else json.dumps(value)}")
    return 0
