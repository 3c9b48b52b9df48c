"""A training run can be stopped, killed and taken up again."""

import signal
from pathlib import Path

import numpy as np
import pytest
from helpers import many, run

import sparsestudio as ss
from sparsestudio.workflows import checkpoints
from sparsestudio.workflows.checkpoints import Checkpoint

pytestmark = pytest.mark.usefixtures("folder")
TRAIN = "train goal in -o m.npz --patch-size 3 --patches 200 --iterations 6"
CHECKPOINT = Path("m.npz.checkpoint")


@pytest.fixture
def train(monkeypatch):
    """Runs a command, and calls `act` after its third iteration. Gives the status and the models."""
    many(1)

    def train(command, act=lambda: None):
        def watched(checkpoint, snapshot):
            follow(checkpoint, snapshot)
            models.append(snapshot.model.atoms)
            if snapshot.iteration == 3:
                act()

        models, follow = [], Checkpoint.follow
        with monkeypatch.context() as patch:
            patch.setattr(Checkpoint, "follow", watched)
            return run(command), models

    return train


def terminate():
    signal.raise_signal(signal.SIGTERM)


def interrupt():
    raise KeyboardInterrupt


def exhaust():
    raise MemoryError


@pytest.mark.parametrize(("act", "status"), [(interrupt, 130), (terminate, 143), (exhaust, 1)])
def test_a_run_that_ends_early_goes_on_from_its_last_step(act, status, train, capsys):
    ended, models = train(TRAIN, act)
    assert ended == status and CHECKPOINT.name in capsys.readouterr().err
    assert np.array_equal(ss.load_model(CHECKPOINT).atoms, models[3])
    ended, later = train(f"train goal in -o m.npz --start {CHECKPOINT}")
    assert ended == 0 and np.allclose(later[0], models[3], atol=1e-5) and not CHECKPOINT.exists()
    assert ss.load_model("m.npz").record["settings"]["patches"] == 200


def test_a_long_run_keeps_a_checkpoint_against_a_kill(train, monkeypatch):
    monkeypatch.setattr(checkpoints, "INTERVAL", -1)
    kept = []
    status, models = train(TRAIN, lambda: kept.append(ss.load_model(CHECKPOINT).atoms))
    assert status == 0 and np.array_equal(kept[0], models[3]) and not CHECKPOINT.exists()


def test_a_new_run_leaves_an_earlier_checkpoint_alone_unless_told(train, capsys):
    train(TRAIN, interrupt)
    kept = CHECKPOINT.read_bytes()
    for start in ("", "--start goal"):
        assert train(f"{TRAIN} {start}") == (1, []) and CHECKPOINT.read_bytes() == kept
        assert "unfinished run" in capsys.readouterr().err
    assert train(f"{TRAIN} --overwrite")[0] == 0 and not CHECKPOINT.exists()


def test_a_finished_run_whose_name_was_taken_meanwhile_is_not_lost(train):
    status, models = train(TRAIN, lambda: Path("m.npz").write_text("another's"))
    assert status == 1 and Path("m.npz").read_text() == "another's"
    assert np.array_equal(ss.load_model(CHECKPOINT).atoms, models[-1])


def test_in_python_an_interrupt_carries_the_model_so_far(grey):
    settings = {"patch_size": 3, "patches": 200}
    expected = ss.train("goal", grey, iterations=3, **settings).atoms
    with pytest.raises(KeyboardInterrupt) as raised:
        ss.train("goal", grey, watch=lambda run: run.iteration == 3 and interrupt(), **settings)
    assert np.array_equal(raised.value.model.atoms, expected)


def test_a_second_sweep_leaves_the_table_of_the_first():
    many(2, 32)
    sweep = "sweep in -o grid --size 2 --patches 200 --iterations 1"
    assert run(sweep) == 0
    (table,) = Path("grid").glob("*.csv")
    table.write_text("edited")
    assert run(sweep) == run(f"{sweep} --mu-to 9e4") == 0
    assert table.read_text() == "edited" and len([*Path("grid").glob("*.csv")]) == 2
