"""What ImageJ's and OME's files say about their channels and their scale."""

import numpy as np
import pytest
import tifffile
from helpers import hyperstack, photo, save

import sparsestudio as ss
from sparsestudio.files.pictures.presentation import presentation_of


def said_by(path, page=0):
    return presentation_of(ss.read(path), page)


def brightest(stains):
    return [stain.colours and tuple(stain.colours[-3:]) for stain in stains]


def test_an_imagej_hyperstack(folder):
    hyperstack()
    said = said_by("cells.tif")
    assert [(s.name, s.levels) for s in said.stains] == [("Actin", (100, 355)), ("DAPI", (0, 510))]
    assert brightest(said.stains) == [(255, 102, 0), (0, 0, 255)] and said.rate == 50
    assert (said.width, said.height) == pytest.approx((24e-6, 20e-6))
    assert said.steps == pytest.approx({"Z": 1.5e-6, "T": 0.25})


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_single_imagej_channel_has_its_table_and_range(dtype, folder):
    table = np.outer([0, 256, 128], np.arange(256)).astype(np.uint16)
    options = {"metadata": {"min": 3, "max": 90}, "colormap": table}
    tifffile.imwrite("in.tif", np.ones((8, 9), dtype), imagej=True, **options)
    (stain,) = said_by("in.tif").stains
    assert brightest([stain]) == [(0, 255, 127)] and stain.levels == (3, 90)


def test_labels_of_planes_and_senseless_numbers_are_passed_over(folder):
    metadata = {
        "axes": "ZCYX", "Labels": [*"abcd"], "Ranges": (5, 5, 0, np.nan), "unit": "um",
        "spacing": "wide", "finterval": -1, "fps": "inf",
    }  # fmt: skip
    tifffile.imwrite("in.tif", np.ones((2, 2, 8, 9), "f4"), imagej=True, metadata=metadata)
    said = said_by("in.tif")
    assert not any(s.name or s.levels or s.colours for s in said.stains)
    assert not said.steps and not said.rate


def test_each_series_of_an_ome_file(folder):
    first = {"Channel": {"Name": ["GFP", "Cy5"], "Color": [0x00FF00FF, -16711681]}}
    first |= {"PhysicalSizeX": 200, "PhysicalSizeXUnit": "nm", "PhysicalSizeY": 0.3}
    second = {"Channel": {"EmissionWavelength": [450, 610]}, "PhysicalSizeZ": 2}
    with tifffile.TiffWriter("in.ome.tif") as tiff:
        tiff.write(np.ones((2, 8, 10), "u2"), metadata={"axes": "CYX", **first})
        tiff.write(np.ones((5, 2, 8, 9), "u2"), metadata={"axes": "ZCYX", **second})
    first, second = said_by("in.ome.tif"), said_by("in.ome.tif", 1)
    assert [stain.name for stain in first.stains] == ["GFP", "Cy5"]
    assert brightest(first.stains) == [(0, 255, 0), (255, 0, 255)]
    assert (first.width, first.height) == pytest.approx((2e-6, 2.4e-6))
    assert brightest(second.stains) == [(0, 0, 255), (255, 0, 0)]
    assert second.steps == {"Z": 2e-6} and second.width is None


def test_a_printing_resolution_is_no_scale(folder):
    assert said_by(save(photo(), "in.png", dpi=(1200, 1200))).width is None
    assert said_by(save(photo(), "in.tif", dpi=(254000, 254000))).width == pytest.approx(112e-7)
