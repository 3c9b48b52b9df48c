"""Measuring an image's noise: its spectrum in each colour channel, and its rise with brightness.

The flattest blocks of an image show its noise, but how flat is flat depends on the picture and
on the noise itself. A small network, trained on simulated cameras by scripts/train_noise_meter.py,
therefore weighs each block's spectrum. It sees only ratios, so it works in any units.
"""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..core.image import Plane
from ..core.patches import cosine_matrix
from ..core.pyramid import Array
from .noise import BAND_EDGES, BANDS, BLOCK, KNOTS, Noise, band_means

BLOCKS, MOST_TRAINED_ON = 1024, 400
FINE_EDGES = (*BAND_EDGES, 18)  # the corner of the spectrum is where pictures are weakest
QUIET = 1.2e-3  # noise at this share of the range is as good as none
HEADS = 4
# A camera's own noise reduction leaves flat areas, which the meter relies on, cleaner than the rest.
# Such noise is known by how far its low frequencies exceed its highest, and by being visible at
# all. It is raised by these shares, in brightness and in colour; they are set on real-noise/cc.
PROCESSED_SLOPES, PROCESSED_LEVELS = (1.5, 3.0), (0.003, 0.01)
PROCESSED_EXCESS = (0.6, 0.9, 0.9)
# White noise that rises so with brightness, and is so strong, comes from counting photons.
PHOTON_RISE, PHOTON_LEVEL = 1.8, 0.015


