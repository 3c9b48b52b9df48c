"""Makes the manual's screenshots: `xvfb-run -s "-screen 0 1600x1000x24" python docs/take_pictures.py`."""

import os
import tempfile
from pathlib import Path

import numpy as np
import tifffile
from PySide6.QtCore import QEventLoop, QPointF, QTimer

from sparsestudio.files.samples import samples
from sparsestudio.ui import dialogs, launch

os.environ["SPARSESTUDIO_HOME"] = tempfile.mkdtemp()
dialogs.confirm = lambda *_: True
application, window = launch.prepare()
window.resize(1366, 800)
window.show()


def wait(seconds, until=lambda: not window.statusBar().work):
    while True:
        QTimer.singleShot(int(1000 * seconds), (loop := QEventLoop()).quit)
        loop.exec()
        if until():
            return


def take(name):
    wait(0.8)
    window.grab().save(str(Path(__file__).parent / "pictures" / f"{name}.webp"), quality=88)


def made_cells(path):
    """Nuclei in their membranes, with photon noise, as ImageJ would save them."""
    rng, (z, y, x) = np.random.default_rng(3), np.indices((20, 150, 400))
    light = np.zeros((20, 2, 150, 400))
    for row, column in np.ndindex(3, 8):
        middle = rng.normal((10, 25 + 50 * row, 25 + 50 * column), (1.5, 5, 5))
        distance = np.sqrt(
            (2.5 * (z - middle[0])) ** 2 + (y - middle[1]) ** 2 + (x - middle[2]) ** 2
        )
        distance /= rng.uniform(14, 21)
        light[:, 0] += np.exp(-(((distance - 1) / 0.09) ** 2)) * rng.uniform(0.6, 1)
        light[:, 1] += np.exp(-((distance / 0.55) ** 6)) * rng.uniform(0.5, 1)
    pixels = rng.normal(200 + 30 * rng.poisson(1 + 9 * light), 15).astype(np.uint16)
    said = {"axes": "ZCYX", "unit": "um", "spacing": 0.75, "Labels": ["Membranes", "Nuclei"] * 20}
    said["Ranges"] = (200, 520) * 2
    tifffile.imwrite(path, pixels, imagej=True, resolution=(1 / 0.3,) * 2, metadata=said)
    return path


window.session.choices.select("denoise")
window.open([made_cells(Path(os.environ["SPARSESTUDIO_HOME"], "made-cells.tif"))])
wait(0.5)
stage = window.restore.stage
window.session.current.cut_at(0.47)
window.session.current.choose_channel(1)
stage.planes.cut("Z")
stage.take_tool("region")
for angle in np.linspace(0, 6, 30):
    stage.draw_mark(QPointF(284 + 14 * np.cos(angle), 67 + 14 * np.sin(angle)), not angle)
take("stack")
window.session.close(window.session.current)
window.restore.sidebar.display.set_open(False)

for sample in samples()[4::-1]:
    window.session.open_sample(sample)
    wait(0.5)
    if sample.task == "depth":
        window.restore.panel.tools.relief.click()
        stage.take_tool("line")
        stage.draw_mark(QPointF(40, 300), True)
        stage.draw_mark(QPointF(700, 230), False)
        take("depth")
canvas = stage.canvas
canvas.zoom_by(2, canvas.point(QPointF(200, 20)))
take("restore")

window.tabs.choose("train")
train = window.workspace("train")
train.toggle()
wait(0.1, lambda: train.latest and train.latest.iteration > 200)
train.panel.form.live.controls["kappa"].choose(1.5e4)
take("train")

window.set_theme("light")
window.tabs.choose("explore")
wait(1, lambda: window.workspace("explore").inspector.outcome)
window.workspace("explore").inspector.select(12)
take("explore")
(explore := window.workspace("explore")).pages.choose("inside")
wait(1, lambda: explore.inside.opened)
explore.view.setValue(9)
take("inside")
window.tabs.choose("lessons")
window.workspace("lessons").show_step(5, 4)
take("lessons")
window.close()
