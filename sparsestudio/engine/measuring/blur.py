"""What counts as noise in a blurred picture.

Compression, earlier retouching and an inexact kernel leave flat areas clean, so the noise meter
passes them by; but deconvolution amplifies them like noise. They show where the blur alone would
have left the spectrum empty.
"""

from itertools import product

import numpy as np

from ..core.convolution import frequency_response
from ..core.holes import read_filled, smoothly_filled
from ..core.image import Plane, Window
from .account import account_of
from .compression import find_compression
from .noise import Noise
from .noise_meter import measure_noise
from .spectra import likeliest_levels

SIDE, SMALLEST = 256, 32  # of the parts whose spectra are taken
# In cycles per pixel. A JPEG's errors fade at the highest, but a slight blur empties only those.
LOWEST, HIGHEST = 0.03, (0.3, 0.5)
SLOPES = (0, 1.5, 3)  # a sharp picture's power is a mix of these powers of 1 / frequency
DOUBT = 0.96  # what can be either picture or noise, as under a slight blur, goes to the picture
TOLERANCE = 1.15  # between this measure and the noise meter's
# Such errors gather at edges, so they count this many times more, up to this share of the range.
CLUMPING, MOST_CLUMPING = 2.0, 0.015
MIDDLE_SHARE = 0.9
NEARLY = 0.02  # of the range
GLARING = 2.0  # times the range
MOST_LAMPS = 0.15  # of the pixels; more is white paper, which was not clipped from far above


def _mean_power(plane: Plane, window: np.ndarray) -> np.ndarray:
    """Over half a spectrum, from up to nine evenly spread parts; the channels are summed."""
    from scipy import fft

    rows, columns = (
        [slice(first, first + side) for first in _firsts(whole - side, min(whole // side, 3))]
        for whole, side in zip(plane.shape, window.shape, strict=True)
    )
    parts = np.array([without_glare(plane, part)[0] for part in product(rows, columns)])
    parts -= parts.mean(axis=(2, 3), keepdims=True)
    return np.mean(abs(fft.rfft2(parts * window)) ** 2, axis=0, dtype=float).sum(axis=0)


def _firsts(room: int, count: int) -> range:
    step = max(room // count, 1)
    return range(step // 2, room + 1, step)[:count]


def _white_level(power: np.ndarray, shapes: np.ndarray) -> float:
    """The likeliest constant, when the power is that plus a mix of the shapes."""
    parts = np.vstack([shapes, np.ones(len(power))])
    decay = np.append(np.ones(len(shapes)), DOUBT)
    levels = likeliest_levels(power, parts, power.mean() / parts.mean(axis=1), 40, decay=decay)
    return float(levels[-1]) / DOUBT**2


def unexplained_sigma(plane: Plane, psf: np.ndarray) -> float:
    """Of what no sharp picture under this blur could have caused, in `Plane.read`'s units."""
    from scipy import fft

    height, width = shape = tuple(min(side, max(SIDE, 3 * max(psf.shape))) for side in plane.shape)
    if min(shape) < SMALLEST or np.any(np.less(shape, 2 * np.array(psf.shape))):
        return 0.0
    window = np.outer(np.hanning(height), np.hanning(width)).astype(np.float32)
    window /= np.linalg.norm(window)
    power = plane.measured(_mean_power, window) + 1e-12

    radius = np.hypot(fft.fftfreq(height)[:, None], fft.rfftfreq(width))
    passed = abs(frequency_response(psf, (height, width))) ** 2
    shapes = passed / radius.clip(LOWEST / 2) ** np.array(SLOPES)[:, None, None]
    # The window smears the spectrum, and so partly fills the kernel's zeros.
    smearing = fft.irfft2(abs(fft.rfft2(window)) ** 2, shape)
    shapes = abs(fft.rfft2(fft.irfft2(shapes, shape) * smearing))
    bands = [(radius > LOWEST) & (radius < highest) for highest in HIGHEST]
    return max(_white_level(power[band], shapes[:, band]) for band in bands) ** 0.5


def noise_to_deblur(plane: Plane) -> Noise:
    """The measured noise, as white as it is in the middle bands, where a blur leaves most to regain.

    JPEG drops the finest noise and its colour, so that its mean would be far too little there.
    """
    is_jpeg = plane.measured(find_compression) is not None
    noise = plane.measured(account_of).noise if is_jpeg else plane.measured(measure_noise)
    middle = float(noise.bands[0, 1:3].mean()) * plane.channels**0.5
    return Noise.white(max(noise.sigma, MIDDLE_SHARE * middle), plane.channels)


def misfit_sigma(plane: Plane, psf: np.ndarray) -> float:
    """What deconvolving with this kernel would amplify, beyond the measured noise."""
    white = float(np.linalg.norm(plane.measured(measure_noise).bands[:, -1]))
    gap = max(unexplained_sigma(plane, psf) - TOLERANCE * white, 0)
    sigma = white + gap + min(CLUMPING * gap, MOST_CLUMPING)
    return max(sigma**2 - plane.measured(noise_to_deblur).sigma ** 2, 0) ** 0.5 if gap else 0.0


def _white(plane: Plane) -> float:
    """The level from which on a pixel was clipped; infinite unless pixels pile up at the top."""
    top = np.max(plane.colours, where=plane.known()[..., None], initial=plane.levels[0])
    white = float(top) - NEARLY * (float(top) - plane.levels[0])
    piled = np.count_nonzero(plane.colours == top)
    return white if piled >= max(0.3 * np.count_nonzero(plane.colours >= white), 6) else np.inf


def clipped(plane: Plane, window: Window) -> np.ndarray:
    """True where a channel is at the plane's greatest value, or as near as JPEG leaves it."""
    return (plane.colours[window] >= plane.measured(_white)).any(axis=2) & plane.known(window)


def without_glare(plane: Plane, window: Window) -> tuple[np.ndarray, np.ndarray]:
    """A window with lamps and beads filled in, as no blur explains them; and which pixels are own."""
    from scipy.ndimage import maximum_filter

    values = read_filled(plane, window)
    glares = clipped(plane, window) | (values[0] > GLARING)
    known = ~maximum_filter(glares & (glares.mean() < MOST_LAMPS), 5)
    values = values.clip(-GLARING, GLARING)
    is_mixed = known.any() and not known.all()
    return smoothly_filled(values, known) if is_mixed else values, known & plane.known(window)
