"""Trains the noise meter on simulated cameras, scanners and photon counters.

    python scripts/train_noise_meter.py DATA 1    for grey images
    python scripts/train_noise_meter.py DATA 3    for colour

It goes on from the included weights; delete noise_meter.npz to start from random ones.
"""

import io
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import torch
from torch.nn import functional
from tqdm import trange

from sparsestudio.engine.core.image import Plane
from sparsestudio.engine.measuring import noise_meter
from sparsestudio.engine.measuring.blocks import lively_blocks
from sparsestudio.engine.measuring.noise import BANDS, KNOTS, knot_weights
from sparsestudio.engine.measuring.noise_meter import FINE_EDGES, HEADS, QUANTILES, QUIET, weigh
from sparsestudio.engine.models.cascade.training import camera
from sparsestudio.engine.models.cascade.training.crops import (
    Crops,
    blurred,
    clean_pieces,
    log_uniform,
    smooth_field,
    sometimes,
    uniform,
)
from sparsestudio.engine.models.cascade.training.scenes import ColourSpace, close_ups, specimens
from sparsestudio.engine.models.cascade.training.truth import TrueNoise
from sparsestudio.workflows.training import read_images

SHOTS = {256: 5200, 128: 26000, 64: 5200}  # by side
STEPS, BATCH, WIDTH = 20_000, 24, 40
# How often each of the SENSORS takes the picture, for grey and for colour.
ODDS = {1: (0.25, 0.28, 0.05, 0.13, 0.21, 0.08), 3: (0.25, 0.25, 0.23, 0.04, 0.18, 0.05)}
# The weights of errors. Blotches that stay cost more than smoothing a little too much, and taking
# a clean picture's texture for noise costs most.
TOO_LOW, IMAGINED = {1: 1.4, 3: 1.75}, 3.0
COLOURS, TRUTH = ColourSpace(), TrueNoise()


def noiseless(scenes, colours):
    return scenes, scenes


def white(scenes, colours):
    each = (len(scenes), 1, 1, 1)
    sigma = sometimes(0.5, uniform(0.02, 0.35, *each), log_uniform(0.004, 0.35, *each))
    return scenes + sigma / scenes.shape[1] ** 0.5 * torch.randn_like(scenes), scenes


SENSORS = (noiseless, white, camera.developed, camera.photon_counts, camera.blotchy, camera.striped)


def varied(crops, sensor):
    """Scenes for a sensor. Clean texture is what passes for noise, so clean scenes are sharper."""
    count, side = len(crops), crops.shape[-1]
    each, is_clean = (count, 1, 1, 1), sensor is noiseless
    scenes = sometimes(0.2 if is_clean else 0.5, close_ups(crops, COLOURS), crops)
    scenes = sometimes(0.03 if is_clean else 0.12, blurred(scenes, uniform(1, 6, *each)), scenes)
    # Collages, so that the meter cannot learn its few scenes by heart.
    seam = (40 * smooth_field(count, side, 3)).sigmoid()
    scenes = sometimes(0.3, scenes.lerp(scenes.roll(1, 0), seam), scenes)
    # Graphics and empty fields, which a meter meets and photographs lack.
    steps = uniform(1, 5, *each)
    drawn = blurred((scenes * steps).round() / steps, sometimes(0.5, uniform(0.3, 0.8, *each), 0.0))
    scenes = sometimes(0.04, drawn, scenes)
    scenes = sometimes(
        0.1 * (not is_clean), 0.4 + (scenes - 0.5) * uniform(0, 0.6, *each) ** 2, scenes
    )
    return sometimes(
        0.55 if sensor is camera.photon_counts else 0.1, specimens(crops, COLOURS), scenes
    )


def stored(pictures, rng):
    """(count, height, width, channels) in 8 bits, now and then as JPEG files, all saved alike."""
    white = rng.uniform(170, 270)
    black = (255 - white) / 2
    pixels = (COLOURS.to_rgb(pictures).movedim(1, -1) * white + black).round().clip(0, 255).numpy()
    if rng.random() < 0.45:
        options = {
            "quality": int(100 - 85 * rng.random() ** 2),
            "subsampling": 2 * (rng.random() < 0.8),
        }
        for each in pixels:
            PIL.Image.fromarray(each.squeeze().astype("u1")).save(
                file := io.BytesIO(), "JPEG", **options
            )
            each[:] = np.atleast_3d(PIL.Image.open(file))
    return COLOURS.from_rgb(torch.tensor((pixels - black) / white).float().movedim(-1, 1))


