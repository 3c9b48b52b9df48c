"""Codes of signals, and reconstruction through an operator."""

import numpy as np
import pytest
from helpers import photo, psnr
from scipy.sparse.linalg import LinearOperator

import sparsestudio as ss
from sparsestudio.engine.models.analysis.families import SignalOperator
from sparsestudio.engine.models.dictionaries import synthesis
from sparsestudio.engine.models.dictionaries.families import SignalDictionary


def planted(kind="dictionary", **sizes):
    signals, truth = ss.planted(kind=kind, **sizes)
    family = SignalDictionary if kind == "dictionary" else SignalOperator
    return signals, truth, ss.Model(family({"atoms": truth}, {}), "truth")


@pytest.mark.parametrize(("atoms", "length"), [(5, 9), (70, 13)])
def test_each_atom_of_a_code_is_the_one_that_lowers_the_error_most(atoms, length):
    signals, truth, model = planted(atoms=atoms, length=length, count=7, noise=0.5)
    for signal, code in zip(signals, model.encode(signals, 4), strict=True):
        chosen = []
        for _ in range(4):
            others = sorted({*range(atoms)} - {*chosen})
            fits = {n: np.linalg.lstsq(truth[[*chosen, n]].T, signal) for n in others}
            chosen.append(min(fits, key=lambda n, fits=fits: fits[n][1][0]))
        assert np.flatnonzero(code).tolist() == sorted(chosen)
        assert np.allclose(code[chosen], fits[chosen[-1]][0], atol=1e-4)


@pytest.mark.parametrize("unit", [1e-25, 1, 1e25])
def test_codes_meet_their_error_in_any_units_and_in_chunks(unit, monkeypatch):
    monkeypatch.setattr(synthesis, "CHUNK_WORK", 1)
    signals, truth, model = planted(count=203, noise=0.2)
    signals[5] = 0
    codes = model.encode(signals * unit, error=0.3 * unit)
    assert np.linalg.norm(codes / unit @ truth - signals, axis=1).max() < 0.301
    assert 2 < np.count_nonzero(codes) / len(codes) < 6 and not codes[5].any()
    sparse = model.encode(signals * unit, error=0.3 * unit, sparse=True)
    assert np.array_equal(sparse.toarray(), codes)
    assert np.allclose(model.decode(sparse) / unit, codes / unit @ truth, atol=1e-5)


@pytest.mark.parametrize("lam", [0, 0.001, 0.1, 9])
@pytest.mark.parametrize(("atoms", "length"), [(5, 9), (70, 13)])
def test_codes_under_the_l1_norm_are_optimal_even_with_twin_atoms(atoms, length, lam):
    signals, truth = ss.planted(atoms, length, count=99, noise=0.3)
    truth = np.vstack([truth, -truth[:2]])
    codes = ss.Model(SignalDictionary({"atoms": truth}, {}), "").encode(signals, lam=lam)
    slopes = (signals - codes @ truth) @ truth.T
    assert np.abs(slopes).max() < lam + 1e-4
    assert np.allclose(slopes[codes != 0], lam * np.sign(codes[codes != 0]), atol=1e-4)


def test_an_operators_codes_are_its_responses():
    signals, truth, model = planted("analysis", count=9)
    assert np.allclose(model.encode(signals), signals @ truth.T, atol=1e-6)
    assert np.allclose(model.decode(model.encode(signals)), signals, atol=1e-5)
    assert np.allclose(model.encode(signals, 23), signals @ truth.T, atol=1e-5)
    assert np.count_nonzero(model.encode(signals, 4)) == 36


@pytest.mark.parametrize("name", ["ksvd", "odct", "faces", "goal", "transform"])
def test_the_included_models_code_patches(name):
    model = ss.load_model(name)
    patch = model.stages[0][3] * 5
    assert np.allclose(model.decode(model.encode(patch)), patch.ravel(), atol=1e-3)
    assert model.decode(model.encode(np.zeros((0, patch.size)))).shape == (0, patch.size)


def test_what_cannot_be_coded_is_refused():
    for call, cause in (
        (lambda: ss.load_model("cascade").encode(np.ones(9)), "one layer"),
        (lambda: ss.load_model("ksvd").encode(np.ones((4, 16))), r"\(count, 64\)"),
        (lambda: ss.load_model("ksvd").decode(np.ones((4, 64))), r"\(count, 256\)"),
        (lambda: ss.load_model("ksvd").encode(np.ones(64), 3, lam=1), "neither"),
    ):
        with pytest.raises(ss.InputError, match=cause):
            call()


@pytest.mark.parametrize("kind", ["dictionary", "analysis"])
def test_signals_are_found_from_fewer_measurements_than_values(kind, rng):
    signals, _, model = planted(kind, count=15)
    matrix = 50 * rng.standard_normal((14, 20))
    found = ss.reconstruct(signals @ matrix.T, LinearOperator((14, 20), matrix.dot), model=model)
    assert np.median(np.linalg.norm(found - signals, axis=1)) < 0.01
    assert np.allclose(ss.reconstruct(matrix @ signals[0], matrix, model=model), found[0])


def test_a_picture_is_found_from_a_third_of_its_spectrum(rng):
    clean = photo(32, 40)[..., 0] / 255
    is_low = np.hypot(*np.meshgrid(*map(np.fft.fftfreq, (40, 32)))) < 0.08
    kept = is_low | (rng.random(clean.shape) < 0.3)

    def adjoint(y):
        spectrum = np.zeros(clean.shape, complex)
        spectrum[kept] = y
        return np.fft.ifft2(spectrum, norm="forward").ravel()

    def apply(x):
        return np.fft.fft2(x.reshape(clean.shape))[kept]

    scanner = LinearOperator((kept.sum(), clean.size), apply, adjoint)
    found = ss.reconstruct(apply(clean), scanner, clean.shape, "tv")
    plain = adjoint(apply(clean)).real.reshape(clean.shape) / clean.size
    assert psnr(clean, found, 1) > psnr(clean, plain, 1) + 4
    for back, cause in ((None, "needs its adjoint"), (lambda y: 2 * adjoint(y), "not the adjoint")):
        with pytest.raises(ss.InputError, match=cause):
            ss.reconstruct(apply(clean), LinearOperator(scanner.shape, apply, back), (32, 40), "tv")
