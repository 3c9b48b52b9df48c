"""For each step, its control is moved and the effect that its text claims is checked."""

from pathlib import Path

import numpy as np
import pytest
from helpers import SAMPLES

from sparsestudio.engine.core.runs import finish
from sparsestudio.engine.core.threads import serial_blas
from sparsestudio.engine.evaluation import planted
from sparsestudio.engine.models.methods import METHODS
from sparsestudio.lessons import descent, hidden, texts
from sparsestudio.lessons.demos import DEMOS
from sparsestudio.workflows.sources import read_signals


@pytest.fixture(autouse=True)
def blas_as_in_the_window():
    with serial_blas():
        yield


def last(name, **settings):
    return finish(DEMOS[name].run(DEMOS[name].settings(**settings)))


def figures(name, **settings):
    return list(last(name, **settings).figures.values())


def test_sparsity():
    assert figures("cosines", atoms=10)[0] < 10 and figures("cosines", atoms=64)[0] < 1e-3
    few, more, in_pixels = (
        figures("keep", **s)[1] for s in ({}, {"share": 20}, {"basis": "pixels"})
    )
    assert more > few > 27 and in_pixels < 16
    assert figures("penalty") == [pytest.approx(1, abs=0.15)]
    assert figures("penalty", p=0) == [pytest.approx(10 * np.log(101) / np.log(10001))]


def test_synthesis_and_analysis():
    one, five, ten = (figures("build", atoms=count)[1] for count in (1, 5, 10))
    assert one - five > 3 * (five - ten) > 0
    clean, noisy = figures("responses", sigma=25)
    assert clean > 128 / 2 and noisy < clean / 3
    few, many, nearly_all = (figures("carve", atoms=count)[1] for count in (1, 45, 62))
    assert many < 0.7 * few and nearly_all > 2 * few


def test_a_straight_step_is_seen_to_leave_the_sphere():
    assert figures("walk", distance=1) == pytest.approx([1, 2**0.5])
    globe = last("walk", distance=0.8).panels[0]
    surface = globe.surface(200)
    for name, opacity in (("geodesic", 255), ("straight", 0)):
        places, is_in_sight = globe.seen(name, 200)
        x, y = places[-1].astype(int)
        assert is_in_sight.all() and (surface[y - 2 : y + 3, x - 2 : x + 3, 3] == opacity).all()
    assert figures("carry", distance=1.2)[0] == 0 and figures("carry", distance=1.2)[1] > 45


def test_steepest_descent_zigzags_and_conjugate_gradient_does_not():
    sides = last("zigzag", stretch=5).panels[1].curves["steepest"]
    assert (sides[:-1] * sides[1:] < 0).all() and abs(sides[:4]).min() > 2
    (wide, _), (narrow, conjugate) = figures("race", stretch=5), figures("race", stretch=50)
    assert 8 < narrow / wide < 12 and conjugate <= 5
    times = np.linspace(0, 1.6, 1601)
    costs = [descent.GENTLE(descent.DOWNHILL.at(time)) for time in times]
    assert descent.GENTLE.lowest(descent.DOWNHILL) == pytest.approx(
        times[np.argmin(costs)], abs=1e-3
    )


def test_each_barrier_sees_its_own_fault():
    condition, h = figures("two atoms", angle=10)
    assert condition == pytest.approx(1 / np.tan(np.radians(5))) and h > 2
    apart, together = figures("four atoms"), figures("four atoms", angle=1)
    assert apart[:2] == pytest.approx([1, 0]) == together[:2] and together[2] > 5 * apart[2]


def test_sparsity_alone_collapses_and_a_power_evens_the_patches_out():
    condition, coherence, _ = figures("barriers", kappa=0, mu=0)
    assert condition > 50 and coherence > 0.98
    frame = last("squaring", power=6)
    change = frame.panels[1].curves["your power"]
    assert change[:10].min() > 3 and change[-5:].max() < 0
    assert frame.figures["Spread"] < 0.9 * frame.figures["Spread at power 1"]


def test_each_hidden_atom_lies_in_a_pit_of_the_cost():
    for east, north in hidden.PLACES:
        zeros, cost = figures("trial costs", east=east, north=north)
        beside = figures("trial costs", east=east + 10, north=north - 10)
        assert zeros > 33 > 15 > beside[0] and cost < 0.85 * beside[1]


