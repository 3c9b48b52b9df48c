"""Textured fills: against the truth, against G'MIC (Debian's `gmic`), and what grain costs.

`textures` also saves fills.png in the current folder: the truth, our fill and G'MIC's two.
"""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageDraw
from common import pictures, read, report, run
from scipy import ndimage
from skimage import data as samples

import sparsestudio as ss
from sparsestudio.engine.evaluation.scores import psnr
from sparsestudio.engine.restoring import wide_holes

GMIC = {"matchpatch": ["inpaint_matchpatch[0]", "[1]"], "inpaint": ["inpaint[0]", "[1],15"]}


def disc(shape, x, y, radius=60):
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    return np.hypot(columns - x, rows - y) < radius


def scenes():
    """Each with the middle of its hole."""
    yield "grass", samples.grass(), 200, 300
    yield "brick", samples.brick(), 300, 220
    yield "gravel", samples.gravel(), 256, 256
    yield "water", read("cbsd68/bsd-300091.png"), 150, 190
    yield "foliage", read("cbsd68/bsd-108070.png"), 352, 130


def timed(work, *given):
    wide_holes._fills.clear()
    start = time.perf_counter()
    return work(*given), time.perf_counter() - start


def gmic(image, mask, command):
    with tempfile.TemporaryDirectory() as folder:
        ss.write(image, Path(folder, "in.png"))
        ss.write(mask * np.uint8(255), Path(folder, "mask.png"))
        line = ["gmic", "in.png", "mask.png", *command, "cut[0]", "0,255", "o[0]", "out.png"]
        subprocess.run(line, cwd=folder, check=True, capture_output=True)
        return ss.read(Path(folder, "out.png")).image.pixels


def roughness(image, mask):
    inside = ndimage.binary_erosion(mask, iterations=2)
    return ndimage.laplace(np.atleast_3d(image).mean(axis=2))[inside].std()


def textures():
    """G'MIC's time is without that of starting, reading and saving."""
    sheet = PIL.Image.new("RGB", (5 * 260, 4 * 260))
    for column, (name, truth, x, y) in enumerate(scenes()):
        truth, mask = truth.astype(np.uint8), disc(truth.shape, x, y)
        holed = (truth.T * ~mask.T).T
        ss.inpaint(holed, mask), gmic(holed, mask, [])  # warm up
        fills, idle = {"ours": timed(ss.inpaint, holed, mask)}, timed(gmic, holed, mask, [])[1]
        for title, command in GMIC.items():
            fill, seconds = timed(gmic, holed, mask, command)
            fills[f"G'MIC {title}"] = fill, seconds - idle
        for title, (fill, seconds) in fills.items():
            ratio = roughness(fill, mask) / roughness(truth, mask)
            target = "0.6 to 1.3; half of G'MIC's time" * (title == "ours")
            report(f"{name}, {title}: Laplacian, time", f"{ratio:.2f}, {seconds:.2f} s", target)
        for row, shown in enumerate([truth, *(fill for fill, _ in fills.values())]):
            part = PIL.Image.fromarray(shown).crop((x - 128, y - 128, x + 128, y + 128))
            sheet.paste(part, (260 * column, 260 * row))
    sheet.save("fills.png")


def marks(shape, kind, rng):
    canvas = PIL.Image.new("1", shape[::-1])
    pen = PIL.ImageDraw.Draw(canvas)
    if kind == "text":
        for top in range(0, shape[0], 36):
            pen.text((0, top), "The quick brown fox jumps over a lazy dog. " * 2, 1, font_size=24)
    else:
        for width in (1, 2, 3, 4, 5, 6):
            pen.line((rng.random((2, 2)) * shape[::-1]).ravel().tolist(), 1, width)
    return np.asarray(canvas)


def thin():
    cleans = pictures("bsd68")[::6]
    for kind in ("scratches", "text"):
        masks = [marks(c.shape, kind, np.random.default_rng(s)) for s, c in enumerate(cleans)]
        scores = [
            [psnr(c, ss.inpaint(c * ~m, m, fill=fill)) for fill in ("texture", "smooth")]
            for c, m in zip(cleans, masks, strict=True)
        ]
        report(f"{kind}: with grain, and smooth", "{:.2f}, {:.2f} dB".format(*np.mean(scores, 0)))


def sizes():
    for megapixels, radius in ((1, 60), (24, 60), (24, 250)):
        photo = read("cbsd68/bsd-108070.png").astype(np.uint8)
        side = int(1000 * megapixels**0.5)
        large = np.pad(photo, [(0, side - n) for n in photo.shape[:2]] + [(0, 0)], "symmetric")
        mask = disc(large.shape, side // 2, side // 2, radius)
        seconds = min(timed(ss.inpaint, large.copy(), mask)[1] for _ in range(2))
        report(f"a hole of {2 * radius} pixels in {megapixels} megapixels", f"{seconds:.2f} s")


if __name__ == "__main__":
    run(textures, thin, sizes)
