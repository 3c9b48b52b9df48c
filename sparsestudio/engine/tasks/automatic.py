"""Deciding from what is found in an image which tasks it needs."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..core.image import Image
from ..finding.diagnosis import blur_findings
from ..measuring.findings import Finding, findings
from .deblur import Deblur
from .denoise import Denoise
from .task import Task

SLIGHT = 0.015  # of the range; more noise hides a part of the blur from the search


@dataclass(frozen=True)
class Remedy:
    """A task, and the findings that it answers."""

    findings: Sequence[Finding]
    task: Task


def remedies(image: Image, with_blur: bool = True) -> list[Remedy]:
    """In the order in which to apply them. Searching for a blur can take seconds.

    Deblurring removes slight noise too, and does better when nothing else has tried.
    """
    found = [each for each in findings(image) if each.kind != "missing"]
    if not (blur := blur_findings(image) if with_blur else []):
        return [Remedy(found, Denoise())] if found else []
    if any(
        each.kind != "noise" or each.amount > SLIGHT * image.planes[0].levels[1] for each in found
    ):
        return [Remedy(found, Denoise()), Remedy(blur, Deblur())]
    return [Remedy(found + blur, Deblur())]
