"""Deconvolving the Z stacks of a microscope."""

import numpy as np
import pytest
import tifffile
from helpers import run
from scipy import ndimage, signal
from skimage.restoration import richardson_lucy

import sparsestudio as ss
from sparsestudio.engine.kernels.voxels import convolve
from sparsestudio.engine.restoring.volumes import blocks
from sparsestudio.engine.restoring.volumes.exposure import measure_exposure
from sparsestudio.engine.restoring.volumes.optics import STOKES, Microscope

pytestmark = pytest.mark.usefixtures("folder")
PSF = ndimage.gaussian_filter(np.pad([[[1.0]]], [(7, 7), (5, 5), (5, 5)]), (2, 1.3, 1.3))
OPTICS = {"microscope": "confocal", "na": 1.2, "pixel_size": 0.1, "z_step": 0.3}


def sample(shape=(20, 40, 44), count=14):
    rng, volume = np.random.default_rng(0), np.zeros(shape)
    volume[*rng.integers(5, np.subtract(shape, 5), (count, 3)).T] = rng.uniform(4e3, 12e3, count)
    volume[shape[0] // 2, shape[1] // 2, 6:-6] += 1500
    return ndimage.gaussian_filter(volume, 1.1)


def recorded(truth, psf=PSF):
    """With a gain of 2, an offset of 100 and some read noise."""
    rng = np.random.default_rng(1)
    counts = rng.poisson(signal.fftconvolve(truth / 2, psf, "same").clip(0))
    return np.rint(2 * counts + rng.normal(100, 1.5, truth.shape)).astype(np.uint16)


def error(result, truth):
    return np.sqrt(np.mean((result - truth) ** 2))


SMALL = recorded(sample((12, 20, 22), 3))


def test_the_optics_agree_with_a_plain_sum_of_plane_waves():
    na, index, wavelength = 1.3, 1.515, 0.52
    u, v = np.meshgrid(*[np.linspace(-1, 1, 300) * na / index] * 2)
    u, v = (each[np.hypot(u, v) <= na / index] for each in (u, v))
    w = np.sqrt(1 - u**2 - v**2)
    fields = np.array([1 - u**2 / (1 + w), -u * v / (1 + w), -u]) / np.sqrt(w)  # polarised along x
    depths, radii = np.array([0, 0.3, 0.9]), np.array([0, 0.1, 0.25, 0.6])

    def light(z, x, y):
        waves = np.exp(2j * np.pi * index / wavelength * (u * x + v * y + w * z))
        return np.sum(np.abs(fields @ waves) ** 2)

    expected = np.array([[light(z, r, 0) + light(z, 0, r) for r in radii] for z in depths])
    found = Microscope(na, wavelength, index, 0.1, 0.1).intensity(depths, radii, wavelength)
    assert found / found.max() == pytest.approx(expected / expected.max(), abs=1e-3)


def test_a_pinhole_goes_from_the_product_of_two_spots_to_the_exciting_one():
    def spot(wavelength, pinhole=None):
        psf = Microscope(1.2, wavelength, 1.333, 0.04, 0.15, pinhole).psf(2, 40)[:, 34:47, 34:47]
        return psf / psf.max()

    assert spot(0.5, 0.02) == pytest.approx(spot(0.5) * spot(0.5 * STOKES), abs=0.01)
    assert spot(0.5, 5) == pytest.approx(spot(0.5 * STOKES), abs=0.01)


@pytest.mark.parametrize("side", [1, 3])
def test_a_layer_is_a_sum_of_correlations(side, rng):
    volume, weights = rng.normal(size=(3, 4, 7, 9)), rng.normal(size=(5, 3, side, side, side))
    expected = [sum(map(signal.correlate, volume, each, ["same"] * 3)) for each in weights]
    assert convolve(volume, weights, False) == pytest.approx(np.array(expected), abs=1e-4)
    assert convolve(volume, weights, True) == pytest.approx(np.clip(expected, 0, None), abs=1e-4)


def test_the_camera_is_measured():
    exposure = measure_exposure([recorded(sample()).astype(float)], PSF)
    assert exposure.floor == pytest.approx(100, abs=0.3)
    assert (exposure.gain, exposure.dark) == pytest.approx((2, 1.5**2), rel=0.15)


def test_it_beats_richardson_lucy_and_keeps_the_light():
    stack = recorded(truth := sample())
    light = ss.deblur(stack, PSF, axes="ZYX") - 100
    peers = [richardson_lucy((stack - 100.0).clip(0), PSF, n, clip=False) for n in (8, 16, 32, 64)]
    assert error(light, truth) < 0.92 * min(error(each, truth) for each in peers)
    assert light.dtype == np.float32 and light.min() > -0.5
    assert light.sum() == pytest.approx(truth.sum(), rel=0.03)


def test_a_bead_off_centre_on_an_offset_serves_as_the_kernel():
    bead = np.zeros((24, 30, 30))
    bead[10, 19, 12] = 3e5
    tifffile.imwrite("bead.tif", recorded(bead))
    ss.write(SMALL, "in.tif", axes="ZYX")
    assert run("deblur in.tif -o out.tif --psf bead.tif") == 0
    expected = ss.deblur(SMALL, PSF, axes="ZYX")
    assert error(tifffile.imread("out.tif"), expected) < 0.1 * error(SMALL, expected)


def test_blocks_leave_no_seams(monkeypatch):
    stack = recorded(truth := sample())
    whole = ss.deblur(stack, PSF, axes="ZYX")
    monkeypatch.setattr(blocks, "SIDE", 32)
    monkeypatch.setattr(blocks, "DEPTH", 10)
    assert error(ss.deblur(stack, PSF, axes="ZYX") - 100, truth) < 1.1 * error(whole - 100, truth)


def test_each_channel_and_time_is_a_volume_with_the_optics_of_its_file():
    stack = np.array([[SMALL, SMALL[::-1]], [SMALL[:, ::-1], SMALL + 50]]).swapaxes(1, 2)
    info = "LensNA = 1.2\nAcquisitionMode = Confocal\nEmissionWavelength = 460\nEmissionWavelength = 610"
    said = {"axes": "TZCYX", "unit": "um", "spacing": 0.3, "Info": info}
    tifffile.imwrite("in.tif", stack, imagej=True, resolution=(10, 10), metadata=said)
    assert run("deblur in.tif -o out.tif") == 0
    for time, channel, wavelength in ((1, 0, 460), (0, 1, 610)):
        alone = ss.deblur(stack[time, :, channel], axes="ZYX", wavelength=wavelength, **OPTICS)
        assert tifffile.imread("out.tif")[time, :, channel] == pytest.approx(alone, rel=1e-4)


@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1e9, 0), (1, -5000), (1, 1e9)])
def test_units_do_not_matter(scale, offset):
    result = ss.deblur(SMALL * float(scale) + offset, PSF, axes="ZYX")
    assert (result - offset) / scale == pytest.approx(ss.deblur(SMALL, PSF, axes="ZYX"), rel=1e-3)


