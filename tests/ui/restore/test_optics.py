import numpy as np
import tifffile
from scipy.ndimage import gaussian_filter

import sparsestudio as ss


def test_a_stack_is_deconvolved_with_what_its_file_says_and_what_is_typed(studio, rng):
    beads = gaussian_filter(1e4 * (rng.random((8, 24, 32)) > 0.995), 1.5)
    said = {"axes": "ZYX", "unit": "um", "spacing": 0.4, "Info": "LensNA = 1.1"}
    stack = (100 + rng.poisson(beads)).astype(np.uint16)
    tifffile.imwrite("in.tif", stack, imagej=True, resolution=(8, 8), metadata=said)
    studio.drop("in.tif")
    studio.click("Deblur")
    studio.click("Optics")
    controls = studio.panel.controls

    def shown():
        return {name for name, control in controls.items() if control.isVisible()}

    numbers = {"na", "wavelength", "pixel_size", "z_step", "strength"}
    assert shown() == {"microscope", "immersion", *numbers}
    assert [controls[name].entry.text() for name in ("na", "pixel_size")] == ["1.1", "0.125"]
    studio.choose(controls["microscope"].box, "confocal")
    assert "pinhole" in shown()
    studio.type(controls["wavelength"], 600)
    studio.settle()
    expected = ss.deblur(ss.read("in.tif"), microscope="confocal", wavelength=600)
    assert np.array_equal(tifffile.imread(studio.export("out.tif")), expected.image.pixels)
    studio.click("Find")
    assert shown() == {"amount", "sigma", "strength"}
