"""Makes the sample pictures from those that scikit-image ships; samples.toml has the credits."""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage, signal
from skimage import data

from sparsestudio.engine.restoring.blur_kernels import motion
from sparsestudio.files.samples import FOLDER

TRAINING, PAIRS = FOLDER / "training", FOLDER / "pairs"
rng = np.random.default_rng(0)


def save(pixels, path):
    Image.fromarray(np.clip(np.rint(pixels), 0, 255).astype(np.uint8)).save(path, optimize=True)


def high_iso(photo):
    fine = ndimage.gaussian_filter(rng.standard_normal(photo.shape[:2]), 0.5)[..., None]
    blotches = ndimage.gaussian_filter(rng.standard_normal(photo.shape), (1.2, 1.2, 0))
    return photo + 20 * fine + 36 * blotches


def scratches(size):
    mask = Image.new("L", size)
    pen = ImageDraw.Draw(mask)
    for _ in range(9):
        headings = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(0, 0.06, 40))
        path = rng.uniform(0, size) + 6 * np.cumsum([np.cos(headings), np.sin(headings)], axis=1).T
        pen.line(path.ravel().tolist(), fill=255, width=int(rng.integers(2, 5)))
    for centre in rng.uniform(0, size, (40, 2)):
        pen.circle(centre.tolist(), rng.uniform(1, 4), fill=255)
    return np.asarray(mask)


TRAINING.mkdir(exist_ok=True)
save(high_iso(data.astronaut()), FOLDER / "astronaut.png")
mask = scratches(data.chelsea().shape[1::-1])
save(np.where(mask[..., None], 240, data.chelsea()), FOLDER / "cat.png")
save(mask, FOLDER / "cat-mask.png")
save(
    np.asarray(Image.fromarray(data.coffee()).resize((200, 133), Image.BICUBIC)),
    FOLDER / "coffee.png",
)
shaken = signal.fftconvolve(data.rocket(), motion(15, 20)[..., None], "valid")
save(shaken + rng.normal(0, 1, shaken.shape), FOLDER / "rocket.png")
for name in ("camera", "astronaut", "coffee", "chelsea"):
    save(np.asarray(Image.fromarray(getattr(data, name)()).convert("L")), TRAINING / f"{name}.png")

PAIRS.mkdir(exist_ok=True)
colour, _, disparity = (part[:496, :736] for part in data.stereo_motorcycle())
# The focal length, baseline and offset that scikit-image gives for this pair.
millimetres = np.nan_to_num(994.978 * 193.001 / (disparity + 31.086)).round().astype(np.uint16)
Image.fromarray(colour).save(PAIRS / "motorcycle-colour.jpg", quality=92)
Image.fromarray(millimetres).save(PAIRS / "motorcycle-depth.png", optimize=True)
Image.fromarray(millimetres[2::4, 2::4]).save(FOLDER / "motorcycle-depth.png", optimize=True)
