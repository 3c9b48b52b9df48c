"""ImageJ's, OME's, GeoTIFF's and FEI's files keep their meaning."""

import struct
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import tifffile
from helpers import doubled, photo, pixels_of, run, untouched

import sparsestudio as ss
from sparsestudio.files.pictures.ranges import natural_range
from sparsestudio.files.pictures.writing import losses

pytestmark = pytest.mark.usefixtures("folder")
CELLS = photo(24, 32).astype(np.uint16) * 9
GREY = CELLS[..., 0].copy()
RAMP = 500 + np.add.outer(np.arange(32), np.arange(33))
HOLE = np.pad(np.ones((6, 12), bool), [(10, 16), (8, 13)])


def test_imagejs_composite_is_three_channels():
    description = "ImageJ=1.46i\nchannels=3\nmode=composite\nunit=um\n"
    tifffile.imwrite("in.tif", CELLS, photometric="rgb", description=description, metadata=None)
    assert ss.read("in.tif").image.stack_axes == {"C": 3}
    with tifffile.TiffFile(untouched("in.tif", "out.tif")) as saved:
        assert saved.series[0].axes == "CYX" and saved.imagej_metadata["mode"] == "composite"
        assert np.array_equal(saved.asarray(), np.moveaxis(CELLS, 2, 0))


@pytest.mark.parametrize("layout", ["", "images=3\n", "images=3\nframes=3\n"])
@pytest.mark.parametrize("dtype", ["u2", "f8"])
def test_any_stack_with_imagejs_description_is_saved(layout, dtype):
    stack = np.moveaxis(CELLS, 2, 0).astype(dtype)
    description = f"ImageJ=1.48v\n{layout}max=4094.0\n"
    tifffile.imwrite(
        "in.tif", stack, photometric="minisblack", description=description, metadata=None
    )
    with tifffile.TiffFile(untouched("in.tif", "out.tif")) as saved:
        assert np.array_equal(saved.asarray(), stack) and saved.imagej_metadata["max"] == 4094


def test_an_inverted_lut_changes_no_value():
    tifffile.imwrite(
        "in.tif", GREY, photometric="miniswhite", description="ImageJ=1.54\n", metadata=None
    )
    assert np.array_equal(pixels_of("in.tif"), GREY)
    with tifffile.TiffFile(untouched("in.tif", "out.tif")) as saved:
        assert np.array_equal(saved.asarray(), GREY) and saved.pages.first.photometric == 0


def roi(kind, top, left, bottom, right, *points):
    header = struct.pack(
        ">4sHBx4hH46x", b"Iout", 228, kind, top, left, bottom, right, len(points) // 2
    )
    return header + struct.pack(f">{len(points)}h", *points)


def test_rois_and_the_origin_follow_an_upscale():
    overlays = [roi(0, 2, 3, 9, 8, 0, 5, 1, 0, 2, 7), roi(2, 1, 1, 5, 7)]
    described = {"ROI": roi(1, 4, 5, 10, 20), "Overlays": overlays, "xorigin": 7, "yorigin": 2.5}
    tifffile.imwrite("in.tif", GREY, imagej=True, metadata=described)
    with tifffile.TiffFile(doubled("in.tif", "out.tif")) as saved:
        found = saved.imagej_metadata
    assert (found["xorigin"], found["yorigin"], found["ROI"]) == (14, 5, roi(1, 8, 10, 20, 40))
    assert found["Overlays"] == [roi(0, 4, 6, 18, 16, 0, 10, 2, 0, 4, 14), roi(2, 2, 2, 10, 14)]


FEI = "[Scan]\r\nPixelWidth=2.5e-007\r\nPixelHeight=2.5e-007\r\n[Image]\r\nResolutionX=32\r\n"


