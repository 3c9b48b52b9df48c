"""Large stacks lie on disk, and are the same pictures. Here a few kilobytes count as large."""

import mmap
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from helpers import run

import sparsestudio as ss
from sparsestudio.engine.core import scratch
from sparsestudio.engine.core.image import Image, check_size

pytestmark = pytest.mark.usefixtures("folder")
STACK = np.random.default_rng(0).integers(0, 4000, (7, 3, 20, 24), np.uint16)
COLOURS = np.moveaxis(STACK, 1, -1)
BYTES = (STACK // 16).astype(np.uint8)
PALETTE = np.arange(256, dtype=np.uint16) * np.uint16([[256], [0], [0]])
HYPERSTACK = {"metadata": {"axes": "TCYX"}, "photometric": "minisblack"}
KINDS = {
    "plain": (STACK[:, 0], {"metadata": None}, STACK[:, 0]),
    "compressed": (STACK, {"compression": "zlib", "predictor": True, **HYPERSTACK}, STACK),
    "tiled": (STACK, {"tile": (16, 16), **HYPERSTACK}, STACK),
    "imagej": (STACK, {"imagej": True, "byteorder": ">", **HYPERSTACK}, STACK),
    "one page listed": (STACK, {"imagej": True, "truncate": True, **HYPERSTACK}, STACK),
    "ome": (STACK, {"ome": True, "compression": "lzw", **HYPERSTACK}, STACK),
    "planar": (STACK, {"photometric": "rgb", "planarconfig": "separate"}, COLOURS),
    "inverted": (STACK, {"photometric": "miniswhite"}, 65535 - STACK),
    "palette": (BYTES, {"colormap": PALETTE}, BYTES[..., None] * np.uint8([1, 0, 0])),
    "turned": (STACK, {"extratags": [(274, "H", 1, 6)], **HYPERSTACK}, np.rot90(STACK, -1, (2, 3))),
}


def stream(monkeypatch):
    for name, size in {"LARGE": 3000, "RESIDENT": 2000, "PART": 2000}.items():
        monkeypatch.setattr(scratch, name, size)


@pytest.mark.parametrize("kind", KINDS)
def test_a_stack_on_disk_has_its_pixels_and_is_saved_as_one_in_memory_is(kind, monkeypatch):
    stored, options, shown = KINDS[kind]
    tifffile.imwrite("a.tif", stored, **options)
    assert run("denoise a.tif -o memory.tif --sigma 0 --model tv") == 0
    stream(monkeypatch)
    pixels = ss.read("a.tif").image.pixels
    assert scratch.is_on_disk(pixels) and np.array_equal(pixels, shown)
    assert run("denoise a.tif -o disk.tif --sigma 0 --model tv") == 0
    assert np.array_equal(tifffile.imread("disk.tif"), shown)
    saved = (Path(name).read_bytes() for name in ("disk.tif", "memory.tif"))
    assert len({re.sub(rb"urn:uuid:[-\w]+", b"", content) for content in saved}) == 1


@pytest.mark.parametrize(
    "stored", [STACK, STACK.astype(">f4"), np.asfortranarray(STACK), STACK > 9]
)
def test_numpy_stacks_stream_too(stored, monkeypatch):
    stream(monkeypatch)
    np.save("a.npy", stored)
    picture = ss.read("a.npy")
    assert scratch.is_on_disk(picture.image.pixels) == stored.flags.c_contiguous
    ss.write(picture, "b.npy")
    assert np.array_equal(np.load("b.npy"), stored)


def test_a_stack_on_disk_is_restored_in_place_and_outlives_its_file(monkeypatch):
    wanted = ss.upscale(STACK[:, 0], 2, "tv", axes="ZYX")
    stream(monkeypatch)
    ss.write(STACK[:, 0], "a.tif", axes="ZYX")
    picture = ss.read("a.tif")
    assert run("upscale a.tif -o a.tif --overwrite --model tv") == 0
    assert np.array_equal(tifffile.imread("a.tif"), wanted)
    Path("a.tif").write_bytes(b"")
    assert scratch.is_on_disk((result := ss.upscale(picture, 2, "tv")).image.pixels)
    assert np.array_equal(result, wanted) and [*Path().iterdir()] == [Path("a.tif")]


@pytest.mark.skipif(sys.platform != "linux", reason="it asks Linux what is resident")
def test_going_through_the_planes_leaves_few_in_memory(monkeypatch):
    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE

    monkeypatch.setattr(scratch, "RESIDENT", 2**22)
    image, before = Image(scratch.disk_zeros((48, 1024, 1024), np.uint8), "ZYX"), resident()
    for number, plane in enumerate(image.planes):
        plane.samples[:] = number
    assert resident() - before < 2**24
    assert image.pixels[:, 500, 500].tolist() == [*range(48)]


def test_without_room_on_disk_a_stack_stays_in_memory_if_it_can(monkeypatch):
    usage = shutil.disk_usage(".")._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage)
    assert not scratch.is_on_disk(scratch.disk_zeros((3, 8, 8), np.uint8))
    with pytest.raises(ss.InputError, match="needs 11 GiB of room"):
        scratch.disk_zeros((10, 2**15, 2**15), np.uint8)


def test_only_a_stack_that_streams_may_have_more_than_500_megapixels():
    check_size("It", (300, 2048, 2048), "TYX", np.uint16, streams=True)
    for shape, streams in (
        ((300, 2048, 2048), False),
        ((2, 30_000, 30_000), True),
        ((9000, 2048, 2048), True),
    ):
        with pytest.raises(ss.InputError, match="limit"):
            check_size("It", shape, "TYX", np.uint16, streams)
