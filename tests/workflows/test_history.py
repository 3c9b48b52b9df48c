"""Changing a chain of steps, undoing that, and which results stay."""

import numpy as np
import pytest
from helpers import as_bytes, noisy, photo
from hypothesis import given
from hypothesis import strategies as st

from sparsestudio.engine.core.image import Image
from sparsestudio.engine.core.scratch import is_on_disk
from sparsestudio.engine.tasks.denoise import Denoise
from sparsestudio.engine.tasks.inpaint import Inpaint
from sparsestudio.engine.tasks.upscale import Upscale
from sparsestudio.files.pictures.picture import Picture
from sparsestudio.workflows.history import History
from sparsestudio.workflows.steps import Step

SMALL = photo(24, 32)
PICTURES = [Picture("a", [Image(as_bytes(noisy(SMALL, 9, seed)))]) for seed in range(5)]


def denoising(sigma):
    return Step.of(Denoise, {"sigma": sigma}, "tv")


def sigmas(history):
    return [step.task.sigma for step in history.applied]


def worked_out(**options):
    history = History(PICTURES[0], **options)
    history.add([*map(denoising, range(1, 5))])
    history.learn(history.applied, PICTURES[1:])
    return history


@pytest.mark.usefixtures("folder")
def test_results_beyond_the_budget_move_to_disk_and_come_back_whole():
    history = worked_out(budget=2 * SMALL.nbytes)
    history.spill(history.current)
    states = [history.reached(history.before(index))[0] for index in range(5)]
    assert [is_on_disk(state.image.pixels) for state in states] == [True] * 2 + [False] * 3
    assert all(map(np.array_equal, states, PICTURES))


def test_results_before_a_change_stay_and_those_after_it_come_back_with_undo():
    history = worked_out()
    history.edit(2, denoising(9), "sigma")
    picture, left = history.reached(history.applied)
    assert picture is PICTURES[2] and [step.task.sigma for step in left] == [9, 4]
    history.learn(history.applied, PICTURES[:2])
    history.undo()
    assert history.current is PICTURES[4]


def test_one_gesture_is_one_change_and_none_if_it_ends_where_it_began():
    history = worked_out()
    for sigma in (5, 6, 7):
        history.edit(0, denoising(sigma), "drag")
    assert len(history.done) == 2 and sigmas(history)[0] == 7
    history.edit(0, denoising(1), "drag")
    assert len(history.done) == 1 and history.current is PICTURES[4]


def test_a_mask_follows_its_step_to_another_size_and_back_without_loss():
    history, mask = History(PICTURES[0]), np.zeros((48, 64), bool)
    mask[21, 10:40] = True
    history.add([Step.of(Upscale, {}, "tv"), Step.of(Inpaint, {"mask": mask}, "tv")])
    history.switch(0)
    small = history.applied[0].task.mask
    assert small.shape == (24, 32) and small[10, 5:20].all() and small.sum() < 40
    history.switch(0)
    assert np.array_equal(history.applied[1].task.mask, mask)


@given(st.data())
def test_undo_reaches_every_chain_that_a_change_replaced(data):
    history, plain, replaced = History(PICTURES[0]), [], set()
    for number in range(1, 14):
        verbs = ["switch", "move", "delete", "edit", "undo"] if plain else []
        verb = data.draw(st.sampled_from(["add", *verbs]))
        index, place = (data.draw(st.integers(0, max(len(plain) - 1, 0))) for _ in range(2))
        replaced.add(history.chain)
        if verb == "add":
            history.add([denoising(number)]), plain.append(number)
        elif verb == "switch":
            history.switch(index)
            plain[index] *= -1
        elif verb == "move":
            history.move(index, place), plain.insert(place, plain.pop(index))
        elif verb == "delete":
            history.delete(index), plain.pop(index)
        elif verb == "edit":
            history.edit(index, denoising(number), number)
            plain[index] = number
        else:
            history.undo()
            steps = enumerate(history.steps)
            plain = [step.task.sigma * (1 if history.is_on(i) else -1) for i, step in steps]
        assert sigmas(history) == [each for each in plain if each > 0]
    assert replaced <= {*history.done, history.chain, *history.undone}
