"""Pixels are read as they are meant, and whatever opens is saved."""

import io
import logging
import pickle
import struct
import subprocess
import sys
from pathlib import Path

import imagecodecs
import numpy as np
import PIL.Image
import pytest
import tifffile
from helpers import doubled, load, photo, pixels_of, save, untouched
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ImageSequence
from PIL.PngImagePlugin import PngInfo

import sparsestudio as ss
from sparsestudio.cli import main
from sparsestudio.engine.core.image import Image
from sparsestudio.files.pictures.format import Format
from sparsestudio.files.pictures.picture import Picture
from sparsestudio.files.pictures.reading import decode
from sparsestudio.files.pictures.register import FORMATS
from sparsestudio.files.pictures.writing import encode, losses

pytestmark = pytest.mark.usefixtures("folder")
SMALL = photo(24, 32)
DEEP = SMALL.astype(np.uint16) * 250 + 7
WRITTEN = [format.suffixes[0] for format in FORMATS if format.write]


def again(picture, name):
    encode(file := io.BytesIO(), picture, name)
    file.seek(0)
    return decode(file, name)


@st.composite
def images(draw):
    axes = draw(st.sampled_from(["YX", "YXS", "YXC", "ZYX", "TZCYX", "TYXS", "CYXS"]))
    shape = [draw(st.integers(1, 4)) for _ in axes]
    dtype = draw(
        st.sampled_from(["?", "u1", "i1", "u2", ">u2", "i2", "u4", "i8", "f2", "f4", "f8"])
    )
    return Image(np.random.default_rng(0).integers(0, 100, shape).astype(dtype), axes)


@settings(max_examples=300)
@given(st.lists(images(), min_size=1, max_size=2), st.sampled_from([*WRITTEN, ".tif", ".tif"]))
def test_what_losses_allows_is_saved_and_what_it_does_not_state_is_kept(pages, suffix):
    picture = Picture("a", pages)
    try:
        lost = losses(picture, "a" + suffix)
    except ss.InputError:
        assert suffix != ".tif" and sum(len(page.planes) for page in pages) > 1
        return
    saved = again(picture, "a" + suffix)
    if suffix == ".npy":
        assert np.array_equal(saved.image.pixels, pages[0].pixels)
        return
    before, after = ([p for page in each.pages for p in page.planes] for each in (picture, saved))
    assert [plane.shape for plane in before] == [plane.shape for plane in after]
    for old, new in zip(before, after, strict=True) if not lost and suffix != ".jpg" else []:
        white = 255 if old.samples.dtype == bool and suffix != ".pfm" else 1
        assert np.all(new.colours == old.colours * white)


def test_floats_are_scaled_without_clipping_the_stars(rng):
    sky = rng.normal(100, 5, (200, 200)).astype("f4")
    sky[50, 50], sky[90, 90] = 1516, 14248
    with pytest.warns(UserWarning, match="to 14248 are scaled to 16 bits.$"):
        ss.write(sky, "out.png")
    expected = (sky - sky.min()) / (14248 - sky.min()) * 65535
    assert abs(load("out.png") - expected).max() < 0.51
    assert "14248 to white" in ss.read("out.png").metadata.history


def test_floats_from_0_to_1_keep_their_brightness_and_say_that_overshoot_is_clipped():
    picture = SMALL / 255
    picture[0, 0] = 1.1
    with pytest.warns(UserWarning, match="from 0 to 1 .* beyond are clipped"):
        ss.write(picture, "out.bmp")
    assert np.array_equal(load("out.bmp")[1:], SMALL[1:])


