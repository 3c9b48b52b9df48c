"""Trains the noise meter on simulated cameras.

python scripts/train_noise_meter.py DATA 1    for grey images
python scripts/train_noise_meter.py DATA 3    for colour
"""

import io
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import torch
from sparsestudio.engine.cascade.training.camera import Camera
from torch.nn import functional
from tqdm import trange

from sparsestudio.engine.core.image import OPPONENT, Plane
from sparsestudio.engine.measuring import noise_meter
from sparsestudio.engine.measuring.noise import BANDS, KNOTS
from sparsestudio.engine.measuring.noise_meter import FINE_EDGES, HEADS, QUIET, knot_weights, weigh
from sparsestudio.engine.models.cascade.training.crops import (
    Crops,
    clean_pieces,
    log_uniform,
    sometimes,
    uniform,
)
from sparsestudio.workflows.training import read_images

SHOTS = {320: 9000, 160: 28000, 64: 6000}  # by side
STEPS, BATCH, WIDTH = 24_000, 24, 40


def as_jpegs(pictures):
    """Saved alike, and opened again. They get a margin, so that little is clipped."""
    mixing = torch.tensor(OPPONENT * 3 if pictures.shape[1] == 3 else [[1]], dtype=torch.float32)
    options = {"quality": int(uniform(60, 98)), "subsampling": 2 * int(uniform(0, 1) < 0.8)}
    opened = []
    for pixels in (pictures.movedim(1, -1) @ mixing * 205 + 25).round().clip(0, 255).byte():
        PIL.Image.fromarray(pixels.squeeze(2).numpy()).save(file := io.BytesIO(), "JPEG", **options)
        opened.append(np.atleast_3d(PIL.Image.open(file)))
    return ((torch.tensor(np.array(opened)).float() - 25) / 205 @ mixing.inverse()).movedim(-1, 1)


def shots(camera, crops):
    """Pictures with camera noise, white noise or none, and their true bands and gains."""
    count, channels, side = crops.shape[:3]
    scenes = sometimes(0.55, camera.scenes(crops), crops)
    out_of_focus = functional.interpolate(functional.avg_pool2d(scenes, 8), side, mode="bicubic")
    scenes = sometimes(0.12, out_of_focus, scenes)
    # Collages, so that the meter cannot learn its few scenes by heart.
    seam = functional.interpolate(torch.randn(count, 1, 3, 3), side, mode="bicubic")
    other = 0.5 + (scenes.roll(1, 0) - 0.5) * uniform(0.3, 1, count, 1, 1, 1)
    other[:, 1:] = scenes.roll(1, 0)[:, 1:]
    scenes = sometimes(0.4, scenes.lerp(other, (seam * 40).sigmoid()), scenes)
    # Graphics, vignettes and empty fields, which a meter meets and photographs lack.
    steps = uniform(1, 5, count, 1, 1, 1)
    drawn = functional.avg_pool2d((scenes * steps).round() / steps, 2, 1, 1)[..., 1:, 1:]
    scenes = sometimes(0.05, sometimes(0.5, drawn, (scenes * steps).round() / steps), scenes)
    scenes = sometimes(0.04, 0.5 + (scenes - 0.5) * uniform(0, 0.2, count, 1, 1, 1) ** 2, scenes)

    noisy, gains, gain = camera.shoot(scenes, log_uniform(0.006, 0.16, count, 1, 1, 1))
    sigma = sometimes(0.5, uniform(0.02, 0.35, count), log_uniform(0.004, 0.35, count))
    kind = uniform(0, 1, count)
    # Clean texture is what passes for noise, so the two busiest scenes often stay clean.
    finest = functional.avg_pool2d(scenes[:, :1].diff(dim=2).diff(dim=3).abs(), 16)
    busiest = finest.flatten(1).quantile(0.1, dim=1).topk(2).indices
    kind[busiest[uniform(0, 1, 2) < 0.4]] = 0
    sigma = torch.where(kind < 0.12, 0, sigma / channels**0.5)[:, None, None]
    plain = kind < 0.45
    noisy[plain] = (scenes + sigma[..., None] * torch.randn_like(scenes))[plain]
    gains[plain], gain[plain] = 1, 1
    bands = camera.bands((noisy - scenes) / gain)
    bands[plain] = sigma.expand_as(bands)[plain]

    # What a JPEG keeps of the noise counts, and what it loses of the scene does not.
    saved = (uniform(0, 1, count) < 0.3) & (bands[:, 0].amax(dim=1) < 0.13)
    for index in saved.nonzero().flatten().tolist():
        shot, scene = as_jpegs(torch.stack([noisy[index], scenes[index]]))
        misses = torch.stack([shot - scene, shot - scenes[index]]) / gain[index]
        noisy[index] = shot
        bands[index] = torch.minimum(camera.bands(misses).amin(dim=0), 1.4 * bands[index] + 1e-4)

    field = functional.interpolate(torch.randn(count, 1, 3, 3), side, mode="bicubic")
    blank = sometimes(0.15, field > uniform(0, 1, count, 1, 1, 1), False)
    paper = uniform(0, 1, count, 1, 1, 1).round() * torch.eye(channels)[0, :, None, None]
    return zip(*(t.numpy() for t in (torch.where(blank, paper, noisy), bands, gains)), strict=True)


