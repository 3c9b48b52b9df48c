"""GOAL against the thesis's tables, and its learning against pymanopt."""

import time

import numpy as np
from common import data, remade, report, run

import sparsestudio as ss
from sparsestudio.engine.core.patches import sample_patches, zero_mean_basis
from sparsestudio.engine.core.threads import serial_blas
from sparsestudio.engine.models.analysis import goal
from sparsestudio.engine.optimising.conjugate_gradient import minimise
from sparsestudio.engine.optimising.spheres import normalise
from sparsestudio.workflows.training import read_images


def tables():
    for table in ("5.2", "5.3", "5.4"):
        means = remade(table, ["goal", "tv", "none"])
        for model in ("goal", "tv", "none"):
            published = f"GOAL: {means['goal (published)']:.2f}"
            report(f"{model}: mean of Table {table}", f"{means[model]:.2f} dB", published)


def conjugate_gradient():
    for table in ("5.2", "5.3", "5.4"):
        means = [remade(table, "goal", solver=solver)["goal"] for solver in ("cg", "momentum")]
        report(f"Table {table}: cg, and the default solver", "{:.2f}, {:.2f} dB".format(*means))


def default_run():
    found = ss.train("goal", data() / "train400").inspect()
    figures = f"{found['condition_number']:.2f}, {found['coherence']:.2f}"
    report("default run: condition number, coherence", figures, "≤ 1.9, ≤ 0.85")


def learning_speed():
    """Both start from one operator; ours is timed to the cost of pymanopt's 100th iteration."""
    import pymanopt

    rng, settings, basis = np.random.default_rng(0), goal.GoalSettings(), zero_mean_basis(8)
    samples = sample_patches(read_images([data() / "train400"]), 8, 200_000, rng)
    start = normalise(rng.standard_normal((128, 63)))
    signals, nu = basis @ samples.T, settings.nu
    weight = goal.sparsity_weight(0, nu, 128, 63)
    manifold = pymanopt.manifolds.Oblique(63, 128)

    @pymanopt.function.numpy(manifold)
    def cost(x):
        sparsity = 0.5 * np.log1p((x.T @ signals) ** 2 / nu).sum(axis=0)
        barriers = (
            settings.kappa * goal.rank_barrier(x.T)[0]
            + settings.mu * goal.coherence_barrier(x.T)[0]
        )
        return weight * np.mean(sparsity**2) / 2 + barriers

    @pymanopt.function.numpy(manifold)
    def gradient(x):
        v = x.T @ signals
        slopes = 0.5 * np.log1p(v**2 / nu).sum(axis=0) * v / (v**2 + nu)
        barriers = (
            settings.kappa * goal.rank_barrier(x.T)[1]
            + settings.mu * goal.coherence_barrier(x.T)[1]
        )
        return weight * signals @ slopes.T / len(samples) + barriers.T

    peer = pymanopt.optimizers.ConjugateGradient(max_iterations=100, verbosity=0)
    theirs = peer.run(
        pymanopt.Problem(manifold, cost, euclidean_gradient=gradient), initial_point=start.T
    )
    own_cost = goal.GoalProblem(samples, basis).cost(settings)
    with serial_blas():
        own_cost(start)
        started = time.perf_counter()
        next(each for each in minimise(own_cost, start) if each.evaluation.value <= theirs.cost)
        ours = time.perf_counter() - started
    figures = f"{ours:.2f} s, {theirs.time:.0f} s: {theirs.time / ours:.0f}×"
    report("time to the same cost, ours and pymanopt's", figures, "15×, aim 30×")


if __name__ == "__main__":
    run(tables, conjugate_gradient, default_run, learning_speed)
