import copy
import subprocess
import sys
import weakref
from dataclasses import replace

import numpy as np
import pytest
from helpers import noisy, photo, psnr
from scipy.ndimage import gaussian_filter

import sparsestudio as ss
from sparsestudio.engine.cascade.model import Cascade
from sparsestudio.engine.cascade.training import learning
from sparsestudio.files import library


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.mark.parametrize("name", ["grey", "colour", "upscale", "inpaint", "depth", "deblur"])
def test_the_kernels_compute_what_pytorch_trains(name, torch):
    from sparsestudio.engine.cascade.training.exercises import exercise
    from sparsestudio.engine.cascade.training.network import Network

    trained = library.load("cascade").networks[name]
    torch.manual_seed(3)
    picture = torch.tensor(photo(64, 64) / 255).float().permute(2, 0, 1)
    crops = (
        torch.cat([picture[:1], picture, torch.ones(1, 64, 64)])
        if name == "depth"
        else picture[: trained.layout.channels]
    )
    batch = replace(exercise(name, 64)(torch.stack([crops, crops.flip(1)])), is_colour=None)
    with torch.no_grad():
        expected = Network(
            trained.layout, {key: torch.tensor(w) for key, w in trained.weights.items()}
        )(batch)[1]

    def last(tensor):
        return None if tensor is None else tensor[1, 0].numpy()

    def on_arrays(function):
        def of_last(*arrays):
            return function(*(torch.tensor(a).expand(2, -1, -1, -1) for a in arrays))[1].numpy()

        return function and of_last

    *_, result = trained.run(
        batch.start[1].numpy(), batch.unit[1].item(), batch.conditions[1].numpy(),
        last(batch.gain), last(batch.known), on_arrays(batch.seen),
        misfit_of=on_arrays(batch.misfit),
    )  # fmt: skip
    assert (expected - batch.start[1]).abs().max() > 0.01
    assert np.allclose(result, expected.numpy(), atol=2e-4)


def test_fine_tuning_adapts_one_network_and_keeps_the_others(torch):
    stripes = [
        128 + 90 * np.sin(np.add.outer(np.arange(96) * turn, np.arange(96) * 2.1))
        for turn in (0.9, 1.0, 1.1)
    ]
    tuned = ss.train("cascade", stripes, iterations=25, crop_size=32)
    usual = ss.load_model("cascade")
    before, after = (
        psnr(stripes[1], ss.denoise(noisy(stripes[1], 30), 30, model)) for model in (usual, tuned)
    )
    assert after > before + 0.3
    assert np.array_equal(
        tuned.learned.arrays["upscale.gating"], usual.learned.arrays["upscale.gating"]
    )


def test_a_cascade_with_no_deblurring_network_deblurs_with_its_denoiser(grey, folder):
    """As one that was fine-tuned and saved with release 0.1.0."""
    usual = library.load("cascade")
    entry = copy.deepcopy(usual.record["networks"]["grey"])
    entry["layout"].pop("deconvolves", None)
    arrays = {name: array for name, array in usual.arrays.items() if name.startswith("grey.")}
    ss.Model(Cascade(arrays, {"shown": "grey", "networks": {"grey": entry}}), "own").save("own.npz")
    blurred = noisy(gaussian_filter(grey.astype(float), 1.5), 1)
    assert psnr(grey, ss.deblur(blurred, gaussian=1.5, model="own.npz")) > psnr(grey, blurred) + 3


def test_without_pytorch_training_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(learning, "find_spec", lambda name: None)
    with pytest.raises(ss.InputError, match=r"pip install \".\[train\]\""):
        ss.train("cascade", [photo()])


def test_restoring_imports_neither_pytorch_nor_qt():
    program = (
        "import sys, numpy, sparsestudio as ss; ss.denoise(numpy.eye(20), 0.1);"
        "print({'torch', 'PySide6'} & set(sys.modules))"
    )
    assert (
        subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout
        == "set()\n"
    )


def test_included_weights_stay_under_15_megabytes():
    assert sum(library.locate(name).stat().st_size for name in library.INCLUDED) < 15e6


@pytest.mark.parametrize("name", ["cascade", "sedil"])
def test_a_model_that_is_dropped_is_freed_at_once(name):
    """A run makes one at each step; waiting for the garbage collector took gigabytes."""
    model = library.load(name).with_record()
    assert len(model.atoms)
    held = [weakref.ref(each) for each in (model, *getattr(model, "networks", {}).values())]
    del model
    assert not any(each() for each in held)
