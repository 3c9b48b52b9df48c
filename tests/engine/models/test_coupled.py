import numpy as np
from helpers import noisy, step_scene

import sparsestudio as ss
from sparsestudio.engine.core.image import Image
from sparsestudio.engine.models.analysis.selection import select_patches


def test_selection_takes_depth_edges_of_every_direction(rng):
    guide, _, truth = step_scene()
    selection = select_patches([[Image(noisy(guide, 3)), Image(truth)]], 5, 90, rng)
    rows, columns = (selection.places[:, 1:] + 2 - [45, 50]).T
    assert np.abs(np.hypot(rows, columns) - 27).max() < 3
    assert np.histogram(np.arctan2(rows, columns) % np.pi, 4)[0].min() > 8
    assert np.allclose(np.linalg.norm(selection.patches, axis=2), 1, atol=1e-5)


def test_three_modalities_are_learned_together():
    guide, _, truth = step_scene()
    model = ss.train("jid", [(guide[..., 0], guide[..., 2], truth)], patches=200, iterations=5)
    assert list(model.learned.parts()) == ["Intensity", "Modality 2", "Depth"]
