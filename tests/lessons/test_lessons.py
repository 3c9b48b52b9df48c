"""For each step, its control is moved and the effect that its text claims is checked."""

from dataclasses import replace
from pathlib import Path

import pytest
from helpers import SAMPLES

from sparsestudio.engine.core.runs import finish
from sparsestudio.engine.core.threads import serial_blas
from sparsestudio.engine.evaluation import planted
from sparsestudio.lessons import texts

LESSONS = [texts.lessons()[0][number - 1] for number in (1, 3, 6, 7, 8, 10, 12, 13, 14)]


@pytest.fixture(autouse=True)
def blas_as_in_the_window():
    with serial_blas():
        yield


def figures(lesson, step, **moved):
    step = LESSONS[lesson - 1].steps[step - 1]
    assert set(moved) <= set(step.controls)
    return list(finish(step.demo.run(replace(step.start, **moved))).figures.values())


def test_sparsity():
    (few,) = figures(1, 1)
    (more,) = figures(1, 1, share=20)
    (in_pixels,) = figures(1, 1, basis="pixels")
    assert more > few > 27 and in_pixels < 16
    assert figures(1, 2) == [pytest.approx(1, abs=0.15)] and figures(1, 2, p=0)[0] > 3
    assert figures(1, 3)[0] > 1 > figures(1, 3, nu=1)[0]


def test_synthesis_and_analysis():
    one, five, ten = (figures(2, 1, atoms=count)[0] for count in (1, 5, 10))
    assert one - five > 1.5 * (five - ten) > 0
    few, many, nearly_all = (figures(2, 2, atoms=count)[0] for count in (1, 40, 62))
    assert many < few and many < nearly_all


def test_descent_on_a_sphere():
    near, far = figures(3, 1, distance=0.2), figures(3, 1, distance=1.2)
    assert far[0] > near[0] > 1 and far[1:] == pytest.approx([1, 0])
    (_, wide), (conjugate, narrow) = figures(3, 2, stretch=5), figures(3, 2, stretch=100)
    assert narrow > 3 * wide and narrow > 2 * conjugate


def test_why_kappa_and_mu():
    step = LESSONS[3].steps[0]
    run = step.demo.run(step.start)

    def at_rest(settings):
        frame = run.send(settings)
        while frame.progress < 1:
            frame = next(run)
        return list(frame.figures.values())

    collapsed, recovered, stiff = (
        at_rest(each and replace(step.start, **each))
        for each in (None, {"kappa": 6e4, "mu": 5e3}, {"kappa": 1e7, "mu": 1e6})
    )
    run.close()
    assert collapsed[0] > 50 and collapsed[1] > 0.98
    assert stiff[0] < recovered[0] < 1.6 and stiff[1] < recovered[1] < 0.9
    assert stiff[2] > 1.05 * recovered[2]  # about 1.1; the processor's rounding picks the minimum
    (mean, spread), (raised_mean, raised_spread) = figures(4, 3), figures(4, 3, power=6)
    assert raised_mean > mean and raised_spread < spread


def test_finding_a_hidden_operator(monkeypatch):
    monkeypatch.setattr(planted, "LEARNERS", ("GOAL", "AOL"))  # the two that the text speaks of
    (goal, aol), (_, aol_on_a_frame) = figures(5, 1), figures(5, 1, truth="tight frame")
    assert goal >= 95 and aol < 50 and aol_on_a_frame > 80


def test_how_much_cosparsity_each_learner_needs(monkeypatch):
    monkeypatch.setattr(planted, "LEARNERS", ("GOAL", "Analysis K-SVD"))
    step = LESSONS[4].steps[1]
    found = finish(step.demo.run(step.start)).panels[0].curves
    assert found["GOAL"][1] >= 90 and found["Analysis K-SVD"][1] < 10 < found["Analysis K-SVD"][-1]


def test_one_prior_many_problems():
    assert all(
        figures(6, 1, problem=name)[0] > 22
        for name in LESSONS[5].steps[0].start.specs()["problem"].choices
    )
    small, near_one, large = (figures(6, 2, lam=lam)[0] for lam in (0.05, 0.8, 30))
    assert near_one > max(small, large) + 0.5


def test_separable_dictionaries():
    small, doubled = figures(7, 1, patch_size=4), figures(7, 1, patch_size=8)
    assert doubled == [4 * small[0], 16 * small[1]]
    (learned, cosines), larger = figures(7, 2), figures(7, 2, size=36)
    assert learned > cosines + 0.5 and larger[0] < figures(7, 2, size=8)[0]


def test_edges_that_go_together():
    (aligned, chance), (moved, _) = figures(8, 1), figures(8, 1, shift=20)
    assert aligned > 1.9 * chance and moved < 1.4 * chance
    bicubic, unguided, coupled = figures(8, 2, factor=6)
    assert bicubic > unguided > coupled


def test_from_sparsity_to_the_task():
    for sigma in (5, 25, 75):
        differences, goal, cascade = figures(9, 1, sigma=sigma)
        assert differences < goal < cascade
    assert (
        figures(9, 2, stage=15)[0]
        > max(figures(9, 2, stage=stage)[0] for stage in (4, 8, 12)) + 0.5
    )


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
    assert "wrong.toml, step 1: demo must be one of keep" in failure