def test_aol_finds_only_a_tight_frame(monkeypatch):
    monkeypatch.setattr(planted, "LEARNERS", ("GOAL", "AOL"))  # the two that the text speaks of
    (goal, aol), (_, aol_on_a_frame) = figures("hidden"), figures("hidden", truth="tight frame")
    assert goal >= 95 and aol < 50 and aol_on_a_frame > 80


def test_six_zeros_are_enough_for_goal_and_not_for_analysis_ksvd(monkeypatch):
    monkeypatch.setattr(planted, "LEARNERS", ("GOAL", "Analysis K-SVD"))
    monkeypatch.setattr(hidden, "COSPARSITIES", [6])
    goal, ksvd = figures("hidden by co-sparsity")
    assert goal >= 90 and ksvd < 10


@pytest.mark.parametrize("truth", ["random", "tight frame"])
def test_train_is_given_the_race_s_signals_and_settings_that_find_its_atoms(truth):
    demo = DEMOS["hidden"]
    opening, race = demo.opening(settings := demo.settings(truth=truth)), demo.run(settings)
    signals = read_signals(method := METHODS[opening.model], opening.sources)
    assert np.array_equal(signals.truth, next(race).panels[0].atoms.reshape(50, 25))
    learned = finish(method.learn(signals, method.settings(**opening.values)))
    assert planted.recovery(learned.model.atoms, signals.truth)[0] >= 90


def test_one_prior_many_problems():
    for problem in DEMOS["inverse"].settings.specs()["problem"].choices:
        frame = last("inverse", problem=problem)
        assert frame.figures["PSNR, dB"] > max(22, frame.panels[-1].curves["PSNR"][0])
    small, best, large = (figures("balance", lam=lam) for lam in (0.1, 0.8, 30))
    assert small[0] < 0.8 < best[0] < 1 < large[0] and best[1] > max(small[1], large[1]) + 3


def test_separable_dictionaries():
    assert figures("product") == [256, 16384]
    sizes = [next(DEMOS["factors"].run(DEMOS["factors"].settings(patch_size=n))) for n in (6, 12)]
    assert [[*each.figures.values()] for each in sizes] == [[144, 5184], [576, 82944]]
    _, learned, cosines = figures("scattered face")
    assert learned > cosines + 2
    truth, known, *fills = (panel.pixels for panel in last("face", size=24).panels)
    pupil = (known == 0) & (truth < 80)
    assert pupil.sum() > 10 and all(fill[pupil].mean() > 120 for fill in fills)


def test_edges_that_go_together():
    (aligned, chance), (moved, _) = figures("together"), figures("together", shift=20)
    assert aligned > 1.9 * chance and moved < 1.3 * chance
    bicubic, unguided, coupled = figures("guided", factor=8)
    assert bicubic > unguided > coupled


def test_from_sparsity_to_the_task():
    for sigma in (5, 75):
        differences, goal, cascade = figures("three priors", sigma=sigma)
        assert differences < goal < cascade
    alone = max(figures("gate", threshold=each)[0] for each in (2.4, 2.6, 2.8, 3, 3.3))
    assert alone < 28.25 < figures("gate", threshold=2.1, context=0.8)[0]
    scores = last("stages", stage=18).panels[-1].curves["PSNR"]
    assert scores[-1] > max(max(scores) - 0.1, scores[0] + 6)


def test_a_teachers_lesson_of_version_1_joins_the_list_and_a_bad_one_names_its_fault():
    texts.own_folder().mkdir()
    text = (SAMPLES / "lesson-v1.toml").read_text(encoding="utf-8")
    Path(texts.own_folder(), "own.TOML").write_bytes(
        ("\ufeff" + text).replace("\n", "\r\n").encode()
    )
    Path(texts.own_folder(), "wrong.toml").write_text(
        text.replace('"keep"', '"kept"'), encoding="utf-8"
    )
    (*_, own), (failure,) = texts.lessons()
    assert (own.title, own.steps[0].start.share, own.steps[0].controls) == (
        "My lesson",
        2,
        ["share"],
    )
    assert "wrong.toml, step 1: demo must be one of cosines, keep" in failure
