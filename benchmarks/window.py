"""How quickly the real window answers. It needs a display: `xvfb-run python benchmarks/window.py DATA`."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import noisy, read, report, run
from PySide6.QtCore import QEvent, QEventLoop, QObject, QPointF, QTimer
from PySide6.QtTest import QTest

from sparsestudio import write
from sparsestudio.engine.core.image import Image
from sparsestudio.engine.core.scratch import in_turn, stack_zeros
from sparsestudio.files.pictures.picture import Picture
from sparsestudio.ui import dialogs, jobs, launch
from sparsestudio.workflows.document import Document
from sparsestudio.workflows.history import History

os.environ["SPARSESTUDIO_HOME"] = HOME = tempfile.mkdtemp()
dialogs.confirm = lambda *_: True
application, window = launch.prepare()
window.show()
window.warm_up()
restore = window.restore


def until(condition):
    """Runs the window; returns the seconds that it took, and the longest stall in them."""
    ticks, loop, timer = [time.perf_counter()], QEventLoop(), QTimer(interval=1)
    timer.timeout.connect(lambda: (ticks.append(time.perf_counter()), condition() and loop.quit()))
    timer.start()
    loop.exec()
    return ticks[-1] - ticks[0], np.diff(ticks).max()


def rest(seconds):
    end = time.perf_counter() + seconds
    return until(lambda: time.perf_counter() > end)


def milliseconds(times):
    return f"median {1000 * np.median(times):.0f}, worst {1000 * np.max(times):.0f} ms"


class Paints(QObject):
    def __init__(self, widget):
        super().__init__()
        self.count = 0
        widget.installEventFilter(self)

    def eventFilter(self, widget, event):
        self.count += event.type() == QEvent.Type.Paint
        return False


def opened(pixels, axes=None):
    document = Document.of(History(Picture("test.png", [Image(pixels, axes)])))
    until(lambda: not window.statusBar().work)
    window.session.choices.select("denoise")
    window.session.add([document])
    return document


def findings():
    photo = noisy(read("set5/baby.png"), 8).clip(0, 255).astype(np.uint8)
    path, times, spent = Path(HOME, "large.jpg"), [], []
    write(np.tile(photo, (8, 12, 1))[:4000, :6000], path, quality=80)
    window.session.choices.select("restore")
    for _ in range(3):
        until(lambda: not window.statusBar().work)
        started = time.process_time()
        window.open([path])
        times.append(until(lambda: window.session.choices.survey)[0])
        spent.append(time.process_time() - started)
        window.session.close(window.session.current)
        rest(2)
    report("24 megapixels: open to findings", milliseconds(times), "1500")
    report("  in processor time", milliseconds(spent))


def previews():
    photo = noisy(read("set5/baby.png"), 15).clip(0, 255).astype(np.uint8)
    paints, pieces = Paints(restore.stage.canvas), []
    restore.preview.arrived.connect(pieces.extend)
    cases = {
        "512×512 grey": photo[..., 1].copy(),
        "512×512 colour": photo,
        "24 megapixels": np.tile(photo, (8, 12, 1)),
    }
    for name, pixels in cases.items():
        document = opened(pixels)
        for model in ("goal", "cascade"):
            restore.panel.picker.choose(model)
            times, stalls = [], []
            for strength in np.linspace(0.8, 1.3, 7):
                stalls.append(rest(0.7)[1])
                started = time.perf_counter()
                restore.panel.controls["strength"].choose(float(strength))
                pieces.clear()
                until(lambda: any(piece.final for piece in pieces))
                until(
                    lambda seen=paints.count: paints.count > seen or restore.stage.canvas.update()
                )
                times.append(time.perf_counter() - started)
            report(
                f"{name}, {model}: slider to first finished tile",
                milliseconds(times),
                f"150, aim 60; stall {1000 * max(stalls):.0f} ms",
            )
        window.session.close(document)


def first_look():
    """In processor time, which does not depend on what else is running."""
    photo = noisy(read("set5/baby.png"), 15).clip(0, 255).astype(np.uint8)
    document, canvas = opened(np.tile(photo, (2, 3, 1))), restore.stage.canvas
    strength, preview, finished = restore.panel.controls["strength"], restore.preview, []
    preview.arrived.connect(lambda pieces: finished.extend(p.tile for p in pieces if p.final))
    until(lambda: preview.done)
    for name, x, y in (("divider", 770, 512), ("pointer", 1400, 120)):
        if name == "pointer":
            QTest.mouseMove(canvas, canvas.point(QPointF(x, y)).toPoint())
        times = []
        for value in (0.8, 1.1, 1.3):
            preview.stop()
            rest(0.6)
            started = time.process_time()
            strength.choose(value)
            finished.clear()
            until(
                lambda x=x, y=y: any(
                    t.left <= x < t.right and t.top <= y < t.bottom for t in finished
                )
            )
            times.append(time.process_time() - started)
        report(f"1536×1024: processor time to the tile at the {name}", milliseconds(times))
    finished.clear()
    for value in np.linspace(0.5, 1.5, 100):
        strength.choose(float(value))
        rest(0.03)
    report("  tiles finished during a drag of 100 steps", len(finished))
    window.session.close(document)


def large_pictures():
    document = opened(
        np.tile(noisy(read("set5/baby.png"), 15).clip(0, 255).astype(np.uint8), (16, 24, 1))
    )
    canvas, frames = restore.stage.canvas, []
    rest(1)
    for step in range(120):
        started = time.perf_counter()
        canvas.zoom_by(1.12 if step // 40 % 2 == 0 else 1 / 1.12, QPointF(200 + 4 * step, 300))
        canvas.repaint()
        frames.append(time.perf_counter() - started)
        rest(0.005)
    report(
        "100 megapixels: a frame of zooming, while previewing", milliseconds(frames), "100, aim 33"
    )
    restore.apply()
    rest(0.5)
    stopping, busy = restore.preview.job, time.process_time
    restore.preview.stop()
    report(
        "Stop while applying: to stopped",
        f"{1000 * until(lambda: stopping not in jobs.Job.living)[0]:.0f} ms",
        "300, aim 100",
    )
    before = busy()
    rest(0.3)
    report("  processor time in the 300 ms after", f"{1000 * (busy() - before):.0f} ms")
    window.session.close(document)


def stacks():
    """The window's own thread is timed too, as that does not depend on what else is running."""
    pixels = stack_zeros((200, 2, 1024, 1024), np.uint16)
    frame = np.tile(noisy(read("set5/baby.png")[..., 1], 15).clip(0) * 16, (2, 2))
    for plane in in_turn(pixels, 2):
        plane[...] = frame
    document, stage = opened(pixels, "TCYX"), restore.stage

    def timed(what, action, is_done):
        marks = [time.thread_time()]
        action()
        seconds, stall = until(lambda: marks.append(time.thread_time()) or is_done())
        own = f"{1000 * np.diff(marks).max():.0f} ms of it the window's own work"
        report(
            f"800 MB stack: {what}", f"{seconds:.1f} s; stall {1000 * stall:.0f} ms, {own}", "100"
        )

    def is_read():
        return all(
            each.is_up_to_date for each in restore.viewer.tallies if each.source.tiles is None
        )

    def draw():
        stage.take_tool("region")
        stage.draw_mark(QPointF(400, 400), True)
        stage.draw_mark(QPointF(500, 500), False)

    until(lambda: restore.preview.done)
    timed("side view, while previewing", lambda: stage.planes.cut("T"), is_read)
    timed("a region's course, while previewing", draw, is_read)
    timed("mean, while previewing", lambda: stage.planes.project("T", "mean"), is_read)
    stage.take_tool("region")
    stage.planes.cut("T")
    stage.planes.project("T", "")
    window.session.choices.select("")
    restore.refresh()
    document.move_to({"T": 0})
    timed(
        "playing 36 frames at 12 a second",
        lambda: stage.planes.play("T"),
        lambda: document.plane >= 72,
    )
    window.session.close(document)


