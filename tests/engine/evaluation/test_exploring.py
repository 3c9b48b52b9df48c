import numpy as np
import pytest
from helpers import coupled_cascade, noisy, psnr
from scipy.stats import kurtosis

import sparsestudio as ss
from sparsestudio.engine.core.image import Image
from sparsestudio.engine.evaluation import exploring, planted
from sparsestudio.engine.evaluation.trials import usual_trial
from sparsestudio.engine.kernels import matching as kernels
from sparsestudio.engine.restoration import Restoration
from sparsestudio.files import library

pytestmark = pytest.mark.usefixtures("folder")


def test_frequency_and_orientation_of_gratings():
    rows, columns = np.indices((16, 16))
    window = np.outer(np.hanning(16), np.hanning(16))
    gratings = window * np.cos(
        2 * np.pi * np.array([0.25 * columns, 0.25 * rows, 0.2 * (columns - rows)])
    )
    frequencies, orientations = exploring.frequencies_and_orientations(gratings)
    assert frequencies == pytest.approx([0.25, 0.25, 0.283], abs=0.01)
    assert orientations == pytest.approx([0, 90, 45], abs=1)


@pytest.mark.parametrize("shape", [(4, 4), (5, 3)])
@pytest.mark.parametrize("place", [(0, 0), (6, 9), (11, 13)])
def test_the_response_at_a_pixel_is_the_atom_times_its_patch(shape, place, rng):
    atom, picture = rng.standard_normal(shape), rng.random((12, 14), np.float32)
    assert exploring.response(atom, picture)[place] == pytest.approx(
        np.vdot(atom, exploring.patch_at(picture, *place, shape)), abs=1e-5
    )


@pytest.mark.parametrize("truth", planted.TRUTHS)
def test_planted_signals_have_their_cosparsity(truth, rng):
    operator = planted.hidden_operator(truth, rng)
    responses = planted.cosparse_signals(operator, 12, 50, rng) @ operator.T
    assert np.sum(np.abs(responses) < 1e-5, axis=1).min() >= 12
    assert planted.recovery(-operator[::-1], operator) == (100, 0)


@pytest.mark.parametrize(
    "name", ["cascade", "goal", "goal-separable", "sedil", "odct", "transform"]
)
def test_switching_atoms_off_changes_the_restoration(name, grey):
    model, shot = library.load(name), noisy(grey, 20)
    stage = len(model.stages) - 1
    fewer = ss.Model(model.without(range(len(model.stages[stage]) * 3 // 4), stage), "fewer")
    assert psnr(grey, ss.denoise(shot, 20, fewer)) < psnr(grey, ss.denoise(shot, 20, name)) - 0.1


def test_the_matches_are_those_that_the_network_uses(monkeypatch, rng):
    bricks = np.tile(rng.integers(0, 255, (11, 13, 3), np.uint8), (6, 6, 1))[:56, :64]
    model, trial = coupled_cascade(), usual_trial([Image(bricks)], "denoise", (0, 255), (99, 99))
    found = exploring.matching(model, trial)
    used, matches = [], kernels.matches
    monkeypatch.setattr(kernels, "matches", lambda pilot: used.append(matches(pilot)) or used[-1])
    Restoration(trial.damaged, trial.task, model).result()
    assert len(used) == 1 and np.mean(found.shifts == used[0]) > 0.99
    own, *others = corners = found.group(29, 33)
    assert own.tolist() == [24, 28] and not ((others[:8] - own) % (11, 13)).any()
    assert np.array_equal(found.patches(corners)[1, 0], found.pilot[24:32, 28:36])
    assert found.group(0, 999)[0].tolist() == [0, 56]
    assert exploring.matching(library.load("tv"), trial) is None


def test_kurtosis_is_scipys_and_what_does_not_vary_has_none():
    rng = np.random.default_rng(0)
    responses = 3 + rng.laplace(size=(40, 50))
    assert exploring.against_gaussian(responses)[-1] == pytest.approx(kurtosis(responses, None))
    constant, edge = np.full((2, 6, 6), 1 / 6, np.float32)
    edge[:3] *= -1
    for atom, picture in ((constant, rng.random((40, 50))), (edge, np.full((40, 50), 0.7))):
        assert exploring.against_gaussian(exploring.response(atom, picture)) is None
    frequencies, orientations = exploring.frequencies_and_orientations(np.stack([constant, edge]))
    assert frequencies[0] == 0 < frequencies[1] and np.isnan(orientations).tolist() == [True, False]
