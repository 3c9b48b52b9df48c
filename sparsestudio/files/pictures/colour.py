"""Colour spaces: profiles for those that a file only names, and RGB from inks and from Lab."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import imagecodecs
import numpy as np

from ...engine.core.image import opaque, to_dtype

# Chromaticities (x, y) of white, red, green and blue, by their number in ITU-T H.273.
D65 = (0.3127, 0.329)
PRIMARIES = {
    1: (*D65, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06),  # sRGB
    5: (*D65, 0.64, 0.33, 0.29, 0.6, 0.15, 0.06),  # PAL
    6: (*D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07),  # NTSC
    9: (*D65, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),  # BT.2020
    11: (0.314, 0.351, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),  # DCI-P3
    12: (*D65, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),  # Display P3
}
ADOBE_RGB = (*D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06), 563 / 256
# Transfer curves as (exponent, offset, end of the straight part, its slope), numbered likewise.
Curve = float | tuple[float, float, float, float]
SRGB_CURVE = (2.4, 0.055, 0.04045, 12.92)
CURVES: dict[int, Curve] = {
    **dict.fromkeys((1, 6, 14, 15), (1 / 0.45, 0.099, 0.081, 4.5)),
    4: 2.2, 5: 2.8, 8: 1.0, 13: SRGB_CURVE,
}  # fmt: skip


def profile_for(chromaticities: Sequence[float], curve: Curve, is_grey: bool) -> bytes | None:
    """An ICC profile, from a gamma or a curve; None if the numbers describe no colour space."""
    if isinstance(curve, tuple):
        (exponent, offset, knee, slope), x = curve, np.linspace(0, 1, 1024)
        light = np.where(x < knee, x / slope, ((x + offset) / (1 + offset)) ** exponent)
        transfer: dict[str, Any] = {"transferfunction": np.rint(light * 65535).astype("u2")}
    else:
        transfer = {"gamma": curve}
    with suppress(imagecodecs.CmsError, ValueError):
        return imagecodecs.cms_profile(
            "gray" if is_grey else "rgb",
            whitepoint=chromaticities[:2],
            primaries=None if is_grey else chromaticities[2:],
            **transfer,
        )
    return None


def _in_srgb(pixels: np.ndarray, icc: bytes, space: str, dtype: np.dtype) -> np.ndarray:
    rows = np.ascontiguousarray(pixels).reshape(-1, *pixels.shape[-2:])
    srgb = imagecodecs.cms_profile("srgb")
    rgb = imagecodecs.cms_transform(
        rows, icc, srgb, colorspace=space, outcolorspace="rgb", outdtype=dtype, planar=False
    )
    return rgb.reshape(*pixels.shape[:-1], 3)


def rgb_from_inks(cmyk: np.ndarray, icc: bytes | None) -> np.ndarray:
    """Through the inks' profile if there is one, and at the same depth."""
    if icc and icc[16:20] == b"CMYK" and cmyk.dtype.kind == "u":
        return _in_srgb(cmyk, icc, "cmyk", cmyk.dtype)
    paper = opaque(cmyk) - cmyk.astype(np.float32)
    return to_dtype(paper[..., :3] * paper[..., 3:] / opaque(cmyk), cmyk.dtype)


def rgb_from_lab(lab: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """From L of 0 to 100, and a and b in the same units, under D50."""
    return _in_srgb(lab.astype(np.float32), imagecodecs.cms_profile("lab4"), "lab", dtype)
