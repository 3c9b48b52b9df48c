"""Pictures in and out, with everything that they carry."""

import io
import struct
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import PIL.Image
import pytest
import tifffile
from helpers import load, photo, pixels_of, psnr, save, untouched
from PIL import ImageCms, ImageOps
from PIL.ExifTags import IFD, Base

import sparsestudio as ss
from sparsestudio.cli import main
from sparsestudio.engine.core.image import Image
from sparsestudio.files.attachments import read_attachment
from sparsestudio.files.pictures import writing
from sparsestudio.files.pictures.ranges import automatic_range, natural_range

pytestmark = pytest.mark.usefixtures("folder")
SMALL = photo(24, 32)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
def test_orientation_is_applied_once(orientation, suffix):
    exif = PIL.Image.Exif()
    exif[Base.Orientation] = orientation
    source = save(SMALL, "in" + suffix, exif=exif)
    with PIL.Image.open(source) as stored, PIL.Image.open(untouched(source, "out.png")) as saved:
        upright = np.asarray(ImageOps.exif_transpose(stored))
        assert np.array_equal(pixels_of(source), upright)
        assert np.array_equal(ImageOps.exif_transpose(saved), upright)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
def test_profile_exif_and_resolution_are_kept(suffix):
    icc, exif = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(), PIL.Image.Exif()
    exif[Base.Make] = "Maker"
    exif.get_ifd(IFD.Exif)[Base.ISOSpeedRatings] = 6400
    save(SMALL, "in.jpg", icc_profile=icc, exif=exif, dpi=(150, 150))
    assert main(["upscale", "in.jpg", "-o", "out" + suffix, "--factor", "2", "--model", "tv"]) == 0
    with PIL.Image.open("out" + suffix) as saved:
        tags = saved.getexif()
        assert saved.info["icc_profile"] == icc
        assert tags[Base.Make] == "Maker" and tags.get_ifd(IFD.Exif)[Base.ISOSpeedRatings] == 6400
        assert float(tags[Base.XResolution]) == 300 and not tags.get_ifd(IFD.IFD1)
    assert "upscale" in ss.read("out" + suffix).metadata.history


def test_a_mask_lines_up_with_a_turned_photo_and_its_thumbnail_is_dropped():
    thumbnail = encoded("JPEG")
    entry, first = struct.Struct("<HHII").pack, b"II*\0\x08\0\0\0\x01\0"
    exif = b"Exif\0\0" + first + entry(Base.Orientation, 3, 1, 6) + struct.pack("<IH", 26, 2)
    exif += entry(0x201, 4, 1, 56) + entry(0x202, 4, 1, len(thumbnail)) + bytes(4) + thumbnail
    assert thumbnail in save(SMALL, "in.jpg", exif=exif).read_bytes()
    upright, mask = np.rot90(load("in.jpg"), -1), np.eye(32, 24, dtype=bool)
    assert main(["inpaint", "in.jpg", "-o", "out.png", "--mask", str(save(mask, "mask.png"))]) == 0
    assert np.array_equal(load("out.png"), ss.inpaint(upright, mask))
    assert thumbnail not in Path(untouched("in.jpg", "out.jpg")).read_bytes()


@pytest.mark.parametrize("shape", [(9, 11), (9, 11, 2), (9, 11, 3), (9, 11, 4)])
@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_all_sixteen_bits_come_in_and_go_out(shape, suffix, rng):
    pixels = rng.integers(1, 2**16, shape, np.uint16)
    Path("in.png").write_bytes(imagecodecs.png_encode(pixels))
    saved = Path(untouched("in.png", "out" + suffix))
    assert np.array_equal(
        imagecodecs.png_decode(saved.read_bytes()) if suffix == ".png" else tifffile.imread(saved),
        pixels,
    )
    assert np.array_equal(pixels_of(saved), pixels)


@pytest.mark.parametrize(
    ("mode", "name", "options"),
    [
        ("CMYK", "in.jpg", {}), ("CMYK", "in.tif", {}), ("P", "in.png", {}), ("P", "in.tif", {}),
        ("P", "in.png", {"transparency": 3}), ("1", "in.png", {}), ("1", "in.tif", {}),
        ("RGB", "in.webp", {}),
        ("RGB", "in.bmp", {}), ("P", "in.gif", {}), ("L", "in.pgm", {}), ("RGB", "in.ppm", {}),
        ("RGB", "in.tif", {"compression": "tiff_lzw"}), ("RGB", "png named.jpg", {"format": "PNG"}),
    ],
)  # fmt: skip
def test_a_file_opens_as_a_viewer_shows_it(mode, name, options):
    PIL.Image.fromarray(SMALL).convert(mode).save(name, **options)
    with PIL.Image.open(name) as viewed:
        assert np.array_equal(
            PIL.Image.fromarray(load(untouched(name, "out.png"))).convert("RGBA"),
            viewed.convert("RGBA"),
        )


@pytest.mark.parametrize(
    "options",
    [{"tile": (16, 16)}, {"byteorder": ">"}, {"planarconfig": "separate"}, {"bigtiff": True}],
)
def test_tiff_layouts(options):
    pixels = SMALL.astype(np.uint16) * 200
    tifffile.imwrite(
        "in.tif",
        np.moveaxis(pixels, 2, 0) if "planarconfig" in options else pixels,
        photometric="rgb",
        **options,
    )
    assert np.array_equal(tifffile.imread(untouched("in.tif", "out.tif")), pixels)


