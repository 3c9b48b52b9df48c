import shutil

import pytest
from helpers import SAMPLES

from sparsestudio.engine.core.errors import InputError
from sparsestudio.lessons.progress import SEEN, SOLVED, Progress
from sparsestudio.lessons.texts import read_lesson

OLD, NEW = (read_lesson(SAMPLES / f"lesson-v{version}.toml") for version in (1, 2))


def loaded(path):
    (progress := Progress(path)).load()
    return progress


def test_progress_of_version_1_opens_whole(tmp_path):
    progress = loaded(shutil.copy(SAMPLES / "lesson-progress-v1.json", tmp_path / "p.json"))
    assert (progress.count(OLD), progress.count(NEW)) == (1, 2)
    assert progress.answer(NEW, NEW.steps[0]) == 0


def test_two_windows_keep_each_others_progress(tmp_path):
    one, other = loaded(path := tmp_path / "new" / "p.json"), loaded(path)
    one.mark(OLD, OLD.steps[0], SEEN)
    other.mark(NEW, NEW.steps[1], SOLVED)
    assert (loaded(path).count(OLD), loaded(path).count(NEW)) == (1, 1)


@pytest.mark.parametrize("text", ["", "[]", '{"version": 1, "lessons": {"a": 3}}'])
def test_damaged_progress_is_put_aside(tmp_path, text):
    (path := tmp_path / "p.json").write_text(text)
    with pytest.raises(InputError, match="damaged"):
        loaded(path)
    assert path.with_suffix(".damaged").read_text() == text and not loaded(path).marks


def test_newer_progress_is_left_alone_and_the_lesson_goes_on(tmp_path):
    (path := tmp_path / "p.json").write_text('{"version": 2}')
    with pytest.raises(InputError, match="newer"):
        (progress := Progress(path)).mark(NEW, NEW.steps[1], SOLVED)
    assert progress.count(NEW) == 1 and path.read_text() == '{"version": 2}'