def test_laying_over_white_does_not_rescale():
    dark = np.dstack([DEEP // 16, np.full((24, 32), 65535, np.uint16)])
    ss.write(dark, "out.ppm")
    assert np.array_equal(pixels_of("out.ppm"), DEEP // 16)


def test_pages_keep_their_order_resolution_and_names():
    pages = [SMALL[..., 0], SMALL, SMALL[..., 1], SMALL[..., 2], SMALL[::2, ::2, 0]]
    with tifffile.TiffWriter("in.tif") as tiff:
        for number, (page, dpi) in enumerate(zip(pages, (72, 300, 600, 600, 50), strict=True)):
            tiff.write(page, resolution=(dpi, dpi), description=f"page {number}", metadata=None)
    assert [page.axes for page in ss.read("in.tif").pages] == ["YX", "YXS", "IYX", "YX"]
    with tifffile.TiffFile(untouched("in.tif", "same.tif")) as saved:
        assert all(np.array_equal(a.asarray(), b) for a, b in zip(saved.pages, pages, strict=True))
    with tifffile.TiffFile(doubled("in.tif", "out.tif")) as saved:
        assert [page.resolution[0] for page in saved.pages] == [144, 600, 1200, 1200, 100]
        assert [page.description for page in saved.pages] == [f"page {n}" for n in range(5)]


@pytest.mark.parametrize("orientation", [1, 3, 6])
@pytest.mark.parametrize("compression", ["tiff_lzw", "raw", "jpeg"])
def test_ycbcr_is_read_as_rgb(compression, orientation):
    halves = np.repeat(np.array([[[255, 0, 0], [0, 0, 200]]], "u1"), 16, 1).repeat(16, 0)
    ycbcr = PIL.Image.fromarray(halves).convert("YCbCr")
    ycbcr.save("in.tif", compression=compression, tiffinfo={274: orientation})
    upright = np.rot90(halves, {1: 0, 3: 2, 6: -1}[orientation])
    assert abs(pixels_of("in.tif") - upright.astype(int)).max() <= 3


def test_inks_keep_sixteen_bits_and_their_alpha():
    inks = np.dstack([~DEEP, np.zeros((24, 32), np.uint16), DEEP[..., 0]])
    tifffile.imwrite("in.tif", inks, photometric="separated", extrasamples=["unassalpha"])
    assert np.array_equal(pixels_of("in.tif"), np.dstack([DEEP, DEEP[..., 0]]))
    assert "CMYK" in losses(ss.read("in.tif"), "out.tif")[0]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_lab_becomes_rgb_at_its_own_depth(dtype):
    white, lab = (
        np.iinfo(dtype).max,
        np.array([[[54.29, 80.81, 69.89], [50, 0, 0], [60, -30, -20]]]),
    )
    stored = np.rint(lab * [white / 100, (white + 1) / 256, (white + 1) / 256]).astype(int)
    tifffile.imwrite("in.tif", stored.astype(dtype), photometric="cielab")
    rgb = pixels_of("in.tif")
    assert rgb.dtype == dtype and rgb[0, 2, 0] < rgb[0, 2, 1] < rgb[0, 2, 2]
    assert np.allclose(rgb[0, :2] / white, [[1, 0, 0], [0.4663] * 3], atol=0.02)


@pytest.mark.parametrize("frames", [np.stack([DEEP, ~DEEP]), np.stack([DEEP, ~DEEP])[..., 0]])
def test_animations_keep_sixteen_bits_and_their_timing(frames):
    Path("in.png").write_bytes(imagecodecs.apng_encode(np.ascontiguousarray(frames), delay=40))
    assert np.array_equal(
        imagecodecs.apng_decode(Path(untouched("in.png", "out.png")).read_bytes()), frames
    )
    with (
        PIL.Image.open("out.png") as saved,
        PIL.Image.open(untouched("in.png", "out.webp")) as webp,
    ):
        assert (saved.n_frames, saved.info["duration"], webp.n_frames) == (2, 40, 2)


@pytest.mark.parametrize(
    "options",
    [
        {"disposal": [0, 2, 0]},
        {"disposal": 2},
        {"disposal": [0, 2, 2]},
        {"disposal": 1},
        {"blend": 1},
        {"default_image": True},
    ],
)
def test_animated_frames_are_composed_as_a_viewer_does(options):
    frames = [np.dstack([SMALL, np.full((24, 32), 255, "u1")]) for _ in range(3)]
    frames[1][4:9, 5:9, :3], frames[2][12:15, 20:25, :3] = 0, 99
    first, *others = map(PIL.Image.fromarray, frames)
    first.save("in.png", save_all=True, append_images=others, **options)
    with PIL.Image.open("in.png") as viewed:
        shown = [np.asarray(frame) for frame in ImageSequence.Iterator(viewed)]
    assert np.array_equal(pixels_of("in.png"), shown["default_image" in options :])


def test_a_png_with_megabytes_of_text_opens_and_keeps_it():
    (info := PngInfo()).add_text("Notes", "words " * 500_000, zip=True)
    PIL.Image.fromarray(SMALL).save("in.png", pnginfo=info)
    assert info.chunks[0][1] in Path(untouched("in.png", "out.png")).read_bytes()
    assert losses(ss.read("in.png"), "out.tif") == ["TIFF cannot hold the PNG's text."]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"P5 2 1 4095\n\x03\xff\x0f\xff", [[1023, 4095]]),
        (b"P2\n# 7 words\n2 1\n1023\n5 1023\n", [[5, 1023]]),
        (b"P6 1 1 1023\n\0\1\0\2\x03\xff", [[[1, 2, 1023]]]),
        (b"P3 1 1 300 1 2\n300", [[[1, 2, 300]]]),
        (b"P5 2 1 255\n\n#", [[10, 35]]),
        (b"P5 2 1 15\n\x01\x0f", [[17, 255]]),
        (b"P1 3 1\n10 1", [[0, 255, 0]]),
        (b"P4 3 2\n\xa0\x40", [[0, 255, 0], [255, 0, 255]]),
        (b"Pf 1 2 0.5\n" + struct.pack(">2f", 3, 4), [[4], [3]]),
    ],
)
def test_netpbm_values_are_read_as_they_stand(content, expected):
    assert decode(io.BytesIO(content), "a").image.pixels.tolist() == expected


@pytest.mark.parametrize(
    ("name", "header", "size", "words"),
    [
        ("a.pgm", b"P5\n2 2\n4095\n", 8, "white level of 4095"),
        ("a.pfm", b"Pf\n2 2\n-0.25\n", 16, "0.25"),
    ],
)
def test_netpbm_keeps_its_white_and_its_scale(name, header, size, words):
    Path(name).write_bytes(content := header + bytes(range(size)))
    assert Path(untouched(name, "out" + name)).read_bytes() == content
    assert words in losses(ss.read(name), "out.tif")[0]


