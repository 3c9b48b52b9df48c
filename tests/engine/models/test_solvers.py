import numpy as np
import pytest
from helpers import as_bytes, noisy, photo, psnr, slope_along

import sparsestudio as ss
from sparsestudio.engine.core.image import OPPONENT, Image
from sparsestudio.engine.evaluation.trials import usual_trial
from sparsestudio.engine.models.analysis.solvers import excess
from sparsestudio.engine.restoration import Restoration
from sparsestudio.engine.tasks.denoise import Denoise
from sparsestudio.files import library

GREY = photo(32, 40)[..., 1]


@pytest.mark.parametrize(
    ("kind", "model"),
    [("denoise", "goal"), ("inpaint", "tv"), ("upscale", "goal-separable"), ("deblur", "tv"),
     ("depth", "jid")],
)  # fmt: skip
def test_conjugate_gradient_never_raises_its_cost_and_does_about_as_well(kind, model):
    depth = Image(np.where(GREY > 120, 200, 80).astype("u1"))
    group = [Image(GREY), depth] if kind == "depth" else [Image(GREY)]
    trial, found = usual_trial(group, kind, (0, 255), GREY.shape), {}
    for solver in ("momentum", "cg"):
        run = Restoration(trial.damaged, trial.task, library.load(model), {"solver": solver}, True)
        *_, piece = run.pieces(run.tiles[0])
        found[solver] = psnr(trial.clean.pixels, piece.pixels)
    costs = np.sum([*piece.curves.values()], axis=0)
    assert np.diff(costs).max() <= 1e-12 and costs[-1] < costs[0]
    assert found["cg"] > found["momentum"] - 1.5


def test_the_bound_is_on_each_colour_and_has_the_right_slope(rng):
    values, direction = rng.standard_normal((2, 3, 5, 6))
    colours = np.linalg.solve(OPPONENT, values.reshape(3, -1))

    def bound(values):
        return np.sum(excess(values, (0, 1)) ** 2)

    assert bound(values) == pytest.approx(np.sum((colours - colours.clip(0, 1)) ** 2) / 3)
    slope = 2 * np.vdot(excess(values, (0, 1)), direction)
    assert slope_along(bound, values, direction) == pytest.approx(slope, rel=1e-4)


def test_the_bound_holds_a_result_back_from_beyond_black():
    shot = noisy(np.where(GREY > 120, 255, 0), 30)
    bounded, free = (ss.denoise(shot + at, 30, "tv", lam=0.3, solver="cg") - at for at in (0, 999))
    assert free.min() < 2 * bounded.min() < 0


@pytest.mark.parametrize(
    ("pixels", "expected"),
    [(as_bytes(GREY), (0, 255)), (GREY.astype("i2"), (-32768, 32767)), (GREY / 255, (0, 1)),
     (GREY * 1.0, (0, 255)), (GREY * 9.0 - 900, (-np.inf, np.inf))],
)  # fmt: skip
def test_the_bounds_suit_the_pictures_type_and_values(pixels, expected):
    plane = Image(pixels).planes[0]
    low, span = plane.levels
    bounds = np.array(Denoise(sigma=0.01).observe(plane).bounds())
    assert low + span * bounds == pytest.approx(expected, abs=1e-6)


def test_a_draft_carries_the_cost_so_far(monkeypatch):
    monkeypatch.setattr("sparsestudio.engine.restoration.DRAFT_SECONDS", 0)
    image, model = Image(noisy(GREY, 9)), library.load("tv")
    run = Restoration(image, Denoise(sigma=9), model, {"solver": "cg"}, with_cost=True)
    first, second, *_ = filter(None, run.pieces(run.tiles[0], drafts=True))
    assert [len(each.curves["data"]) for each in (first, second)] == [1, 2]
