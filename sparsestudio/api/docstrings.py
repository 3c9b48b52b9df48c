"""Parts of docstrings that are made from the settings' declarations, so that the two agree."""

from collections.abc import Callable
from inspect import cleandoc, signature
from textwrap import fill

from ..engine.core.settings import Settings

SHARED = {
    "image": (
        "array or Picture",
        "Of shape (H, W) or (H, W, channels), in any type and units. It is not changed.",
    ),
    "model": (
        "str, path or Model, optional",
        "An included model, one in your library, or a file. Unless set, the cascade.",
    ),
    "where": (
        "array or Picture, optional",
        "A mask of the image's height and width. The task acts only where that is non-zero, "
        "and fades in over a few pixels.",
    ),
    "axes": (
        "str, optional",
        'A letter for each axis, as in "ZYX". Y and X are the picture, S holds '
        "colours, and any other letter counts planes.",
    ),
    "progress": ("bool", "Whether to show a progress bar."),
    "watch": (
        "callable, optional",
        "Is called with a `Progress` many times a second, and can steer or stop the run by it.",
    ),
}


def documented[F: Callable[..., object]](*settings: type[Settings]) -> Callable[[F], F]:
    """Puts an entry for each parameter that a docstring lacks in place of its `{parameters}`."""
    entries = dict(SHARED)
    for each in reversed(settings):
        for name, spec in each.specs().items():
            kind = "int" if spec.whole else "float"
            span = " or ".join(map(repr, spec.choices)) or "{}, {:g} to {:g}".format(
                kind, *spec.bounds
            )
            entries[name] = (
                span,
                f"{spec.label}{f' {spec.symbol}' * bool(spec.symbol)}. {spec.help}",
            )

    def document(function: F) -> F:
        text, lines = cleandoc(function.__doc__ or ""), []
        for name in signature(function).parameters:
            if name in entries and f"\n{name} : " not in text:
                kind, help = entries[name]
                lines += [
                    f"{name} : {kind}",
                    fill(help, 96, initial_indent="    ", subsequent_indent="    "),
                ]
        function.__doc__ = text.replace("{parameters}", "\n".join(lines))
        return function

    return document
