"""Denoising 512×512 beside the bm3d package, and beside a network of DnCNN's shape."""

from itertools import pairwise

import numpy as np
from common import noisy, read, report, run, seconds

import sparsestudio as ss
from sparsestudio.files import library


def _compare(what, work, peer_seconds, target):
    ours = seconds(work, 9)
    report(what, f"{ours:.3f} s, {peer_seconds:.2f} s: {peer_seconds / ours:.1f}×", target)


def against_bm3d():
    import bm3d

    grey, colour = noisy(read("standard/lena.png"), 25), noisy(read("set5/baby.png"), 25)
    peer = seconds(lambda: bm3d.bm3d(grey, 25), 2)
    targets = {"cascade": "15×, aim 30×", "goal": "8×, aim 15×"}
    for name, included in library.included().items():
        if included.suits("denoise"):
            _compare(
                f"{name}, grey",
                lambda name=name: ss.denoise(grey, 25, name),
                peer,
                targets.get(name, "1×, aim 4×"),
            )
    peer = seconds(lambda: bm3d.bm3d_rgb(colour, 25), 2)
    _compare("cascade, colour", lambda: ss.denoise(colour, 25), peer, "10×, aim 20×")


def against_dncnn():
    import torch

    widths = [1, *[64] * 16, 1]
    layers = [torch.nn.Conv2d(a, b, 3, padding=1) for a, b in pairwise(widths)]
    network = torch.nn.Sequential(
        *(part for layer in layers for part in (layer, torch.nn.ReLU(True)))
    )
    network = network[:-1].to(memory_format=torch.channels_last)
    grey = noisy(read("standard/lena.png"), 25)
    with torch.inference_mode():
        peer = seconds(lambda: network(torch.from_numpy(grey[np.newaxis, np.newaxis])))
    _compare(
        "cascade, grey, beside DnCNN's shape", lambda: ss.denoise(grey, 25), peer, "3×, aim 6×"
    )


if __name__ == "__main__":
    run(against_bm3d, against_dncnn)
