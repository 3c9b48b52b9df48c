"""Measuring an image's noise: its spectrum in each colour channel, and its rise with brightness.

The flattest blocks of an image show its noise, but how flat is flat depends on the picture and
on the noise itself. A small network, trained on simulated cameras by scripts/train_noise_meter.py,
therefore weighs each block's spectrum. It sees only ratios, so it works in any units.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from ..core.image import Plane
from ..core.patches import cosine_matrix
from ..core.pyramid import Array
from .blocks import lively_blocks
from .evidence import cross_checked, is_drawn, print_grain, without_crushed, without_smoothed
from .noise import (
    BAND_EDGES,
    BANDS,
    BLOCK,
    DIRECTIONS,
    Noise,
    band_means,
    direction_means,
    knot_weights,
    slants,
)

MOST_TRAINED_ON = 400  # blocks
FINE_EDGES = (*BAND_EDGES, 18)  # the corner of the spectrum is where pictures are weakest
QUIET = 1.2e-3  # noise at this share of the range is as good as none
HEADS = 4
QUANTILES = (0.12, 0.3, 0.55)  # of the blocks' levels: close together if noise sets them


def measure_noise(plane: Plane) -> Noise:
    """The noise in a plane as it is."""
    return noise_in(blocks) if len(blocks := lively_blocks(plane)) else _from_differences(plane)


def noise_in(blocks: np.ndarray, is_compressed: bool = False) -> Noise:
    """The noise in a sample of blocks: the meter's reading, checked against plain evidence."""
    if is_drawn(blocks):
        return Noise.white(0, blocks.shape[1])
    blocks = without_smoothed(without_crushed(blocks))
    noise = _reading(blocks)
    could_have_colour = len(noise.bands) == 3 and not is_compressed  # JPEG drops most of that
    if could_have_colour and noise.bands[1:, :3].mean() < 0.4 * noise.bands[0, :3].mean():
        # Without colour, only brightness tells grain from texture, and the grey meter knows it best.
        grey = _reading(blocks[:, :1]).bands[0, :3].mean()
        if grey < 0.3 * (luma := noise.bands[0, :3].mean()):
            noise = replace(noise, bands=noise.bands * grey / luma)
    noise = cross_checked(noise, blocks)
    return (noise.sigma < 2 * QUIET and print_grain(blocks)) or noise


def _reading(blocks: np.ndarray) -> Noise:
    channels = blocks.shape[1]
    log_bands, log_gains, directions = weigh(_weights(channels), block_features(blocks), np)
    bands = np.maximum(np.exp(log_bands.astype(float)) - QUIET, 0).reshape(channels, BANDS)
    return Noise(bands, np.exp(log_gains.astype(float)), directions * (abs(directions).max() > 0.2))


def _from_differences(plane: Plane) -> Noise:
    """For images with no whole block: white noise, from the median difference of neighbours."""
    values, known = plane.read()[0], plane.known()
    if values.shape[0] > values.shape[1]:
        values, known = values.T, known.T
    differences = np.diff(values)[known[:, 1:] & known[:, :-1]]
    sigma = np.median(np.abs(differences)) / 0.954 if differences.size else 0.0
    return Noise(np.full((plane.channels, BANDS), float(sigma)))


def block_features(blocks: np.ndarray) -> np.ndarray:
    """For each block: log deviations by band, unevenness, colour coupling, direction and brightness."""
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
    features.append(
        2 * slants(spectra[:, 0] ** 2 + (QUIET / 4) ** 2, band_means(), direction_means(), np)
    )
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


def weigh(weights: Mapping[str, Array], features: Array, xp: Any) -> tuple[Array, Array, Array]:
    """From (..., block, feature): log(bands + QUIET), flattened; the log gains at the KNOTS; and
    the directions.
    """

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
    luma = (levels - floor)[..., : len(FINE_EDGES)]
    crowding = [xp.quantile(luma, share, -2)[..., None, :] for share in QUANTILES]
    summary = xp.concatenate([floor - overall, overall + 4, count, *crowding], axis=-1)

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
    slanted = features[..., -1 - DIRECTIONS : -1] / 2
    directions = (shares(layer("steadiness", hidden)) * slanted).sum(-2)[..., None, :]
    directions = directions * (1 + xp.tanh(layer("slant", overview))) / 2
    return found[..., 0, :], (log_gains - mean_gain)[..., 0, :], directions[..., 0, :]


@cache
def _weights(channels: int) -> dict[str, np.ndarray]:
    with files(__package__).joinpath("noise_meter.npz").open("rb") as file, np.load(file) as stored:
        prefix = f"{channels}."
        return {key.removeprefix(prefix): stored[key] for key in stored if key.startswith(prefix)}
