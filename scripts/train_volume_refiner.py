"""Trains the network that refines a deconvolved volume, on made samples under made microscopes.

    python scripts/train_volume_refiner.py [STEPS]

It goes on from the included weights; delete refiner.npz to start from random ones.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from scipy import fft, ndimage, signal
from torch.nn import functional
from tqdm import trange

from sparsestudio.engine.restoring.volumes import refining
from sparsestudio.engine.restoring.volumes.exposure import measure_exposure
from sparsestudio.engine.restoring.volumes.optics import Microscope
from sparsestudio.engine.restoring.volumes.rounds import Rounds, cut_to

WEIGHTS = Path(refining.__file__).with_name("refiner.npz")
VOLUMES, BATCH, CROP, RATE = 450, 4, (16, 28, 28), 3e-3


def log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def field(rng, shape, grain):
    """Smooth noise of deviation one."""
    spectrum = fft.rfftn(rng.standard_normal(shape, np.float32))
    values = fft.irfftn(ndimage.fourier_gaussian(spectrum, grain, shape[2]), shape)
    return (values - values.mean()) / values.std()


def scattered(places, amounts, shape):
    """Each amount is shared among the voxels around its place."""
    volume = np.zeros(shape, np.float32)
    for corner in np.ndindex(2, 2, 2):
        voxels = np.floor(places).astype(int) + corner
        np.add.at(volume, tuple((voxels % shape).T), amounts * (1 - abs(places - voxels)).prod(1))
    return volume


def spots(rng, shape):
    count = int(log_uniform(rng, 6, 300))
    volume = scattered(rng.random((count, 3)) * shape, rng.lognormal(0, 0.5, count), shape)
    width = log_uniform(rng, 1, 4) if count < 100 else log_uniform(rng, 0.5, 1.5)
    return ndimage.gaussian_filter(volume, [width * rng.uniform(0.6, 1.1), width, width])


def threads(rng, shape):
    count, bend = int(log_uniform(rng, 3, 50)), log_uniform(rng, 0.003, 0.06)
    turns = rng.normal(0, bend, (count, 300, 3)).cumsum(axis=1)
    headings = (rng.normal(size=(count, 1, 3)) + turns) * [rng.uniform(0.1, 1), 1, 1]
    paths = (0.3 * headings / np.linalg.norm(headings, axis=2, keepdims=True)).cumsum(axis=1)
    paths += rng.random((count, 1, 3)) * shape
    volume = scattered(paths.reshape(-1, 3), rng.lognormal(0, 0.4, count).repeat(300), shape)
    return ndimage.gaussian_filter(volume, log_uniform(rng, 0.55, 1.4))


def bodies(rng, shape):
    """Balls or irregular shapes, which are solid or only their skins."""
    if rng.random() < 0.5:
        count = rng.integers(3, 25)
        is_centre = scattered(rng.random((count, 3)) * shape, 1, shape) > 0
        depth = log_uniform(rng, 2, 14) - ndimage.distance_transform_edt(~is_centre)
    else:
        grain = log_uniform(rng, 3, 10)
        depth = (field(rng, shape, grain) - rng.uniform(0.3, 1.8)) * 1.4 * grain
    edge = log_uniform(rng, 0.5, 1.5)
    return np.exp(-0.5 * (depth / edge) ** 2) if rng.random() < 0.5 else 1 + np.tanh(depth / edge)


def clouds(rng, shape):
    values = sum(field(rng, shape, grain) * grain ** rng.uniform(0, 1) for grain in (1, 3, 8))
    return np.exp(values / values.std() * rng.uniform(0.3, 1))


def sample(rng, shape):
    volume = np.zeros(shape, np.float32)
    kinds = rng.choice(
        [spots, threads, bodies, clouds], rng.integers(2, 4), p=[0.35, 0.42, 0.19, 0.04]
    )
    for kind in kinds:
        part = kind(rng, shape)
        if rng.random() < 0.3:  # unevenly stained
            part = part * np.exp(rng.uniform(0.1, 0.5) * field(rng, shape, log_uniform(rng, 1, 5)))
        volume += part / (part.max() + 1e-9) * log_uniform(rng, 0.25, 1)
    return volume


def blurs(rng):
    """The true kernel, and the one that is assumed, which is often a little off."""
    error = 1 + rng.normal(0, 0.03) * (rng.random() < 0.3)
    if rng.random() < 0.3:  # as of a light sheet
        width = log_uniform(rng, 0.8, 2.5)
        widths = np.array([log_uniform(rng, 0.9, 4), width, width * rng.uniform(0.9, 1.1)])
        point = np.pad([[[1.0]]], [(int(3 * each) + 1,) * 2 for each in widths])
        return [ndimage.gaussian_filter(point, widths * e, mode="constant") for e in (1, error)]
    index = rng.choice([1, 1.33, 1.515])
    na, pinhole = index * rng.uniform(0.5, 0.95), rng.uniform(0.5, 2) * (rng.random() < 0.45)
    pixel_size = 0.5 / na * log_uniform(rng, 0.13, 0.4)
    z_step = 0.5 / (index - np.sqrt(index**2 - na**2)) * log_uniform(rng, 0.13, 0.5)
    reaches = (10, 12) if pinhole else (rng.integers(10, 28), rng.integers(16, 33))
    return [
        Microscope(na, 0.5 * each, index, pixel_size, z_step, pinhole or None).psf(*reaches)
        for each in (1, error)
    ]


def exercise(rng):
    """The evidence and the truth as channels, in units of the best round's error."""
    shape, around = (2 * rng.integers(11, 17), 56, 56), (3, 8, 8)
    truth = sample(rng, tuple(np.add(shape, np.multiply(2, around))))
    inside = tuple(slice(margin, -margin) for margin in around)
    if rng.random() < 0.7:  # the stack holds all of the sample
        truth = np.pad(truth[inside], [(margin, margin) for margin in around])
    true, assumed = (cut_to(psf, shape).astype(np.float32) for psf in blurs(rng))
    blurred = signal.fftconvolve(truth, true, "same")[inside].clip(0)
    photons = log_uniform(rng, 8, 6000)
    scale, glow = photons / (blurred.max() + 1e-9), photons * log_uniform(rng, 0.002, 0.15)
    read_noise = log_uniform(rng, 0.3, 4) if rng.random() < 0.85 else 2 * photons**0.5
    stack = rng.poisson(blurred * scale + glow) + rng.normal(100, read_noise, shape)
    exposure = measure_exposure([stack := stack.astype(np.float32)], assumed)
    light = (stack - exposure.floor) / exposure.peak
    rounds = Rounds(light, assumed, exposure)
    truth = (truth[inside] * scale + glow + 100 - exposure.floor) / exposure.peak
    error = min(np.std(estimate - truth) for estimate in rounds)
    channels = np.concatenate([rounds.evidence(), truth[None]], dtype=np.float32)
    channels[[0, -1]] /= error
    return channels


