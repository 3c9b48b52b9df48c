"""Deconvolving Z stacks, beside Richardson–Lucy; and the optics, beside psfmodels.

python benchmarks/volumes.py DATA [quality] [cut_off] [optics] [bead] [large]
"""

import resource
import time
from itertools import product

import made_volumes
import numpy as np
import tifffile
from common import data, report, run
from scipy import fft, ndimage

import sparsestudio as ss
from sparsestudio.engine.restoring.volumes.optics import Microscope, psf_of

SHAPE = (36, 88, 88)
PSFS = {
    "widefield": Microscope(1.4, 0.52, 1.515, 0.065, 0.15).psf(19, 32),
    "confocal": psf_of(Microscope(1.2, 0.6, 1.333, 0.08, 0.2, pinhole=1)),
    "Gaussian": ndimage.gaussian_filter(
        np.pad([[[1.0]]], [(12, 12), (6, 6), (6, 6)]), (3, 1.5, 1.5)
    ),
}


def decibels(truth, result):
    return 10 * np.log10(truth.max() ** 2 / np.mean((result - truth) ** 2))


def richardson_lucy(counts, psf, glow, truth, around):
    """Its best score, with the round and the seconds that it took.

    It has every advantage: it is told the glow, how far the sample reaches `around` the stack, and
    when to stop.
    """
    started = time.process_time()
    seen, counts = (np.pad(each, around).astype("f4") for each in (np.ones_like(counts), counts))
    shape = [
        fft.next_fast_len(int(side), True) for side in np.add(truth.shape, np.array(psf.shape) // 2)
    ]
    shape = np.maximum(shape, counts.shape).tolist()
    kernel = np.zeros(shape, np.float32)
    kernel[*map(slice, psf.shape)] = psf
    blur = fft.rfftn(np.roll(kernel, [-(side // 2) for side in psf.shape], (0, 1, 2)))
    adjoint = blur.conj()

    def filtered(volume, transfer):
        return fft.irfftn(fft.rfftn(volume, shape) * transfer, shape)[*map(slice, counts.shape)]

    seen, estimate = filtered(seen, adjoint).clip(1e-3), np.full_like(counts, counts.mean())
    best, spent = (-np.inf, 0, 0), 0
    for done in range(1, 1000):
        estimate *= filtered(counts / (filtered(estimate, blur) + glow), adjoint) / seen
        np.maximum(estimate, 1e-9, out=estimate)
        spent += time.process_time() - started
        best = max(best, (decibels(truth, within(estimate, around) + glow), done, spent))
        if done > best[1] + 5:
            break
        started = time.process_time()
    return best


def within(volume, around):
    return volume[*(slice(a, side - b) for side, (a, b) in zip(volume.shape, around, strict=True))]


def compare(around):
    """The stack has a camera's gain and offset, which only Richardson–Lucy is told."""
    ss.deblur(np.random.default_rng(0).random((8, 16, 16)), PSFS["Gaussian"], axes="ZYX")
    cases = [
        *product([made_volumes.filaments_and_blobs], PSFS, (20, 200, 2000)),
        *product([made_volumes.cells], PSFS, [200]),
    ]
    for seed, (made, name, photons) in enumerate(cases):
        rng, psf = np.random.default_rng(seed), PSFS[name]
        sample = made(tuple(SHAPE + np.sum(around, axis=1)), rng)
        truth, counts = (
            within(each, around) for each in made_volumes.recorded(sample, psf, photons, rng)
        )
        glow = made_volumes.GLOW * photons
        peer, rounds, peers_time = richardson_lucy(counts, psf, glow, truth, around)
        started = time.process_time()
        result = (ss.deblur((100 + 2 * counts).astype(np.uint16), psf, axes="ZYX") - 100) / 2
        spent = time.process_time() - started
        report(
            f"{made.__name__.replace('_', ' ')}, {name}, {photons} photons",
            f"{decibels(truth, result) - peer:+.2f} dB in {spent:.2f} s",
            f"+0.7 on {peer:.2f} dB in {peers_time:.2f} s ({rounds} rounds); "
            f"light {result.sum() / truth.sum():.3f} of the truth's",
        )


def quality():
    """The sample goes on beyond the field of view."""
    compare([(0, 0), (12, 12), (12, 12)])


def cut_off():
    """The sample ends at the stack's faces, which only Richardson–Lucy is told."""
    compare([(0, 0)] * 3)


def optics():
    import psfmodels

    for na, index in ((1.4, 1.515), (1.2, 1.333), (0.75, 1.0)):
        ours = Microscope(na, 0.52, index, 0.09 / na, 0.3 / na**2).psf(15, 24)
        theirs = psfmodels.make_psf(
            31, 49, dxy=0.09 / na, dz=0.3 / na**2, NA=na, wvl=0.52, ns=index, ni=index, ni0=index
        )
        error = np.abs(ours - theirs / theirs.sum()).max() / ours.max()
        report(
            f"Widefield, NA {na}: greatest difference from psfmodels", f"{error:.2%} of the peak"
        )


def bead():
    """A measured bead, deconvolved by itself, should become a point that holds its light."""
    stack = tifffile.imread(data() / "sequences/lattice-psf.tif")
    for name, volume in (
        ("as measured", stack),
        ("deconvolved", ss.deblur(stack, stack, axes="ZYX")),
    ):
        light = volume - np.median(volume)
        z, y, x = np.unravel_index(light.argmax(), light.shape)
        widths = [int(np.sum(line > light.max() / 2)) for line in (light[:, y, x], light[z, y])]
        report(
            f"The bead {name}: voxels over half its peak, Z and X",
            f"{widths}",
            f"sum {volume.sum():.4g}",
        )


def large():
    """Run it by itself, as the memory is the greatest that the process has had."""
    rng = np.random.default_rng(0)
    made = made_volumes.filaments_and_blobs((64, 128, 128), rng)
    counts = made_volumes.recorded(made, PSFS["confocal"], 200, rng)[1].astype(np.uint16)
    for kind in ("confocal", "widefield"):
        started = time.process_time()
        ss.deblur(
            np.tile(counts, (1, 4, 4)), axes="ZYX", microscope=kind,
            na=1.2, wavelength=600, pixel_size=0.08, z_step=0.2,
        )  # fmt: skip
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        report(f"512×512×64, {kind}", f"{time.process_time() - started:.0f} s, {memory:.2f} GiB")


if __name__ == "__main__":
    run(quality, cut_off, optics, bead, large)
