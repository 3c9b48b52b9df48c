"""The way through PyTorch, with its CPU device standing in for a GPU."""

import sys
from importlib.machinery import ModuleSpec

import numpy as np
import pytest
from helpers import as_bytes, noisy, photo, scattered, step_scene
from scipy.ndimage import gaussian_filter

import sparsestudio as ss
from sparsestudio.engine.models.cascade import gpu

torch = pytest.importorskip("torch")
CLEAN = photo(43, 58)
SHOT, SOFT = as_bytes(noisy(CLEAN, 15)), as_bytes(noisy(gaussian_filter(CLEAN, (1, 1, 0)), 2))
STRIP = as_bytes(noisy(photo(36, 301)[..., 1], 25))  # two tiles, whose levels keep to margins
GUIDE, DEPTH, _ = step_scene()
JOBS = {
    "grey": lambda: ss.denoise(STRIP, 25),
    "colour": lambda: ss.denoise(SHOT),
    "upscale": lambda: ss.upscale(CLEAN[:13, :18], 3, sigma=0),
    "inpaint": lambda: ss.inpaint(CLEAN[..., 1], scattered(CLEAN.shape)),
    "deblur": lambda: ss.deblur(SOFT[..., 1], gaussian=1, sigma=2),
    "depth": lambda: ss.upsample_depth(DEPTH[:11, :15] / 15, GUIDE[:44, :60]),
}


@pytest.fixture
def plug_in(monkeypatch):
    def plug_in():
        monkeypatch.setattr(gpu, "GPU", stand_in := gpu.Gpu())
        stand_in.device = "cpu"
        return stand_in

    return plug_in


@pytest.mark.parametrize("network", JOBS)
def test_pytorch_restores_within_a_grey_level_of_the_kernels(network, plug_in, monkeypatch):
    wanted, device = JOBS[network](), plug_in()
    monkeypatch.delattr(gpu.TrainedNetwork, "run")
    assert np.abs(JOBS[network]().astype(float) - wanted).max() <= 1 and not device.has_failed


@pytest.mark.parametrize("failure", ["memory", "nonsense"])
def test_a_gpu_that_fails_loses_no_job_and_says_so_once(failure, plug_in, monkeypatch, caplog):
    def convolved(*_, **__):
        if failure == "memory":
            raise torch.OutOfMemoryError("CUDA out of memory.\nTried to allocate")
        return usual(*_, **__) * np.nan

    wanted, device, usual = JOBS["grey"](), plug_in(), torch.nn.functional.conv_transpose2d
    monkeypatch.setattr(torch.nn.functional, "conv_transpose2d", convolved)
    assert np.array_equal(JOBS["grey"](), wanted) and not device.lock.locked()
    assert caplog.text.count("the processor takes over") == 1


@pytest.mark.parametrize(
    ("has_driver", "cuda", "wanted"),
    [(True, "13.0", True), (True, None, False), (False, "13.0", False)],
)
def test_pytorch_is_asked_only_if_it_is_built_for_a_driver_that_is_there(
    has_driver, cuda, wanted, tmp_path, monkeypatch
):
    (tmp_path / "version.py").write_text(f"cuda = {cuda!r}")
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(gpu, "DRIVERS", [str(tmp_path)] * has_driver)
    monkeypatch.setattr(
        gpu, "find_spec", lambda name: ModuleSpec(name, None, origin=str(tmp_path / "a.py"))
    )
    assert gpu.may_have_gpu() == wanted
