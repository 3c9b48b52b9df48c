"""Finding dust and scratches. The marks are made here in other ways than those used in training."""

import numpy as np
import PIL.Image
from common import data, read, report, run
from scipy import ndimage
from skimage import data as samples

import sparsestudio as ss

FRINGE = 2  # pixels around a mark, which may be masked or not


def curve(shape, length, bend, rng):
    """Each pixel's distance to a random parabola."""
    t = np.linspace(-0.5, 0.5, int(4 * length))
    points = (t + 1j * bend * t**2) * length * np.exp(2j * np.pi * rng.random())
    places = np.rint(np.column_stack([points.real, points.imag]) + rng.random(2) * shape)
    is_off = np.ones(shape, bool)
    is_off[*places[((places >= 0) & (places < shape)).all(axis=1)].astype(int).T] = False
    return ndimage.distance_transform_edt(is_off)


def covers(shape, rng, size):
    """How much of each pixel each mark covers: specks, fibres and scratches."""
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    for _ in range(round(shape[0] * shape[1] / (5000 * size**2))):
        (y, x), radius = rng.random(2) * shape, size * rng.uniform(1, 3.5)
        turned = (columns - x + 1j * (rows - y)) * np.exp(2j * np.pi * rng.random())
        yield (radius + 0.5 - np.hypot(turned.real, turned.imag * rng.uniform(1, 1.6))).clip(0, 1)
    for length, bend in [(30, 2.0)] * 4 + [(250, 0.15)] * 3:
        distance = curve(shape, size * length * rng.uniform(0.5, 1.5), bend * rng.normal(), rng)
        yield (size * rng.uniform(0.5, 1.3) + 0.5 - distance).clip(0, 1)


def damaged(clean, seed, size=1):
    """The photograph with grain and marks; where those can be seen; and all that they touch."""
    rng, shape = np.random.default_rng(seed), clean.shape[:2]
    grain = ndimage.gaussian_filter(rng.standard_normal(shape), rng.uniform(0.3, 0.8))
    grainy = np.atleast_3d(clean) + (rng.uniform(3, 9) * grain / grain.std())[..., None]
    marked, is_touched = grainy.copy(), np.zeros(shape, bool)
    for cover in covers(shape, rng, size):
        ink = rng.uniform(225, 255) if rng.random() < 0.7 else rng.uniform(0, 30)
        is_touched |= (under := cover > 0)
        marked[under] += rng.uniform(0.6, 1) * cover[under, None] * (ink - marked[under])
    is_seen = np.abs(marked - grainy).mean(axis=2) > 30  # white on white is no mark
    return marked.clip(0, 255).astype(np.uint8), is_seen, is_touched


def score(title, cleans, size=1):
    rows = []
    for seed, clean in enumerate(cleans):
        marked, is_seen, is_touched = damaged(clean, seed, size)
        found = ss.find_specks(marked)
        rest = ~ndimage.binary_dilation(is_touched, np.ones((3, 3)), FRINGE)
        rows.append([100 * found[each].mean() for each in (is_seen, rest, ~is_touched)])
    seen, wrong, with_fringe = np.mean(rows, axis=0)
    report(f"{title}: found, rest marked", f"{seen:.1f} %, {wrong:.2f} %", "90 %, under 0.3 %")
    report("  with the marks' fringes", f"{with_fringe:.2f} %")


def held_back():
    return [read(path)[:512, :512] for path in sorted((data() / "train-photos").iterdir())[::12]]


def made():
    score("held-back photographs", held_back())
    score("every third of BSD68", map(read, sorted((data() / "bsd68").iterdir())[::3]))


def large():
    """As scans of three times the resolution, whose dust is three times as large."""
    photos = (PIL.Image.fromarray(photo.astype(np.uint8)) for photo in held_back()[1:20:7])
    score("large scans", (np.asarray(each.resize((1536, 1536))) for each in photos), size=3)


def innocent():
    faces = np.load(data() / "faces/lfwcrop-grey-4000.npz")["faces"][3600:3800]
    touched = np.mean([ss.find_specks(face)[8:28].any() for face in faces])
    report("faces with anything marked around the eyes", f"{100 * touched:.1f} %")
    for name in ("hubble_deep_field", "page", "text", "astronaut"):
        report(f"{name}: marked", f"{100 * ss.find_specks(getattr(samples, name)()).mean():.2f} %")


if __name__ == "__main__":
    run(made, large, innocent)
