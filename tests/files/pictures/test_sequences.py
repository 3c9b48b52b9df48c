"""A folder of numbered frames is one sequence, and becomes a stack or frames again."""

import shlex
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import tifffile
from helpers import load, run, save

import sparsestudio as ss
from sparsestudio.engine.core import scratch
from sparsestudio.engine.core.runs import finish
from sparsestudio.engine.tasks.upscale import Upscale
from sparsestudio.files.pictures import sequences
from sparsestudio.workflows import projects, snippets
from sparsestudio.workflows.opening import read_sequence
from sparsestudio.workflows.steps import Step, apply_steps

CLIP = np.random.default_rng(0).integers(0, 256, (4, 12, 16), np.uint8)
NAMES = ["t2.png", "t9.png", "T10.png", "t100.png"]
DOUBLED = "upscale clip --sequence --model tv"


@pytest.fixture(autouse=True)
def clip(folder):
    Path("clip/5.png").mkdir(parents=True)
    for name, frame in zip(NAMES, CLIP, strict=True):
        (tags := PIL.Image.Exif())[0x0132] = f"time of {name}"
        save(frame, f"clip/{name}", exif=tags, dpi=(254, 254))
    save(CLIP[0], "clip/overview.png"), Path("clip/._t2.png").touch(), Path("clip/log1.txt").touch()


def doubled():
    return ss.upscale(CLIP, 2, "tv", axes="TYX")


def test_frames_are_read_in_the_order_of_their_numbers_and_a_long_run_lies_on_disk(monkeypatch):
    monkeypatch.setattr(scratch, "LARGE", 500)
    picture = ss.read_frames("clip")
    assert (picture.name, picture.image.axes) == ("clip", "TYX") and np.array_equal(picture, CLIP)
    assert scratch.is_on_disk(picture.image.pixels)


@pytest.mark.parametrize(
    ("name", "pixels", "message"),
    [
        (
            "t50.png",
            CLIP[0, 1:],
            r"t50.png \(16×11, uint8\) does not fit .* t2.png \(16×12, uint8\)",
        ),
        ("t50.png", CLIP[0].astype(np.uint16), r"t50.png \(16×12, uint16\)"),
        ("t50.png", np.dstack(CLIP[:3]), r"t50.png \(16×12, 3 channels"),
        ("t50.png", None, "t50.png is empty"),
        ("mask1.png", CLIP[0], "mask1.png and t2.png are not of one series"),
    ],
)
def test_a_file_that_does_not_belong_is_named(name, pixels, message):
    Path("clip", name).touch() if pixels is None else save(pixels, f"clip/{name}")
    with pytest.raises(ss.InputError, match=message):
        ss.read_frames("clip")


def test_the_command_saves_a_stack_and_says_what_that_loses(capsys):
    assert run(f"{DOUBLED} -o stack.tif") == 0
    assert "metadata of the frames after the first" in capsys.readouterr().err
    with tifffile.TiffFile("stack.tif") as tiff:
        assert tiff.series[0].axes == "TYX" and np.array_equal(tiff.asarray(), doubled())
        assert tiff.pages[0].resolution == pytest.approx((508, 508))


def test_the_command_saves_frames_with_their_own_names_and_metadata_and_resumes(capsys):
    assert [run(f"{DOUBLED} -o out") for _ in range(2)] == [0, 0]
    assert capsys.readouterr().err == "1 done.\n1 skipped.\n"
    assert np.array_equal([load(f"out/{name}") for name in NAMES], doubled())
    with PIL.Image.open("out/t9.png") as frame:
        assert frame.getexif()[0x0132] == "time of t9.png" and round(frame.info["dpi"][0]) == 508
    assert ss.read("out/t9.png").metadata.history.startswith("SparseStudio: upscale")
    save(CLIP[0], "clip/t9.png")
    assert run(f"{DOUBLED} -o out") == 1 and "exists already" in capsys.readouterr().err


def test_files_make_one_sequence_and_folders_one_each_and_no_frame_is_replaced(capsys):
    copied = "--sequence --sigma 0 --model tv --overwrite"
    assert run(f"denoise clip/t100.png clip/t9.png -o two.npy {copied}") == 0
    assert np.array_equal(np.load("two.npy"), CLIP[[1, 3]])
    ss.write_frames(CLIP[::-1], "back", axes="TYX")
    assert run(f"denoise clip back -o both --format bmp {copied}") == 0
    assert np.array_equal([load("both/clip/t2.bmp"), load("both/back/4.bmp")], CLIP[[0, 0]])
    for output in ("clip", "clip/t9.png"):
        assert run(f"denoise clip -o {output} {copied}") == 1
        assert "would replace a frame" in capsys.readouterr().err


def test_frames_are_scaled_alike():
    with pytest.warns(UserWarning, match="from 0 to 3000 are scaled"):
        ss.write_frames(
            np.float32([1000, 3000])[:, None, None] * np.eye(8), "out", "png", axes="TYX"
        )
    assert [load(f"out/{number}.png").max() for number in (1, 2)] == [65535 // 3, 65535]


def test_a_failure_in_one_frame_replaces_none(monkeypatch):
    def encode(file, picture, name, quality):
        if name == NAMES[2]:
            raise OSError(28, "No space left on device")

    picture, before = ss.read_frames("clip"), sorted(Path("clip").iterdir())
    monkeypatch.setattr(sequences, "encode", encode)
    with pytest.raises(ss.InputError, match=r"T10\.png was not saved"):
        ss.write_frames(picture, "clip", overwrite=True)
    assert sorted(Path("clip").iterdir()) == before and np.array_equal(ss.read_frames("clip"), CLIP)


@pytest.mark.parametrize("kind", ["imagej", "ome", "plain"])
def test_a_microscopes_volumes_become_a_time_series_of_the_same_scale(kind, recwarn):
    volumes, scale = CLIP.reshape(2, 2, 12, 16), {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5}
    options = {
        "imagej": {"imagej": True, "resolution": (2, 2), "metadata": {"axes": "ZYX", "unit": "um"}},
        "ome": {"ome": True, "metadata": {"axes": "ZYX", **scale}},
        "plain": {"metadata": None, "resolution": (2e4, 2e4), "resolutionunit": "centimeter"},
    }
    Path("scope").mkdir()
    for number, volume in enumerate(volumes):
        tifffile.imwrite(f"scope/{number}.tif", volume, **options[kind])
    ss.write(picture := ss.read_frames("scope"), "all.tif"), ss.write_frames(picture, "again")
    for name, pixels in {"all.tif": volumes, "again/1.tif": volumes[1]}.items():
        assert np.array_equal(tifffile.imread(name), pixels)
        assert ss.read(name).metadata.pixels_in(1e-6) == pytest.approx((2, 2))
    assert bool(recwarn) == (kind == "ome")


def test_work_on_a_sequence_is_recovered_and_copied_as_a_command():
    document, steps = read_sequence(Path("clip")), [Step.of(Upscale, {}, "tv")]
    document.add(steps)
    projects.save_project([projects.Kept.of(document)], project := Path("clip.sparsestudio"))
    history = finish(projects.opening_project(project)).documents[0].history
    result = finish(apply_steps(history.original, history.applied)).picture
    assert np.array_equal(result, doubled())
    assert sequences.frame_names(result) == NAMES
    assert "--sequence" in shlex.split(snippets.as_command(steps, "clip", "a.tif"))
    assert "ss.read_frames('clip')" in snippets.as_python(steps, "clip", "a.tif")
    save(CLIP[0], "clip/t101.png")
    assert not document.origin.is_intact
