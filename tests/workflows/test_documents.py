"""What a document's channels are taken as, and that this outlasts a crash."""

import numpy as np
import pytest

from sparsestudio.engine.core.image import Image
from sparsestudio.engine.core.runs import finish
from sparsestudio.files.pictures.picture import Picture
from sparsestudio.workflows.choices import Choices
from sparsestudio.workflows.document import Document
from sparsestudio.workflows.history import History
from sparsestudio.workflows.projects import Kept, opening_project, save_project
from sparsestudio.workflows.steps import apply_steps


def document_of(pixels, axes):
    return Document.of(History(Picture("pasted.png", [Image(pixels, axes)])))


@pytest.mark.parametrize(
    ("axes", "shape"),
    [
        ("YX", (8, 9)),
        ("YXS", (8, 9, 2)),
        ("CYX", (5, 8, 9)),
        ("ZYX", (3, 8, 9)),
        ("CYXS", (3, 8, 9, 3)),
    ],
)
def test_only_three_or_four_channels_can_be_switched(axes, shape):
    document = document_of(np.zeros(shape), axes)
    document.take_apart(True)
    assert document.is_apart is None and document.axes is None


def test_switching_stays_at_its_place_in_a_stack():
    document = document_of(np.arange(5.0)[:, None, None, None] * np.ones((3, 8, 9)), "ZCYX")
    document.plane = 3 * 3 + 2
    for is_apart, axes in ((False, "ZSYX"), (True, "ZCYX")):
        document.take_apart(is_apart)
        assert document.image.axes == axes and (document.plane_image.pixels == 3).all()


@pytest.mark.parametrize("is_apart", [False, True])
@pytest.mark.parametrize("axes", ["YXS", "YXC"])
def test_a_copy_is_recovered_with_its_axes_and_the_choice(axes, is_apart, rng, tmp_path):
    # With so noisy a fourth channel, the copy is read as separate channels.
    document = document_of(rng.integers(1, 200, (24, 32, 4), np.uint8), axes)
    document.take_apart(is_apart)
    choices = Choices()
    choices.open(document)
    choices.select("denoise", {"model": "tv", "sigma": 20})
    choices.apply()
    save_project([Kept.of(document)], project := tmp_path / "a.sparsestudio")
    (recovered,) = finish(opening_project(project)).documents
    assert recovered.is_apart == is_apart and recovered.history.original.image.axes == axes
    histories = document.history, recovered.history
    assert np.array_equal(*(finish(apply_steps(h.original, h.applied)).picture for h in histories))