@pytest.mark.parametrize(
    "options",
    [
        {"imagej": True, "resolution": (4, 4), "metadata": {"unit": "micron"}},
        {"imagej": True, "resolution": (4, 4), "metadata": {"unit": "µm"}},
        {"ome": True, "metadata": {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.25}},
        {"extratags": [(34682, "s", 0, FEI)], "resolution": (96, 96)},
    ],
)
def test_a_microscopes_pixel_size_reaches_png_and_jpeg(options):
    tifffile.imwrite("in.tif", GREY, **options)
    for name in ("out.png", "out.jpg"):
        with PIL.Image.open(doubled("in.tif", name)) as saved:
            assert saved.info["dpi"] == pytest.approx((25400 / 0.125,) * 2)
    assert "PNG cannot hold" in losses(ss.read("in.tif"), "out.png")[0]


def test_feis_pixel_size_follows_an_upscale():
    tifffile.imwrite("in.tif", GREY, extratags=[(34682, "s", 0, FEI)])
    with tifffile.TiffFile(doubled("in.tif", "out.tif")) as saved:
        assert saved.fei_metadata["Scan"] == {"PixelWidth": 1.25e-7, "PixelHeight": 1.25e-7}
        assert saved.fei_metadata["Image"]["ResolutionX"] == 64


def test_each_ome_series_keeps_its_own_description():
    stack = np.moveaxis(CELLS, 2, 0)
    channels = {"Name": ["a", "b", "c"], "Color": [255, 65280, -1], "EmissionWavelength": [4, 5, 6]}
    with tifffile.TiffWriter("in.tif", ome=True) as tiff:
        tiff.write(
            GREY, metadata={"Name": "Übersicht", "PhysicalSizeX": 2.0, "Channel": {"Name": "d"}}
        )
        described = {"axes": "CYX", "Name": "Detail", "PhysicalSizeX": 0.1, "Channel": channels}
        tiff.write(
            stack, photometric="minisblack", metadata={**described, "Plane": {"DeltaT": [0, 1, 2]}}
        )
        tiff.write(CELLS, photometric="rgb", metadata={"Name": "Photo", "PhysicalSizeX": 8.0})
    line = '<ROI ID="ROI:0"><Union><Polyline ID="Shape:0" Points="1,2 3.5,4"/></Union></ROI></OME>'
    tifffile.tiffcomment("in.tif", tifffile.tiffcomment("in.tif").replace("</OME>", line).encode())
    with tifffile.TiffFile(untouched("in.tif", "same.tif")) as saved:
        assert all(map(np.array_equal, [s.asarray() for s in saved.series], (GREY, stack, CELLS)))
    before, after = (
        tifffile.xml2dict(tifffile.tiffcomment(name))["OME"]
        for name in ("in.tif", doubled("in.tif", "out.tif"))
    )
    for image in before["Image"]:
        size = image["Pixels"]["PhysicalSizeX"] / 2
        image["Pixels"] |= {"SizeX": 64, "SizeY": 48, "PhysicalSizeX": size}
    assert after["Image"] == before["Image"]
    assert after["ROI"]["Union"]["Polyline"]["Points"] == "2.0,4.0 7.0,8.0"


def ome_set(folder, planes):
    """Two channels in two files."""
    links = "".join(
        f'<TiffData FirstC="{n}" IFD="0"><UUID FileName="{n}.ome.tif">urn:uuid:{folder}{n}</UUID></TiffData>'
        for n in range(2)
    )
    Path(folder).mkdir()
    for n, plane in enumerate(planes):
        xml = (
            f'<?xml version="1.0"?><OME xmlns="urn:ome" UUID="urn:uuid:{folder}{n}"><Image ID="Image:0">'
            '<Pixels DimensionOrder="XYCZT" Type="uint16" SizeX="32" SizeY="24" SizeC="2" SizeZ="1" '
            f'SizeT="1">{links}</Pixels></Image></OME>'
        )
        tifffile.imwrite(f"{folder}/{n}.ome.tif", plane, description=xml, metadata=None)


