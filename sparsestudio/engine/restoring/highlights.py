"""Lamps, stars and beads in a blurred picture.

A model of photographs would ring around them: a lamp's light was clipped, and a bead lies far
outside the range. So they are cut out, and gathered by Richardson–Lucy, which suits sparse light.
"""

import numpy as np

from ..core.image import OPPONENT
from .degradations import Blur

BRIGHT = 3.0  # times the range
OVERSHOOT = 0.4  # of the range; the ringing at the edge of a merely white area is less
PHOTOGRAPH = 200.0  # a Wiener weight that suits most
RIM, ROUNDS = 2, 40


def highlights(y: np.ndarray, is_clipped: np.ndarray, blur: Blur) -> np.ndarray:
    """True on what is far above the range, or was clipped from far above it, and around that."""
    from scipy import ndimage

    grey = y[0]
    found = grey > BRIGHT
    if found.any():
        found = ndimage.binary_propagation(found, mask=grey > 1)
    if is_clipped.any():
        first = blur.start(grey)
        sharp = blur.framed(blur.pull(first, grey, PHOTOGRAPH))
        lamps = is_clipped & (sharp > np.maximum(grey, 1) + OVERSHOOT)
        reach = ndimage.maximum_filter(lamps, np.add(blur.psf.shape, 2 * RIM))
        found |= ndimage.binary_propagation(lamps, mask=is_clipped & reach)
    return ndimage.maximum_filter(found, 2 * RIM + 1) if found.any() else found


def gathered(light: np.ndarray, is_clipped: np.ndarray, blur: Blur) -> np.ndarray:
    """The sharp sources of some light, which is zero elsewhere. Where clipped, it was at least that."""
    mixing = np.float32(OPPONENT if len(light) == 3 else np.eye(1))
    light = np.tensordot(np.linalg.inv(mixing), light, 1).clip(0)
    floor, seen = 1e-3 * light.max() + 1e-9, blur.adjoint(np.ones_like(light[0])).clip(0.05)
    sources = ahead = blur.start(light)
    for turn in range(ROUNDS):
        ratio = (light + floor) / (blur.apply(ahead).clip(0) + floor)
        ratio = np.where(is_clipped, ratio.clip(1), ratio)
        last, sources = sources, ahead * blur.adjoint(ratio).clip(0) / seen
        ahead = np.maximum(sources + (sources - last) * (turn / (turn + 3)), sources / 2)
    return np.tensordot(mixing, sources, 1)
