import threading

import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from driver import Driver


@pytest.fixture
def studio(qtbot, monkeypatch, folder):
    driver = Driver(qtbot, monkeypatch)
    yield driver
    driver.agrees = True
    assert driver.window.close()
    qtbot.wait(5)
    assert not [thread for thread in threading.enumerate() if thread.name == "sparsestudio-job"]
    assert not [message for message in driver.failures if "Unexpected" in message]