def test_an_ome_set_takes_only_its_own_files(monkeypatch, folder):
    ome_set("mine", planes := [GREY, GREY + 1])
    ome_set("other", [GREY + 2, GREY + 3])
    monkeypatch.chdir("other")
    for n in range(2):
        assert np.array_equal(
            tifffile.imread(untouched(f"../mine/{n}.ome.tif", f"{n}.tif")), planes
        )
    Path("1.ome.tif").replace(folder / "mine/1.ome.tif")
    with pytest.raises(ss.InputError, match="another set"):
        ss.read("../mine/0.ome.tif")
    with pytest.raises(ss.InputError, match=r"1\.ome\.tif is not beside"):
        ss.read("0.ome.tif")


def geotiff(pixels, no_data, is_point=False, **options):
    tags = [
        (33550, "d", 3, (30, 30, 0)),
        (33922, "d", 6, (0, 0, 0, 5e5, 4e6, 0)),
        (34735, "H", 12, (1, 1, 0, 2, 1025, 0, 1, 1 + is_point, 3072, 0, 1, 32633)),
        (42113, "s", 0, str(no_data)),
    ]
    tifffile.imwrite("in.tif", pixels, extratags=tags, metadata=None, **options)
    return ss.read("in.tif")


@pytest.mark.parametrize("is_point", [False, True])
@pytest.mark.parametrize("order", "<>")
def test_a_map_stays_in_its_place_with_its_bands(order, is_point):
    bands = np.dstack([RAMP + n for n in range(5)]).astype("u2")
    geotiff(bands, 0, is_point, byteorder=order, photometric="minisblack", planarconfig="contig")
    with tifffile.TiffFile(doubled("in.tif", "out.tif")) as saved:
        (page,), found = saved.pages, saved.geotiff_metadata
        assert page.shape == (64, 66, 5) and found["ProjectedCSTypeGeoKey"] == 32633
    assert found["ModelPixelScale"] == [15, 15, 0]
    assert found["ModelTiepoint"] == [is_point / 2, is_point / 2, 0, 5e5, 4e6, 0]
    assert "georeferencing" in losses(ss.read("in.tif"), "out.npy")[-1]