def test_a_result_too_wide_for_its_format_is_refused_before_the_work(capsys):
    ss.write(np.zeros((2, 9000), np.uint8), "in.png")
    assert main(["upscale", "in.png", "-o", "out.webp"]) == 1
    assert "at most 16383" in capsys.readouterr().err


def test_a_format_is_one_registration():
    def read(file, name):
        return Picture(name, [Image(np.frombuffer(file.read()[4:], np.uint8).reshape(-1, 32))])

    def write(file, picture):
        file.write(b"TOY!" + picture.image.pixels.tobytes())

    FORMATS.append(Format("Toy", (".toy",), b"TOY!", read, write))
    try:
        with pytest.warns(UserWarning, match="Toy cannot hold uint16"):
            ss.write(SMALL[..., 0].astype("u2") * 257, "a.toy")
        assert np.array_equal(load(untouched("a.toy", "a.png")), SMALL[..., 0])
    finally:
        FORMATS.pop()


def test_pictures_can_be_pickled():
    tifffile.imwrite(
        "in.tif", DEEP, imagej=False, extratags=[(42113, "s", 0, "7"), (315, "s", 0, "A")]
    )
    picture = ss.denoise(ss.read("in.tif"), 9, "tv")
    copy = pickle.loads(pickle.dumps(picture))
    assert np.array_equal(copy.image.pixels, picture.image.pixels)
    assert (copy.metadata, copy.image.no_data) == (picture.metadata, 7)


def test_libraries_keep_their_settings():
    program = (
        "import PIL.Image; limit = PIL.Image.MAX_IMAGE_PIXELS; import sparsestudio.api\n"
        "assert PIL.Image.MAX_IMAGE_PIXELS == limit"
    )
    root = Path(ss.__file__).parents[1]
    assert subprocess.run([sys.executable, "-c", program], cwd=root).returncode == 0
    again(Picture("a", [Image(SMALL)]), "a.tif")
    assert not logging.getLogger("tifffile").handlers + logging.getLogger("tifffile").filters


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".bmp"])
def test_pillows_size_guard_is_not_our_limit(suffix, monkeypatch):
    ss.write(SMALL, "a" + suffix)
    monkeypatch.setattr(PIL.Image, "MAX_IMAGE_PIXELS", 500)
    assert pixels_of("a" + suffix).shape == SMALL.shape


@pytest.mark.parametrize(
    "options", [{}, {"compression": "zlib", "bigtiff": True, "byteorder": ">"}]
)
def test_pages_that_repeat_their_tags_keep_their_own_pixels_and_names(options, rng):
    pages = rng.integers(0, 9, (6, 5, 7), np.uint8)
    names = ["first"] * 3 + ["other", "first", "first"]
    layout = {key: value for key, value in options.items() if key != "compression"}
    with tifffile.TiffWriter("in.tif", **layout) as tiff:
        for page, name in zip(pages, names, strict=True):
            tiff.write(
                page, description=name, metadata=None, compression=options.get("compression")
            )
    with tifffile.TiffFile(untouched("in.tif", "out.tif")) as saved:
        assert np.array_equal(saved.asarray(), pages)
        assert [page.description for page in saved.pages] == names


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".webp"])
def test_a_screenshot_is_saved_without_a_word(suffix):
    info = PngInfo()
    info.add(b"sBIT", b"\x08" * 4)
    info.add(b"bKGD", b"\0\xff" * 3)
    info.add(b"tIME", b"\x07\xea\1\1\1\1\1")
    info.add_text("Software", "gnome-screenshot")
    info.add_text("Creation Time", "Thu 1 Jan 2026")
    opaque = np.dstack([SMALL, np.full(SMALL.shape[:2], 255, np.uint8)])
    assert losses(ss.read(save(opaque, "in.png", pnginfo=info, dpi=(96, 96))), "a" + suffix) == []


@pytest.mark.parametrize("shape", [(83, 21, 3), (80, 16), (17, 9, 4), (9, 30, 2)])
def test_what_is_encoded_in_strips_is_the_same_picture(shape, rng, monkeypatch):
    monkeypatch.setattr("sparsestudio.files.pictures.formats.pillow.STRIP", 100)
    deep, axes = rng.integers(0, 99, shape).cumsum(axis=0).astype(np.uint16), "YXS"[: len(shape)]
    ss.write(deep, "deep.png", axes=axes)
    assert np.array_equal(imagecodecs.png_decode(Path("deep.png").read_bytes()), deep)
    ss.write(pixels := deep.astype(np.uint8), "a.png", axes=axes)
    assert np.array_equal(load("a.png"), pixels)
    if shape[2:] in ((), (3,)):
        ss.write(pixels, "a.jpg")
        assert np.array_equal(load("a.jpg"), load(save(pixels, "b.jpg", quality=95, subsampling=0)))
