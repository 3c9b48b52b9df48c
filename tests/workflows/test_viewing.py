"""Composites, projections, side views and the figures of marks, against plain NumPy."""

import numpy as np
import pytest
from helpers import hyperstack
from skimage.measure import points_in_poly

from sparsestudio.engine.core.image import Image
from sparsestudio.engine.restoring.scheduling import Piece
from sparsestudio.engine.restoring.tiles import grid
from sparsestudio.files.pictures.picture import Picture
from sparsestudio.workflows.choices import Choices
from sparsestudio.workflows.display import scale_bar
from sparsestudio.workflows.document import Document
from sparsestudio.workflows.history import History
from sparsestudio.workflows.marks import Line, Region
from sparsestudio.workflows.opening import read_documents
from sparsestudio.workflows.patchwork import Patchwork
from sparsestudio.workflows.previewing import View, previewing, tiles_in
from sparsestudio.workflows.tallies import Course, Projection, Source, tallying
from sparsestudio.workflows.viewing import Viewer

WHOLE = [((0, 0, 1, 1), (0.5, 0.5))]


def tallied(*tallies):
    next(run := tallying())
    while run.send(tallies).progress < 1:
        pass
    return [tally.answer for tally in tallies]


class Bench:
    """A hyperstack whose preview is pasted by hand: each pixel enlarged, and twice as bright."""

    def __init__(self, folder):
        self.before = hyperstack()
        self.after = 2 * self.before.repeat(2, -1).repeat(2, -2)
        (self.document,), _ = read_documents([folder / "cells.tif"], None)
        self.outlook, self.patchwork, choices = self.document.outlook, Patchwork(), Choices()
        choices.open(self.document)
        choices.select("upscale", {"model": "tv"})
        self.viewer, self.prepared = (
            Viewer(choices),
            next(previewing(choices.request(), View(0, []))),
        )
        self.patchwork.begin(self.prepared)

    def look(self, count=None):
        """Pastes the first tiles that the viewer asks for, and lets it catch up."""
        planes = self.after.reshape(-1, 80, 96, 1)
        for tile in tiles_in(View(0, self.viewer.areas(WHOLE)), self.prepared.restoration)[:count]:
            if tile not in self.patchwork.finished.curves:
                self.patchwork.paste(Piece(tile, planes[tile.plane][tile.window]))
        for _ in range(3):  # a mark on a projection waits for that
            self.viewer.update(self.prepared, self.patchwork, None)
            tallied(*self.viewer.tallies)
        return self.viewer


@pytest.fixture
def bench(folder):
    return Bench(folder)


def values(planes):
    return np.array([plane.samples[..., 0] for plane in planes])


@pytest.mark.parametrize(("axis", "kind"), [("Z", "max"), ("T", "mean")])
def test_a_projection_is_fresh_only_when_every_plane_is_in_it(axis, kind, bench):
    bench.document.move_to({"T": 1, "Z": 3})
    bench.outlook.projected, bench.outlook.projection = axis, kind
    stack = np.s_[1] if axis == "Z" else np.s_[:, 3]
    sight = bench.look(2).main
    assert sight.ready and not sight.fresh
    assert not bench.viewer.is_finished(WHOLE, bench.prepared, bench.patchwork)
    sight = bench.look().main
    assert np.allclose(values(sight.before), getattr(np, kind)(bench.before[stack], axis=0))
    assert np.allclose(values(sight.after), getattr(np, kind)(bench.after[stack], axis=0))
    assert sight.fresh == sight.ready
    assert bench.viewer.is_finished(WHOLE, bench.prepared, bench.patchwork)
    bench.patchwork.outdate()
    older = bench.look(0).main
    assert np.array_equal(values(older.after), values(sight.after)) and not older.fresh


def test_the_side_view_is_one_row_of_each_slice_and_true_to_scale(bench):
    bench.document.cut_along("Z")
    assert bench.outlook.row == (bench.before[0, 2, 0].sum(axis=1).argmax() + 0.5) / 40
    bench.document.cut_at(0.26)
    bench.document.tick_channel(0, False)
    side = bench.look().side
    assert np.array_equal(values(side.before), [bench.before[0, :, 1, 10]])
    assert np.array_equal(values(side.after), [bench.after[0, :, 1, 21]])
    assert bench.document.depth_share("Z") == pytest.approx(6 / 24)