@pytest.mark.parametrize(
    ("dtype", "no_data"),
    [("f4", -9999), ("i2", -9999), ("u2", 65535), ("f4", np.nan), ("f4", -3.4028235e38)],
)
@pytest.mark.parametrize(
    ("task", "settings"),
    [(ss.upscale, {}), (ss.denoise, {"sigma": 2}), (ss.deblur, {"gaussian": 1})],
)
def test_no_data_neither_spreads_nor_is_filled(task, settings, dtype, no_data):
    picture = geotiff(np.where(HOLE, no_data, RAMP).astype(dtype), no_data)
    assert natural_range(picture.image) == pytest.approx((500, 563), abs=2)
    ss.write(task(picture, model="tv", **settings), "out.tif")
    with tifffile.TiffFile("out.tif") as saved:
        result, marker = (
            saved.asarray(),
            np.dtype(dtype).type(float(saved.pages.first.tags[42113].value)),
        )
    hole = np.kron(HOLE, np.ones((len(result) // 32,) * 2, bool))
    assert np.array_equal(result[hole], np.full(hole.sum(), marker), equal_nan=True)
    assert 495 < result[~hole].min() < result[~hole].max() < 568


def test_no_data_is_filled_where_that_is_the_task():
    picture, left = (
        geotiff(np.where(HOLE, -9999, RAMP).astype("f4"), -9999),
        np.indices(HOLE.shape)[1] < 14,
    )
    filled = ss.inpaint(picture, HOLE & left, "tv").image.pixels
    assert np.array_equal(filled == -9999, HOLE & ~left) and abs(filled - RAMP)[left].max() < 8
    guide = np.kron(RAMP, np.ones((2, 2)))
    assert ss.upsample_depth(picture, guide, "tv").image.pixels.min() >= 500
    assert (
        ss.upsample_depth(picture, guide, "tv", max_hole=2).image.pixels == -9999
    ).sum() == 4 * HOLE.sum()


def test_a_result_does_not_become_no_data_by_chance():
    edges = np.where(RAMP % 8 < 4, 1, 250).astype("u1")
    assert ss.upscale(edges, 2, "tv").min() == 0
    assert ss.upscale(geotiff(edges, 0), 2, "tv").image.pixels.min() == 1


def test_a_maps_mask_and_its_palettes_no_data_become_transparency():
    with tifffile.TiffWriter("masked.tif") as tiff:
        tiff.write(RAMP.astype("u2"), metadata=None)
        tiff.write(~HOLE, photometric="mask", subfiletype=4, metadata=None)
    greys = np.tile(np.arange(256, dtype="u2") * 257, (3, 1))
    for picture in (
        ss.read("masked.tif"),
        geotiff(np.where(HOLE, 7, 99).astype("u1"), 7, colormap=greys),
    ):
        assert np.array_equal(picture.image.planes[0].known(), ~HOLE) and not losses(
            picture, "a.tif"
        )


@pytest.mark.parametrize("dtype", [bool, "u1"])
def test_a_map_of_few_bits_keeps_its_classes(dtype):
    classes = (RAMP % 16).astype(dtype)
    geotiff(classes, 15, **({} if dtype is bool else {"bitspersample": 4}))
    assert np.array_equal(tifffile.imread(untouched("in.tif", "out.tif")), classes)


def test_a_batch_restores_an_ome_set_once():
    ome_set("set", planes := [GREY, GREY + 1])
    untouched("set", "out")
    assert [path.name for path in Path("out").glob("*.tif")] == ["0.ome.tif"]
    assert np.array_equal(tifffile.imread("out/0.ome.tif"), planes)


def test_no_file_of_an_ome_set_is_saved_over(capsys):
    ome_set("set", [GREY, GREY + 1])
    tifffile.imwrite("1.ome.tif", GREY)
    before = {path: path.read_bytes() for path in Path("set").iterdir()}
    for files in ("set -o set", "1.ome.tif -o set", "set/0.ome.tif -o set/1.ome.tif"):
        assert run(f"denoise {files} --overwrite --model tv") != 0
        assert "is part of a set" in capsys.readouterr().err
    with pytest.raises(ss.InputError, match="part of a set"):
        ss.write(GREY, "set/1.ome.tif", overwrite=True)
    assert {path: path.read_bytes() for path in Path("set").iterdir()} == before


def lone_ome(name, pixels, image_name="a"):
    """As Micro-Manager writes it: the planes name their file, which has no identifier itself."""
    xml = (
        f'<?xml version="1.0"?><OME xmlns="urn:ome"><Image ID="Image:0" Name="{image_name}">'
        '<Pixels DimensionOrder="XYCZT" Type="uint16" SizeX="32" SizeY="24" SizeC="1" SizeZ="1" '
        'SizeT="1"><TiffData IFD="0"><UUID FileName="old.ome.tif">urn:uuid:1</UUID></TiffData>'
        "</Pixels></Image></OME>"
    )
    tifffile.imwrite(name, pixels, description=xml, metadata=None)


@pytest.mark.parametrize("has_namesake", [False, True])
def test_a_renamed_ome_file_gives_its_own_pixels(has_namesake):
    lone_ome("new.ome.tif", GREY)
    if has_namesake:
        lone_ome("old.ome.tif", GREY + 1)
    with tifffile.TiffFile(untouched("new.ome.tif", "out.tif")) as saved:
        assert np.array_equal(saved.asarray(), GREY) and saved.series[0].name == "a"


def test_malformed_ome_xml_costs_only_itself():
    lone_ome("in.tif", GREY, image_name="GFP & DAPI")
    assert np.array_equal(pixels_of("in.tif"), GREY)
    assert losses(ss.read("in.tif"), "out.tif") == ["Saving does not keep the OME metadata."]


def test_scanimages_frames_are_all_read():
    with tifffile.TiffWriter("in.tif") as tiff:
        for frame in (frames := [GREY + n for n in range(9)]):
            tiff.write(frame, description="state.configPath=''", metadata=None)
    assert np.array_equal(pixels_of(untouched("in.tif", "out.tif")), frames)
