"""Inpaint proposes a mask of dust and scratches."""

import numpy as np
from helpers import as_bytes, load, noisy, save
from PySide6.QtCore import QPointF

import sparsestudio as ss

DUSTY = as_bytes(noisy(np.tile(np.linspace(30, 220, 120), (90, 1)), 4))
DUSTY[20:23, 30:34] = DUSTY[60:62, 10:70] = 250


def test_a_proposal_follows_its_slider_and_keeps_the_brushs_corrections(studio):
    studio.drop(save(DUSTY, "in.png"))
    studio.click("Inpaint")
    tools, mask = studio.panel.tools, studio.session.current.mask
    assert not tools.sensitivity.isVisible()
    studio.click("Find dust and scratches")
    studio.until(tools.sensitivity.isVisible)
    assert np.array_equal(mask.pixels, ss.find_specks(DUSTY)) and mask.pixels[21, 31]

    studio.click("Eraser")
    canvas = studio.restore.stage.canvas
    studio.drag(canvas, canvas.point(QPointF(30, 21)), canvas.point(QPointF(34, 21)))
    studio.type(tools.sensitivity, 90)
    assert not mask.pixels[21, 31] and mask.pixels[60, 15:65].all()
    assert np.array_equal(load(studio.export("out.png")), ss.inpaint(DUSTY, mask.pixels))
    studio.press("Ctrl+Z")
    assert tools.sensitivity.value == 50
    studio.click("Clear the mask")
    assert tools.finder.isVisible() and not tools.sensitivity.isVisible()
