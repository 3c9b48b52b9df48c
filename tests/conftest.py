import os

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# On a busy machine, PyTorch's threads would spin for minutes while they wait for each other.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ["SPARSESTUDIO_GPU"] = "0"  # the tests are of the kernels, on any machine

import numpy as np
import pytest
from helpers import photo
from hypothesis import settings

settings.register_profile("quick", max_examples=20, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("SPARSESTUDIO_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def grey():
    return photo()[..., 1].copy()


@pytest.fixture
def colour():
    return photo()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