def training():
    window.tabs.choose("train")
    train = window.workspace("train")
    for method in ("goal", "sedil", "sedil-separable", "ksvd", "online", "transform", "jid"):
        train.prepare()
        train.panel.choose_method(method)
        train.panel.form.set_values({"iterations": 5000})
        rest(0.5)
        until(lambda: train.latest and train.crop.score.text())
        shown = set()
        train.toggle()
        end = time.perf_counter() + 3
        _, stall = until(
            lambda end=end, shown=shown: shown.add(train.views.model) or time.perf_counter() > end
        )
        report(
            f"training {method}: updates a second",
            f"{len(shown) / 3:.0f}, iteration {train.latest.iteration} at 3 s",
            f"stall {1000 * stall:.0f} ms",
        )
    job = train.job
    train.prepare()
    report(
        "Reset: to stopped",
        f"{1000 * until(lambda: job not in jobs.Job.living)[0]:.0f} ms",
        "300, aim 100",
    )


def exploring():
    np.save(path := Path(HOME, "large.npy"), np.random.default_rng(0).standard_normal((1024, 256)))
    window.tabs.choose("explore")
    explore = window.workspace("explore")
    explore.receive([path])
    inspector = explore.inspector
    until(lambda: explore.subject and len(explore.subject.atoms) == 1024 and inspector.outcome)
    hovers, clicks = [], []
    for step in range(20):
        started = time.perf_counter()
        QTest.mouseMove(
            inspector.gram, inspector.gram.square().topLeft() + QPointF(5 + 3 * step, 40).toPoint()
        )
        application.processEvents()
        hovers.append(time.perf_counter() - started)
        started, earlier = time.perf_counter(), inspector.responses
        inspector.select(50 * step)
        until(lambda earlier=earlier: inspector.responses is not earlier)
        application.processEvents()
        clicks.append(time.perf_counter() - started)
    report("1024 atoms: hover", milliseconds(hovers), "50")
    report("1024 atoms: click, to all views drawn", milliseconds(clicks), "50")
    explore.pages.choose("sweep")
    explore.sweep.start_or_stop()
    report("a 5×5 sweep", f"{until(lambda: not explore.sweep.stop)[0]:.0f} s", "60")


def lessons():
    window.tabs.choose("lessons")
    shown, firsts, wholes = window.workspace("lessons"), [], []
    for number, lesson in enumerate(shown.lessons):
        for step in range(len(lesson.steps)):
            shown.show_step(number, step)
            firsts.append(until(lambda: shown.frame)[0])
            wholes.append(firsts[-1] + until(lambda: shown.frame.progress >= 1)[0])
    report(
        "lessons: slowest first picture, slowest whole step",
        f"{max(firsts):.2f} s, {max(wholes):.1f} s",
        "1, 20",
    )


def start():
    program = (
        "from sparsestudio.ui import launch; import os; application, window = launch.prepare();"
        "window.show(); application.processEvents(); window.repaint(); os._exit(0)"
    )
    times = []
    for _ in range(4):
        started = time.perf_counter()
        subprocess.run([sys.executable, "-c", f"import sparsestudio.cli; {program}"], check=True)
        times.append(time.perf_counter() - started)
    report("warm start to window", f"{np.median(times):.2f} s", "2, aim 1")


try:
    run(start, findings, previews, first_look, large_pictures, stacks, training, exploring, lessons)
finally:
    window.close()
