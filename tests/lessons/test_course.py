"""What holds for every included lesson."""

import re
from collections import Counter
from contextlib import closing

import numpy as np
import pytest
from helpers import SAMPLES, photo, save

from sparsestudio.cli import main
from sparsestudio.engine.core.errors import InputError
from sparsestudio.engine.core.runs import finish
from sparsestudio.files.figures.formulas import TERM
from sparsestudio.files.places import RESOURCES
from sparsestudio.lessons import pictures, symbols, texts
from sparsestudio.lessons.arranging import arranged
from sparsestudio.lessons.markup import formulas

PATHS = sorted((RESOURCES / "lessons").glob("*.toml"))
COURSE = texts.lessons()[0][: len(PATHS)]
STEPS = {
    f"{index}.{number}": step
    for index, lesson in enumerate(COURSE, 1)
    for number, step in enumerate(lesson.steps, 1)
}


def said(lesson):
    steps = [text for step in lesson.steps for text in step.texts()]
    return "\n\n".join([*steps, lesson.learned, *lesson.symbols.values()])


def test_each_lesson_is_complete_and_its_formulas_can_be_set():
    for lesson in map(texts.read_lesson, PATHS):
        assert lesson.assumes and lesson.learned and lesson.source, lesson.title
        assert any(step.prediction for step in lesson.steps), lesson.title
        assert any(step.challenge for step in lesson.steps), lesson.title


def test_every_symbol_is_defined_once_and_before_it_is_used():
    names = [symbol for lesson in COURSE for symbol in lesson.symbols]
    spellings = Counter(symbols.tokens(symbol) for symbol in names)
    faults = [f"{''.join(each)} is defined twice" for each, n in spellings.items() if n > 1]
    known = []
    for lesson in COURSE:
        known += lesson.symbols
        for tex in formulas(said(lesson)):
            defined = {t for each in symbols.in_formula(known, tex) for t in symbols.tokens(each)}
            letters = {each for each in symbols.tokens(tex) if each.isalpha()}
            faults += [f"{lesson.title}: {each} in {tex}" for each in letters - defined - {*"ij"}]
        early = symbols.used(set(names) - set(known), said(lesson))
        faults += [f"{lesson.title} uses {each} too early" for each in early]
        idle = set(lesson.symbols).difference(*lesson.definitions())
        faults += [f"{lesson.title} defines {each}, but no step uses it" for each in idle]
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("name", [name for name, step in STEPS.items() if step.challenge])
def test_a_challenge_is_solved_by_its_solution_and_not_by_its_start(name):
    step = STEPS[name]
    start, solved = finish(step.run()), finish(step.run(step.challenge.solution))
    assert not step.challenge.is_solved(start), start.figures
    assert step.challenge.is_solved(solved), solved.figures


def test_every_term_has_a_colour_in_its_step():
    faults = []
    for name, step in STEPS.items():
        if terms := set(TERM.findall(" ".join(step.texts()))):
            with closing(step.run()) as run:
                faults += [f"{name}: {each}" for each in terms - next(run).colours().keys()]
    assert not faults


@pytest.mark.parametrize(
    "pixels",
    [photo()[:40, :90], np.uint16(photo()[..., 0]) * 200, np.float32(photo()[..., :1]) / 1e3 - 5],
)
def test_an_own_picture_of_any_kind_takes_the_shape_of_the_included(folder, pixels):
    own = pictures.OwnPicture.read(folder / save(pixels.squeeze(), "own.tif"))
    included = pictures.portrait()
    with pictures.using(own):
        portrait = pictures.portrait()
        assert pictures.scene("pairs/motorcycle-colour.jpg", np.s_[:20, :30]).shape == (20, 30, 3)
        assert pictures.training()[0].shape == pixels.shape[:2]
    assert portrait.shape == included.shape and portrait.min() >= 0 and 20 < portrait.max() <= 255
    assert not np.array_equal(portrait, included) and np.array_equal(pictures.portrait(), included)


@pytest.mark.parametrize(("shape", "fault"), [((20, 99), "too small"), ((64, 64), "blank")])
def test_a_useless_picture_is_refused(folder, shape, fault):
    with pytest.raises(InputError, match=fault):
        pictures.OwnPicture.read(folder / save(np.zeros(shape, np.uint8), "own.png"))


def test_the_command_saves_a_handout_and_replaces_nothing_unasked(folder, capsys):
    command = ["handout", str(SAMPLES / "lesson-v2.toml"), "-o", "a.pdf"]
    assert main(command) == 0 and re.match(rb"%PDF", (folder / "a.pdf").read_bytes())
    assert main(command) == main(["handout", "99", "-o", "b.pdf"]) == 1
    assert "there are 1 Sparsity; 2" in capsys.readouterr().err


def test_cards_keep_apart_and_inside_and_pictures_are_large():
    rng = np.random.default_rng(0)
    for _ in range(100):
        aspects = [[None, 1, 1, 1.5][kind] for kind in rng.integers(4, size=rng.integers(1, 7))]
        room = rng.integers((700, 400), (1500, 900))
        places = np.array(arranged(aspects, tuple(room), (22, 40), 10))
        firsts, lasts = places[:, :2], places[:, :2] + places[:, 2:]
        assert (firsts > -0.01).all() and (lasts < room + 0.01).all()
        overlaps = ((firsts[:, None] < lasts) & (lasts[:, None] > firsts)).all(axis=2)
        assert overlaps.sum() == len(places)
    assert np.allclose(
        [place[2:] for place in arranged([1] * 3, (986, 600), (22, 40), 10)], (322, 340)
    )
