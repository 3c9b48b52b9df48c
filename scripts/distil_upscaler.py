"""Trains the upscaler on a slower one's results: python scripts/distil_upscaler.py DATA TEACHER OUT STEPS

Most of what a shrunk picture has lost cannot be guessed, and only adds noise to the gradients. A
teacher's results lack that part, so the small batches of a processor go much further. TEACHER is a
cascade, such as release 0.2.0's. Training goes on from OUT, or else from the included cascade.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import PIL.Image
import torch
from tqdm import tqdm, trange
from train_cascade import sources

import sparsestudio as ss
from sparsestudio.engine.models.cascade.model import Cascade
from sparsestudio.engine.models.cascade.training.crops import SCALES, clean_pieces, fair_split
from sparsestudio.engine.models.cascade.training.trainer import Trainer
from sparsestudio.engine.models.cascade.training.upscaling import DRAWN_SHARE, Upscaling
from sparsestudio.files import library
from sparsestudio.files.finding import find_pictures
from sparsestudio.files.models import save_model
from sparsestudio.files.pictures.reading import read_picture

CROPS, SIDE, RATE = 6, 96, 0.005
LESSON_SIDES = {2: 160, 3: 204, 4: 416}  # at most, by factor
TRUTH = 0.2  # its share in a target


def resized(pixels, shape):
    return np.asarray(PIL.Image.fromarray(pixels).resize(shape[::-1], PIL.Image.Resampling.BICUBIC))


def window(shape, sides, step, rng):
    """A random one, which starts on multiples of the step."""
    firsts = step * rng.integers(np.subtract(shape, sides) // step + 1)
    return tuple(map(slice, firsts, firsts + sides))


def lesson(piece, factor, teacher, rng):
    """A part of the piece, and what the teacher makes of its shrunk copy."""
    scale = rng.choice(list(SCALES), p=list(SCALES.values()))
    truth = resized(piece, [max(SIDE, round(side * scale)) for side in piece.shape])
    small = np.minimum(truth.shape, LESSON_SIDES[factor]) // factor
    truth = truth[window(truth.shape, small * factor, 1, rng)]
    guess = ss.upscale(resized(truth, small.tolist()), factor, sigma=0, model=teacher)
    return np.stack([truth, guess]).astype(np.float16)


class Distilling(Upscaling):
    """At whole factors, the photographs give way to the teacher's results."""

    def __init__(self, lessons):
        super().__init__(SIDE)
        self.lessons, self.rng = lessons, np.random.default_rng()

    def __call__(self, crops):
        photos, grounds = fair_split(crops, (1 - DRAWN_SHARE, DRAWN_SHARE))
        chosen, lost = torch.randint(len(self.factors), (len(crops),)), torch.zeros(len(crops))
        for at, factor in enumerate(self.factors[chosen[: len(photos)]].tolist()):
            if factor in self.lessons:
                truth, guess = max((self.crop(int(factor)) for _ in range(2)), key=self.promise)
                photos[at, 0, : len(truth), : len(truth)] = guess.lerp(truth, TRUTH)
                lost[at] = ((guess - truth) * (1 - TRUTH)).square().sum() / SIDE**2
        batch = self.posed(photos, grounds, chosen)
        # So that a crop weighs as much as it does in the PSNR.
        return replace(batch, tolerance=(batch.tolerance**2 + lost[:, None, None, None]).sqrt())

    def crop(self, factor):
        pair = self.lessons[factor][self.rng.integers(len(self.lessons[factor]))]
        pair = pair[:, *window(pair.shape[1:], SIDE // 4 * factor, factor, self.rng)]
        pair = np.rot90(pair[..., :: self.rng.choice([-1, 1])], self.rng.integers(4), (1, 2))
        return torch.tensor(pair.astype(np.float32))

    @staticmethod
    def promise(pair):
        """High where the teacher draws fine detail, and is right."""
        truth, guess = pair
        detail = sum(guess.diff(2, axis).square().mean() for axis in (0, 1))
        return detail / ((guess - truth).square().mean() + 0.008**2)


def rate_at(step, progress):
    return RATE * min(1, (step + 1) / 100) * min(1, (1 - progress) / 0.7)


def distil(data, teacher, out, steps):
    files = find_pictures([each for each in sources(data, "upscale") if isinstance(each, Path)])
    planes = [plane for file in files for plane in read_picture(file).image.planes]
    pieces, rng = clean_pieces(planes, 1, SIDE), np.random.default_rng(0)
    model = library.load(out if out.exists() else "cascade")
    network, entries = model.networks["upscale"], model.record["networks"]
    trainer = Trainer(
        "upscale", network.layout, network.weights, (pieces, pieces), (CROPS, SIDE), 0
    )
    trainer.exercise = Distilling({
        factor: [lesson(piece[0], factor, teacher, rng) for piece in tqdm(pieces[:steps])]
        for factor in LESSON_SIDES
    })  # fmt: skip
    for step in trange(steps):
        trainer.step(rate_at(step, step / steps))
    weights = {f"upscale.{name}": array for name, array in trainer.arrays().items()}
    entry = {**entries["upscale"], "iterations": entries["upscale"]["iterations"] + steps}
    record = {**model.record, "networks": {**entries, "upscale": entry}}
    save_model(Cascade({**model.arrays, **weights}, record), out)


if __name__ == "__main__":
    data, teacher, out, steps = sys.argv[1:]
    torch.set_flush_denormal(True)  # closed gates give tiny numbers, which are slow on a processor
    distil(Path(data), ss.load_model(teacher), Path(out), int(steps))
