"""JPEG and WebP at a chosen quality."""

from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from helpers import load, photo, psnr, run, save

import sparsestudio as ss

pytestmark = pytest.mark.usefixtures("folder")


@pytest.mark.parametrize("suffix", ["jpg", "webp"])
def test_a_higher_quality_is_closer_and_larger(suffix):
    paths = [Path(f"{quality}.{suffix}") for quality in (1, 40, 80, 100)]
    for path in paths:
        ss.write(photo(), path, quality=int(path.stem))
    assert np.all(np.diff([path.stat().st_size for path in paths]) > 0)
    assert np.all(np.diff([psnr(photo(), load(path)) for path in paths]) > 0)


def test_a_quality_means_what_it_does_to_libjpeg():
    ss.write_frames(np.stack([photo()] * 2), ".", "jpg", axes="TYXS", quality=63)
    with PIL.Image.open("2.jpg") as ours, PIL.Image.open(save(photo(), "b.jpg", quality=63)) as its:
        assert ours.quantization == its.quantization


def test_lossy_webp_keeps_the_transparency_exactly():
    ss.write(np.dstack([photo(), photo()[::-1, :, 0]]), "a.webp", axes="YXS", quality=30)
    assert np.array_equal(load("a.webp")[..., 3], photo()[::-1, :, 0])


@pytest.mark.parametrize(
    ("name", "quality"), [("a.png", 80), ("a.jpg", 0), ("a.webp", 101), ("a.jpg", 0.9)]
)
def test_a_quality_that_cannot_be_met_is_refused(name, quality):
    with pytest.raises(ss.InputError, match="quality"):
        ss.write(photo(), name, quality=quality)
    assert not Path(name).exists()


def test_a_command_gives_its_quality_to_the_results_that_have_one():
    save(photo(24, 24), "a.jpg"), save(photo(24, 24), "b.png")
    for quality in (30, 70):  # the second run must not skip what the first has finished
        assert run(f"denoise a.jpg b.png -o out --sigma 0 --quality {quality} --overwrite") == 0
        ss.write(ss.read("a.jpg"), expected := f"{quality}.jpg", quality=quality)
        assert np.array_equal(load("out/a.jpg"), load(expected))
    assert run("denoise b.png -o c.png --quality 80") == 1
