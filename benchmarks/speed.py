"""Denoising 512×512 beside the bm3d package and a network of DnCNN's shape; and a result of
1536×1024 beside the fastest networks. `MODEL=file` in the environment times another cascade there.
"""

import os
import time
from itertools import pairwise, product

import numpy as np
from common import bicubic, noisy, read, report, run, seconds
from scipy.signal import fftconvolve

import sparsestudio as ss
from sparsestudio.engine.restoring.blur_kernels import shake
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


def _large():
    return np.tile(read("set5/baby.png"), (2, 3, 1))


def _in_turns(what, ours, peers, target, turns=3):
    """Each runs in turn, so that both meet the same load. Processor time hardly minds that load."""
    times = np.zeros((turns + 1, 2, 2))
    for turn, (side, work) in product(range(turns + 1), enumerate((ours, peers))):
        started = np.array([time.perf_counter(), time.process_time()])
        work()
        times[turn, :, side] = [time.perf_counter(), time.process_time()] - started
    clock, processor = (
        f"{a:.2f} s, {b:.2f} s: {b / a:.2f}×" for a, b in np.median(times[1:], axis=0)
    )
    report(what, clock, target)
    report("  in processor time", processor)


def against_ffdnet():
    from peers import ffdnet

    model, shot = ss.load_model(os.environ.get("MODEL", "cascade")), noisy(_large(), 25)
    peer = ffdnet(shot.shape[:2])
    _in_turns(
        "Denoising, beside FFDNet",
        lambda: ss.denoise(shot, 25, model),
        lambda: peer(shot / 255),
        "1.4×, aim 2.5×",
    )


def deblurring():
    from peers import ffdnet

    psf = shake(np.random.default_rng(0), 10).astype(np.float32)
    shot = noisy(fftconvolve(_large(), psf[..., None], "same", (0, 1)), 2)
    peer = ffdnet(shot.shape[:2])
    unit = seconds(lambda: peer(shot / 255), 2)
    for name, work, target in (
        ("Deblurring", lambda: ss.deblur(shot, psf), "2, aim 1"),
        ("Finding the blur", lambda: ss.estimate_blur(shot), "4, aim 2"),
    ):
        taken = seconds(work, 1)
        report(f"{name}, in FFDNet's times", f"{taken:.1f} s, {taken / unit:.1f}", target)


def against_span():
    from peers import span

    model, small = ss.load_model(os.environ.get("MODEL", "cascade")), bicubic(_large(), (256, 384))
    peer = span(small.shape[:2])
    _in_turns(
        "Upscaling ×4, beside SPAN",
        lambda: ss.upscale(small, 4, model, sigma=0),
        lambda: peer(small / 255),
        "0.3×, aim 1×",
    )


if __name__ == "__main__":
    run(against_bm3d, against_dncnn, against_ffdnet, deblurring, against_span)
