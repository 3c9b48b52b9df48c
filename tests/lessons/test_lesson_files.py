"""Lesson files of both versions, and what is said about a mistake in one."""

import pytest
from helpers import SAMPLES

from sparsestudio.engine.core.errors import InputError
from sparsestudio.lessons import texts

SAMPLE = SAMPLES / "lesson-v2.toml"


def test_a_lesson_of_version_2_opens_whole():
    lesson = texts.read_lesson(SAMPLE)
    first, second = lesson.steps
    assert lesson.source == "The notes of week 3" and lesson.assumes and lesson.learned
    assert list(lesson.symbols) == ["x", r"\alpha", "share"]
    assert first.prediction.choices[first.prediction.answer] == "The edges"
    assert [*map(str, second.challenge.goals)] == ["PSNR, dB above 30 and below 40"]
    assert second.challenge.solution == {"share": 15}


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("answer = 2", "answer = 3", "step 1: answer must be the number of a choice, from 1 to 2"),
        ('["The brightness", "The edges"]', '"The edges"', "choices must be a list"),
        ("because =", "reason =", "'reason' is not understood; a prediction has question"),
        ("above = 30", "over = 30", "step 2: 'over' is not understood; a goal has above, below"),
        ("above = 30", "above = 50", "above 50 and below 40 cannot be met"),
        ("above = 30", "above = '30'", "needs a number"),
        ("share = 15", "shares = 15", "did you mean share"),
        ("task =", "# task =", "task needs a text"),
        ('"Raise the share."', '"$\\frac{1}{2}$"', "Use single quotes"),
        (r"of $\alpha$", r"of $\alhpa$", "step 1: the formula .* Unknown symbol"),
        ('"The picture."', "[1]", "own.toml: x must be a text"),
    ],
)
def test_a_mistake_is_named(tmp_path, right, wrong, message):
    path = tmp_path / "own.toml"
    path.write_text(SAMPLE.read_text(encoding="utf-8").replace(right, wrong), encoding="utf-8")
    with pytest.raises(InputError, match=message):
        texts.read_lesson(path)
