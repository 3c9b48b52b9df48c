from dataclasses import asdict

import numpy as np
import pytest
from helpers import photo, psnr, step_scene

from sparsestudio.engine.core.image import Image
from sparsestudio.engine.evaluation.trials import usual_trial
from sparsestudio.engine.evaluation.unfolding import Unfolding
from sparsestudio.engine.models.cascade.inference import pixel_atoms
from sparsestudio.engine.models.cascade.model import Cascade
from sparsestudio.engine.models.cascade.structure import LAYOUTS, modulation
from sparsestudio.engine.restoration import Restoration
from sparsestudio.files import library


def unfolded(model, size=(42, 54)):
    guide, _, depth = step_scene()
    groups = {"grey": [photo()[..., 1]], "depth": [guide, depth]}
    group = [*map(Image, groups.get(model.shown, [photo()]))]
    levels = (1000, 3000) if model.shown == "depth" else (0, 255)
    return Unfolding(model, usual_trial(group, model.usual_kind, levels, size))


def with_random_upscaler():
    """A cascade whose upscaler has the usual layout, whichever the included one has."""
    layout, rng = LAYOUTS["upscale"], np.random.default_rng(0)
    arrays = {f"upscale.{k}": 0.05 * rng.standard_normal(s) for k, s in layout.shapes.items()}
    return Cascade(
        arrays, {"shown": "upscale", "networks": {"upscale": {"layout": asdict(layout)}}}
    )


def network_called(name):
    return with_random_upscaler() if name == "random" else library.load("cascade").showing(name)


@pytest.mark.parametrize("name", [*LAYOUTS, "random"])
def test_the_stages_of_every_network_lead_to_its_result(name):
    found = unfolded(model := network_called(name))
    trial, layout = found.trial, model.network.layout
    assert [each.shape for each in found.pictures] == [trial.clean.pixels.shape] * layout.stages
    result = Restoration(trial.damaged, trial.task, model).result().pixels
    assert psnr(result, found.pictures[-1].clip(0), trial.levels[1] - trial.levels[0]) > 40
    if name != "random":  # a coarse stage is blocky, but no other picture
        assert 10 < found.scores[0] < found.scores[-1]
    for stage in (0, layout.stages - 1):
        gates = found.on_picture(stage, found.network.gates(stage)[..., 0])
        assert gates.shape == result.shape[:2] and 0 <= gates.min() <= gates.max() <= 1


@pytest.mark.parametrize("name", ["grey", "colour", "random"])
def test_the_gates_account_for_what_the_kernels_did_in_the_last_stage(name, monkeypatch):
    asked = []
    monkeypatch.setattr(
        "sparsestudio.engine.models.cascade.opened.modulation",
        lambda *given: asked.append(modulation(*given)) or asked[-1],
    )
    network = unfolded(network_called(name)).network
    layout, (*_, earlier, stage), last = network.layout, network.stages, len(network.stages) - 1
    *_, pulls, trusts = asked[-1]
    kept = network.responses(last) * network.gates(last)
    synthesis = pixel_atoms(layout, network.weights["synthesis"])[last] * layout.synthesis_scale
    side, step = layout.patch, layout.stride
    reach = (side - step) // 2
    removed = np.pad(np.zeros_like(stage.before), [(0, 0), (reach, reach), (reach, reach)])
    for row, column in np.ndindex(kept.shape[:2]):
        patch = np.tensordot(kept[row, column], synthesis, 1)
        removed[:, row * step :, column * step :][:, :side, :side] += patch
    removed = removed[:, reach:-reach, reach:-reach]
    if stage.companions is not None:
        removed[0] -= np.tensordot(trusts[last], stage.companions, 1)

    # What is left of the step is the pull towards the data.
    momentum = network.weights["momentum"][last] * (stage.before - earlier.before)
    pull = stage.before + momentum - removed - stage.after
    inside = np.s_[:, side:-side, side:-side]
    error = (pull - pulls[last] * (stage.before - stage.data))[inside]
    assert np.abs(error).mean() < 0.01 * np.abs(removed[inside]).mean()


def test_the_coupling_is_how_a_gate_answers_another_atoms_activity():
    network = unfolded(network_called("grey")).network
    weights, context, stage = network.weights, network.stages[5].context.astype(float), 5
    for other in (3, 70):  # a little more activity everywhere, through C and the pooling
        rise = 1e-6 * weights["coupling"][stage, :, other] * weights["pooling"][stage].sum((1, 2))
        change = (np.maximum(context + rise, 0) - np.maximum(context, 0)) @ weights["gating"][
            stage
        ].T
        assert np.allclose(
            network.coupling(stage)[:, other], -change.mean((0, 1)) / 1e-6, atol=1e-3
        )
