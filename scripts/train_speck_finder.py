"""Trains the finder of dust and scratches: python scripts/train_speck_finder.py DATA OUT MINUTES

To include the result, copy it over sparsestudio/engine/finding/specks.npz.
"""

import sys
import time
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from sparsestudio.engine.finding.speck_network import LAYERS, RANGE, logits
from sparsestudio.engine.models.cascade.training.crops import Crops, clean_pieces
from sparsestudio.engine.models.cascade.training.specks import Specks
from sparsestudio.engine.models.cascade.training.trainer import orthogonalised
from sparsestudio.files.pictures.reading import read_picture

SIDE, CROPS, DRAWN = 64, 16, 128  # crops are drawn many at a time, and each is used twice
RATE, WEIGHT_DECAY = 0.02, 0.02


class Finder(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleDict()
        for name, (inputs, outputs, size, stride) in LAYERS.items():
            convolution = nn.Conv2d(inputs, outputs, size, stride, (size - stride) // 2, bias=False)
            self.layers[name + "_"] = nn.Sequential(convolution, nn.BatchNorm2d(outputs))
        with torch.no_grad():
            first = self.layers["first_"][0].weight
            first[4:] -= first[4:].mean(dim=(2, 3), keepdim=True)  # most begin blind to brightness
            self.layers["last_"][1].bias.fill_(-5)  # marks are rare

    def layer(self, name, features):
        result = self.layers[name + "_"](features)
        return result if name == "last" else result.relu_()

    def forward(self, crops):
        blocks = logits(crops, self.layer, lambda x: functional.interpolate(x, scale_factor=2))
        return functional.pixel_shuffle(blocks, 2)

    def arrays(self):
        """With each normalisation folded into its convolution."""
        arrays = {}
        for name in LAYERS:
            convolution, norm = self.layers[name + "_"]
            scale = norm.weight / (norm.running_var + norm.eps).sqrt()
            arrays[name] = convolution.weight.permute(2, 3, 1, 0) * scale
            arrays[f"{name}.bias"] = norm.bias - norm.running_mean * scale
        return {name: array.detach().half().numpy() for name, array in arrays.items()}


def batches(data):
    photos = sorted((data / "train-photos").iterdir())
    del photos[::12]  # held back for measuring
    photos += [*(data / "train-colour").iterdir(), *(data / "train-screens").iterdir()]
    planes = [read_picture(path).image.planes[0] for path in sorted(photos)]
    crops, exercise = Crops(clean_pieces(planes, 1, SIDE), SIDE, False), Specks(SIDE)
    while True:
        marked, is_mark, is_scored = exercise(crops.draw(DRAWN))
        drawn = torch.stack([marked.clip(*RANGE), is_mark.float(), is_scored.float()])
        for turned in (drawn, drawn.mT.flip(-1)):
            yield from turned[:, torch.randperm(DRAWN)].split(CROPS, dim=1)


def train(data, out, seconds):
    """Muon for the convolutions, and Adam for the rest. The rate falls to zero over the time."""
    finder, start = Finder().to(memory_format=torch.channels_last), None
    matrices = [weight for weight in finder.parameters() if weight.ndim == 4]
    momenta = [torch.zeros_like(weight) for weight in matrices]
    adam = torch.optim.Adam([weight for weight in finder.parameters() if weight.ndim == 1])
    is_quick_in_16_bits, losses = torch.cpu._is_avx512_bf16_supported(), []
    for step, (marked, is_mark, is_scored) in enumerate(batches(data), 1):
        start = start or time.monotonic()
        if (left := 1 - (time.monotonic() - start) / seconds) <= 0:
            break
        rate = RATE * min(1, step / 50, left / 0.8)
        with torch.autocast("cpu", torch.bfloat16, is_quick_in_16_bits):
            guess = finder(marked)
        loss = functional.binary_cross_entropy_with_logits(guess.float(), is_mark, is_scored)
        finder.zero_grad()
        loss.backward()
        adam.param_groups[0]["lr"] = rate
        adam.step()
        with torch.no_grad():
            for weight, momentum in zip(matrices, momenta, strict=True):
                ahead = weight.grad.lerp(momentum.lerp_(weight.grad, 0.1), 0.9)
                weight -= rate * (orthogonalised(ahead.flatten(1)).view(weight.shape))
                weight *= 1 - rate * WEIGHT_DECAY
        losses.append(loss.item())
        if step % 300 == 0:
            print(f"step {step}, {left:.0%} left: loss {np.mean(losses[-300:]):.4f}", flush=True)
            np.savez(out, **finder.arrays())
    np.savez(out, **finder.arrays())


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    train(Path(sys.argv[1]), sys.argv[2], 60 * float(sys.argv[3]))
