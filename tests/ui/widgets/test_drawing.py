import numpy as np
import pytest
import tifffile
from helpers import as_bytes, noisy, photo, save
from PIL.PngImagePlugin import PngInfo
from PySide6.QtGui import QColorSpace, QImage
from PySide6.QtWidgets import QApplication

from sparsestudio.ui.widgets.drawing import to_qimage

CLEAN = photo(90, 120)
SHOT = as_bytes(noisy(CLEAN, 20))


def test_a_wide_gamut_picture_is_shown_in_its_colours(studio):
    profile = bytes(QColorSpace(QColorSpace.NamedColorSpace.AdobeRgb).iccProfile().data())
    studio.drop(save(np.full((40, 40, 3), [160, 60, 60], np.uint8), "in.png", icc_profile=profile))
    assert studio.on_screen(5, 5) == pytest.approx([183, 57, 57], abs=3)


@pytest.mark.parametrize("colour", [128, (128, 128, 128)])
def test_a_pngs_gamma_is_shown(studio, colour):
    (info := PngInfo()).add(b"gAMA", (100_000).to_bytes(4))
    studio.drop(
        save(np.full((40, 40, *np.shape(colour)), colour, np.uint8), "in.png", pnginfo=info)
    )
    assert studio.on_screen(5, 5) == pytest.approx([188] * 3, abs=2)


def test_a_pasted_picture_keeps_its_colour_space(studio):
    pasted = to_qimage(np.full((40, 40, 3), [160, 60, 60], np.uint8))
    pasted.setColorSpace(QColorSpace(QColorSpace.NamedColorSpace.AdobeRgb))
    QApplication.clipboard().setImage(pasted)
    studio.press("Ctrl+V")
    QApplication.clipboard().clear()
    studio.settle()
    assert studio.on_screen(5, 5) == pytest.approx([183, 57, 57], abs=3)
    assert QImage(str(studio.export("out.png"))).colorSpace() == pasted.colorSpace()


def test_no_data_is_shown_as_a_hole_and_exported_as_one(studio):
    heights = np.pad(
        500 + SHOT[:40, :40, 0].astype(np.uint16), [(9, 0), (0, 0)], constant_values=65535
    )
    tifffile.imwrite("in.tif", heights, extratags=[(42113, "s", 0, "65535")])
    studio.drop("in.tif")
    assert studio.session.current.display.high < 800 and not studio.on_screen(5, 3).any()
    assert np.array_equal(tifffile.imread(studio.export("out.tif")) == 65535, heights == 65535)
