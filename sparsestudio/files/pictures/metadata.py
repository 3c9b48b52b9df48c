"""Everything that a picture's file holds besides its pixels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

INCH = 0.0254  # metres
Pair = tuple[float, float]  # across and down


class Block:
    """One kind of metadata. A format either keeps a block, or its title is stated as a loss."""

    @property
    def title(self) -> str:
        """What users call it, as in "PNG cannot hold the georeferencing"; empty if not worth it."""
        raise NotImplementedError

    def enlarged(self, across: float, down: float) -> Self:
        """The block for the same scene in more pixels."""
        return self


@dataclass(frozen=True)
class Comments(Block):
    """The free text that a file holds as its comments."""

    texts: Sequence[bytes]
    title = "the comment"


@dataclass(frozen=True)
class Animation(Block):
    """How long each frame is shown, and how often they are all played."""

    durations: Sequence[float]  # of each frame, in milliseconds
    plays: int  # 0: for ever
    title = "the animation's timing"


@dataclass(frozen=True)
class Metadata:
    """What all formats share, and blocks for the rest."""

    icc: bytes | None = None  # the file's profile, or one made from its other colour tags
    resolution: Pair | None = None  # pixels in a unit
    unit: float | None = INCH  # in metres; None where the resolution is only a proportion
    history: str = ""  # the steps that led here, one to a line
    blocks: Sequence[Block] = ()
    dropped: Sequence[str] = ()  # the titles of what was in the file and cannot be saved again
    others: Sequence[Metadata] = ()  # of the further pages, where a picture has several

    def block[Kind: Block](self, kind: type[Kind]) -> Kind | None:
        """The block of this kind, if there is one."""
        return next((block for block in self.blocks if isinstance(block, kind)), None)

    def adding(self, *blocks: Block | None) -> Self:
        """With these blocks too; None is passed over."""
        return replace(self, blocks=(*self.blocks, *filter(None, blocks)))

    def dropping(self, *titles: str | Literal[False]) -> Self:
        """With these titles among what cannot be saved again; False is passed over."""
        return replace(self, dropped=(*self.dropped, *(title for title in titles if title)))

    def noting(self, line: str) -> Self:
        """With one more line in its history."""
        return replace(self, history=f"{self.history}\nSparseStudio: {line}".strip())

    @property
    def has_scale(self) -> bool:
        """Whether the resolution says anything: a pixel's size, or that it is not square."""
        return bool(self.resolution and (self.unit or self.resolution[0] != self.resolution[1]))

    def pixels_in(self, metres: float) -> Pair | None:
        """How many pixels span this length, across and down; None if that is not known."""
        if self.resolution is None or self.unit is None:
            return None
        return self.resolution[0] * metres / self.unit, self.resolution[1] * metres / self.unit

    def whole_pixels_in(self, metres: float, most: int) -> tuple[int, int] | None:
        """For a header that holds only whole numbers; None if they would be off by over 0.1 %."""
        exact = self.pixels_in(metres)
        if exact and all(side <= most and abs(round(side) - side) < side / 1000 for side in exact):
            return round(exact[0]), round(exact[1])
        return None

    def enlarged(self, across: float, down: float) -> Self:
        """The same scene in more pixels, so each pixel is smaller."""
        if across == down == 1:
            return self
        resolution = self.resolution and (self.resolution[0] * across, self.resolution[1] * down)
        blocks = [block.enlarged(across, down) for block in self.blocks]
        return replace(self, resolution=resolution, blocks=blocks)
