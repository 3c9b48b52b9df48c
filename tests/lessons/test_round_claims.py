"""What the lessons on dictionaries, the transform and blur show, against planted truth."""

import numpy as np
import pytest

from sparsestudio.engine.core.runs import finish
from sparsestudio.engine.core.threads import serial_blas
from sparsestudio.lessons.pictures import portrait
from sparsestudio.lessons.texts import DEMOS


def last(name, **settings):
    with serial_blas():
        return finish(DEMOS[name].run(DEMOS[name].settings(**settings)))


def points(panel, name, style):
    shapes = panel.diagram.shapes
    return np.vstack([each.points for each in shapes if (each.name, each.style) == (name, style)])


def angles(frame):
    ends = np.array([points(frame.panels[0], name, "line")[1] for name in ("d₁", "d₂", "d₃")])
    return sorted(np.degrees(np.arctan2(ends[:, 1], ends[:, 0])) % 180)


def test_rounds_never_raise_the_error_and_end_in_the_streaks_or_in_a_local_minimum():
    for start in range(0, 180, 15):
        errors = points(last("turns", start=start, rounds=8).panels[1], "error", "line")[:, 1]
        assert np.diff(errors).max() < 1e-3
    assert angles(last("turns", rounds=8)) == pytest.approx([15, 55, 125], abs=1.5)
    assert angles(last("turns", start=30, rounds=8)) == pytest.approx([35, 125, 125], abs=6)


def test_ksvd_finds_hidden_atoms_only_with_codes_of_about_the_right_size():
    few, right, many = (last("replant", sparsity=n).figures for n in (1, 3, 8))
    assert max(few["Atoms found, %"], many["Atoms found, %"]) < 55 < 85 < right["Atoms found, %"]
    assert many["Error, %"] < 2


def test_a_picture_turns_checkered_cosines_into_smoother_atoms():
    frame = last("edges", sparsity=2)
    before, after = (np.mean(np.diff(each.atoms) ** 2) for each in frame.panels[2:])
    at_first, now = frame.figures.values()
    assert after < before / 2 and now < 0.75 * at_first


def test_a_threshold_just_above_the_noise_denoises_best():
    low, right, high = (last("threshold", lam1=n).figures["PSNR, dB"] for n in (1, 2.7, 8))
    assert right > max(low, high) + 3


def test_the_closed_form_is_the_polar_factor_and_lands_at_the_bottom_of_the_curve():
    for rounds in range(5):
        plane, chart = (frame := last("jump", rounds=rounds)).panels
        responses, codes = (points(plane, name, "cloud") for name in ("responses", "codes"))
        left, _, right = np.linalg.svd(codes.T @ responses)
        turn = np.degrees(np.arctan2(*(left @ right)[0, ::-1]))
        ((angle, error),) = points(chart, "closed form", "rings")
        assert angle == pytest.approx(frame.figures["Angle of W, degrees"] + turn, abs=0.01)
        assert error <= points(chart, "error", "line")[:, 1].min() + 1e-6
        assert rounds or angle < 10
    assert last("jump", rounds=8).figures["Angle of W, degrees"] == pytest.approx(35, abs=1)


def test_without_its_barrier_the_transform_shrinks_and_the_cost_only_falls():
    held, free = (last("collapse", lam4=weight) for weight in (10, 1e-3))
    assert held.figures["Largest singular value"] == pytest.approx(10**0.5, rel=0.01)
    assert free.figures["Largest singular value"] < 0.15
    assert all(np.diff(each.panels[2].curves["cost"]).max() < 1e-4 for each in (held, free))


def test_the_true_kernel_restores_best_but_no_blur_fits_best():
    true, none, longest, turned = (
        last("guess", motion=length, angle=angle).figures
        for length, angle in ((15, 20), (1, 20), (24, 20), (15, 40))
    )
    assert true["PSNR, dB"] > 5 + max(each["PSNR, dB"] for each in (none, longest, turned))
    assert none["Misfit"] < true["Misfit"] / 10
    assert true["Misfit"] < longest["Misfit"]


def test_the_search_finds_a_wandering_shake():
    observed, result, _ = (frame := last("search")).panels
    before, after = (np.std(each.pixels - portrait() / 255) for each in (observed, result))
    assert frame.figures["Similarity"] > 0.95 and after < 0.75 * before