def measure_noise(plane: Plane) -> Noise:
    blocks = lively_blocks(plane, BLOCKS)
    if len(blocks) < BLOCKS // 8 and plane.shape[0] * plane.shape[1] > BLOCKS * BLOCK**2:
        blocks = lively_blocks(plane, 16 * BLOCKS)
        blocks = blocks[:: len(blocks) // BLOCKS + 1]
    if len(blocks) == 0:
        return _from_differences(plane)
    log_bands, log_gains = weigh(_weights(plane.channels), block_features(blocks), np)
    bands = np.maximum(np.exp(log_bands) - QUIET, 0).reshape(plane.channels, BANDS)
    slope = (bands[0, :2].mean() + QUIET) / (bands[0, -1] + QUIET)
    excess = np.interp(slope, PROCESSED_SLOPES, (0, 1)) * np.interp(
        bands[0, 0], PROCESSED_LEVELS, (0, 1)
    )
    bands = bands * (1 + excess * np.array(PROCESSED_EXCESS)[: len(bands), None])
    gains = np.exp(log_gains).astype(float)
    if excess < 0.5 and gains[2] > PHOTON_RISE * gains[0] and bands[0, -1] > PHOTON_LEVEL:
        gains = np.maximum(gains, _finest_deviations(blocks[:, 0]) / bands[0, -1])
    return Noise(bands.astype(float), gains)


def _finest_deviations(blocks: np.ndarray) -> np.ndarray:
    """At the KNOTS, from second differences along both axes. Where photons are few, small bright
    things fill no block, so the meter cannot see their noise; but it drowns their finest detail.
    """
    finest = np.abs(np.diff(np.diff(blocks, 2, axis=1), 2, axis=2))[:, 1:-1, 1:-1].ravel() / 6
    brightness = sliding_window_view(blocks, (5, 5), axis=(1, 2)).mean(axis=(3, 4)).reshape(-1, 1)
    nearness = knot_weights(brightness.clip(0, 1), KNOTS)
    counts = nearness.sum(axis=0)
    # 1.25 for Gaussian noise; a detector's is a fifth weaker at this frequency than overall.
    deviations = 1.5 * (finest @ nearness) / np.maximum(counts, 1)
    return (
        np.interp(KNOTS, KNOTS[counts > 50], deviations[counts > 50])
        if counts.max() > 50
        else 0 * KNOTS
    )


def measured_sigma(plane: Plane) -> float:
    """One figure for the measured noise, in the image's own units."""
    return plane.measured(measure_noise).sigma * plane.levels[1]


def lively_blocks(plane: Plane, count: int) -> np.ndarray:
    """About `count` evenly spread blocks as (block, channel, row, column), less those that
    have holes or are exactly flat: padding and clipping say nothing about the noise.
    """
    if min(plane.shape) < BLOCK:
        return np.empty(0)
    spacing = max(BLOCK, np.sqrt(plane.shape[0] * plane.shape[1] / count))
    rows, columns = (
        np.linspace(0, side - BLOCK, int(np.ceil(side / spacing))).astype(int)
        for side in plane.shape
    )

    def gathered(array: np.ndarray) -> np.ndarray:
        windows = sliding_window_view(array, (BLOCK, BLOCK), axis=(0, 1))[np.ix_(rows, columns)]
        return np.moveaxis(windows, (-2, -1), (2, 3)).reshape(-1, BLOCK, *array.shape[2:])

    hidden = None if plane.hidden is None else gathered(plane.hidden)
    strip = Plane(gathered(plane.samples), hidden, plane.no_data)
    known = strip.known()
    blocks = plane.normalised(strip.colours, known).reshape(plane.channels, -1, BLOCK, BLOCK)
    usable = known.reshape(-1, BLOCK**2).all(axis=1) & (np.ptp(blocks[0], axis=(1, 2)) > 0)
    return blocks[:, usable].swapaxes(0, 1).clip(-20, 20)


def _from_differences(plane: Plane) -> Noise:
    """For images with no whole block: white noise, from the median difference of neighbours."""
    values, known = plane.read()[0], plane.known()
    if values.shape[0] > values.shape[1]:
        values, known = values.T, known.T
    differences = np.diff(values)[known[:, 1:] & known[:, :-1]]
    sigma = np.median(np.abs(differences)) / 0.954 if differences.size else 0.0
    return Noise(np.full((plane.channels, BANDS), float(sigma)))


def block_features(blocks: np.ndarray) -> np.ndarray:
    """For each block: log deviations by band, how uneven it is, colour coupling, and brightness."""
    count, channels = blocks.shape[:2]
    cosines = cosine_matrix(BLOCK).astype(np.float32)
    spectra = (cosines @ blocks @ cosines.T).reshape(count, channels, -1)
    means = band_means(FINE_EDGES)
    energies = spectra**2 @ means + (QUIET / 4) ** 2
    features = [0.5 * np.log(energies).reshape(count, -1)]

    luma = blocks[:, 0]
    cells = luma.reshape(count, 4, 4, 4, 4).transpose(0, 1, 3, 2, 4).reshape(count, 16, 16)
    cell_levels = 0.5 * np.log(cells.var(axis=2) + (QUIET / 4) ** 2)
    cell_levels -= cell_levels.mean(axis=1, keepdims=True)
    steps = np.abs(np.diff(luma)).reshape(count, -1) + QUIET / 4
    peakedness = np.log((steps**2).mean(axis=1) / steps.mean(axis=1) ** 2)
    features += [
        cell_levels.min(axis=1),
        cell_levels.max(axis=1),
        cell_levels.std(axis=1),
        peakedness,
    ]
    features += _texture_signs(luma)
    if channels == 3:
        partners = [1, 2, 0]
        couplings = (
            (spectra * spectra[:, partners]) @ means / np.sqrt(energies * energies[:, partners])
        )
        features += [couplings[..., 1], couplings[..., 2]]
    return np.column_stack([*features, luma.mean(axis=(1, 2)).clip(0, 1)]).astype(np.float32)


def _texture_signs(blocks: np.ndarray) -> list[np.ndarray]:
    """Texture has a direction, and is more lopsided and patchy than noise."""
    slopes = (blocks[:, 1:, 1:] - blocks[:, :-1, :-1]) + 1j * (
        blocks[:, 1:, :-1] - blocks[:, :-1, 1:]
    )
    cells = slopes.reshape(len(blocks), 3, 5, 3, 5)
    energies = np.sum(np.abs(cells) ** 2, axis=(2, 4)) + QUIET**2
    turns = np.sum(cells**2, axis=(2, 4)) / energies  # squaring makes opposite directions agree
    signs = [3 * np.abs(turns).mean(axis=(1, 2)), 3 * np.abs(turns.mean(axis=(1, 2)))]
    down, across = np.diff(blocks, 2, axis=1), np.diff(blocks, 2, axis=2)
    for detail in (down[..., 1:-1] + across[:, 1:-1], np.diff(down, 2, axis=2)):
        detail = detail / np.sqrt(np.mean(detail**2, axis=(1, 2), keepdims=True) + QUIET**2 / 16)
        squares = detail**2
        quarters = np.log(squares.reshape(-1, 2, 7, 2, 7).mean(axis=(2, 4)) + 0.01)
        signs += [
            np.mean(detail * squares, axis=(1, 2)),
            np.log(np.mean(squares**2, axis=(1, 2)) / 3 + 0.1),
            quarters.min(axis=(1, 2)),
        ]
    return signs


def weigh(weights: Mapping[str, Array], features: Array, xp: Any) -> tuple[Array, Array]:
    """From (..., block, feature): log(bands + QUIET), flattened, and the log gains at the KNOTS."""

    def layer(name: str, inputs: Array) -> Array:
        return inputs @ weights[name][1:] + weights[name][0]

    def shares(scores: Array) -> Array:
        odds = xp.exp(scores - xp.amax(scores, -2)[..., None, :])
        return odds / odds.sum(-2)[..., None, :]

    def pooled(name: str, hidden: Array) -> Array:
        views = shares(layer(name, hidden)).swapaxes(-1, -2) @ hidden
        return views.reshape(*views.shape[:-2], 1, -1)

    outputs = weights["offsets"].shape[1]
    size = outputs // BANDS * len(FINE_EDGES)
    levels, brightness = features[..., :size], features[..., -1:]
    floor = (shares(-4 * levels[..., 1:5].mean(-1)[..., None]) * levels).sum(-2)[..., None, :]
    overall = floor.mean(-1)[..., None]
    count = xp.ones_like(overall) * (np.log(min(features.shape[-2], MOST_TRAINED_ON)).item() - 5)
    summary = xp.concatenate([floor - overall, overall + 4, count], axis=-1)

    hidden = layer("blocks", xp.concatenate([levels - floor, features[..., size:]], axis=-1))
    hidden = xp.tanh(hidden + layer("summary", summary))
    hidden = hidden + xp.tanh(
        layer("mixing", hidden) + layer("context", pooled("first_view", hidden))
    )
    overview = xp.tanh(layer("overview", pooled("second_view", hidden)) + layer("prior", summary))

    # Each knot hears from the blocks near its brightness, as far as they are to be trusted.
    nearness = knot_weights(brightness, weights["knots"])
    trust = nearness * shares(layer("trust", hidden))
    excess = layer("excess", hidden) + (levels - floor)[..., 2:5].mean(-1)[..., None]
    heard = trust.sum(-2)
    evidence = [(trust * excess).sum(-2) / (heard + 0.003), 0.3 * xp.log(heard + 0.003) + 1]
    evidence = xp.concatenate(evidence, axis=-1)[..., None, :]
    overview = overview + xp.tanh(layer("evidence", evidence) + layer("second_thought", overview))
    log_gains = layer("gains", overview)
    block_gains = (nearness * log_gains).sum(-1)[..., None]
    mean_gain = xp.log(xp.exp(block_gains).mean(-2))[..., None, :]

    hidden = xp.tanh(layer("last", hidden) + layer("advice", overview))
    own = levels.reshape(*levels.shape[:-1], -1, len(FINE_EDGES))[..., :BANDS]
    votes = (
        own.reshape(*levels.shape[:-1], outputs)
        + layer("offsets", hidden)
        - block_gains
        + mean_gain
    )
    found = (shares(layer("confidence", hidden)) * votes).sum(-2)[..., None, :]
    # A band that the picture hides is inferred from the others.
    found = (
        found
        + layer("inference", found - found.mean(-1)[..., None])
        + layer("correction", overview)
    )
    return found[..., 0, :], (log_gains - mean_gain)[..., 0, :]


def knot_weights(brightness: Array, knots: Array) -> Array:
    """The weights that interpolate linearly between the KNOTS."""
    return (1 - abs(brightness - knots) * (len(KNOTS) - 1)).clip(0, None)


@cache
def _weights(channels: int) -> dict[str, np.ndarray]:
    with files(__package__).joinpath("noise_meter.npz").open("rb") as file, np.load(file) as stored:
        prefix = f"{channels}."
        return {key.removeprefix(prefix): stored[key] for key in stored if key.startswith(prefix)}
