import pickle
from pathlib import Path

import numpy as np
import pytest
from helpers import SAMPLES, noisy, photo, psnr

import sparsestudio as ss
from sparsestudio.files import library, models
from sparsestudio.files.models import read_model

pytestmark = pytest.mark.usefixtures("folder")
SMALL = photo(24, 32)


def test_models_that_cannot_be_read_say_why(monkeypatch):
    Path("cut.npz").write_bytes(library.locate("goal").read_bytes()[:5000])
    Path("pickled.npz").write_bytes(pickle.dumps([1]))
    np.savez("objects.npz", record=np.array([{}]))
    np.savez("foreign.npz", atoms=np.eye(3))
    with monkeypatch.context() as later:
        later.setattr(models, "VERSION", 99)
        ss.load_model("tv").save("newer.npz")
    causes = {
        "cut": "truncated",
        "pickled": "pickled",
        "objects": "pickled",
        "foreign": "no SparseStudio record",
        "newer": "newer",
    }
    for name, cause in causes.items():
        with pytest.raises(ss.InputError, match=cause):
            ss.load_model(f"{name}.npz")


def test_a_model_of_version_1_opens_whole():
    model = ss.load_model(SAMPLES / "model-v1.npz")
    assert model.atoms.shape == (18, 3, 3) and model.record["settings"]["seed"] == 7
    assert psnr(SMALL, ss.denoise(noisy(SMALL, 20), 20, model)) > 26


@pytest.mark.parametrize("version", [1, 2])
def test_a_cascade_gives_the_pixels_that_it_gave_when_it_was_saved(version):
    """Tiny random networks, in the layouts of that version."""
    model = SAMPLES / f"cascade-v{version}.npz"
    with np.load(SAMPLES / f"cascade-v{version}-results.npz") as then:
        given = then["given"]
        assert np.allclose(ss.denoise(given[..., 0], 20, model), then["denoised"], atol=0.01)
        assert np.allclose(ss.upscale(given[:8, :8], 2.5, model), then["upscaled"], atol=0.01)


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


def test_a_model_keeps_the_cost_of_each_iteration():
    seen = []
    model = ss.train(
        "goal", [SMALL], patch_size=3, patches=200, iterations=9,
        watch=lambda run: seen.append((run.curves["cost"], run.model)),
    )  # fmt: skip
    costs, earlier = zip(*seen, strict=True)
    assert tuple(model.costs) == costs and tuple(earlier[3].costs) == costs[:4]
    model.save("m.npz")
    assert tuple(ss.load_model("m.npz").costs) == costs
    assert tuple(pickle.loads(pickle.dumps(model)).costs) == costs
    assert len(ss.load_model(SAMPLES / "model-v1.npz").costs) == 0
