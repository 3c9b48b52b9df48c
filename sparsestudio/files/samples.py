"""The included sample pictures, each with the task that it is meant to show."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .places import RESOURCES

FOLDER = RESOURCES / "samples"
PORTRAIT = FOLDER / "training" / "astronaut.png"
TEST_CROP = FOLDER / "training" / "chelsea.png"


@dataclass(frozen=True)
class Sample:
    """An included picture, with the task and the settings to open it with."""

    title: str
    file: str
    task: str
    credit: str
    mask: str | None = None
    guide: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def path(self) -> Path:
        """Where the picture is."""
        return FOLDER / self.file


def training(paired: bool = False, in_colour: bool = False) -> list[Path]:
    """The included pictures to train on, or the folder of pairs of colour and depth."""
    if in_colour:
        return [FOLDER / "pairs" / "motorcycle-colour.jpg"]
    pictures = set(TEST_CROP.parent.glob("*.png")) - {TEST_CROP}
    return [FOLDER / "pairs"] if paired else sorted(pictures)


def samples() -> list[Sample]:
    """The samples that the window offers, in their order."""
    listed = tomllib.loads((FOLDER / "samples.toml").read_text(encoding="utf-8"))
    return [Sample(**entry) for entry in listed["sample"]]