def test_missing_voxels_stay_missing_and_do_not_spread():
    holed = SMALL.astype(np.float32)
    holed[6, 10, 8:11] = holed[2] = np.nan
    result, whole = (ss.deblur(each, PSF, axes="ZYX") for each in (holed, SMALL))
    assert np.array_equal(np.isnan(result), np.isnan(holed))
    assert np.nanstd(result - whole) < 0.2 * np.std(whole - SMALL)


@pytest.mark.parametrize("shape", [(3, 1, 1), (3, 1, 50), (5, 7, 7), (9, 20, 21)])
@pytest.mark.parametrize("value", [0, 7, np.nan])
def test_an_even_stack_stays_so(shape, value):
    result = ss.deblur(np.full(shape, value, float), PSF, axes="ZYX")
    assert result == pytest.approx(np.full(shape, value), abs=1e-3, nan_ok=True)


def test_noise_alone_grows_no_structure(rng):
    stack = rng.poisson(20, (16, 32, 32))
    result = ss.deblur(stack, PSF, axes="ZYX")
    assert result.mean() == pytest.approx(20, rel=0.02) and result.std() < 0.3 * stack.std()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"na": 1.2, "axes": "ZYX"}, "needs wavelength, pixel_size, z_step"),
        ({"psf": PSF, "axes": "TYX"}, "slices along Z"),
        ({"na": 1.2, "axes": "CYX"}, "slices along Z"),
        ({**OPTICS, "wavelength": 500, "immersion": "air", "axes": "ZYX"}, "1.2 in air"),
        ({**OPTICS, "wavelength": 0.5, "axes": "ZYX"}, "from 200 to 2000"),
        ({**OPTICS, "psf": PSF, "axes": "ZYX"}, "only one of"),
    ],
)
def test_refusals(given, message):
    with pytest.raises(ss.InputError, match=message):
        ss.deblur(SMALL, **given)
