import numpy as np
import pytest
from helpers import photo
from hypothesis import assume, given
from hypothesis import strategies as st

from sparsestudio.engine.core.image import Image
from sparsestudio.engine.tasks.register import TASKS
from sparsestudio.files import library
from sparsestudio.files.pictures.picture import Picture
from sparsestudio.workflows.choices import Choices
from sparsestudio.workflows.document import Document
from sparsestudio.workflows.history import History

PHOTO = photo(24, 32)


def document_of(pixels=PHOTO):
    return Document.of(History(Picture("in.png", [Image(pixels)])))


def choices_for(task, pixels=PHOTO, **values):
    (choices := Choices()).open(document_of(pixels))
    choices.select(task, values)
    return choices


@pytest.mark.parametrize(
    ("task", "pixels", "values", "acting"),
    [
        ("denoise", PHOTO, {}, "sigma strength colour_strength grain"),
        ("denoise", PHOTO[..., 0], {}, "sigma strength grain"),
        ("denoise", PHOTO, {"sigma": 0}, "sigma"),
        ("inpaint", PHOTO, {}, "sigma fill"),
        ("upscale", PHOTO[..., 0], {"sigma": 5}, "sigma strength factor"),
        ("upscale", PHOTO[..., 0], {"model": "tv", "noise": 5}, "sigma strength factor"),
        ("deblur", PHOTO, {"sigma": 0, "gaussian": 1}, "sigma amount gaussian"),
        ("deblur", PHOTO, {"sigma": 0, "motion": 9}, "sigma amount motion angle"),
    ],
)
def test_only_settings_that_do_something_act(task, pixels, values, acting):
    assert choices_for(task, pixels, **values).acting() == acting.split()


def test_each_task_keeps_its_values_and_the_models_settings_go_with_the_task_or_model():
    choices = choices_for("denoise", sigma=9, noise=40, lam=2)
    choices.select("")
    choices.select("denoise")
    assert choices.request().step.tuning == {"lam": 2}
    choices.select("deblur")
    assert [choices.values[name] for name in ("sigma", "noise", "lam")] == [None, 2.55, None]
    choices.select("denoise", {"lam": 3})
    choices.choose_model("tv")
    assert [choices.values[name] for name in ("sigma", "noise", "lam")] == [9, 40, None]


def test_a_step_needs_its_attachment_but_an_experiment_makes_its_own_mask():
    choices = choices_for("inpaint")
    assert "Paint" in choices.missing and not choices.request() and not choices.chain()
    choices.is_experiment = True
    assert choices.request().damage.missing == 80 and not choices.can_apply
    choices.is_experiment = False
    choices.document.mask.replace(mask := np.eye(24, 32, dtype=bool))
    assert np.array_equal(choices.chain()[0].task.mask, mask)
    choices.has_failed = True
    assert not choices.can_apply
    choices.select("deblur", {"psf": None})
    assert "kernel" in choices.missing
    choices.select("depth")
    assert "guide" in choices.missing


def test_a_document_suggests_its_task_and_an_unsuited_model_gives_way():
    choices, depth = choices_for("upscale"), document_of(PHOTO[..., 0])
    assert not choices.adopt("mine", library.load("jid")) and choices.model == "cascade"
    choices.open(document_of())
    assert choices.task == "upscale"
    depth.set_guide(Picture("guide.png", [Image(PHOTO)]))
    choices.open(depth)
    assert choices.task == "depth" and choices.adopt("jid", library.load("jid"))
    choices.select("denoise")
    assert choices.model == "cascade"


@given(st.data())
def test_whatever_is_chosen_makes_a_step_without_idle_settings_or_says_what_is_missing(data):
    choices = choices_for("denoise")
    for _ in range(6):
        choices.select(data.draw(st.sampled_from([*TASKS])))
        name, spec = data.draw(st.sampled_from([*choices.kind.specs().items()]))
        choices.set(name, data.draw(st.sampled_from(spec.span)))
        remarks = [step.remarks(choices.document.image) for step in choices.chain()]
        assert remarks == ([] if choices.missing else [[]])


def test_a_model_that_ignores_the_guide_becomes_that_of_depth_only_by_being_picked():
    choices = choices_for("depth")
    assert not choices.adopt("mine", library.load("goal")) and choices.model == "cascade"
    choices.select("denoise", {"model": "goal"})
    choices.select("depth")
    assert choices.model == "cascade" and choices.suits(library.included()["goal"])


def test_strengths_go_to_the_next_picture_and_what_describes_one_stays_with_it():
    choices = choices_for("deblur", sigma=9, strength=2, motion=20, angle=30)
    first = choices.document
    choices.open(document_of())
    assert choices.request().step.changes().keys().isdisjoint({"sigma", "motion", "angle"})
    assert choices.values["strength"] == 2
    choices.open(first)
    assert choices.request().step.changes() == {
        "sigma": 9,
        "strength": 2,
        "motion": 20,
        "angle": 30,
    }
    choices.apply()
    choices.select("deblur")
    assert choices.values["sigma"] is None


@given(st.data())
def test_opening_a_step_changes_neither_it_nor_the_choices_for_new_steps(data):
    choices = choices_for(data.draw(st.sampled_from([*TASKS])), model="goal", lam=2)
    document = choices.document
    document.mask.replace(np.eye(24, 32, dtype=bool))
    document.guide = Picture("guide.png", [Image(PHOTO)])
    for name, spec in data.draw(st.lists(st.sampled_from([*choices.kind.specs().items()]))):
        choices.set(name, data.draw(st.sampled_from(spec.choices or spec.span)))
    assume(choices.can_apply)
    choices.apply()
    choices.select("denoise", {"model": "tv", "strength": 0.5})
    choices.open_step(0)
    choices.update_step()
    assert choices.model == "goal" and len(document.history.done) == 1
    choices.set("strength", 2.5)
    choices.select("denoise")
    assert choices.model == "tv" and choices.values["strength"] == 0.5
