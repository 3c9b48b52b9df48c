import gc
import threading

import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from driver import Driver
from PySide6.QtCore import QTimer

from sparsestudio.ui import launch


@pytest.fixture(autouse=True)
def collection_on_the_windows_thread(qapp):
    """As `launch` arranges it. A widget that a job's thread destroys can deadlock Qt."""
    gc.disable()
    collector = QTimer(interval=100)
    collector.timeout.connect(launch.collect)
    collector.start()
    yield
    collector.stop()
    gc.enable()


@pytest.fixture
def studio(qtbot, monkeypatch, folder):
    driver = Driver(qtbot, monkeypatch)
    yield driver
    driver.agrees = True
    assert driver.window.close()
    qtbot.wait(5)
    assert not [thread for thread in threading.enumerate() if thread.name == "sparsestudio-job"]
    assert not [message for message in driver.failures if "Unexpected" in message]
