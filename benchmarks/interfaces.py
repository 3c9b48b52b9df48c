"""Each task through Python, the command line and the window; training by size; starting and quitting."""

import os
import subprocess
import sys
import tempfile
import time

import numpy as np
from common import data, report, run, seconds
from files import HERE, command, tiled_photo

import sparsestudio as ss

QUIT_DURING_WORK = """
import sys
from PySide6.QtCore import QTimer
from sparsestudio.files.samples import samples
from sparsestudio.ui import dialogs, launch

number, dialogs.confirm = int(sys.argv[1]), lambda *_: True
application, window = launch.prepare()
window.show()
window.warm_up()
if (name := ("restore", "train", "explore", "lessons")[number % 4]) == "restore":
    window.session.open_sample(samples()[number // 4 % 5])
window.tabs.choose(name)
if name == "train":
    window.workspace(name).toggle()
QTimer.singleShot(number * 37 % 900, window.close)
sys.exit(application.exec())
"""
EXPORT = """
import sys, time
from pathlib import Path
from PySide6.QtCore import QTimer
from sparsestudio.files.reading import read_mask, read_picture
from sparsestudio.ui import dialogs, launch

source, task, target, extra = map(Path, sys.argv[1:])
dialogs.confirm, dialogs.choose_target = lambda *_: True, lambda *_: target
application, window = launch.prepare()
window.show()
window.warm_up()
window.open([source])

def export():
    if task.name == "inpaint":
        window.session.current.mask.replace(read_mask(extra))
    if task.name == "depth":
        window.session.current.set_guide(read_picture(extra))
    window.restore.panel.select(task.name)
    window.restore.refresh()
    window.export()

window.session.current_changed.connect(export)
window.session.told.connect(lambda *_: window.close())
application.exec()
"""


def _program(text, *arguments, **environment):
    started = time.perf_counter()
    status = subprocess.run(
        [sys.executable, "-c", text, *map(str, arguments)], env=os.environ | environment
    ).returncode
    return time.perf_counter() - started, status


def tasks():
    """Sizes are the result's. The command line and the window are whole processes, files included."""
    os.environ["SPARSESTUDIO_HOME"] = str(HERE)
    for side in (256, 1408):
        photo, mask = tiled_photo(side, side), np.random.default_rng(0).random((side, side)) < 0.3
        small, depth = photo[::2, ::2], photo[::4, ::4, 0].astype(np.uint16) * 9 + 500
        for name, pixels in {
            "photo": photo,
            "small": small,
            "depth": depth,
            "mask": mask * np.uint8(255),
        }.items():
            ss.write(pixels, HERE / f"{name}.png", overwrite=True)
        cases = {
            "denoise": ("photo", ss.denoise, [photo], []),
            "inpaint": ("photo", ss.inpaint, [photo, mask], ["--mask", HERE / "mask.png"]),
            "upscale": ("small", ss.upscale, [small, 2], []),
            "deblur": (
                "photo",
                lambda photo: ss.deblur(photo, gaussian=1.5),
                [photo],
                ["--gaussian", 1.5],
            ),
            "depth": ("depth", ss.upsample_depth, [depth, photo], ["--guide", HERE / "photo.png"]),
        }
        for task, (name, function, arguments, flags) in cases.items():
            source, target = HERE / f"{name}.png", HERE / "out.png"
            if side == 256:
                function(*arguments)
            started = time.perf_counter()
            function(*arguments)
            times = [
                time.perf_counter() - started,
                command(task, source, "-o", target, "--overwrite", *flags)[0],
            ]
            times.append(_program(EXPORT, source, task, target, [0, *flags][-1])[0])
            report(
                f"{task}, {side}×{side}: Python, command, window",
                "{:.2f}, {:.1f}, {:.1f} s".format(*times),
            )


def cold():
    ss.write(tiled_photo(256, 256), HERE / "cold.png")
    with tempfile.TemporaryDirectory() as cache:
        spent = command(
            "denoise",
            HERE / "cold.png",
            "-o",
            HERE / "out.png",
            "--overwrite",
            env=os.environ | {"NUMBA_CACHE_DIR": cache},
        )[0]
    report("the first denoise ever, kernels compiled", f"{spent:.1f} s")


def training():
    images = [ss.read(path) for path in sorted((data() / "train400").iterdir())]
    for patches in (10_000, 200_000, 2_000_000):
        spent = seconds(
            lambda patches=patches: ss.train("goal", images, patches=patches, iterations=20), 1
        )
        report(f"GOAL on {patches} patches, 20 iterations", f"{spent:.2f} s")


def quits():
    os.environ["SPARSESTUDIO_HOME"] = str(HERE)
    layers = ("default", "workqueue")
    statuses = [
        _program(QUIT_DURING_WORK, n, NUMBA_THREADING_LAYER=layers[n // 50])[1] for n in range(100)
    ]
    report("quits during work with exit status 0", f"{statuses.count(0)} of 100", "100")


if __name__ == "__main__":
    run(tasks, cold, training, quits)
