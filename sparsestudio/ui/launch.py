"""Starting the window, or saying why it cannot start."""

import ctypes
import gc
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..engine.core.errors import InputError

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

    from .window import Window

# What Qt's wheels expect of a Linux system, and the Debian package that has each.
LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
}
X11_LIBRARIES = {
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}


def check_system() -> None:
    """Names a missing library or display, over which Qt itself would abort the process."""
    if sys.platform != "linux":
        return
    platform = os.environ.get("QT_QPA_PLATFORM") or (
        "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    )
    needed = LIBRARIES | (X11_LIBRARIES if platform == "xcb" else {})
    if missing := [package for library, package in needed.items() if not _loads(library)]:
        raise InputError(
            "The window needs system libraries; on Debian or Ubuntu, run: "
            f"sudo apt install {' '.join(missing)}"
        )
    if platform == "xcb" and not os.environ.get("DISPLAY"):
        raise InputError("There is no display for the window; see --help for the commands.")


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def prepare() -> tuple[QApplication, Window]:
    """Makes the application and its window, without showing it."""
    check_system()
    gc.disable()  # a collection on an engine thread could destroy widgets; see `collect`
    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    from .jobs import Job
    from .window import Window

    sys.setswitchinterval(0.0005)  # compiling holds the GIL, and the window needs it often
    application = QApplication(["SparseStudio"])
    window = Window()
    # Ctrl+C can close the window in the middle of a slot, which may then still start a job.
    application.aboutToQuit.connect(lambda: Job.stop_all(wait=True))
    collector = QTimer(application, interval=100)
    collector.timeout.connect(collect)
    collector.start()
    gc.freeze()
    return application, window


def launch(paths: Sequence[Path]) -> int:
    """Shows the window with these files, and returns the exit status when it closes."""
    application, window = prepare()
    sys.excepthook = window.report_fault
    signal.signal(signal.SIGINT, lambda *_: window.close())
    window.show()
    application.processEvents()  # the first frame, before the threads want the interpreter
    window.warm_up()
    if paths:
        window.open(paths)
    return application.exec()


def collect() -> None:
    """The garbage collector's own schedule, kept on the window's thread."""
    counts, thresholds = gc.get_count(), gc.get_threshold()
    if counts[0] > thresholds[0]:
        gc.collect(1 if counts[1] > thresholds[1] else 0)
    elif counts[2] > thresholds[2]:
        gc.collect()
