"""The command line. Without a command, it opens the window."""

import io
import sys
from collections.abc import Sequence
from pathlib import Path

from ..engine.core.errors import explain
from ..signals import Terminated, interruptible
from ..workflows.auto import kinds
from .commands import say
from .flags import COMMANDS, parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs a command, or opens the window, and returns the exit status."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows has no κ
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if not words or (words[0] not in (*kinds(), *COMMANDS) and _look_like_files(words)):
            from ..ui.launch import launch

            return launch(_expanded([Path(word) for word in words]))
        options = parser().parse_args(words)
        if "inputs" in options:
            options.inputs = _expanded(options.inputs)
        with interruptible():
            return options.act(options)
    except KeyboardInterrupt as interrupt:
        say("sparsestudio: stopped.")
        return 128 + interrupt.number if isinstance(interrupt, Terminated) else 130
    except Exception as error:
        say(f"sparsestudio: {explain(error)}")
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
