"""Each task through Python, the command line and the window; training by size; starting and quitting."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial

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
from sparsestudio.files.attachments import read_attachment
from sparsestudio.files.pictures.reading import read_picture
from sparsestudio.ui import dialogs, launch

source, task, target, extra = map(Path, sys.argv[1:])
dialogs.confirm, dialogs.choose_target = lambda *_: True, lambda *_: target
application, window = launch.prepare()
window.show()
window.warm_up()
window.open([source])

def export():
    if task.name == "inpaint":
        window.session.current.mask.replace(read_attachment("mask", extra))
    if task.name == "depth":
        window.session.current.set_guide(read_picture(extra))
    window.session.choices.select(task.name)
    if task.name == "deblur":
        window.session.choices.set("gaussian", float(extra.name))
    window.restore.refresh()
    window.export()

window.session.current_changed.connect(export)
told = []
window.session.told.connect(lambda message, _: (told.append(message), window.close()))
application.exec()
assert told[0].startswith("Saved"), told
"""
CALL = """
import sys
import sparsestudio as ss

source, task, target, extra = sys.argv[1:]
calls = {
    "denoise": ss.denoise,
    "inpaint": lambda picture: ss.inpaint(picture, ss.read(extra).image.pixels),
    "upscale": ss.upscale,
    "deblur": lambda picture: ss.deblur(picture, gaussian=float(extra)),
    "depth": lambda picture: ss.upsample_depth(picture, ss.read(extra)),
}
ss.write(calls[task](ss.read(source)), target, overwrite=True)
"""
TRAIN = """
import sys
from pathlib import Path
from PySide6.QtCore import QTimer
from sparsestudio.ui import dialogs, launch

dialogs.confirm = lambda *_: True
application, window = launch.prepare()
window.show()
window.tabs.choose("train")
train = window.workspace("train")
train.receive([Path(sys.argv[1])])
train.panel.form.set_values({"patches": int(sys.argv[2]), "iterations": 20})
train.prepare()
train.toggle()
timer = QTimer(interval=10)
timer.timeout.connect(lambda: train.latest and train.latest.progress >= 1 and window.close())
timer.start()
sys.exit(application.exec())
"""
CASES = {
    "denoise": ("photo", []),
    "inpaint": ("photo", ["--mask", HERE / "mask.png"]),
    "upscale": ("small", []),
    "depth": ("depth", ["--guide", HERE / "photo.png"]),
    "deblur": ("photo", ["--gaussian", 1.5]),
}
os.environ["SPARSESTUDIO_HOME"] = str(HERE)


def _program(text, *arguments, env=None):
    started = time.perf_counter()
    status = subprocess.run([sys.executable, "-c", text, *map(str, arguments)], env=env).returncode
    return time.perf_counter() - started, status


def _tasks(shape, is_cold=False):
    """Whole processes, with starting, reading and saving. `shape` is the result's."""
    photo, mask = tiled_photo(*shape), np.random.default_rng(0).random(shape) < 0.3
    depth = photo[::4, ::4, 0].astype(np.uint16) * 9 + 500
    inputs = {
        "photo": photo,
        "small": photo[::2, ::2],
        "depth": depth,
        "mask": mask * np.uint8(255),
    }
    for name, pixels in inputs.items():
        ss.write(pixels, HERE / f"{name}.png", overwrite=True)

    def environment():
        """With a user folder of its own, or the window would open the last run's pictures too."""
        names = ["SPARSESTUDIO_HOME", *["NUMBA_CACHE_DIR"] * is_cold]
        return os.environ | {name: tempfile.mkdtemp(dir=HERE) for name in names}

    for task, (name, flags) in CASES.items():
        source, target = HERE / f"{name}.png", HERE / "out.png"
        words = source, task, target, [0, *flags][-1]
        runs = (
            _program(CALL, *words, env=environment()),
            command(task, source, "-o", target, "--overwrite", *flags, env=environment()),
            _program(EXPORT, *words, env=environment()),
        )
        assert not any(each[-1] for each in runs)
        report(
            f"{task}, {shape[1]}×{shape[0]}{', cold' * is_cold}: Python, command, window",
            " / ".join(f"{each[0]:.1f}" for each in runs),
            f"s; {runs[1][1] / 1e9:.2f} GB",
        )


def cold():
    _tasks((256, 256), is_cold=True)


def small():
    _tasks((256, 256))


def medium():
    _tasks((1152, 1728))


def large():
    _tasks((4000, 6000))


def training():
    images = [ss.read(path) for path in sorted((data() / "train400").iterdir())]
    for patches in (10_000, 200_000, 2_000_000):
        learn = partial(ss.train, "goal", images, patches=patches, iterations=20)
        flags = "-o", HERE / "own.npz", "--overwrite", "--patches", patches, "--iterations", 20
        times = seconds(learn, 1), command("train", "goal", data() / "train400", *flags)[0]
        times += (_program(TRAIN, data() / "train400", patches)[0],)
        report(
            f"GOAL, 20 steps on {patches}: call, command, window",
            " / ".join(f"{each:.1f}" for each in times),
            "s",
        )


def quits():
    layers = ("default", "workqueue")
    statuses = [
        _program(QUIT_DURING_WORK, n, env=os.environ | {"NUMBA_THREADING_LAYER": layers[n // 50]})[
            1
        ]
        for n in range(100)
    ]
    report("quits during work with exit status 0", f"{statuses.count(0)} of 100", "100")


if __name__ == "__main__":
    run(cold, small, medium, large, training, quits)