def test_a_box_has_its_figures_and_their_course_over_time(bench):
    bench.document.choose_channel(1)
    bench.outlook.mark = Region(((4 / 48, 10 / 40), (20 / 48, 30 / 40)))
    assert np.isnan(bench.look(2).readings.curves["After"]["Mean"][1:]).all()
    readings = bench.look().readings
    assert (readings.subject, readings.across) == ("DAPI", "Time, ms")
    assert readings.places == pytest.approx([0, 250, 500])
    boxes = bench.before[:, 2, 1, 10:30, 4:20], bench.after[:, 2, 1, 20:60, 8:40]
    for title, box in zip(("Before", "After"), boxes, strict=True):
        truth = box.mean((1, 2)), box.sum((1, 2)), box.std((1, 2), ddof=1), [box[0].size] * 3
        assert np.allclose([*readings.curves[title].values()], truth)
        assert np.allclose([*readings.figures[title].values()], np.array(truth)[:, 0])
    bench.outlook.projected, bench.outlook.projection = "Z", "max"
    readings = bench.look().readings
    assert readings.across == "Depth, µm"
    assert readings.figures["After"]["Sum"] == bench.after[0, :, 1, 20:60, 8:40].max(0).sum()


def test_a_line_has_both_profiles_in_micrometres(bench):
    bench.outlook.mark = Line(()).through((0.1, 0.51)).through((0.5, 0.9)).through((7, 0.51))
    columns = bench.look().readings.columns()
    places = columns["Along the line, µm"]
    assert places[-1] == pytest.approx(21.6) and len(places) == 87
    under = np.linspace(9.6, 95.9999, 87).astype(int)
    assert np.array_equal(columns["After"], bench.after[0, 2, 0, 40, under])
    assert np.array_equal(columns["Before"], bench.before[0, 2, 0, 20, under // 2])


def test_an_outline_is_measured_across_tiles_without_its_missing_pixels(rng):
    pixels = 1e6 + rng.random((50, 70))
    pixels[rng.random(pixels.shape) < 0.1] = np.nan
    angles = np.linspace(0, 6, 40)
    points = 0.5 + rng.uniform(0.2, 0.45, (40, 1)) * np.c_[np.cos(angles), np.sin(angles)]
    middles = np.argwhere(np.ones(pixels.shape))[:, ::-1] + 0.5
    inside = pixels.ravel()[points_in_poly(middles, points * (70, 50))]
    source = Source(Image(pixels), grid(pixels.shape, 1, 16))
    regions = Region(tuple(map(tuple, points))), Region(((0.5, 0.5),))
    figures, dot = tallied(*(Course(source, [0], region) for region in regions))
    truth = np.nanmean(inside), np.nansum(inside), np.nanstd(inside, ddof=1), sum(inside == inside)
    assert np.concatenate([*figures.values()]) == pytest.approx(truth, rel=1e-8)
    assert dot["Mean"] == pixels[25, 35]


def test_a_projection_leaves_out_what_is_missing():
    source = Source(Image(np.array([[[-3, 9, 9]], [[-5, 2, 9]]]), "ZYX", no_data=9))
    digests = tallied(Projection(source, [0, 1], "max"), Projection(source, [0, 1], "mean"))
    expected = [[-3, 2, np.nan], [-4, 2, np.nan]]
    assert np.array_equal([each.image.pixels.ravel() for each in digests], expected, equal_nan=True)


@pytest.mark.parametrize(
    ("count", "colours", "shown"),
    [(2, ["green", "magenta"], [0, 1]), (3, ["red", "green"], [0, 1, 2]), (9, ["grey"] * 2, [1])],
)
def test_channels_that_a_file_does_not_describe(count, colours, shown, rng):
    pixels = rng.random((20, 20, count)) * 10.0 ** np.arange(2, count + 2)
    document = Document.of(History(Picture("in.npy", [Image(pixels, "YXC")])))
    assert [each.display.colour_map for each in document.channels[:2]] == colours
    document.choose_channel(1)
    assert document.shown_channels == shown and 950 < document.display.high < 1000
    for index in (0, 1):
        document.tick_channel(index, True)
    assert document.channels[0].display.colour_map != document.channels[1].display.colour_map


def test_a_scale_bar_is_a_round_length():
    bars = [scale_bar(metres)[1] for metres in (9.9e-7, 1.2e-6, 4.9e-5, 0.021, 3000)]
    assert bars == ["500 nm", "1 µm", "20 µm", "20 mm", "2 km"]
