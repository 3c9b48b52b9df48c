import numpy as np
import pytest
from helpers import as_bytes, noisy, photo

from sparsestudio.engine.core.image import Image
from sparsestudio.engine.core.scratch import is_on_disk
from sparsestudio.files.pictures.picture import Picture
from sparsestudio.workflows.history import History

pytestmark = pytest.mark.usefixtures("folder")
SMALL = photo(24, 32)


def test_history_beyond_its_budget_moves_to_disk_and_comes_back_whole():
    pictures = [Picture("a", [Image(as_bytes(noisy(SMALL, 9, seed)))]) for seed in range(5)]
    history = History(pictures[0], budget=2 * SMALL.nbytes)
    for picture in pictures[1:]:
        history.push(None, picture)
        history.spill()
    assert [is_on_disk(state.image.pixels) for state in history.states] == [
        True,
        True,
        False,
        False,
        False,
    ]
    history.go_to(0)
    assert np.array_equal(history.current.image.pixels, pictures[0].image.pixels)
