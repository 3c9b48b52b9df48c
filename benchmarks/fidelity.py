"""What opening and saving keep, as ExifTool, GDAL (through rasterio) and ImageJ see it.

Needs `exiftool`, `java`, and ImageJ's ij.jar, whose place may be given in IMAGEJ_JAR.
"""

import json
import os
import re
import subprocess
import tempfile
import warnings
from functools import cache
from pathlib import Path

import made_files
import numpy as np
import PIL.Image
import rasterio
from common import data, report, run
from PIL import ImageOps, ImageSequence

import sparsestudio as ss

warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
WORK = tempfile.TemporaryDirectory()
HERE = Path(WORK.name)
# How the pixels are stored or turned, thumbnails, and pointers: saving has to change these.
STORAGE = re.compile(
    r"(System|ExifTool|Composite|RIFF|IFD1|MPF0|MPImage\d|Adobe|JFXX):|File:(?!Comment)|GIF:(?!Anim)"
    r"|.*:(Image(Width|Height|Length)|ExifImage(Width|Height)|Bit(Depth|sPerSample)|ColorType|Filter"
    r"|Compression|Interlace|Palette|Transparency|ColorMap|JFIFVersion|Orientation|SubfileType|Predictor"
    r"|PhotometricInterpretation|(Strip|Tile)\w+|RowsPerStrip|Sample(sPerPixel|Format)|FillOrder|InkSet"
    r"|PlanarConfiguration|ExtraSamples|YCbCrSubSampling|ReferenceBlackWhite|S?M..SampleValue|\w*Thumbnail\w*"
    r"|ProfileName|HasExtendedXMP|Animation(Control|Frames|Plays))$"
)
# How and when a PNG was written, which the reference says goes unstated in another format.
INCIDENTAL = re.compile(
    r".*>\.(?!png)\w+:PNG:(SignificantBits|BackgroundColor|ModifyDate|Software|CreationTime|Date\w+)$"
)
RESOLUTION = re.compile(r".*:([XY]Resolution|ResolutionUnit|PixelsPerUnit[XY]|PixelUnits)$")
COLOUR = (
    r"Gamma|WhitePoint[XY]|(Red|Green|Blue)[XY]|SRGBRendering"
    r"|\w*cICP|ColorPrimaries|TransferChar\w+|MatrixCoeff\w+|VideoFull\w+"
)
# Which words of a statement account for which tags.
STATEMENTS = {
    r"ICC": "colour space|CMYK", rf"(PNG|CICP)[\w-]*:({COLOUR})$": "colour space",
    r"XMP-(hdrgm|G?Container)": "gain map", r"XMP": "XMP", r"IPTC": "IPTC", r"Photoshop": "Photoshop",
    r".*:Comment": "comment", r".*:Animation": "timing", r"PNG": "the PNG's", r"GeoTiff": "georeferencing",
    r".*:(PixelScale|Model)": "georeferencing", r".*:GDALNoData": "no-data", r".*:GDAL": "GDAL_METADATA",
    r".*:ImageDescription": "ImageJ|OME|EXIF", r".*:(Exif_0xc69|ImageJ)": "ImageJ", r"IFD\d": "TIFF tag|EXIF",
    r"Ducky|APP|PictureInfo": "private segments", r"PFM": "scale", r"": "EXIF",
}  # fmt: skip


def imagej(*words):
    jar = os.environ.get("IMAGEJ_JAR", "/usr/share/java/ij.jar")
    probe = Path(__file__).with_name("ImageJProbe.java")
    command = ["java", "-Djava.awt.headless=true", "-Dfile.encoding=UTF-8", "-cp", jar, probe]
    printed = subprocess.run([*command, *words], capture_output=True, check=True).stdout
    return [json.loads(line) for line in printed.splitlines() if line.startswith((b"{", b"null"))]


@cache
def corpus():
    """Every picture that opens, by its path; and true pixels for some."""
    (made := HERE / "made").mkdir()
    for make in (made_files.photos, made_files.maps, made_files.instruments):
        make(made)
    truths, pictures = made_files.encodings(made), {}
    imagej("make", made)
    paths = [*data().glob("formats/*/*.*"), *data().glob("sequences/*.tif"), *made.glob("*.*")]
    for path in sorted(paths):
        try:
            pictures[path] = ss.read(path)
        except ss.InputError:
            continue
    refused = {path.suffix + "!" * (path.parent == made) for path in {*paths} - {*pictures}}
    report(
        "files that open", f"{len(pictures)} of {len(paths)}", "not: " + " ".join(sorted(refused))
    )
    return pictures, truths


def saved(picture, name):
    """The saved file, and what was stated before."""
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        ss.write(picture, path := HERE / "saved" / name, overwrite=True)
    return path, " ".join(str(each.message) for each in said)


