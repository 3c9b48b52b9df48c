"""A photograph's metadata is kept, or its loss is stated."""

import hashlib
import io
import re
import struct
from pathlib import Path
from xml.dom import minidom

import numpy as np
import PIL.Image
import pytest
from helpers import doubled, photo, save, untouched
from PIL import ImageCms, IptcImagePlugin
from PIL.ExifTags import IFD, Base
from PIL.PngImagePlugin import PngInfo

import sparsestudio as ss
from sparsestudio.files.pictures.reading import decode
from sparsestudio.files.pictures.writing import encode, losses

pytestmark = pytest.mark.usefixtures("folder")
SMALL = photo(24, 32)
every_format = pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
COPYRIGHT, LENS = "© 2026 Müller".encode(), b"A lens of 50 mm\0"
IPTC = b"\x1c\x02\x50\x00\x06Miller\x1c\x02\x19\x00\x03fox\x1c\x02\x19\x00\x03owl"


def xmp(attributes="", elements=""):
    spaces = ("dc", "tiff", "xmp", "xmpNote", "hdrgm", "Container")
    declared = " ".join(f'xmlns:{name}="urn:{name}"' for name in spaces)
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="urn:rdf">'
        f"<rdf:Description {declared} {attributes}>{elements}</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def segment(marker, content):
    return struct.pack(">BBH", 255, marker, len(content) + 2) + content


def camera_exif(order):
    """Laid out by hand, with a maker note that counts its offsets from the header, as Canon's do."""

    def directory(*entries):
        packed = (struct.pack(order + "HHI", *entry[:3]) + entry[3] for entry in entries)
        return struct.pack(order + "H", len(entries)) + b"".join(packed) + bytes(4)

    def at(offset):
        return struct.pack(order + "I", offset)

    parts = {
        0: (b"II*\0" if order == "<" else b"MM\0*") + at(8),
        8: directory((0x8298, 2, len(COPYRIGHT) + 1, at(60)), (IFD.Exif, 4, 1, at(100))),
        60: COPYRIGHT,
        100: directory((Base.MakerNote, 7, 34, at(300)), (IFD.Interop, 4, 1, at(200))),
        200: directory((1, 2, 4, b"R03\0")),
        300: directory((0x95, 2, len(LENS), at(318))) + LENS,
    }
    block = bytearray(334)
    for offset, part in parts.items():
        block[offset : offset + len(part)] = part
    return b"Exif\0\0" + block


def in_srgb(icc, colour):
    pixel = PIL.Image.new("L" if isinstance(colour, int) else "RGB", (1, 1), colour)
    srgb = ImageCms.createProfile("sRGB")
    return ImageCms.profileToProfile(pixel, io.BytesIO(icc), srgb, outputMode="RGB").getpixel(
        (0, 0)
    )


@every_format
@pytest.mark.parametrize("order", "<>")
def test_a_cameras_text_maker_note_and_colour_space_survive_two_saves(order, suffix):
    save(SMALL, "in.jpg", exif=camera_exif(order))
    name = untouched(doubled("in.jpg", "first" + suffix), "out" + suffix)
    with PIL.Image.open(name) as saved:
        exif, icc = saved.getexif(), saved.info["icc_profile"]
        note, index = exif.get_ifd(IFD.Exif)[Base.MakerNote], exif.get_ifd(IFD.Interop)[1]
        block = saved.info.get("exif", Path(name).read_bytes()).removeprefix(b"Exif\0\0")
        assert exif[Base.Copyright].encode("latin-1") == COPYRIGHT and exif.endian == order
    assert block[struct.unpack_from(order + "I", note, 10)[0] :].startswith(LENS)
    assert index == "R03" and in_srgb(icc, (160, 100, 100)) == pytest.approx((179, 100, 100), abs=1)


@pytest.mark.parametrize("way", [".jpg", ".png", ".tif"])
def test_iptc_is_kept(way):
    resource = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + len(IPTC).to_bytes(4) + IPTC + b"\0"
    save(SMALL, "in.jpg", extra=segment(0xED, resource))
    with PIL.Image.open(untouched(untouched("in.jpg", "way" + way), "out.jpg")) as saved:
        assert IptcImagePlugin.getiptcinfo(saved) == {(2, 80): b"Miller", (2, 25): [b"fox", b"owl"]}
    assert losses(ss.read("in.jpg"), "out.webp") == ["WebP cannot hold IPTC."]


@every_format
def test_xmp_is_kept_and_brought_up_to_date(suffix):
    attributes = 'tiff:Orientation="6" tiff:ImageWidth="32" tiff:XResolution="72/1"'
    elements = "<dc:rights>© Müller</dc:rights><xmp:Thumbnails><rdf:Alt/></xmp:Thumbnails>"
    (exif := PIL.Image.Exif())[Base.Orientation] = 6
    save(SMALL, "in.jpg", xmp=xmp(attributes, elements), exif=exif)
    with PIL.Image.open(doubled("in.jpg", "out" + suffix)) as saved:
        (said,) = minidom.parseString(saved.info["xmp"]).getElementsByTagName("rdf:Description")
        assert saved.size == (48, 64)
    numbers = [
        said.getAttribute(f"tiff:{name}") for name in ("Orientation", "ImageWidth", "XResolution")
    ]
    assert numbers == ["1", "48", "144/1"]
    assert [node.firstChild.data for node in said.childNodes] == ["© Müller"]


