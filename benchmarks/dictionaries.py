"""Dictionaries, the transform and the separable operator: quality, and speed beside their peers."""

import time
import warnings
from functools import partial

import numpy as np
from common import data, denoising, noisy, read, remade, report, run, seconds

import sparsestudio as ss
from sparsestudio.engine.core.image import Image
from sparsestudio.engine.core.patches import sample_patches
from sparsestudio.engine.core.threads import CORES, serial_blas
from sparsestudio.engine.evaluation.planted import recovery
from sparsestudio.engine.evaluation.scores import psnr
from sparsestudio.engine.models import diagnostics
from sparsestudio.engine.models.dictionaries.families import SignalDictionary
from sparsestudio.engine.models.dictionaries.kronecker import analyse, overcomplete_dct
from sparsestudio.engine.models.dictionaries.model import Dictionary
from sparsestudio.engine.models.transform.model import learn_transform
from sparsestudio.engine.models.transform.objective import TransformSettings
from sparsestudio.workflows.training import read_images


def as_model(atoms):
    return ss.Model(Dictionary({"atoms": np.reshape(atoms, (-1, 8, 8))}, {}), "learned")


def tables():
    for table, models in {"4.1": None, "III": None, "5.2": "goal-separable"}.items():
        for model, mean in remade(table, models).items():
            report(f"{model}: mean of Table {table}", f"{mean:.2f} dB")


def learned_transform():
    for name in ("peppers", "cameraman", "barbara"):
        image = Image(noisy(read(f"standard/{name}.png"), 20))
        settings = TransformSettings(patches=int(0.08 * image.pixels.size))
        course = learn_transform([image], settings)
        snapshots = [next(course) for _ in range(settings.iterations + 1)]
        atoms = snapshots[-1].model.atoms
        rises = np.diff([each.curves["cost"] for each in snapshots[1:]])
        squared = np.mean(diagnostics.gram(atoms)[np.triu_indices(80, 1)] ** 2)
        figures = f"{np.linalg.cond(atoms.reshape(80, 64)):.2f}, {squared:.4f}, {np.sum(rises > 0)}"
        report(f"{name}: condition, μ², rises of the objective", figures, "≤ 1.5, ≤ 0.004, 0")


def transform_cost():
    for metric in ("seconds", "psnr"):
        means = remade("II", metric=metric)
        figures = f"{means['transform']:.2f}, {means['ksvd-adaptive']:.2f}"
        report(f"Table II, {metric}: the transform and K-SVD, learning included", figures)


def faces():
    """One 32×32 block is missing, at a random place."""
    tests = np.load(data() / "faces/lfwcrop-grey-4000.npz")["faces"][3600:]
    rng = np.random.default_rng(0)
    cosines = overcomplete_dct(64, 128)
    dct = ss.Model(Dictionary({"rows": cosines, "columns": cosines}, {}), "dct")
    scores = []
    for face in tests.astype(np.float32):
        mask, (top, left) = np.zeros((64, 64), bool), rng.integers(33, size=2)
        mask[top : top + 32, left : left + 32] = True
        scores.append(
            [
                psnr(face[mask], ss.inpaint(face * ~mask, mask, model)[mask])
                for model in ("faces", dct)
            ]
        )
    report(
        "faces: inside the block, learned and DCT",
        "{:.2f}, {:.2f} dB".format(*np.mean(scores, axis=0)),
        "1 dB better",
    )


def learning_speed():
    """Each learner doubles its work until it denoises held-out pictures as well as the target.

    The peers and `online` get the same patches; "from pictures" includes drawing them.
    """
    import spams
    from sklearn.decomposition import MiniBatchDictionaryLearning

    images = read_images([data() / "train400"])
    cleans = [image.pixels.astype(np.float32) for image in images[:12]]
    arrays = [image.pixels for image in images[12:]]
    patches = sample_patches(images[12:], 8, 50_000, np.random.default_rng(0))

    def by_ksvd(work):
        return ss.train("ksvd", arrays, patches=10_000, iterations=work).atoms

    def by_sedil(work):
        return ss.train("sedil", arrays, start="odct", lam=0.02, nu=0.01, iterations=5 * work).atoms

    def by_online(work):
        return ss.train("online", signals=patches.reshape(-1, 8, 8), iterations=8 * work).atoms

    def by_online_from_pictures(work):
        wanted = min(4096 * work, 50_000)
        return ss.train("online", arrays, patches=wanted, iterations=8 * work).atoms

    def by_spams(work):
        signals = np.asfortranarray(patches.T)
        return spams.trainDL(
            signals, K=256, lambda1=0.1, iter=8 * work, batchsize=512, numThreads=2, verbose=False
        ).T

    def by_sklearn(work):
        learner = MiniBatchDictionaryLearning(
            256, alpha=0.1, batch_size=512, n_jobs=2, random_state=0
        )
        with warnings.catch_warnings(action="ignore"):
            for step in range(4 * work):
                learner.partial_fit(np.roll(patches, 512 * step, 0)[:512])
        return learner.components_

    target = denoising(cleans, 20, as_model(by_spams(64))) - 0.03
    by_online(1), by_ksvd(1), by_sedil(1)
    for name, learner in {
        "online": by_online,
        "online, from pictures": by_online_from_pictures,
        "K-SVD, from pictures": by_ksvd,
        "SeDiL, from pictures": by_sedil,
        "SPAMS": by_spams,
        "scikit-learn": by_sklearn,
    }.items():
        for work in (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64):
            started = time.perf_counter()
            atoms = learner(work)
            spent = time.perf_counter() - started
            if (score := denoising(cleans, 20, as_model(atoms))) >= target or spent > 15:
                break
        report(
            f"{name}: time to {target:.2f} dB", f"{spent:.2f} s for {score:.2f} dB", "2×, aim 5×"
        )