@cache
def copies():
    """Each picture after a step that changes nothing, in its own format and in the common ones."""
    found = []
    for number, (source, picture) in enumerate(corpus()[0].items()):
        result = ss.denoise(picture, sigma=0, model="tv")
        for suffix in sorted({source.suffix, ".tif", ".png", ".jpg", ".webp"}):
            try:
                found.append((source, *saved(result, f"{number}{suffix}")))
            except ss.InputError:
                assert suffix not in (".tif", source.suffix), f"{source} opens, but is not saved"
    return found


def show(what, failures, total):
    report(what, f"{len(failures)} of {total}", " ".join(sorted(set(failures))))


def by_gdal(path):
    """Every page as (height, width, bands), with palettes applied and few bits spread over eight."""
    with rasterio.open(path) as whole:
        names = sorted(whole.subdatasets, key=len) or [path]
    for name in names:
        with rasterio.open(name) as page:
            pixels, tags = np.moveaxis(page.read(), 0, -1), page.tags(ns="IMAGE_STRUCTURE")
            is_imagej = b"ImageJ=" in path.read_bytes()  # whose palettes only colour the values
            bits = int(page.tags(1, ns="IMAGE_STRUCTURE").get("NBITS", 8))
            if page.colorinterp[0].name == "palette" and not is_imagej:
                pixels = np.array([*page.colormap(1).values()])[pixels[..., 0]]
            elif bits < 8:
                pixels = pixels * (255 // (2**bits - 1))
            yield pixels[..., :3] if tags.get("SOURCE_COLOR_SPACE") else pixels


def by_pillow(path):
    """For what GDAL does not do: orientation, inks, PFM, PGM as text, and WebP's frames."""
    with PIL.Image.open(path) as source:
        for frame in [source] if source.format == "MPO" else ImageSequence.Iterator(source):
            frame = ImageOps.exif_transpose(frame)
            yield np.asarray(frame.convert("RGB") if frame.mode == "CMYK" else frame)


def bands(pages):
    """All the pages' channels in a row."""
    return [band for page in pages for band in np.moveaxis(np.atleast_3d(page), -1, 0)]


def seen(path):
    is_for_pillow = path.suffix in (".jpg", ".webp", ".pfm") or path.read_bytes()[:2] == b"P2"
    return list((by_pillow if is_for_pillow else by_gdal)(path))


def agree(ours, theirs, tolerance=0):
    """Readers differ in whether they add alpha, or make RGBA of grey; that is passed over."""
    if len(ours) == len(theirs):
        pages = [(np.atleast_3d(a), np.atleast_3d(b)) for a, b in zip(ours, theirs, strict=True)]
        counts = [sorted((a.shape[2], b.shape[2])) for a, b in pages]
        if all(pair in ([1, 2], [3, 4], [1, 4]) for pair in counts):
            ours, theirs = ([page[at][..., : counts[0][0]] for page in pages] for at in (0, 1))
    ours, theirs = bands(ours), bands(theirs)
    return len(ours) == len(theirs) and all(
        a.shape == b.shape and np.allclose(a, b, 0, tolerance, equal_nan=True)
        for a, b in zip(ours, theirs, strict=True)
    )


def planes(picture):
    return [plane.samples for page in picture.pages for plane in page.planes]


def pixels():
    pictures, truths = corpus()
    misread = [
        path.name
        for path, picture in pictures.items()
        if not agree(
            planes(picture), truths.get(path.name) or seen(path), 64 * ("lab" in path.name)
        )
    ]
    show("read otherwise than by GDAL, Pillow or the known truth", misread, len(pictures))
    tiffs = [(source, copy) for source, copy, _ in copies() if copy.suffix == ".tif"]
    pngs = [
        (source, copy)
        for source, copy, said in copies()
        if copy.suffix == ".png" and "scaled" not in said and len(planes(pictures[source])) == 1
    ]
    changed = [s.name for s, copy in tiffs + pngs if not agree(planes(pictures[s]), seen(copy))]
    show("saved as TIFF or PNG, and seen otherwise by GDAL", changed, len(tiffs + pngs))


def _lost(before, after, said):
    """The tags that are gone or changed with no statement. A tag may have moved to another group."""
    values = {(key.split(":")[1], str(value)) for key, value in after.items() if ":" in key}
    for key, value in before.items():
        if ":" not in key or STORAGE.match(key) or (key.split(":")[1], str(value)) in values:
            continue
        if RESOLUTION.match(key):
            is_kept = not _dpi(before) or np.allclose(_dpi(before), _dpi(after) or 0, 1e-3)
            is_kept = is_kept or re.search("pixel size|ImageJ|OME", said)
        elif re.match(rf"(PNG|CICP)[\w-]*:({COLOUR})$", key) and "ICC-header:ProfileClass" in after:
            is_kept = True
        elif key.endswith(":ImageDescription") and re.match(
            r'\{"shape"|ImageJ=|<\?xml', str(value)
        ):
            is_kept = True  # a layout, which `stacks` checks for ImageJ, and the tests for OME
        elif key == "File:Comment" and "?" in value:  # ExifTool's sign for a byte that is not UTF-8
            is_kept = re.fullmatch(
                re.escape(value).replace("\\?", "."), after.get("PNG:Comment", "")
            )
            is_kept = is_kept or "comment" in said
        elif re.search("Exif_0xc69|BackgroundColor", key) and key in after:
            is_kept = True  # ImageJ's own, likewise; and a palette's index that became its colour
        else:
            words = next(words for tags, words in STATEMENTS.items() if re.match(tags, key))
            is_kept = re.search(words, said)
        if not is_kept:
            yield key


def _dpi(tags):
    for across, down, unit, inches in (
        ("PNG-pHYs:PixelsPerUnitX", "PNG-pHYs:PixelsPerUnitY", "PNG-pHYs:PixelUnits", {1: 0.0254}),
        ("JFIF:XResolution", "JFIF:YResolution", "JFIF:ResolutionUnit", {1: 1, 2: 2.54}),
        ("IFD0:XResolution", "IFD0:YResolution", "IFD0:ResolutionUnit", {2: 1, 3: 2.54}),
    ):
        if across in tags and (factor := inches.get(tags.get(unit, 2))):
            return sorted([tags[across] * factor, tags[down] * factor])
    return None


def tags():
    paths = {path for source, copy, _ in copies() for path in (source, copy)}
    (HERE / "list").write_text("\n".join(map(str, paths)))
    listed = json.loads(made_files.exiftool("-j", "-G1", "-a", "-u", "-n", "-@", HERE / "list"))
    found = {Path(each["SourceFile"]): each for each in listed}
    lost = [
        f"{source.name}>{copy.suffix}:{key}"
        for source, copy, said in copies()
        for key in _lost(found[source], found[copy], said)
    ]
    incidental = [each for each in lost if INCIDENTAL.match(each)]
    lost = [each for each in lost if each not in incidental]
    total = sum(not STORAGE.match(key) for source, _, _ in copies() for key in found[source])
    show(f"ExifTool, {len(copies())} saves: tags lost without a statement", lost, total)
    report("  besides a PNG's incidental ones, in other formats", f"{len(incidental)}", "")
    own = [(source, said) for source, copy, said in copies() if source.suffix == copy.suffix]
    show(
        "  saves in the file's own format that state a loss",
        [s.name for s, said in own if said],
        len(own),
    )
    faults = [
        f"{source.name}>{copy.suffix}:{warning}"
        for source, copy, _ in copies()
        if (warning := found[copy].get("ExifTool:Warning"))
        not in (None, found[source].get("ExifTool:Warning"))
    ]
    show("  saves that draw a new warning", faults, len(copies()))


def stacks():
    pictures, failures = corpus()[0], []
    sources = [path for path in pictures if re.match("imagej|calcium", path.name)]
    same = [
        copy
        for path in sources
        for source, copy, _ in copies()
        if (source, copy.suffix) == (path, ".tif")
    ]
    large = [saved(ss.upscale(pictures[path], 2, "tv"), path.name)[0] for path in sources]
    for path, before, after, enlarged in zip(
        sources, *(imagej("read", *paths) for paths in (sources, same, large)), strict=True
    ):
        if before != after:
            failures.append(path.name)
        elif not (
            before["facts"] == enlarged["facts"]
            and np.allclose(before["places"], enlarged["places"], atol=0.5 / 40)  # half a pixel
            and (before["unit"] == "pixel" or np.allclose(before["field"], enlarged["field"], 1e-5))
        ):
            failures.append(path.name + "×2")
    show("ImageJ: pixels, axes, LUTs, scale or ROIs differ", failures, len(sources))


def maps():
    sources, failures = [path for path in corpus()[0] if path.name.startswith("geo-")], []
    for path in sources:
        result, _ = saved(ss.upscale(corpus()[0][path], 2), path.name)
        with rasterio.open(path) as before, rasterio.open(result) as after:
            old, new = before.read(masked=True), after.read(masked=True)
            facts = ("crs", "count", "dtypes", "descriptions", "colorinterp", "nodata")
            points = [
                [(p.row / m.height, p.col / m.width, p.x) for p in m.gcps[0]]
                for m in (before, after)
            ]
            if not (
                all(str(getattr(before, fact)) == str(getattr(after, fact)) for fact in facts)
                and (points[0] or before.transform.almost_equals(after.transform * after.transform.scale(2)))
                and points[0] == points[1]
                and np.array_equal(np.kron(np.ma.getmaskarray(old), np.ones((2, 2))), np.ma.getmaskarray(new))
                and (before.nodata is None or old.min() - 2 <= new.min() <= new.max() <= old.max() + 2)
            ):  # fmt: skip
                failures.append(path.name)
    show("GDAL, after ×2: place, bands, no-data or range differ", failures, len(sources))


if __name__ == "__main__":
    run(pixels, tags, stacks, maps)