def extended_xmp_in(path):
    with PIL.Image.open(path) as saved:
        digest = re.search(rb'HasExtendedXMP="(\w+)"', saved.info["xmp"])[1]
        parts = [data[35:] for _, data in saved.applist if data[20:].startswith(b"xmp/extension")]
    whole = b"".join(part[40:] for part in parts)
    assert hashlib.md5(whole).hexdigest().upper().encode() == digest == parts[-1][:32]
    assert struct.unpack(">II", parts[-1][32:40]) == (len(whole), len(whole) - len(parts[-1][40:]))
    return whole


def test_xmp_beyond_one_segment_goes_into_a_jpeg_and_stays_there():
    text = f"<dc:description>{'words ' * 30_000}</dc:description>"
    packet = xmp(elements=text).replace(b' xmlns:hdrgm="urn:hdrgm"', b"")
    save(SMALL, "in.webp", xmp=packet)
    assert extended_xmp_in(untouched("in.webp", "first.jpg")) == packet
    assert extended_xmp_in(untouched("first.jpg", "second.jpg")) == packet
    assert losses(ss.read("first.jpg"), "out.png") == ["PNG cannot hold the extended XMP."]


def test_a_gain_map_goes_with_its_xmp_and_a_statement():
    directory = "<Container:Directory><rdf:Seq><Container:Item/></rdf:Seq></Container:Directory>"
    path = save(SMALL, "in.jpg", xmp=xmp('hdrgm:Version="1.0" dc:format="x"', directory))
    path.write_bytes(path.read_bytes() + save(SMALL[::4, ::4], "map.jpg").read_bytes())
    assert "gain map" in losses(ss.read(path), "out.jpg")[0]
    with PIL.Image.open(untouched(path, "out.jpg")) as saved:
        assert not re.search(b"hdrgm|Container:", saved.info["xmp"])
        assert minidom.parseString(saved.info["xmp"]).toxml().count('dc:format="x"') == 1


@pytest.mark.parametrize(
    ("kind", "content", "stored", "shown"),
    [
        (b"gAMA", (100_000).to_bytes(4), (128, 64, 0), (188, 137, 0)),
        (b"gAMA", (100_000).to_bytes(4), 128, (188, 188, 188)),
        (b"cICP", bytes([12, 13, 0, 1]), (234, 51, 35), (255, 0, 0)),  # sRGB's red in Display P3
    ],
)
def test_a_pngs_colour_space_stays_or_becomes_a_profile(kind, content, stored, shown):
    (info := PngInfo()).add(kind, content)
    save(np.full((8, 8, 3)[: 2 + np.ndim(stored)], stored, np.uint8), "in.png", pnginfo=info)
    same = Path(untouched("in.png", "out.png")).read_bytes()
    assert kind + content in same and b"iCCP" not in same
    for name in ("out.jpg", "out.tif"):
        with PIL.Image.open(untouched("in.png", name)) as saved:
            assert in_srgb(saved.info["icc_profile"], stored) == pytest.approx(shown, abs=3)
    assert losses(ss.read("in.png"), "out.bmp") == ["BMP cannot hold the colour space."]


def test_a_colour_space_that_no_profile_describes_is_stated():
    (info := PngInfo()).add(b"cICP", bytes([9, 16, 0, 1]))
    picture = ss.read(save(SMALL, "in.png", pnginfo=info))
    assert not losses(picture, "out.png") and "colour space" in losses(picture, "out.tif")[0]


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
def test_a_file_with_damaged_metadata_is_refused_or_can_be_saved(suffix, rng):
    save(SMALL[:8, :8], "in.jpg", exif=camera_exif("<"), xmp=xmp(), dpi=(72, 72))
    content, opened = Path(untouched("in.jpg", "whole" + suffix)).read_bytes(), 0
    for _ in range(100):
        damaged = bytearray(content)
        for at in rng.integers(8, 700, 4):
            damaged[at] = rng.integers(256)
        try:
            picture = decode(io.BytesIO(damaged), "a")
        except ss.InputError:
            continue
        opened += 1
        picture = picture.after("upscale", [picture.image.blank((16, 16))])
        for name in ("a.tif", "a.jpg", "a.png")[: 1 if picture.image.stack_axes else 3]:
            encode(file := io.BytesIO(), picture, name)
            assert decode(io.BytesIO(file.getvalue()), name).image.shape == (16, 16)
    assert opened > 20


@pytest.mark.parametrize(
    ("kind", "video", "is_stated"), [(0x10002, 0, False), (0x10002, 5000, True), (0, 0, True)]
)
def test_a_cameras_preview_goes_without_a_statement(kind, video, is_stated):
    main, second = (save(each, "in.jpg").read_bytes() for each in (SMALL, SMALL[::2, ::2]))
    index = b"MPF\0II*\0" + struct.pack("<IHHHIII", 8, 1, 0xB002, 7, 32, 26, 0)
    index += struct.pack("<II8xII8x", 0x30000, len(main), kind, len(second))
    Path("in.jpg").write_bytes(main[:2] + segment(0xE2, index) + main[2:] + second + b"v" * video)
    assert bool(losses(ss.read("in.jpg"), "out.jpg")) == is_stated
