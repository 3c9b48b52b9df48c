"""Awkward files for fidelity.py, written by ExifTool, GDAL, libtiff and tifffile, never by us."""

import subprocess

import imagecodecs
import numpy as np
import PIL.Image
import rasterio
import tifffile
from common import data
from PIL.PngImagePlugin import PngInfo
from rasterio.control import GroundControlPoint
from rasterio.transform import Affine

RAMP = np.add.outer(np.arange(32), np.arange(32))
COLOURS = np.dstack([4 * RAMP, 255 - 4 * RAMP, 40 + 0 * RAMP]).astype(np.uint8)
NOTES = [
    "-EXIF:Copyright=© 2026 Müller", "-EXIF:Artist=山田", "-GPSLatitude=48.1", "-GPSLatitudeRef=N",
    "-XMP:Creator=Müller", "-XMP:Subject=fox", "-EXIF:UserComment=Grüße",
]  # fmt: skip
IPTC = [
    "-IPTC:By-line=Miller",
    "-IPTC:CopyrightNotice=2026",
    "-IPTC:Keywords=a",
    "-IPTC:Keywords=b",
]


def exiftool(*words):
    command = ["exiftool", "-q", "-q", "-m", *map(str, words)]
    return subprocess.run(command, capture_output=True, check=False).stdout


def photos(folder):
    camera = data() / "formats/jpeg/camera-exif.jpg"
    long_text = folder / "text"
    long_text.write_text("many words " * 20_000)
    for name, tags in {
        "iptc.jpg": [*IPTC, "-Comment=Grüße", "-Photoshop:URL=here"],
        "extended-xmp.jpg": [f"-XMP:Description<={long_text}"],
        "adobe-rgb.jpg": ["-InteropIndex=R03 - DCF option file (Adobe RGB)", "-ColorSpace#=65535"],
        "turned.jpg": ["-Orientation#=6", "-XMP:Orientation#=6"],
    }.items():
        exiftool(camera, *NOTES, *tags, "-o", folder / name)
    for suffix in (".tif", ".png", ".webp"):
        PIL.Image.fromarray(COLOURS).save(path := folder / f"camera{suffix}")
        exiftool(
            "-tagsFromFile",
            camera,
            "-all:all",
            "-MakerNotes",
            *NOTES,
            *IPTC,
            "-overwrite_original",
            path,
        )
    for name, chunks in {
        "text": {b"tEXt": b"Notes\0" + b"words " * 400_000},
        "p3": {b"cICP": bytes([12, 13, 0, 1])},
        "hdr": {b"cICP": bytes([9, 16, 0, 1])},
    }.items():
        info = PngInfo()
        for kind, content in chunks.items():
            info.add(kind, content)
        PIL.Image.fromarray(COLOURS).save(folder / f"{name}.png", pnginfo=info)
    light = np.dstack([COLOURS / 64, np.ones((32, 32))]).astype(np.float16)
    (folder / "ultra-hdr.jpg").write_bytes(imagecodecs.ultrahdr_encode(light))


def maps(folder):
    heights = (500 + RAMP).astype(np.float32)
    heights[10:16, 8:20] = -9999
    north_up, turned = Affine(30, 0, 5e5, 0, -30, 4e6), Affine(30, 5, 5e5, 4, -30, 4e6)
    corners = [
        GroundControlPoint(r, c, 5e5 + 30 * c, 4e6 - 30 * r) for r in (0, 32) for c in (4, 32)
    ]
    bands = np.stack([np.where(heights < 0, 0, heights + 99 * n) for n in range(5)]).astype("u2")
    for name, (pixels, options) in {
        "heights": (heights[None], {"nodata": -9999}),
        "points": (heights[None].astype("i2"), {"nodata": -9999, "endianness": "big"}),
        "nan": (np.where(heights < 0, np.nan, heights)[None], {"nodata": np.nan, "tiled": True}),
        "lowest": (np.where(heights < 0, np.finfo("f4").min, heights)[None], {"nodata": np.finfo("f4").min}),
        "turned-points": (heights[None], {"nodata": -9999, "transform": turned}),
        "control": (heights[None], {"nodata": -9999, "transform": None, "gcps": corners}),
        "five": (bands, {"nodata": 0, "compress": "lzw"}),
        "five-apart": (bands, {"nodata": 0, "interleave": "band"}),
        "three": (bands[:3], {"nodata": 0}),
        "two": (bands[:2], {}),
        "rgb": ((bands[:3] // 4).astype("u1"), {"nodata": 0, "photometric": "rgb"}),
        "rgb-infrared": (bands[:4], {"photometric": "rgb"}),
    }.items():  # fmt: skip
        options = {"crs": "EPSG:32633", "transform": north_up, "dtype": pixels.dtype, **options}
        with rasterio.open(
            folder / f"geo-{name}.tif", "w", "GTiff", 32, 32, len(pixels), **options
        ) as map:
            map.write(pixels)
            map.set_band_description(1, "Höhe")
            map.update_tags(AREA_OR_POINT="Point" if "points" in name else "Area")


def instruments(folder):
    with tifffile.TiffWriter(folder / "series.ome.tif", ome=True) as tiff:
        for name, size, channels in (("Übersicht", 2.0, ["DAPI"]), ("Detail", 0.1, ["GFP", "RFP"])):
            planes = np.stack([RAMP + 99 * n for n in range(len(channels))]).astype("u2")
            described = {"Name": name, "PhysicalSizeX": size, "PhysicalSizeY": size}
            described["Channel"] = {"Name": channels, "EmissionWavelength": [510] * len(channels)}
            tiff.write(planes, metadata={"axes": "CYX", **described})
    fei = "[Scan]\r\nPixelWidth=2e-009\r\nPixelHeight=2e-009\r\n[Image]\r\nResolutionX=32\r\n"
    tifffile.imwrite(
        folder / "fei.tif", RAMP.astype("u2"), extratags=[(34682, "s", 0, fei)], metadata=None
    )


def encodings(folder):
    """Returns the true pixels of those files for which GDAL's are not what a viewer shows."""
    with tifffile.TiffWriter(folder / "grey-colour-grey.tif") as tiff:
        for dpi, page in ((72, COLOURS[..., 0]), (300, COLOURS), (600, COLOURS[..., 1])):
            tiff.write(page, resolution=(dpi, dpi), metadata=None)
    PIL.Image.fromarray(COLOURS).convert("YCbCr").save(folder / "ycbcr.tif", compression="tiff_lzw")
    deep = COLOURS.astype("u2") * 250
    tifffile.imwrite(
        folder / "cmyk16.tif", np.dstack([~deep, 0 * deep[..., 0]]), photometric="separated"
    )
    # sRGB's red under D50, by the CIE's formulas.
    red = np.array([54.29 / 100 * 65535, 80.81 * 256, 69.89 * 256]).round().astype("u2")
    tifffile.imwrite(folder / "lab16.tif", np.tile(red, (32, 32, 1)), photometric="cielab")
    (folder / "twelve.pgm").write_bytes(b"P5 32 32 4095\n" + (RAMP * 33).astype(">u2").tobytes())
    (folder / "scaled.pfm").write_bytes(b"Pf 32 32 -0.25\n" + RAMP[::-1].astype("<f4").tobytes())
    (folder / "frames16.png").write_bytes(
        imagecodecs.apng_encode(frames := np.stack([deep, deep // 2]))
    )
    return {
        "cmyk16.tif": [deep], "lab16.tif": [np.tile([65535, 0, 0], (32, 32, 1))],
        "scaled.pfm": [RAMP], "frames16.png": list(frames),
    }  # fmt: skip
