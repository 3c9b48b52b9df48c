import copy
import gc
import io
import subprocess
import sys
import weakref
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
from helpers import noisy, photo, psnr
from scipy.ndimage import gaussian_filter

import sparsestudio as ss
from sparsestudio.engine.core.image import OUTLIER, Image
from sparsestudio.engine.models.cascade.adapters import DENOISERS
from sparsestudio.engine.models.cascade.inference import TrainedNetwork
from sparsestudio.engine.models.cascade.model import Cascade
from sparsestudio.engine.models.cascade.structure import LAYOUTS, Layout
from sparsestudio.engine.models.cascade.training import learning
from sparsestudio.engine.restoration import Restoration
from sparsestudio.engine.tasks.deblur import Deblur
from sparsestudio.engine.tasks.denoise import Denoise
from sparsestudio.engine.tasks.observation import FAINTEST
from sparsestudio.engine.tasks.upscale import Upscale
from sparsestudio.files import library


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


NETWORKS = ["grey", "colour", "upscale", "inpaint", "depth", "deblur"]
RELEASED = {  # the shapes in files of version 1
    "grey": Layout(1, 6, 8, 112, 72, (4, 11)),
    "upscale": Layout(3, 1, 6, 112, 64, (2, 11)),
    "deblur": Layout(3, 14, 6, 112, 64, (3, 15), deconvolves=True),
}


def batch_for(name, layout, torch, side=32):
    from sparsestudio.engine.models.cascade.training.exercises import exercise

    torch.manual_seed(3)
    picture = torch.tensor(photo(side, side) / 255).float().permute(2, 0, 1)
    crops = torch.cat([picture[:1], picture, torch.ones(1, side, side)])
    crops = crops if name == "depth" else picture[: layout.channels]
    return replace(
        exercise(name, layout, side)(torch.stack([crops, crops.flip(1)])), is_colour=None
    )


def random_weights(layout, torch):
    from sparsestudio.engine.models.cascade.training.weights import first_weights

    torch.manual_seed(0)
    return {
        key: (w + 0.01 * torch.randn_like(w)).numpy() for key, w in first_weights(layout).items()
    }


def in_pytorch(layout, weights, batch, torch):
    from sparsestudio.engine.models.cascade.training.network import Network

    with torch.no_grad():
        return Network(layout, {key: torch.tensor(w) for key, w in weights.items()})(batch)


@pytest.mark.parametrize(
    ("name", "layout"),
    [
        *((name, None) for name in NETWORKS),
        ("upscale", RELEASED["upscale"]),
        ("grey", LAYOUTS["grey"]),
    ],
)
def test_the_kernels_compute_what_pytorch_trains(name, layout, torch):
    trained = (
        TrainedNetwork(layout, random_weights(layout, torch))
        if layout
        else library.load("cascade").networks[name]
    )
    batch = batch_for(name, trained.layout, torch)
    expected = in_pytorch(trained.layout, trained.weights, batch, torch)[1]

    def last(tensor):
        return None if tensor is None else tensor[1, 0].numpy()

    def on_arrays(function):
        def of_last(*arrays):
            return function(*(torch.tensor(a).expand(2, -1, -1, -1) for a in arrays))[1].numpy()

        return function and of_last

    def errors(is_rough):
        *_, result = trained.run(
            batch.start[1].numpy(), batch.unit[1].item(), batch.conditions[1].numpy(),
            last(batch.gain), last(batch.known), on_arrays(batch.projection),
            misfit_of=on_arrays(batch.misfit), is_rough=is_rough,
        )  # fmt: skip
        return result() - expected.numpy()

    change = (expected - batch.start[1]).numpy()
    assert abs(change).max() > 0.01
    # Rounding to 16 bits leaves under a thousandth of the change, unless it swaps a patch's
    # last match. A slip in a formula leaves several hundredths.
    assert errors(is_rough=False).std() < (0.01 if trained.layout.coupled else 0.003) * change.std()
    assert abs(errors(is_rough=False)).max() < 1e-3
    if name in DENOISERS.values():
        assert abs(errors(is_rough=True)).max() < 0.5 / 255


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.parametrize("edge", [1e4, OUTLIER / FAINTEST])
def test_faint_noise_is_treated_alike_beside_a_huge_edge(name, edge, rng):
    network = library.load("cascade").networks[name]
    flat = rng.standard_normal((network.layout.channels, 16, 256), np.float32)
    stepped = flat + np.float32(edge) * (np.arange(256) >= 248)
    conditions = np.zeros(network.layout.conditions)
    plain, beside = (
        [*network.run(each, 1, conditions, is_rough=name in DENOISERS.values())][-1]()
        for each in (flat, stepped)
    )
    assert np.isfinite(beside).all()
    assert (beside - plain)[..., :64].std() < 0.2  # float32 itself is then good to 0.02


