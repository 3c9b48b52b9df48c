"""The order in which a preview's tiles come, and which of them count as up to date."""

from contextlib import closing

import numpy as np
from helpers import photo
from scipy.ndimage import gaussian_filter

from sparsestudio.engine.core.image import Image
from sparsestudio.engine.restoring.scheduling import Piece
from sparsestudio.engine.tasks.deblur import Deblur
from sparsestudio.engine.tasks.denoise import Denoise
from sparsestudio.workflows.patchwork import Patchwork
from sparsestudio.workflows.previewing import Area, Prepared, Request, View, previewing, tiles_in
from sparsestudio.workflows.steps import Step


def preview_of(pixels, axes):
    """With σ = 0 the tiles cost nothing."""
    steps = (Step.of(Denoise, {"sigma": 0}, "tv"),)
    return previewing(Request(Image(pixels, axes), 0, steps), View(0, []))


def test_the_focus_comes_first_in_all_planes_of_a_group():
    restoration = next(preview_of(np.zeros((4, 700, 1300), np.uint8), "CYX")).restoration
    for x, y in ((0, 0), (1299, 350), (640, 699), (333, 222)):
        area = Area([[3, 1], [2, 0]], focus=((x + 0.5) / 1300, (y + 0.5) / 700))
        tiles = tiles_in(View(0, [area]), restoration)
        assert all(t.left <= x < t.right and t.top <= y < t.bottom for t in tiles[:2])
        assert [t.plane for t in tiles] == [3, 1] * (n := len(tiles) // 4) + [2, 0] * n
        assert set(tiles) == set(restoration.tiles)
    corner = tiles_in(View(0, [Area([[2]], (0.99, 0.99, 2, 2))]), restoration)
    assert [(t.plane, t.bottom, t.right) for t in corner] == [(2, 700, 1300)]


def test_turning_to_another_plane_prepares_it_and_solves_nothing_twice(rng):
    planes, tiles = [], []
    with closing(preview_of(rng.random((3, 40, 40)), "TYX")) as run:
        next(run)
        for plane in (0, 2, 0):
            snapshot = run.send(View(plane, [Area([[plane]])]))
            while True:
                if isinstance(snapshot, Prepared):
                    planes.append(snapshot.plane)
                else:
                    tiles += [piece.tile.plane for piece in snapshot.pieces]
                if snapshot.progress >= 1:
                    break
                snapshot = next(run)
    assert planes == [2, 0] and tiles == [0, 2]


def test_older_tiles_stay_but_are_fresh_only_for_a_moment():
    prepared, patchwork = next(preview_of(np.zeros((2, 40, 40)), "CYX")), Patchwork()
    first, second = prepared.restoration.tiles
    patchwork.begin(prepared)
    patchwork.paste(Piece(first, np.ones((40, 40, 1))))
    patchwork.paste(Piece(second, np.ones((40, 40, 1)), final=False))
    assert patchwork.held([0, 1]) == patchwork.fresh([0]) == {first} and not patchwork.fresh([0, 1])
    patchwork.outdate()
    patchwork.begin(prepared)
    assert patchwork.fresh([0]) == {first} and not patchwork.finished.tiles
    patchwork.end_grace()
    assert not patchwork.fresh([0]) and patchwork.held([0]) and patchwork.result.pixels.all()


def test_a_preview_can_be_stopped_while_it_searches_for_the_blur():
    soft = gaussian_filter(photo(120, 120)[..., 0], 2)
    run = previewing(Request(Image(soft), 0, (Step.of(Deblur, {}, "tv"),)), View(0, []))
    with closing(run):
        first = next(run)
    assert first.progress == 0 and not first.pieces
