"""A picture: the pixels of a file, upright, and everything else that saving must keep."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...engine.core.image import Image
from .metadata import Metadata


@dataclass(frozen=True)
class Picture:
    """A file's pixels, upright, with everything else that saving must keep.

    `picture.image.pixels` is the array, which `numpy.asarray(picture)` gives too, and
    `picture.image.axes` names its axes. A picture can be pickled.
    """

    name: str
    pages: Sequence[Image]  # several only where a file's pages differ in size, type or meaning
    metadata: Metadata = field(default_factory=Metadata)

    @classmethod
    def of(cls, name: str, pages: Sequence[tuple[Image, Metadata]]) -> Picture:
        """From pages that each have their own metadata."""
        images, (first, *others) = zip(*pages, strict=True)
        return cls(name, images, replace(first, others=others))

    @property
    def image(self) -> Image:
        """The first page, which is usually the only one."""
        return self.pages[0]

    def with_axes(self, axes: str | None) -> Picture:
        """The same pixels with their axes named otherwise; or unchanged, if no names are given."""
        if not axes or all(page.axes == axes.upper() for page in self.pages):
            return self
        return replace(self, pages=[page.with_axes(axes) for page in self.pages])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.image.pixels, dtype, copy=copy)

    @property
    def described_pages(self) -> list[tuple[Image, Metadata]]:
        """Each page with its own metadata."""
        others = self.metadata.others or [Metadata()] * (len(self.pages) - 1)
        return list(zip(self.pages, [self.metadata, *others], strict=True))

    def after(self, step: str, pages: Sequence[Image]) -> Picture:
        """The picture that a step made of this one."""
        described = [
            (new, metadata.enlarged(new.shape[1] / old.shape[1], new.shape[0] / old.shape[0]))
            for new, (old, metadata) in zip(pages, self.described_pages, strict=True)
        ]
        result = Picture.of(self.name, described)
        return replace(result, metadata=result.metadata.noting(step))