def test_pfm_is_stored_bottom_up(rng):
    pixels = rng.random((5, 4, 3), np.float32)
    Path("in.pfm").write_bytes(b"PF\n4 5\n-1.0\n" + pixels[::-1].astype("<f4").tobytes())
    assert np.array_equal(pixels_of(untouched("in.pfm", "out.pfm")), pixels)


@pytest.mark.parametrize("channels", [3, 4, 7])
def test_fluorescence_channels_are_restored_apart_and_keep_their_axes(channels, rng):
    levels = 60 * 2.0 ** np.arange(channels)[:, None, None]
    photons = np.where(np.arange(64) < 32, 1, 3) * levels * np.ones((2, 1, 48, 1))
    stack = rng.poisson(photons).astype(np.uint16)
    tifffile.imwrite(
        "in.tif",
        stack,
        imagej=True,
        resolution=(4, 4),
        metadata={"axes": "ZCYX", "unit": "um", "spacing": 0.5},
    )
    assert main(["denoise", "in.tif", "-o", "out.tif"]) == 0
    with tifffile.TiffFile("out.tif") as saved:
        result, described = saved.asarray(), saved.imagej_metadata
        assert saved.series[0].axes == "ZCYX" and saved.pages.first.resolution == (4, 4)
    assert (described["unit"], described["spacing"]) == ("um", 0.5)
    assert "SparseStudio: denoise" in described["Info"]
    assert np.array_equal(result[:, 2], ss.denoise(stack[:, 2], axes="ZYX"))
    for region in (np.s_[..., :28], np.s_[..., 36:]):
        assert np.allclose(
            result[region].mean(axis=(2, 3)), stack[region].mean(axis=(2, 3)), rtol=0.01
        )


def test_pages_of_different_sizes_are_all_restored_and_never_dropped(capsys):
    with tifffile.TiffWriter("in.tif") as tiff:
        tiff.write(SMALL[..., 0], metadata=None)
        tiff.write(SMALL[:10], metadata=None)
    assert main(["upscale", "in.tif", "-o", "out.tif", "--model", "tv"]) == 0
    with tifffile.TiffFile("out.tif") as saved:
        assert [page.shape for page in saved.pages] == [(48, 64), (20, 64, 3)]
    assert main(["denoise", "in.tif", "-o", "out.png"]) == 1
    assert "cannot hold the 2 planes" in capsys.readouterr().err


def test_jpeg_states_its_losses_and_is_a_valid_picture():
    deep = np.dstack([SMALL.astype(np.uint16) * 257, np.full((24, 32), 65534, np.uint16)])
    with pytest.warns(UserWarning) as said:
        ss.write(deep, "out.jpg")
    assert "8 bits" in str(said[0].message) and "transparency" in str(said[1].message)
    assert psnr(SMALL, load("out.jpg")) > 35


def png_claiming(side):
    def chunk(kind, content):
        return (
            struct.pack(">I", len(content))
            + kind
            + content
            + struct.pack(">I", zlib.crc32(kind + content))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
    return (
        b"\x89PNG\r\n\x1a\n"
        + header
        + chunk(b"IDAT", zlib.compress(b"\0" * 99))
        + chunk(b"IEND", b"")
    )


def encoded(format):
    PIL.Image.fromarray(photo()).save(file := io.BytesIO(), format)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.heic", b"\0\0\0\x18ftypheic" + bytes(40), "HEIC.*export it as"),
        ("a.jpg", b"\0\0\0\x18ftypheic" + bytes(40), "HEIC"),
        ("a.nef", encoded("TIFF"), "camera RAW.*export it as"),
        ("a.png", png_claiming(100_000), "100000×100000.*limit"),
        ("a.pgm", b"P5 100000 100000 255\n", "limit"),
        ("a.png", b"", "empty"),
        ("a.png", b"words", "not a PNG"),
        *(
            (f"a.{f.lower()}", encoded(f)[:-900], "truncated|damaged")
            for f in ("PNG", "JPEG", "TIFF", "WEBP", "BMP", "PPM")
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_pictures_that_cannot_be_read_say_why(name, content, cause):
    Path(name).write_bytes(content)
    with pytest.raises(ss.InputError, match=cause):
        ss.read(name)


@pytest.mark.parametrize("mode", ["L", "1", "RGB", "RGBA", "I;16"])
def test_masks_are_understood_and_come_back_as_the_same_bits(mode, rng):
    mask = rng.random((9, 13)) < 0.4
    picture = PIL.Image.fromarray(np.dstack([np.zeros((9, 13, 3), "u1"), mask * np.uint8(255)]))
    (picture if mode == "RGBA" else picture.getchannel("A").convert(mode)).save("in.png")
    writing.write_mask(read_attachment("mask", Path("in.png")), Path("out.png"))
    assert np.array_equal(read_attachment("mask", Path("out.png")), mask)


def test_the_display_range_suits_the_data_and_ignores_a_hot_pixel(grey):
    twelve_bits = grey.astype(np.uint16) * 16
    hot = twelve_bits.copy()
    hot[3, 3] = 65535
    assert natural_range(Image(hot)) == pytest.approx(natural_range(Image(twelve_bits)), abs=40)
    assert natural_range(Image(hot))[1] < 4096
    assert natural_range(Image(grey / 255)) == (0, 1)
    assert np.isfinite(automatic_range(Image(np.where(grey > 200, np.nan, grey)))).all()