def retouched(picture):
    """With a part that is blank, or smoothed as by a brush."""
    side = picture.shape[-1]
    field = smooth_field(1, side, int(uniform(3, 8)))
    if uniform(0, 1) < 0.4:
        paper = uniform(0, 1).round() * torch.eye(picture.shape[1])[0, :, None, None]
        return torch.where(field > uniform(0, 1.3), paper, picture)
    return torch.where(field > uniform(0.6, 1.8), blurred(picture, log_uniform(1.5, 8)), picture)


def example(noisy, clean, rng):
    """The features of one picture's blocks, and its true bands, gains and directions."""
    noise, most = noisy - clean, None
    if rng.random() < 0.65 and noise.std() < 0.25:
        # What a JPEG keeps of the noise counts, and what it loses of the scene does not.
        noisy, saved = stored(torch.cat([noisy, clean]), rng).split(1)
        most = torch.minimum(TRUTH.bands(noisy - saved), TRUTH.bands(noisy - clean))
    shown = retouched(noisy) if rng.random() < 0.22 else noisy
    shown = shown.roll(tuple(rng.integers(8, size=2)), (2, 3))[0]  # off the JPEG grid
    plane = Plane(COLOURS.to_rgb(shown[None])[0].movedim(0, -1).numpy())
    blocks, count = lively_blocks(plane), (noisy.shape[-1] // 16) ** 2
    if plane.channels != noisy.shape[1] or len(blocks) <= count // 8:
        return None
    low, span = plane.levels
    gains, gain = TRUTH.gains(noise + 1e-7, (noisy[:, :1] - low) / span)
    bands = TRUTH.bands(noise / gain)
    bands = bands if most is None else torch.minimum(1.3 * bands, most * bands / TRUTH.bands(noise))
    features = noise_meter.block_features(blocks)[np.arange(count) % len(blocks)]
    return features, bands[0] / span, gains[0], TRUTH.directions(noise / gain)[0]


def examples(pieces, side, count, rng):
    pieces = [piece for piece in pieces if min(piece.shape[1:]) >= side]
    crops, found = Crops(pieces, side), []
    for _ in trange(count // 8, desc=f"{side}×{side}", mininterval=60):
        sensor = SENSORS[rng.choice(len(SENSORS), p=ODDS[len(pieces[0])])]
        drawn = crops.draw(8)
        if (
            sensor in (noiseless, white) and rng.random() < 0.5
        ):  # texture from edge to edge is hardest
            drawn = crops.draw(32)
            finest = functional.avg_pool2d(drawn[:, :1].diff(dim=2).diff(dim=3).abs(), 16)
            drawn = drawn[finest.flatten(1).quantile(0.1, dim=1).topk(8).indices]
        noisy, clean = sensor(varied(drawn, sensor), COLOURS)
        found += filter(
            None, (example(*pair, rng) for pair in zip(noisy.split(1), clean.split(1), strict=True))
        )
    return [torch.tensor(np.array(part), dtype=torch.float32) for part in zip(*found, strict=True)]


def first_weights(channels, features, earlier):
    """The `earlier` ones, where there are any. Inputs that they lack begin with no weight."""
    outputs, knots, wide = channels * BANDS, len(KNOTS), 2 * WIDTH
    summary = (channels + len(QUANTILES)) * len(FINE_EDGES) + 2
    shapes = {
        "blocks": (features, WIDTH), "summary": (summary, WIDTH), "mixing": (WIDTH, WIDTH),
        "first_view": (WIDTH, HEADS), "context": (HEADS * WIDTH, WIDTH),
        "second_view": (WIDTH, HEADS), "overview": (HEADS * WIDTH, wide), "prior": (summary, wide),
        "trust": (WIDTH, 1), "excess": (WIDTH, 1), "evidence": (2 * knots, wide),
        "second_thought": (wide, wide), "gains": (wide, knots), "last": (WIDTH, WIDTH),
        "advice": (wide, WIDTH), "offsets": (WIDTH, outputs), "confidence": (WIDTH, outputs),
        "inference": (outputs, outputs), "correction": (wide, outputs),
        "steadiness": (WIDTH, 1), "slant": (wide, 1),
    }  # fmt: skip
    quiet = ("excess", "gains", "offsets", "inference", "correction", "steadiness", "slant")
    weights = {}
    for name, (n, m) in shapes.items():
        weight = torch.randn(n + 1, m) * (0 if name in quiet else 0.6 * n**-0.5)
        if (old := earlier.get(f"{channels}.{name}")) is not None:
            at = len(old) - (name == "blocks")  # brightness stays the last feature
            weight = torch.tensor(np.insert(old, [at] * (n + 1 - len(old)), 0, axis=0))
        weights[name] = weight.requires_grad_()
    return weights


def error(weights, features, bands, gains, directions):
    """The mean absolute error of the log deviation: in each band, block and direction."""
    log_bands, log_gains, slants = weigh(weights, features, torch)
    nearness = knot_weights(features[..., -1:], weights["knots"])
    true_gain = nearness @ gains[..., None]
    mean_gain = true_gain.mean(1)
    is_noisy = bands[:, 0].amax(1, keepdim=True) > 2 * QUIET
    misses = log_bands - (bands.flatten(1) * mean_gain + QUIET).log()
    too_low = TOO_LOW[bands.shape[1]]
    is_blotchy = bands[:, 0, 1:2] > 1.4 * bands[:, 0, -1:]
    cost = torch.where(is_blotchy, torch.where(misses < 0, too_low, 2 - too_low), 1.0)
    band_error = misses.abs() * torch.where(is_noisy, cost, IMAGINED)
    gain_error = (nearness @ log_gains[..., None] - (true_gain / mean_gain[:, None]).log()).abs()
    rest = gain_error.mean(1) + 0.5 * (slants - directions).abs().mean(1, keepdim=True)
    return (band_error.mean() + band_error[:, :BANDS].mean()) / 2 + (rest * is_noisy).mean()


def main(data, channels):
    torch.manual_seed(0)
    torch.set_num_threads(1)
    rng = np.random.default_rng(0)
    photos = sorted((data / "train-photos").iterdir())
    del photos[::12]  # held back for measuring
    folders = [data / "train-colour", data / "train-screens", data / "train400"][
        : 3 if channels == 1 else 2
    ]
    pieces = clean_pieces(
        [each.planes[0] for each in read_images([*photos, *folders])], channels, 64
    )
    held = examples(pieces[::12], 128, 1000, rng)
    del pieces[::12]
    sets = [examples(pieces, side, count, rng) for side, count in SHOTS.items()]

    path = Path(noise_meter.__file__).with_suffix(".npz")
    learned = first_weights(
        channels, held[0].shape[-1], dict(np.load(path)) if path.exists() else {}
    )
    weights = {**learned, "knots": torch.tensor(KNOTS, dtype=torch.float32)}
    adam = torch.optim.AdamW(learned.values(), weight_decay=0.05, fused=True)
    rate = torch.optim.lr_scheduler.OneCycleLR(adam, 5e-3, total_steps=STEPS, pct_start=0.05)
    for step in range(STEPS):
        if step % 2000 == 0 or step == STEPS - 1:
            trained_on, new = (
                error(weights, *(part[:1000] for part in each)).item() for each in (sets[1], held)
            )
            print(f"{step}: {trained_on:.3f}, held out {new:.3f}", flush=True)
        chosen = sets[rng.choice(len(sets), p=[0.3, 0.62, 0.08])]
        batch = rng.integers(len(chosen[0]), size=BATCH)
        adam.zero_grad()
        error(weights, *(part[batch] for part in chosen)).backward()
        torch.nn.utils.clip_grad_norm_(learned.values(), 1.0)
        adam.step()
        rate.step()
    others = dict(np.load(path)) if path.exists() else {}
    np.savez(
        path, **others | {f"{channels}.{name}": w.detach().numpy() for name, w in weights.items()}
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
