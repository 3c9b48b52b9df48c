from concurrent.futures import ThreadPoolExecutor

import pytest

from sparsestudio.engine.core.sharing import SharedSteps


def test_each_step_is_taken_once_however_many_follow():
    taken, shared = [], SharedSteps(None)

    def steps():
        for number in range(200):
            taken.append(number)
            yield number

    with ThreadPoolExecutor(4) as pool:
        seen = list(pool.map(lambda _: list(shared.follow(steps)), range(4)))
    assert taken == list(range(200))
    assert shared.last == 199
    assert all(each == sorted(each) for each in seen)


def test_steps_that_were_broken_off_begin_anew():
    errors, shared = [KeyboardInterrupt], SharedSteps(None)

    def steps():
        yield "begun"
        if errors:
            raise errors.pop()
        yield "done"

    with pytest.raises(KeyboardInterrupt):
        list(shared.follow(steps))
    assert list(shared.follow(steps))[:2] == ["begun", "done"]
