"""Dictionaries, the transform and the separable operator: quality, and speed beside their peers."""

import time
import warnings
from functools import partial

import numpy as np
from common import data, denoising, noisy, read, remade, report, run, seconds

import sparsestudio as ss
from sparsestudio.engine.core.image import Image
from sparsestudio.engine.core.patches import sample_patches
from sparsestudio.engine.core.runs import finish
from sparsestudio.engine.core.threads import serial_blas
from sparsestudio.engine.evaluation.scores import psnr
from sparsestudio.engine.models import diagnostics
from sparsestudio.engine.models.dictionaries.coding import Coder
from sparsestudio.engine.models.dictionaries.kronecker import analyse, overcomplete_dct
from sparsestudio.engine.models.dictionaries.model import Dictionary
from sparsestudio.engine.models.dictionaries.online import OnlineSettings, learn_from_patches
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
        run = learn_from_patches(patches, OnlineSettings(iterations=8 * work))
        return finish(run).model.atoms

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


def coding_speed():
    import spams

    patches = sample_patches(
        read_images([data() / "train400"]), 8, 250_000, np.random.default_rng(0)
    )
    atoms = ss.load_model("sedil").atoms.reshape(256, 64)
    with serial_blas():
        ours = seconds(lambda: Coder([atoms]).omp_on_all_cores(patches.T, 8), 3)
        by_spams = partial(spams.omp, patches.T, np.asfortranarray(atoms.T), L=8, numThreads=2)
        theirs = seconds(by_spams, 3)
        report("atoms in a patch, by SPAMS", f"{by_spams().nnz / len(patches):.1f}", "8")
        report(
            "OMP, 250 000 patches, 8 atoms: ours, SPAMS",
            f"{ours:.2f} s, {theirs:.2f} s: {theirs / ours:.1f}×",
            "1×, aim 2×",
        )
        factor = overcomplete_dct(16, 32).astype(np.float32)
        signals = np.random.default_rng(0).random((256, 128), np.float32)
        expanded = np.kron(factor, factor)
        ours, theirs = (
            seconds(lambda each=each: analyse(each, signals), 200)
            for each in ([factor, factor], [expanded])
        )
        report("a separable 16×16 dictionary, and its matrix", f"{theirs / ours:.1f}×", "3×")


if __name__ == "__main__":
    run(tables, learned_transform, transform_cost, faces, learning_speed, coding_speed)
