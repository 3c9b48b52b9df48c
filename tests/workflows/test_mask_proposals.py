"""A proposed mask, which the brush corrects."""

import numpy as np

from sparsestudio.workflows.mask import MaskEditor

SHAPE = (30, 41)


def columns(count):
    return np.broadcast_to(np.arange(SHAPE[1]) < count, SHAPE)


def dab(editor, x, y, value):
    editor.begin()
    editor.paint((x, y), (x, y), 3, value)


def test_corrections_outlast_a_change_of_the_sensitivity():
    (editor := MaskEditor()).fit(SHAPE)
    editor.propose(columns(10), 50)
    dab(editor, 10, 5, False), dab(editor, 5, 20, True), dab(editor, 35, 20, True)
    editor.propose(columns(20), 80)
    assert editor.pixels[10, 19] and not editor.pixels[5, 8:12].any()
    editor.propose(columns(2), 10)
    assert editor.pixels[20, [5, 35]].all() and not editor.pixels[10, 2:].any()
    editor.undo()
    assert editor.sensitivity == 50 and editor.pixels[10].sum() == 10


def test_any_edits_are_undone_and_redone_exactly(rng):
    (editor := MaskEditor()).fit(SHAPE)
    states = [editor.pixels.copy()]
    for turn in range(40):
        if turn % 3 == 0:
            editor.propose(rng.random(SHAPE) < 0.3, 50)
        elif turn % 10 == 0:
            editor.replace(columns(turn))
        else:
            dab(editor, *rng.uniform(-9, 45, 2), turn % 2 == 0)
        states.append(editor.pixels.copy())
    for travel, expected in [(editor.undo, states[-2::-1]), (editor.redo, states[1:])] * 2:
        for state in expected:
            travel()
            assert np.array_equal(editor.pixels, state)
    while editor.done:
        editor.undo()
    editor.propose(columns(41), 50)
    assert editor.pixels.all()  # nothing that was undone still counts as erased
