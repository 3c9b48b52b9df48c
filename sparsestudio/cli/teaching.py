"""The command that saves a lesson as a handout."""

import argparse
from pathlib import Path

from ..engine.core.errors import InputError
from ..engine.core.runs import finish
from ..progress import progress_bar
from .commands import shows_progress


def add_handout_flags(command: argparse.ArgumentParser) -> None:
    """Adds all its flags."""
    command.add_argument("lesson", metavar="LESSON", help="a lesson's number, title or file")
    command.add_argument("-o", "--output", required=True, type=Path, metavar="PDF")
    command.add_argument("--picture", type=Path, metavar="FILE", help="your own picture to run on")
    command.add_argument("--overwrite", action="store_true", help="replace a file that exists")
    command.add_argument("--quiet", action="store_true", help="show no progress bar")
    command.set_defaults(act=save_handout)


def save_handout(options: argparse.Namespace) -> int:
    """Carries the command out."""
    from ..lessons import handout, pictures, texts  # the other commands need not wait for these

    if options.lesson.lower().endswith(".toml"):
        lesson = texts.read_lesson(Path(options.lesson))
    else:
        listed = dict(enumerate(texts.lessons()[0], 1))
        wanted = options.lesson.strip().casefold().lstrip("0")
        found = [each for n, each in listed.items() if wanted in (str(n), each.title.casefold())]
        if not found:
            titles = "; ".join(f"{number} {each.title}" for number, each in listed.items())
            raise InputError(f"There is no lesson {options.lesson!r}; there are {titles}.")
        lesson = found[0]
    own = options.picture and pictures.OwnPicture.read(options.picture)
    with progress_bar(options.output.name, shows_progress(options)) as watch:
        finish(handout.writing_handout(lesson, options.output, own, options.overwrite), watch)
    return 0