def crop(rng, volume):
    """The brighter of two."""
    starts = rng.integers(np.subtract(volume.shape[1:], CROP) + 1, size=(2, 3))
    parts = (volume[:, *map(slice, start, start + CROP)] for start in starts)
    part = max(parts, key=lambda each: each[-1].std())
    part = np.flip(part, tuple(1 + np.flatnonzero(rng.random(3) < 0.5)))
    return torch.from_numpy((part.swapaxes(2, 3) if rng.random() < 0.5 else part).copy())


def convolve(volume, weights, is_rectified):
    result = functional.conv3d(volume, weights, padding="same")
    return result.relu() if is_rectified else result


def first_weights(rng):
    if WEIGHTS.exists():
        return dict(np.load(WEIGHTS))
    weights = {
        name: rng.normal(0, (inputs * side**3) ** -0.5, (outputs, inputs, side, side, side))
        for name, (outputs, inputs, side) in refining.LAYERS.items()
    }
    return weights | {"last": weights["last"] / 100}


class Soap:
    """Adam along the principal axes of one layer's gradients, after Vyas et al.

    Neighbouring voxels are so alike that plain Adam learns several times more slowly.
    """

    def __init__(self, weights):
        self.matrix, self.steps = weights.detach().view(len(weights), -1), 0
        self.mean, self.squares = torch.zeros_like(self.matrix), torch.zeros_like(self.matrix)
        self.products = [torch.zeros(side, side) for side in self.matrix.shape]

    def step(self, gradient, rate):
        gradient = gradient.reshape(self.matrix.shape)
        for product, each in zip(self.products, (gradient, gradient.T), strict=True):
            product.lerp_(each @ each.T, 0.01)
        if self.steps % 40 == 0 or self.steps in (4, 12):
            self.axes = [torch.linalg.eigh(each.double())[1].float() for each in self.products]
        left, right = self.axes
        self.steps += 1
        self.mean.lerp_(gradient, 0.1)
        self.squares.lerp_((left.T @ gradient @ right).square(), max(0.02, 1 / self.steps))
        turned = left.T @ self.mean @ right / (self.squares.sqrt() + 1e-8)
        self.matrix -= rate * left @ turned.clip(-1, 1) @ right.T


def train(volumes, steps, rng):
    weights = {
        name: torch.tensor(each, dtype=torch.float32, requires_grad=True)
        for name, each in first_weights(rng).items()
    }
    optimisers = [Soap(each) for each in weights.values()]
    network = torch.vmap(lambda evidence: refining.network(evidence, weights, convolve, torch))
    recent = 0.0
    for step in (bar := trange(steps, mininterval=10)):
        batch = torch.stack([crop(rng, volumes[i]) for i in rng.integers(len(volumes), size=BATCH)])
        errors = (network(batch[:, :-1]) - batch[:, -1]).square().mean((1, 2, 3))
        loss = (errors + 0.3).log().mean()  # as decibels, but nearly empty crops count less
        gradients = torch.autograd.grad(loss, [*weights.values()])
        for optimiser, gradient in zip(optimisers, gradients, strict=True):
            optimiser.step(gradient, RATE * min(step / 50, 1 - step / steps))
        recent += (loss.item() - recent) / min(step + 1, 200)
        bar.set_postfix(loss=recent, refresh=False)
        if step % 200 == 0 or step == steps - 1:
            np.savez(WEIGHTS, **{name: each.detach().numpy() for name, each in weights.items()})


if __name__ == "__main__":
    torch.set_flush_denormal(True)
    rng = np.random.default_rng(0)
    train([exercise(rng) for _ in trange(VOLUMES)], int((sys.argv[1:] or [6000])[0]), rng)
