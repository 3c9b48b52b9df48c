"""Batches on a Dask cluster whose parts come and go."""

import subprocess
import sys
import threading
import time
import warnings
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from helpers import load, many, run

import sparsestudio as ss
from sparsestudio.engine.core.runs import finish
from sparsestudio.engine.tasks.denoise import Denoise
from sparsestudio.workflows import batch, planning
from sparsestudio.workflows.steps import Step

distributed, psutil = pytest.importorskip("distributed"), pytest.importorskip("psutil")
# Dask warns of the workers and schedulers that are killed here.
pytestmark = [pytest.mark.usefixtures("folder"), pytest.mark.filterwarnings("ignore")]
LOCAL = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


def test_a_cluster_survives_a_killed_worker():
    sources = many(24, 96)
    with distributed.LocalCluster(n_workers=2, **LOCAL) as cluster:
        victim, left_at_kill = psutil.Process(cluster.workers[0].pid), []

        def kill():
            deadline = time.monotonic() + 60
            while len(list(Path("out").glob("*.png"))) < 3 and time.monotonic() < deadline:
                time.sleep(0.005)
            victim.kill()
            left_at_kill.append(24 - len(list(Path("out").glob("*.png"))))

        (killer := threading.Thread(target=kill)).start()
        status = run(f"denoise in -o out --cluster {cluster.scheduler_address}")
        killer.join()
    assert status == 0 and 0 < left_at_kill[0] < 24
    assert all(
        np.array_equal(load(Path("out", path.name)), ss.denoise(load(path))) for path in sources
    )


def batch_on(address, model):
    steps = [Step.of(Denoise, {"sigma": 9}, model)]
    jobs = planning.plan([Path("in")], Path("out"), steps)
    return batch.run_batch(jobs, steps, folder=Path("out"), cluster=address)


def test_a_batch_says_that_it_waits_for_a_worker_and_goes_on_when_one_joins():
    (source,) = many(1)
    with (
        distributed.LocalCluster(n_workers=0, processes=False, protocol="tcp", **LOCAL) as cluster,
        warnings.catch_warnings(record=True) as warned,
        closing(batch_on(cluster.scheduler_address, "cascade")) as running,
    ):
        warnings.simplefilter("always")
        assert "Waiting for a worker" in next(running).notice
        cluster.scale(1)
        assert finish(running).outcomes[0].status == "done"
    assert not [each for each in warned if "large graph" in str(each.message)]
    assert np.array_equal(load("out/00.png"), ss.denoise(load(source), 9))


SCHEDULER = f"""
import time, distributed
cluster = distributed.LocalCluster(n_workers=0, **{LOCAL})
print(cluster.scheduler_address, flush=True)
time.sleep(100)
"""


def test_a_batch_ends_with_a_sentence_when_its_scheduler_is_killed(monkeypatch):
    monkeypatch.setattr("sparsestudio.workflows.cluster.CONNECT_SECONDS", 2)
    many(8)
    with subprocess.Popen([sys.executable, "-c", SCHEDULER], stdout=subprocess.PIPE) as scheduler:
        running = batch_on(scheduler.stdout.readline().decode().strip(), "tv")
        try:
            next(running)
        finally:
            scheduler.kill()
    with pytest.raises(ss.InputError, match="has gone away"):
        finish(running, lambda snapshot: snapshot.outcomes and pytest.fail("no file is at fault"))
