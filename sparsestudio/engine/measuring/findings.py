"""What is wrong with an image, in plain words."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..core.image import Image, Plane, thinned
from .account import Account, account_of
from .differences import account_in

MOST_PLANES = 12  # of a stack are looked at
NOTHING_FOUND = "No noise, compression, stripes or hot pixels were found."
# Each goes up to that share of the range.
STRENGTHS = {"faint": 0.01, "moderate": 0.035, "strong": 0.09, "very strong": np.inf}


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong with an image.

    Attributes
    ----------
    kind : str
        "noise", "jpeg", "stripes", "outliers", "blur" or "missing".
    amount : float
        For noise and stripes, the standard deviation in the image's units; for JPEG, the quality;
        for blur, its size in pixels; for outliers and missing pixels, their share.
    label : str
        Two or three words, as in "JPEG, quality 40".
    sentence : str
        The same in full.
    """

    kind: str
    amount: float
    label: str
    sentence: str


def findings(image: Image) -> list[Finding]:
    """Of a stack, each kind is told once: as it is in the middle one of the planes that have it."""
    found = defaultdict(list)
    for index in np.unique(np.linspace(0, len(image.planes) - 1, MOST_PLANES).round().astype(int)):
        for finding in plane_findings(image.planes[index], account_in(image, index)):
            found[finding.kind].append(finding)
    return [sorted(each, key=lambda f: f.amount)[len(each) // 2] for each in found.values()]


def plane_findings(plane: Plane, account: Account) -> list[Finding]:
    """What is wrong with one plane, by its account."""
    return list(_findings(plane, account))


def account_unit(plane: Plane) -> float:
    """One unit of a plane's account at middle brightness, in the image's own units."""
    view = plane.measured(account_of).view(plane)
    middle = np.median(view.read(thinned(plane.shape))[0])
    return float(np.ptp(view.in_own_units(middle + np.array([[[0, 1e-3]]])))) * 1e3


def _missing_share(plane: Plane) -> float:
    return float(plane.is_missing().mean())


def _findings(plane: Plane, account: Account) -> Iterator[Finding]:
    unit = plane.measured(account_unit)
    if sigma := account.noise.sigma:
        yield _noise(account, sigma * unit)
    if account.compression:
        quality = account.compression.quality
        sentence = f"JPEG compression of quality {quality} has left blocks and ringing."
        yield Finding("jpeg", quality, f"JPEG, quality {quality}", sentence)
    if account.stripes:
        sizes = [float(np.linalg.norm(offsets.std(axis=1))) for offsets in account.stripes]
        lines = " and ".join(
            name for name, size in zip(("rows", "columns"), sizes, strict=True) if size
        )
        size = float(np.linalg.norm(sizes)) * unit
        yield Finding(
            "stripes",
            size,
            "Stripes",
            f"Whole {lines} are too light or too dark, by about {size:.2g}.",
        )
    if share := account.outliers:
        yield Finding(
            "outliers",
            share,
            "Hot pixels",
            f"About {100 * share:.2g} % of the pixels are hot or dead.",
        )
    if share := plane.measured(_missing_share):
        sentence = f"{100 * share:.2g} % of the pixels hold no value; denoising leaves them so."
        yield Finding("missing", share, "Missing pixels", sentence)


def _noise(account: Account, sigma: float) -> Finding:
    noise = account.noise
    strength = next(word for word, most in STRENGTHS.items() if noise.sigma < most)
    traits = {
        "grows with brightness": account.growth
        or noise.gains[2:].max() > 1.8 * noise.gains[:2].min(),
        "runs in streaks": noise.directions.max() > 0.4,
        "is grainy or blotchy": noise.bands[0, 1] > 1.8 * noise.bands[0, -1],
    }
    told = " and ".join(trait for trait, holds in traits.items() if holds)
    sentence = f"There is {strength} noise (σ ≈ {sigma:.3g}){f', which {told}' * bool(told)}."
    return Finding("noise", sigma, f"Noise, {strength}", sentence)
