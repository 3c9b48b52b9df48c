import pickle
from dataclasses import astuple

import numpy as np
import pytest
import tifffile
from helpers import doubled

import sparsestudio as ss
from sparsestudio.engine.core.acquisition import Acquisition

pytestmark = pytest.mark.usefixtures("folder")
STACK = np.random.default_rng(0).poisson(3, (4, 2, 16, 20)).astype(np.uint16)
LENSES = """<Instrument ID="Instrument:0"><Objective ID="Objective:0" LensNA="0.3" Immersion="Air"/>
<Objective ID="Objective:1" LensNA="1.2" Immersion="Water"/></Instrument>"""


def ome_file():
    channels = {
        "EmissionWavelength": [0.46, 610],
        "EmissionWavelengthUnit": ["µm", "nm"],
        "AcquisitionMode": ["WideField", "SpinningDiskConfocal"],
    }
    sizes = {"PhysicalSizeX": 0.1, "PhysicalSizeY": 0.1, "PhysicalSizeZ": 0.3}
    tifffile.imwrite("in.ome.tif", STACK, metadata={"axes": "ZCYX", "Channel": channels, **sizes})
    xml = tifffile.tiffcomment("in.ome.tif").replace("<Image ", LENSES + "<Image ")
    xml = xml.replace("<Pixels ", '<ObjectiveSettings ID="Objective:1"/><Pixels ')
    tifffile.tiffcomment("in.ome.tif", xml.encode())
    return "in.ome.tif"


def test_ome_tells_the_lens_in_use_and_each_channels_light():
    image = ss.read(ome_file()).image
    enlarged = ss.read(doubled("in.ome.tif", "large.tif")).image
    for each in (image, enlarged, pickle.loads(pickle.dumps(image))):
        first, second = (astuple(each.acquisition(plane)) for plane in (6, 7))
        assert first == pytest.approx(("widefield", 1.2, 460, "water", 2, 0.3))
        assert second == pytest.approx(("confocal", 1.2, 610, "water", 2, 0.3))


def test_counts_that_become_floats_are_described_as_floats():
    result = ss.denoise(ss.read(ome_file()), model="tv")
    ss.write(result, "out.ome.tif")
    assert 'Type="float"' in tifffile.tiffcomment("out.ome.tif")
    assert np.array_equal(tifffile.imread("out.ome.tif"), result.image.pixels)


@pytest.mark.parametrize(
    ("info", "expected"),
    [
        (
            "Objective|LensNA #1 = 1.4\nObjective|Immersion = Oil\n"
            "Channel|EmissionWavelength #1 = 461\nChannel|EmissionWavelength #2 = 519",
            (None, 1.4, 519, "oil"),
        ),
        ("Numerical Aperture = 1.3\nRefractive Index = 1.405", (None, 1.3, None, "silicone")),
        ("LensNA = 1.4\nLensNA = 0.3\nLensNA = 0.8\nEmissionWavelength = nan", (None,) * 4),
        ("LensNA = -1\nImmersion = Other\nEmissionWavelength = 0", (None,) * 4),
    ],
)
def test_what_fiji_kept_is_read_unless_it_is_unclear(info, expected):
    said = {"axes": "ZCYX", "unit": "um", "spacing": 0.25, "Info": info}
    tifffile.imwrite("in.tif", STACK, imagej=True, resolution=(10, 10), metadata=said)
    assert astuple(ss.read("in.tif").image.acquisition(1)) == pytest.approx((*expected, 2, 0.25))


def test_other_files_say_nothing():
    ss.write(STACK[0, 0], "in.png")
    assert ss.read("in.png").image.acquisition(0) == Acquisition()
