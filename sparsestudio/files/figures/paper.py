"""The size at which a figure is printed."""

from dataclasses import dataclass

from ...engine.core.settings import Settings, setting


@dataclass(frozen=True, kw_only=True)
class Paper(Settings):
    """A figure's size, and that of its text."""

    width: float = setting(
        170.0, "Width, mm", "A journal's page has about 170, and one of its columns 85.",
        span=(40, 300), limits=(20, 600),
    )  # fmt: skip
    height: float | None = setting(
        None, "Height, mm", "Unless set, what suits the plots.", span=(30, 300), limits=(10, 600)
    )
    text_size: float = setting(
        8.0, "Text, points", "The size of all text, as printed.", span=(5, 16), limits=(3, 48)
    )
