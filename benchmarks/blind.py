"""Deblurring with no blur given, and `restore` with nothing set."""

import io
import warnings
from itertools import cycle, product

import numpy as np
import PIL.Image
from common import data, noisy, pictures, read, report, run
from scipy import ndimage
from scipy.signal import fftconvolve

import sparsestudio as ss
from sparsestudio.engine.evaluation.scores import psnr
from sparsestudio.engine.restoring.blur_kernels import along, gaussian

BORDER, FURTHEST = 15, 5


def _at_best_shift(sharp, result):
    """Levin's protocol: shifts in quarters of a pixel, of which the best are tried in turn."""
    inner = (slice(BORDER, -BORDER),) * 2

    def score(shift):
        return psnr(sharp[inner], ndimage.shift(result, shift, order=1)[inner])

    whole = max(product(range(-FURTHEST, FURTHEST + 1), repeat=2), key=score)
    quarters = np.add(whole, [*product(np.arange(-3, 4) / 4, repeat=2)])
    return max(map(score, quarters.clip(-FURTHEST, FURTHEST)))


def levin():
    scores = []
    for picture, kernel in product(range(1, 5), range(1, 9)):
        sharp, shot = (
            read(f"levin/{picture}-{kernel}-{name}.png") for name in ("sharp", "blurred")
        )
        kernels = None, np.load(data() / f"levin/kernel-{kernel}.npy")
        scores.append([_at_best_shift(sharp, ss.deblur(shot, psf).clip(0, 255)) for psf in kernels])
    figures = "{:.2f}, {:.2f} dB".format(*np.mean(scores, axis=0))
    report("Levin: kernel unknown, known", figures, "32.5, 34.5")


def _shake(rng, size):
    """A hand that drifts, is pulled back, and at times jerks."""
    speed, path = np.exp(2j * np.pi * rng.random()), [0j]
    for _ in range(400):
        speed += 0.08 * complex(*rng.standard_normal(2)) - 2e-4 * path[-1]
        speed *= -np.exp(0.7j * rng.standard_normal()) if rng.random() < 0.004 else 1
        speed /= max(1, abs(speed) / 1.5)
        path.append(path[-1] + speed)
    path = np.subtract(path, np.mean(path))
    path *= size / max(np.ptp(path.real), np.ptp(path.imag))
    return along(path.real, path.imag)


def _gains(title, kernels, target):
    gains = []
    for seed, (whole, psf) in enumerate(zip(pictures("cbsd68")[::4], cycle(kernels), strict=False)):
        frame = tuple(slice(side // 2, -(side // 2)) for side in psf.shape)
        clean, shot = (
            whole[frame],
            noisy(fftconvolve(whole, psf[..., None], "valid", (0, 1)), 2, seed),
        )
        gains.append([psnr(clean, ss.deblur(shot, k)) - psnr(clean, shot) for k in (None, psf)])
    (found, known), worst = np.mean(gains, axis=0), np.min(gains, axis=0)[0]
    report(f"{title}: found, worst, known", f"{found:+.2f}, {worst:+.2f}, {known:+.2f} dB", target)


def shakes():
    rng = np.random.default_rng(0)
    _gains(
        "Shakes of 9 to 29 pixels", [_shake(rng, size) for size in range(9, 30)][::2], "+4.5, -0.2"
    )


def soft_focus():
    _gains("Gaussians of 0.9 to 2", map(gaussian, (0.9, 1.2, 1.6, 2)), "+2.2, -0.2")


def sharp():
    cleans = pictures("cbsd68") + pictures("urban20") + pictures("set5")
    scores = np.array([psnr(clean, ss.deblur(clean)) for clean in cleans])
    report(
        "Sharp photos below 40 dB; the least",
        f"{sum(scores < 40)} of {len(scores)}; {min(scores):.1f}",
        "0",
    )


def _saved(pixels, quality):
    PIL.Image.fromarray(_bytes(pixels)).save(file := io.BytesIO(), "JPEG", quality=quality)
    return np.asarray(PIL.Image.open(file))


def _bytes(pixels):
    return np.rint(pixels).clip(0, 255).astype(np.uint8)


def automatic():
    def soft(clean):
        return ndimage.gaussian_filter(clean, (1.6, 1.6, 0))

    cleans = pictures("cbsd68")[1::7]
    for name, damaged, target in (
        ("noise", lambda clean: _bytes(noisy(clean, 15)), "+6"),
        ("JPEG", lambda clean: _saved(clean, 25), "+1"),
        ("soft focus", lambda clean: _bytes(soft(clean)), "+1.5"),
        ("a mixture", lambda clean: _saved(noisy(soft(clean), 8), 70), "+1"),
    ):
        shots = zip(cleans, map(damaged, cleans), strict=True)
        gains = [psnr(clean, ss.restore(shot)) - psnr(clean, shot) for clean, shot in shots]
        report(
            f"Restore, {name}: mean, worst", f"{np.mean(gains):+.2f}, {min(gains):+.2f} dB", target
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)  # about pictures that stay unchanged
    run(levin, shakes, soft_focus, sharp, automatic)