def planted_atoms():
    """40 atoms of length 20, three to a signal; ten draws each, clean and with noise at 20 dB."""
    for name, settings in {"ksvd": {"sparsity": 3}, "online": {}}.items():
        for noise in (0, 0.1):
            shares = []
            for seed in range(10):
                signals, truth = ss.planted(noise=noise, seed=seed)
                model = ss.train(name, signals=signals, atoms=40, **settings)
                shares.append(recovery(model.atoms, truth)[0])
            found = f"{np.mean(shares):.0f} %, least {min(shares):.0f} %"
            report(f"{name}: planted atoms found, noise {noise}", found, "90 %")


def coding_speed():
    """All get the same signals and atoms. SPAMS gives sparse codes, and scikit-learn dense ones."""
    import spams
    from sklearn.decomposition import sparse_encode

    small, truth = ss.planted(noise=0.1)
    images = read_images([data() / "train400"])
    large = sample_patches(images, 8, 250_000, np.random.default_rng(0))
    cases = {
        "5000 × 20, 40 atoms": (small, ss.Model(SignalDictionary({"atoms": truth}, {}), ""), 3),
        "250 000 × 64, 256 atoms": (large, ss.load_model("sedil"), 8),
    }
    for case, (signals, model, most) in cases.items():
        signals, atoms = signals.astype("f4"), model.atoms.reshape(len(model.atoms), -1).copy()
        few, some = signals[:5000], signals[:20_000]  # for the slow ones, whose time is scaled up
        omp = partial(spams.omp, signals.T, atoms.T, L=most, eps=0.0, numThreads=CORES)
        lars = partial(spams.lasso, some.T, atoms.T, lambda1=0.1, numThreads=CORES)
        coders = {
            f"{most} atoms": {
                "sparse": partial(model.encode, signals, most, sparse=True),
                "dense": partial(model.encode, signals, most),
                "SPAMS": lambda omp=omp: omp().T,
                "scikit-learn": partial(
                    sparse_encode, few, atoms, algorithm="omp", n_nonzero_coefs=most
                ),
            },
            "ℓ1": {
                "dense": partial(model.encode, some, lam=0.1),
                "SPAMS": lambda lars=lars: lars().T,
                "scikit-learn": partial(sparse_encode, few, atoms, algorithm="lasso_cd", alpha=0.1),
            },
        }
        for kind, rivals in coders.items():
            for name, coder in rivals.items():
                with warnings.catch_warnings(action="ignore"):
                    codes, spent = coder(), seconds(coder, 1 if name == "scikit-learn" else 5)
                error = np.linalg.norm((codes @ atoms)[:5000] - few) / np.linalg.norm(few)
                figures = f"{1e6 * spent / codes.shape[0]:.2f} µs a signal, error {error:.4f}"
                report(f"{case}, {kind}: {name}", figures, "half the faster peer's time")


def separable_speed():
    with serial_blas():
        factor = overcomplete_dct(16, 32).astype(np.float32)
        signals = np.random.default_rng(0).random((256, 128), np.float32)
        expanded = np.kron(factor, factor)
        ours, theirs = (
            seconds(lambda each=each: analyse(each, signals), 200)
            for each in ([factor, factor], [expanded])
        )
        report("a separable 16×16 dictionary, and its matrix", f"{theirs / ours:.1f}×", "3×")


if __name__ == "__main__":
    run(
        tables,
        learned_transform,
        transform_cost,
        faces,
        learning_speed,
        planted_atoms,
        coding_speed,
        separable_speed,
    )
