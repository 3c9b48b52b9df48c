import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import TASKS, noisy, photo
from threadpoolctl import ThreadpoolController, threadpool_info

import sparsestudio as ss
from sparsestudio.engine.core.image import Image
from sparsestudio.engine.core.threads import CORES, all_in_parallel, in_parallel, pool, serial_blas
from sparsestudio.engine.models.analysis.goal import GoalSettings, learn_goal
from sparsestudio.engine.restoring.scheduling import Piece

pytestmark = pytest.mark.usefixtures("folder")


@pytest.fixture
def blas_threads():
    """Tells how many threads BLAS has."""
    blas = ThreadpoolController().select(user_api="blas")

    def counts():
        return [each["num_threads"] for each in blas.info()]

    if not counts() or min(counts()) < 2:
        pytest.skip("BLAS has a single thread here")
    return counts


def test_blas_is_given_back_by_whichever_thread_ends_last(blas_threads):
    before, entered, released = blas_threads(), threading.Event(), threading.Event()

    def outlast():
        with serial_blas():
            entered.set()
            released.wait()

    with serial_blas():
        (other := threading.Thread(target=outlast)).start()
        entered.wait()
    meanwhile = blas_threads()
    released.set()
    other.join()
    assert meanwhile != before and blas_threads() == before


@pytest.mark.parametrize("model", ["tv", "transform"])
def test_blas_is_given_back_after_ctrl_c(model, blas_threads, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    before = blas_threads()
    monkeypatch.setattr(Piece, "paste_into", interrupt)
    with pytest.raises(KeyboardInterrupt) as kept_as_in_a_notebook:
        ss.denoise(noisy(photo(200, 40)[..., 0], 10), 10, model)
    assert kept_as_in_a_notebook.traceback and blas_threads() == before


def test_a_paused_training_run_does_not_hold_blas(blas_threads, grey):
    before = blas_threads()
    run = learn_goal([Image(grey)], GoalSettings(patch_size=3, patches=200))
    assert next(run).iteration == 0 and blas_threads() == before


def test_calls_from_several_threads_give_the_same_pixels_and_leave_blas_as_it_was(colour):
    threads = [each["num_threads"] for each in threadpool_info()]
    work = [(task, model) for task in TASKS.values() for model in ("cascade", "goal")]
    shot = noisy(colour[:50, :50], 10)
    with ThreadPoolExecutor(4) as callers:
        together = list(callers.map(lambda each: each[0](shot, model=each[1]), work))
    assert all(
        np.array_equal(result, task(shot, model=model))
        for result, (task, model) in zip(together, work, strict=True)
    )
    assert [each["num_threads"] for each in threadpool_info()][: len(threads)] == threads


def test_parallel_work_keeps_its_order_and_may_itself_be_on_the_pool():
    def total(count):
        return sum(in_parallel(abs, range(-count, 0)))

    assert [*in_parallel(total, range(40))] == [count * (count + 1) // 2 for count in range(40)]
    asked = iter(range(1000))
    assert next(in_parallel(abs, asked, ahead=3)) == 0 and next(asked) == 4


def test_a_learner_goes_on_while_long_work_holds_every_thread_of_the_pool():
    released = threading.Event()
    holders = [pool().submit(released.wait, 20) for _ in range(CORES)]
    assert all_in_parallel(abs, [-1, 2, -3]) == [1, 2, 3]
    assert not any(each.done() for each in holders)
    released.set()
