"""The default model on the usual test sets, and on real noise."""

import io
import warnings
from itertools import cycle

import numpy as np
import PIL.Image
from common import data, denoising, mean_psnr, noisy, pictures, read, remade, report, run
from scipy.signal import fftconvolve

import sparsestudio as ss
from sparsestudio.engine.evaluation.scores import psnr
from sparsestudio.engine.restoring.blur_kernels import disc, gaussian, motion


def white_noise():
    for folder, targets in (("bsd68", {15: 31.58, 25: 29.10, 50: 26.15}), ("cbsd68", {25: 31.05})):
        cleans = pictures(folder)
        for sigma, target in targets.items():
            given, measured = (
                denoising(cleans, sigma, None, is_given) for is_given in (True, False)
            )
            report(
                f"{folder}, σ = {sigma}: given, measured",
                f"{given:.2f}, {measured:.2f} dB",
                f"{target}",
            )


def repeated_structure():
    for name, cleans, target in (
        ("urban20", pictures("urban20"), "31.35, aim 31.9"),
        ("Barbara", pictures("standard", ["barbara"]), "30.8, aim 31.3"),
    ):
        report(f"{name}, σ = 25", f"{denoising(cleans, 25, None):.2f} dB", target)


def _pairs(folder):
    for path in sorted((data() / "real-noise" / folder).glob("*-noisy.png")):
        yield read(str(path).replace("-noisy", "-clean")), ss.read(path).image.pixels


def cameras():
    scores = np.array(
        [(psnr(clean, shot), psnr(clean, ss.denoise(shot))) for clean, shot in _pairs("cc")]
    )
    report(
        "real-noise/cc: input, result",
        "{:.2f}, {:.2f} dB".format(*scores.mean(axis=0)),
        "37.3, aim 38.0",
    )
    report("real-noise/cc: smallest gain", f"{np.diff(scores).min():.2f} dB")


def phones():
    scores = [(psnr(clean, shot), psnr(clean, ss.denoise(shot))) for clean, shot in _pairs("sidd")]
    figures = "{:.2f}, {:.2f} dB".format(*np.mean(scores, axis=0))
    report("real-noise/sidd: input, result", figures, "36.6, aim 38")


def _saved(pixels, quality):
    PIL.Image.fromarray(pixels.round().astype(np.uint8)).save(
        file := io.BytesIO(), "JPEG", quality=quality
    )
    return np.asarray(PIL.Image.open(file))


def compression():
    for quality, target in {10: "29.40, aim 29.9", 30: "32.91, aim 33.4"}.items():
        shots = [(clean, _saved(clean, quality)) for clean in pictures("classic5")]
        scores = [(psnr(clean, shot), psnr(clean, ss.denoise(shot))) for clean, shot in shots]
        figures = "{:.2f}, {:.2f} dB".format(*np.mean(scores, axis=0))
        report(f"Classic5, quality {quality}: input, result", figures, target)


def microscopes():
    from bm3d import bm3d

    for clean, shot in _pairs("fmd"):
        tried = ss.measure_noise(shot) * 1.25 ** np.arange(-1, 6)
        best = max(psnr(clean, bm3d(shot.astype(float), sigma)) for sigma in tried)
        report(
            "real-noise/fmd: ours, bm3d at its best σ",
            f"{psnr(clean, ss.denoise(shot)):.2f}, {best:.2f} dB",
        )


def clean_photographs():
    for folder in ("bsd68", "cbsd68", "set5", "standard"):
        scores = [psnr(clean, ss.denoise(clean)) for clean in pictures(folder)]
        report(
            f"{folder} against itself: median, least",
            f"{np.median(scores):.1f}, {min(scores):.1f} dB",
            "40",
        )


def enlarging():
    for factor, target in {2: 36.9, 3: 33.2, 4: 30.9}.items():
        ours, bicubic = (
            mean_psnr(data() / "set5", "upscale", model, factor=factor) for model in (None, "none")
        )
        report(f"Set5 ×{factor}: ours, bicubic", f"{ours:.2f}, {bicubic:.2f} dB", f"{target}")


def filling():
    for percent in (20, 50, 80, 90):
        target = "29.75, aim 30.5" if percent == 80 else ""
        report(
            f"inpainting, {percent} % missing",
            f"{remade('5.3', 'cascade', missing=percent)['cascade']:.2f} dB",
            target,
        )


def _wiener(blurred, psf, balance):
    mirrored = np.block([[blurred, blurred[:, ::-1]], [blurred[::-1], blurred[::-1, ::-1]]])
    centred = np.pad(
        psf, [(0, whole - side) for whole, side in zip(mirrored.shape, psf.shape, strict=True)]
    )
    response = np.fft.rfft2(np.roll(centred, [-(side // 2) for side in psf.shape], (0, 1)))
    rows, columns = np.fft.fftfreq(len(mirrored))[:, None], np.fft.rfftfreq(mirrored.shape[1])
    roughness = (4 * np.sin(np.pi * rows) ** 2 + 4 * np.sin(np.pi * columns) ** 2) ** 2
    spectrum = (
        np.fft.rfft2(mirrored) * response.conj() / (np.abs(response) ** 2 + balance * roughness)
    )
    return np.fft.irfft2(spectrum, mirrored.shape)[: blurred.shape[0], : blurred.shape[1]]


def deblurring():
    """Straight motion of 11 to 23 pixels at 1 % noise, cut from the larger blurred picture."""
    scores = []
    for index, whole in enumerate(
        pictures("standard", ("lena", "barbara", "boat", "man", "couple"))
    ):
        psf = motion(11 + 3 * index, 20 + 33 * index)
        frame = (slice(96, 416),) * 2
        clean, blurred = whole[frame], noisy(fftconvolve(whole, psf, "same")[frame], 2.55, index)
        best = max(
            psnr(clean, _wiener(blurred, psf, balance)) for balance in np.geomspace(1e-4, 10, 21)
        )
        scores.append(
            [best, *(psnr(clean, ss.deblur(blurred, psf, model)) for model in (None, "goal"))]
        )
    figures = "{:.2f}, {:.2f}, {:.2f} dB".format(*np.mean(scores, axis=0))
    report("motion deblurring: best Wiener, cascade, goal", figures, "5 dB over Wiener")


def deblurring_jpegs():
    """Colour pictures without noise, blurred and then saved at quality 85."""
    scores = []
    for whole, psf in zip(pictures("cbsd68")[:12], cycle([disc(4), motion(15, 30), gaussian(1.5)])):
        frame = (slice(16, -16),) * 2
        shot = _saved(fftconvolve(whole, psf[..., None], "same")[frame], 85)
        scores.append([psnr(whole[frame], each) for each in (shot, ss.deblur(shot, psf))])
    report("blurred JPEGs: input, result", "{:.2f}, {:.2f} dB".format(*np.mean(scores, axis=0)))


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "No noise")
    run(
        white_noise,
        repeated_structure,
        cameras,
        phones,
        compression,
        microscopes,
        clean_photographs,
        enlarging,
        filling,
        deblurring,
        deblurring_jpegs,
    )