def examples(planes, channels, side, count, rng):
    crops, camera = Crops(clean_pieces(planes, channels, side), side), Camera()
    mixing = OPPONENT * 3 if channels == 3 else np.ones((1, 1))
    blocks_each, found = (side // 16) ** 2, []
    for _ in trange(count // 8, desc=f"{side}×{side}", mininterval=30):
        for picture, bands, gains in shots(camera, crops.draw(8)):
            top, left = rng.integers(8, size=2)  # off the JPEG grid
            pixels = np.tensordot(picture[:, top:, left:], mixing.astype("f4"), (0, 0))
            plane = Plane(np.round(pixels * 230) / 230 if rng.random() < 0.7 else pixels)
            blocks = noise_meter.lively_blocks(plane, noise_meter.BLOCKS)
            if plane.channels == channels and len(blocks) > blocks_each // 8:
                low, span = plane.levels
                features = noise_meter.block_features(blocks)
                gains = np.interp(low + span * KNOTS, KNOTS, gains)
                found.append((features[np.arange(blocks_each) % len(blocks)], bands / span, gains))
    return [torch.tensor(np.array(part), dtype=torch.float32) for part in zip(*found, strict=True)]


def first_weights(channels, features):
    levels = channels * len(FINE_EDGES)
    outputs = channels * BANDS
    knots = len(KNOTS)
    wide = 2 * WIDTH
    shapes = {
        "blocks": (features, WIDTH), "summary": (levels + 2, WIDTH), "mixing": (WIDTH, WIDTH),
        "first_view": (WIDTH, HEADS), "context": (HEADS * WIDTH, WIDTH),
        "second_view": (WIDTH, HEADS), "overview": (HEADS * WIDTH, wide), "prior": (levels + 2, wide),
        "trust": (WIDTH, 1), "excess": (WIDTH, 1), "evidence": (2 * knots, wide),
        "second_thought": (wide, wide), "gains": (wide, knots), "last": (WIDTH, WIDTH),
        "advice": (wide, WIDTH), "offsets": (WIDTH, outputs), "confidence": (WIDTH, outputs),
        "inference": (outputs, outputs), "correction": (wide, outputs),
    }  # fmt: skip
    quiet = ("excess", "gains", "offsets", "inference", "correction")
    return {
        name: (torch.randn(n + 1, m) * (0 if name in quiet else 0.6 * n**-0.5)).requires_grad_()
        for name, (n, m) in shapes.items()
    }


def error(weights, features, bands, gains):
    """The mean absolute error of the log deviation, in each band and at each block."""
    log_bands, log_gains = weigh(weights, features, torch)
    nearness = knot_weights(features[..., -1:], weights["knots"])
    true_gain = nearness @ gains[..., None]
    mean_gain = true_gain.mean(1)
    band_error = (log_bands - (bands.flatten(1) * mean_gain + QUIET).log()).abs()
    gain_error = (nearness @ log_gains[..., None] - (true_gain / mean_gain[:, None]).log()).abs()
    return (band_error.mean() + band_error[:, :BANDS].mean()) / 2 + gain_error.mean()


def main(data, channels):
    torch.manual_seed(0)
    torch.set_num_threads(1)
    rng = np.random.default_rng(0)
    folders = [data / "train-colour", data / "train400"][: 2 if channels == 1 else 1]
    planes = [image.planes[0] for image in read_images(folders)]
    held = examples(planes[::12], channels, 160, 2000, rng)
    del planes[::12]
    sets = [examples(planes, channels, side, count, rng) for side, count in SHOTS.items()]

    learned = first_weights(channels, held[0].shape[-1])
    weights = {**learned, "knots": torch.tensor(KNOTS, dtype=torch.float32)}
    adam = torch.optim.AdamW(learned.values(), weight_decay=0.05, fused=True)
    rate = torch.optim.lr_scheduler.OneCycleLR(adam, 6e-3, total_steps=STEPS, pct_start=0.05)
    for step in range(STEPS):
        chosen = sets[rng.choice(len(sets), p=[0.45, 0.45, 0.1])]
        batch = rng.integers(len(chosen[0]), size=BATCH)
        adam.zero_grad()
        error(weights, *(part[batch] for part in chosen)).backward()
        torch.nn.utils.clip_grad_norm_(learned.values(), 1.0)
        adam.step()
        rate.step()
        if step % 2000 == 1999:
            trained_on = error(weights, *(part[:400] for part in sets[0])).item()
            print(
                f"{step + 1}: {trained_on:.3f}, held out {error(weights, *held).item():.3f}",
                flush=True,
            )

    path = Path(noise_meter.__file__).with_suffix(".npz")
    stored = dict(np.load(path)) if path.exists() else {}
    np.savez(
        path, **stored | {f"{channels}.{name}": w.detach().numpy() for name, w in weights.items()}
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
