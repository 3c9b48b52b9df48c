"""Makes the manual's screenshots: `xvfb-run -s "-screen 0 1600x1000x24" python docs/take_pictures.py`."""

import os
import tempfile
from pathlib import Path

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


for sample in samples()[4::-1]:
    window.session.open_sample(sample)
    wait(0.5)
    if sample.task == "depth":
        window.restore.panel.tools.relief.click()
        window.restore.stage.take_tool("line")
        window.restore.stage.draw_mark(QPointF(40, 300), True)
        window.restore.stage.draw_mark(QPointF(700, 230), False)
        take("depth")
canvas = window.restore.stage.canvas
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
window.tabs.choose("lessons")
window.workspace("lessons").show_step(2, 1)
take("lessons")
window.close()
