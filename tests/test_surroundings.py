"""Systems that are less than ideal: no cache, odd shares, damaged files and interruptions."""

import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from helpers import SAMPLES, load, noisy, photo, save
from threadpoolctl import ThreadpoolController

import sparsestudio as ss
from sparsestudio.engine.core.image import Image
from sparsestudio.engine.core.threads import serial_blas
from sparsestudio.engine.models.analysis.goal import GoalSettings, learn_goal
from sparsestudio.engine.restoring.scheduling import Piece
from sparsestudio.files.models import read_model

pytestmark = pytest.mark.usefixtures("folder")
needs_posix = pytest.mark.skipif(os.name == "nt", reason="it uses links or shell scripts")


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
    released.set()
    other.join()
    assert blas_threads() == before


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


def test_a_kernel_runs_where_no_cache_can_be_written():
    Path("own.py").write_text(
        "from sparsestudio.engine.kernels import pursuit, vectors\n"
        "print([each.kernel(lambda x: x + 1)(1) for each in (pursuit, vectors)])"
    )
    Path("__pycache__").touch()  # a file in the way stops even the administrator
    nowhere = str(Path("__pycache__").absolute())
    homeless = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), nowhere)
    shown = subprocess.run(
        [sys.executable, "own.py"], env=os.environ | homeless, capture_output=True
    )
    assert shown.stdout.strip() == b"[2, 2]"


def test_overwriting_works_on_a_share_that_refuses_chmod(monkeypatch, colour):
    def refuse(*_, **__):
        raise PermissionError(1, "Operation not permitted")

    save(colour // 2, "a.png")
    monkeypatch.setattr(os, "chmod", refuse)
    ss.write(colour, "a.png", overwrite=True)
    assert np.array_equal(load("a.png"), colour)


@needs_posix
def test_only_files_are_saved_over(colour):
    Path("loop.png").symlink_to("loop.png")
    os.mkfifo("pipe.png")
    Path("file").touch()
    for name, cause in (("loop.png", "loop"), ("pipe.png", "pipe"), ("file/a.png", "not a folder")):
        with pytest.raises(ss.InputError, match=cause):
            ss.write(colour, name, overwrite=True)
    assert Path("loop.png").is_symlink() and Path("pipe.png").is_fifo()


def test_a_model_with_any_damaged_byte_of_its_directory_is_whole_or_refused():
    whole = (SAMPLES / "model-v1.npz").read_bytes()
    atoms, refused = read_model(SAMPLES / "model-v1.npz").atoms, 0
    for place in range(whole.index(b"PK\x01\x02"), len(whole)):
        for value in (1, 12, 14, 255):  # among them the marks of encryption, bzip2 and LZMA
            Path("m.npz").write_bytes(whole[:place] + bytes([value]) + whole[place + 1 :])
            try:
                assert np.array_equal(read_model(Path("m.npz")).atoms, atoms)
            except ss.InputError as error:
                refused += "m.npz" in str(error)
    assert refused > 100


# Stands in for `python -m venv`, whose real run takes seconds; it fails until there is "mended".
FAKE_VENV = """
import sys
from pathlib import Path

python = Path(sys.argv[1], "bin", "python")
python.parent.mkdir(parents=True, exist_ok=True)
with python.open("x") as file:
    file.write('#!/bin/sh\\n' + ('echo "$@"' if Path("mended").exists() else "exit 1"))
python.chmod(0o755)
sys.exit(not Path("mended").exists())
"""


@needs_posix
def test_start_mends_an_environment_that_was_left_half_made():
    def start():
        return subprocess.run([sys.executable, "start.py", "-h"], capture_output=True, text=True)

    shutil.copy(Path(__file__).parents[1] / "start.py", ".")
    Path("pyproject.toml").touch()
    Path("venv.py").write_text(FAKE_VENV)
    assert "python3-venv" in start().stderr
    Path("mended").touch()
    assert start().stdout.endswith("-m pip install -q -e .\n-m sparsestudio -h\n")
    assert start().stdout == "-m sparsestudio -h\n"
    Path(".venv/bin/python").unlink()
    Path(".venv/bin/python").symlink_to("a Python that was uninstalled")
    assert start().stdout.endswith("-m pip install -q -e .\n-m sparsestudio -h\n")
