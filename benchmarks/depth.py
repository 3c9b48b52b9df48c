"""Guided depth upsampling on Middlebury's test scenes, under other sensors, and on real captures."""

import csv
import itertools

import numpy as np
from common import bicubic, data, noisy, read, report, run, seconds

import sparsestudio as ss
from sparsestudio.engine.evaluation.scores import depth_errors
from sparsestudio.engine.measuring.depth import nearest_known
from sparsestudio.engine.tasks.depth.surfaces import floating


def filled(depth):
    return depth[nearest_known(depth > 0)]


def scenes():
    """(guide, the stored disparity, its scale)."""
    with (data() / "middlebury/scenes.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == "test"]
    for row in rows:
        folder = f"middlebury/test/{row['scene']}"
        yield (
            read(f"{folder}/colour.png").astype(np.uint8),
            read(f"{folder}/depth.png"),
            int(row["scale"]),
        )


def cropped(scene, factor):
    guide, truth, scale = scene
    window = tuple(slice(side // factor * factor) for side in truth.shape)
    return guide[window], truth[window], scale


def blurred(truth, factor):
    """A Gaussian of σ = factor / 3, centred on each block."""

    def weights(side):
        distances = np.arange(side) + 0.5 - (np.arange(side // factor)[:, None] + 0.5) * factor
        rows = np.exp(-0.5 * (3 * distances / factor) ** 2)
        return rows / rows.sum(axis=1, keepdims=True)

    return (weights(len(truth)) @ filled(truth) @ weights(truth.shape[1]).T).astype(np.float32)


def errors(result, truth, scale):
    """Bad pixels in per cent, and RMSE, in disparity pixels."""
    return depth_errors(np.where(truth > 0, truth, np.nan) / scale, result.round() / scale, 1)


def tables():
    models = ("cascade", "jid", "goal", "none")
    for factor, published in {2: 0.95, 4: 2.67, 8: 4.89}.items():
        rows = ss.evaluate(data() / "middlebury/test", models=models, table="6.1", coarser=factor)
        for model in models:
            found = [(row["bad_percent"], row["rmse"]) for row in rows if row["model"] == model]
            figures = "{:.2f} %, {:.3f}".format(*np.mean(found, axis=0))
            report(f"×{factor}, {model}: bad pixels, RMSE", figures, f"{published} %")


SENSORS = {
    "subsampled": lambda truth, s: filled(truth)[s // 2 :: s, s // 2 :: s],
    "box-averaged": lambda truth, s: (
        filled(truth).reshape(len(truth) // s, s, -1, s).mean(axis=(1, 3))
    ),
    "noisy (σ = 4 steps)": lambda truth, s: noisy(blurred(truth, s), 4).clip(0.01),
    "20 % holes": lambda truth, s: (
        (small := blurred(truth, s)) * (np.random.default_rng(0).random(small.shape) > 0.2)
    ),
}


def _filters(factor):
    from cv2 import ximgproc

    for size, colour in itertools.product(factor * np.array([0.25, 0.5, 1]), (4, 10, 25, 60, 150)):
        yield lambda g, d, size=size, colour=colour: ximgproc.jointBilateralFilter(
            g.astype("f4"), d, -1, colour, size
        )
        yield lambda g, d, size=size, colour=colour: ximgproc.guidedFilter(
            g, d, int(size), colour**2 / 4
        )
        yield lambda g, d, size=size, colour=colour: ximgproc.fastGlobalSmootherFilter(
            g, d, 2 * size**2, colour / 3
        )


def other_sensors():
    """OpenCV's three filters, from bicubic and from nearest starts, each tuned on these very scenes."""
    for (name, sensor), factor in itertools.product(SENSORS.items(), (4, 8)):
        ours, theirs = [], []
        for guide, truth, scale in (cropped(scene, factor) for scene in scenes()):
            small, guide = sensor(truth, factor), np.ascontiguousarray(guide)
            ours.append(errors(ss.upsample_depth(small, guide), truth, scale))
            starts = (
                bicubic(filled(small), truth.shape),
                np.kron(filled(small), np.ones((factor, factor), "f4")),
            )
            theirs.append(
                [
                    errors(each(guide, start), truth, scale)
                    for each in _filters(factor)
                    for start in starts
                ]
            )
        best = "OpenCV's best: {:.2f} %, {:.3f}".format(*np.mean(theirs, axis=0).min(axis=0))
        report(f"×{factor}, {name}", "{:.2f} %, {:.3f}".format(*np.mean(ours, axis=0)), best)


def real_captures():
    for folder, side in itertools.product(sorted((data() / "real-depth").iterdir()), (8, 16, 32)):
        guide, depth = (
            ss.read(folder / f"{name}.png").image.pixels for name in ("colour", "depth")
        )
        blocks = np.random.default_rng(0).random(np.array(depth.shape) // side) < 0.08
        hidden = np.kron(blocks, np.ones((side, side), bool)) & (depth > 0)
        result = ss.upsample_depth(depth * ~hidden, guide)
        ours, nearest = (
            np.abs(each - depth.astype(float))[hidden].mean()
            for each in (result, filled(depth * ~hidden))
        )
        # A floating point lies well inside a jump of over a tenth of the distance.
        loose = [
            floating(np.log(each, dtype=float), 0.05).mean() for each in (result, filled(depth))
        ]
        figures = f"{100 * (1 - ours / nearest):.0f} % lower"
        report(
            f"{folder.name}, {side}×{side} blocks: mean error",
            figures,
            f"{np.sum(result == 0)} holes; floating {loose[0]:.2%}, by nearest {loose[1]:.2%}",
        )


def speed():
    from bm3d import bm3d

    guide, truth, _ = cropped(list(scenes())[1], 8)
    small, grey = blurred(truth, 8), noisy(read("standard/lena.png"), 25)
    peer = seconds(lambda: bm3d(grey, 25), 1)
    for model in ("cascade", "jid"):
        ours = seconds(lambda model=model: ss.upsample_depth(small, guide, model), 3)
        report(
            f"Teddy ×8, {model}, and bm3d on 512×512",
            f"{ours:.2f} s, {peer:.2f} s",
            "≤ bm3d, aim a tenth",
        )


if __name__ == "__main__":
    run(tables, other_sensors, real_captures, speed)
