"""Export asks for the quality of a JPEG or a WebP."""

from pathlib import Path

from helpers import photo, save
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

import sparsestudio as ss


def export(studio, name, quality=None, button="Export"):
    """Answers the question, and returns the quality that it offered."""
    offered = []

    def answer():
        dialog = QApplication.activeModalWidget()
        offered.append(dialog.control.value)
        dialog.control.choose(quality or dialog.control.value)
        studio.click(button, within=dialog)

    QTimer.singleShot(0, answer)
    studio.answer = name
    studio.restore.output.export()
    studio.settle()
    return offered[0]


def test_the_chosen_quality_is_used_and_remembered_for_its_format(studio):
    studio.drop(save(photo(), "in.png"))
    assert export(studio, "exact.webp") == 100
    assert export(studio, "small.jpg", 40) == 95
    assert export(studio, "never.jpg", 70, "Cancel") == 40 and not Path("never.jpg").exists()
    assert ss.diagnose(ss.read("small.jpg"))[0].amount == 40
