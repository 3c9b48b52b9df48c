"""What the lessons on balls and on coherence show, against formulas that are known."""

from itertools import islice

import numpy as np
import pytest

from sparsestudio.engine.core.runs import finish
from sparsestudio.lessons import balls, coherence


def points(panel, name):
    return np.vstack([each.points for each in panel.diagram.shapes if each.name == name])


@pytest.mark.parametrize("tilt", [100, 120, 134, 150, 170])
def test_a_round_ball_touches_at_the_foot_and_a_pointed_one_on_the_nearer_axis(tilt):
    normal = np.array([np.sin(np.radians(tilt)), -np.cos(np.radians(tilt))])
    y = normal @ balls.PIVOT
    assert balls.cheapest(tilt, 2) == pytest.approx(y * normal, abs=0.005)
    for p in (1, 0.5):
        assert balls.cheapest(tilt, p) == pytest.approx((normal == normal.max()) * y / normal)


@pytest.mark.parametrize("p", [0.3, 1, 2])
def test_the_rim_of_the_ball_costs_as_much_as_the_code(p):
    plane = (frame := balls.slide(balls.Slide(p=p, first=-0.3))).panels[0]
    for name in ("ball", "code"):
        costs = np.sum(np.abs(points(plane, name)) ** p, axis=1)
        assert costs == pytest.approx(frame.figures["Cost"], rel=1e-4)


def test_only_pointed_balls_give_zeros_and_below_1_there_is_a_false_valley():
    shares = [[*balls.touch(balls.Touch(p=p)).figures.values()] for p in (2, 1)]
    assert shares == [[0], [100]]

    def valleys(p):
        x, cost = points(balls.slide(balls.Slide(p=p)).panels[1], "solutions").T
        is_lowest = (cost < np.roll(cost, 1)) & (cost < np.roll(cost, -1))
        return x[is_lowest], cost[is_lowest], x[np.argmax(cost * (abs(x - 0.7) < 0.7))]

    assert len(valleys(1)[0]) == 1
    (right, left), (shallow, deep), ridge = valleys(0.5)
    assert left == 0 and deep < shallow and ridge < 1.1 < right


def test_shrinking_is_the_soft_threshold_at_1_and_a_scaling_at_2():
    y = np.linspace(-2.5, 2.5, 41)
    assert balls.shrunk(y, 1, 0.5) == pytest.approx(y - y.clip(-0.5, 0.5), abs=0.005)
    assert balls.shrunk(y, 2, 0.5) == pytest.approx(y / 2, abs=0.005)
    assert balls.shrunk(np.array([0.5, 2]), 0.4, 0.3) == pytest.approx([0, 2], abs=0.1)


def test_three_atoms_in_a_plane_have_a_coherence_of_a_half_at_best():
    def found(second, third):
        return coherence.spread(coherence.Spread(second=second, third=third)).figures["Coherence"]

    assert found(60, 120) == pytest.approx(0.5)
    assert all(found(*pair) > 0.5 for pair in np.random.default_rng(0).uniform(0, 180, (50, 2)))


@pytest.mark.parametrize("wanted", [0.05, 0.5, 0.95])
def test_the_bumps_have_the_coherence_that_is_asked_for(wanted):
    atoms = coherence.bumps(wanted)
    assert np.abs(atoms @ atoms.T - np.eye(48)).max() == pytest.approx(wanted, abs=1e-3)


def test_pursuit_misses_only_atoms_that_are_close_together():
    (code,) = codes = coherence.planted_codes(8, 1)
    assert coherence.pursued(coherence.bumps(0.3), codes) == pytest.approx(codes, abs=1e-4)
    (found,) = coherence.pursued(coherence.bumps(0.8), codes)
    planted = np.flatnonzero(code)
    gaps = np.sort(abs((planted[:, None] - planted + 24) % 48 - 24))[:, 1]
    is_missed = found[planted] == 0
    assert is_missed.any() and not is_missed.all()
    assert gaps[is_missed].max() <= gaps[~is_missed].min()


def test_the_phase_diagram_keeps_the_guarantee_and_fills_in_through_a_drag(monkeypatch):
    monkeypatch.setattr(coherence, "TRIALS", 30)
    run = coherence.phases(coherence.Pursuit())
    *_, third = islice(run, 3)
    fourth = run.send(coherence.Pursuit(count=2))
    filled = [
        np.isfinite(each.panels[0].diagram.cells).all(axis=1).sum() for each in (third, fourth)
    ]
    assert filled == [3, 4] and points(fourth.panels[0], "chosen").tolist() == [[0.3, 2]]
    cells = finish(run).panels[0].diagram.cells
    is_sure = (2 * coherence.COUNTS[:, None] - 1) * coherence.COHERENCES < 1
    assert (cells[is_sure] == 100).all() and (cells[~is_sure] == 100).sum() > is_sure.sum()
    assert cells[-1, -1] == 0