@pytest.mark.parametrize("name", ["grey", "deblur"])
def test_a_network_that_is_grown_computes_what_it_did(name, torch):
    from sparsestudio.engine.models.cascade.training.weights import grown

    weights, batch = random_weights(RELEASED[name], torch), batch_for(name, LAYOUTS[name], torch)
    larger = {key: w.numpy() for key, w in grown(weights, LAYOUTS[name]).items()}
    before = in_pytorch(RELEASED[name], weights, batch, torch)
    assert torch.allclose(in_pytorch(LAYOUTS[name], larger, batch, torch), before, atol=1e-5)


def test_simulated_jpeg_errs_as_much_as_pillows(torch):
    from sparsestudio.engine.models.cascade.training.jpeg import Jpeg

    grey, jpeg = photo(96, 96)[..., 1], Jpeg()
    PIL.Image.fromarray(grey).save(file := io.BytesIO(), "JPEG", quality=50)
    simulated = jpeg._quantised(
        torch.tensor(grey - 128.0).float()[None, None], jpeg.tables[None, :1]
    )
    assert (
        psnr(np.asarray(PIL.Image.open(file)), simulated[0, 0].numpy().clip(-128, 127) + 128) > 48
    )


def test_training_leaves_the_hosts_random_numbers_alone(torch):
    state = torch.get_rng_state()
    first, second = (
        ss.train("cascade", [photo(64, 64)], network="inpaint", iterations=1, crop_size=32, crops=2)
        for _ in range(2)
    )
    assert torch.equal(torch.get_rng_state(), state)
    assert np.array_equal(first.atoms, second.atoms)


def test_a_batch_can_serve_a_network_on_another_device(torch):
    from sparsestudio.engine.models.cascade.training.network import Network

    layout, elsewhere = LAYOUTS["grey"], torch.device("meta")
    batch = batch_for("grey", layout, torch).to(elsewhere)
    with elsewhere:
        network = Network(layout, {key: torch.zeros(shape) for key, shape in layout.shapes.items()})
    assert network(batch).device == elsewhere


def test_fine_tuning_adapts_one_network_and_keeps_the_others(torch):
    stripes = [
        128 + 90 * np.sin(np.add.outer(np.arange(96) * turn, np.arange(96) * 2.1))
        for turn in (0.9, 1.0, 1.1)
    ]
    tuned = ss.train("cascade", stripes, iterations=25, crop_size=32, learning_rate=3e-3)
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


@pytest.mark.parametrize("name", ["cascade", "goal", "sedil", "transform"])
@pytest.mark.parametrize(
    "task", [Denoise(sigma=9), Upscale(), Deblur(disc=1)], ids=lambda t: t.name
)
def test_a_model_that_is_dropped_is_freed_at_once(name, task, request):
    """A run makes one at each step; waiting for the garbage collector took gigabytes."""
    gc.disable()
    request.addfinalizer(gc.enable)
    model, shot = library.load(name).with_record(), noisy(photo(24, 24), 9)
    assert len(model.atoms)
    # On this thread: one of the pool may still be letting go when the result is there.
    assert not np.array_equal(Restoration(Image(shot), task, model).result(here=True).pixels, shot)
    held = [weakref.ref(each) for each in (model, *getattr(model, "networks", {}).values())]
    del model
    assert not any(each() for each in held)
