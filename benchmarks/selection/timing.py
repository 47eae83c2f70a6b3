"""The speed and scale targets, in wall-clock time. Run it on a quiet machine with two cores."""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import problems
from peers import random_forest, relief
from problems import TrainTest
from reporting import print_table
from sklearn.linear_model import RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from threadpoolctl import threadpool_limits

from jumpforest.engine import Chain, JumpDiffusionSelector
from jumpforest.engine.forest.subsets.losses.named import named_loss

_SHAPES = ((200, 5000), (200, 50_000), (20_000, 200), (200_000, 200))


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def fit(split: TrainTest, count: int, **options: Any) -> JumpDiffusionSelector:
    return JumpDiffusionSelector(count, random_state=0, **options).fit(split.X, split.y)


def fit_times() -> None:
    madelon, gametes = next(problems.official("madelon")(0)), next(problems.gametes(0))
    leukemia = next(problems.folds(problems.leukemia, 1)(0))
    relief(gametes.X[:50], gametes.y[:50], 2, 0)  # It compiles on its first call.
    forest = seconds(partial(random_forest, madelon.X, madelon.y, 10, 0))
    relieff = seconds(partial(relief, gametes.X, gametes.y, 2, 0))
    cases = [
        ("Madelon", madelon, 10, 3, f"500-tree forest: {forest:.1f}"),
        ("GAMETES", gametes, 2, 3, f"ReliefF: {relieff:.1f}"),
        ("Leukemia", leukemia, 32, 5, "2"),
        ("Faces", next(problems.faces(0)), 100, 1, "60"),
    ]
    rows = [
        {"table": name, "seconds": f"{seconds(partial(fit, split, count), n):.1f}", "limit": limit}
        for name, split, count, n, limit in cases
    ]
    print_table("One fit, on one core", rows)


def losses_per_second(chain: Chain, duration: float) -> float:
    chain.step()
    start, n_losses = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < duration:
        step = chain.step()
        n_losses += len(step.diffusion.losses) + sum(jump.n_losses for jump in step.jumps)
    return n_losses / elapsed


def loss_rates() -> None:
    rows = []
    for name, loss, target in (
        ("madelon", "euclidean", 50),
        ("spambase", "ridge", 50),
        ("splice", "hamming", 100),
        ("splice", "ridge", 100),
    ):
        X, y = problems.stored(name)()
        fitted = JumpDiffusionSelector(1, estimator=loss, n_steps=1, random_state=0).fit(X, y)
        settings = replace(fitted.recipes_[0].settings, first_jump_step=0)
        twin = RidgeClassifier(settings.ridge_penalty)
        if loss != "ridge":
            twin = KNeighborsClassifier(settings.neighbours, metric=loss)
        compiled = Chain(fitted.dataset_, settings, seed=0)
        black_box = named_loss(compiled.table, settings, twin)
        ours = losses_per_second(compiled, 2)
        theirs = losses_per_second(Chain(fitted.dataset_, settings, seed=0, loss=black_box), 4)
        rows.append(
            {
                "table": name,
                "loss": loss,
                "compiled": f"{ours:,.0f}",
                "scikit-learn": f"{theirs:,.0f}",
                "ratio": f"{ours / theirs:.0f}",
                "target": str(target),
            }
        )
    print_table("Losses per second, over the whole chain", rows)


def two_chains() -> None:
    madelon, rows = next(problems.official("madelon")(0)), []
    fit(madelon, 10, n_jobs=2, n_steps=10)  # Starts the workers, which joblib then keeps.
    for n_steps in (None, 4000):
        one, two = (
            seconds(partial(fit, madelon, 10, n_steps=n_steps, n_chains=count, n_jobs=count), 3)
            for count in (1, 2)
        )
        times = {"one chain": f"{one:.1f}", "two chains": f"{two:.1f}", "ratio": f"{two / one:.2f}"}
        rows.append({"steps": str(n_steps or "default"), **times, "target": "1.25"})
    print_table("Two chains on two cores, on Madelon, in seconds", rows)


def large_fit(shape: tuple[int, int]) -> dict[str, str]:
    """Runs in a new process, so that the peak memory is that of one fit, with its input."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal(shape)
    columns = rng.choice(shape[1], 3, replace=False)
    y = X[:, columns].sum(axis=1) + 0.5 * rng.standard_normal(len(X)) > 0
    selector = JumpDiffusionSelector(10, random_state=0)
    with threadpool_limits(1):
        JumpDiffusionSelector(2, n_steps=10).fit(X[:200, :20], y[:200])  # Loads the kernels.
        elapsed = seconds(partial(selector.fit, X, y))
    unit = 1 if sys.platform == "darwin" else 1024
    return {
        "table": f"{shape[0]:,} × {shape[1]:,}",
        "seconds": f"{elapsed:.1f}",
        "peak GB": f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9:.2f}",
        "true columns found": f"{sum((c,) in selector.features_ for c in columns)} of 3",
    }


def large_tables() -> None:
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        rows = list(pool.map(large_fit, _SHAPES))
    for small, large in (rows[:2], rows[2:]):
        large["times the row above"] = f"{float(large['seconds']) / float(small['seconds']):.1f}"
    print_table("Large tables: at most 120 s, 2 GB, and ten times the time", rows)


def time_targets() -> None:
    large_tables()  # First: a child's peak memory starts from its parent's.
    with threadpool_limits(1):
        warm_up = next(problems.synthetic(0))
        for loss in ("hamming", "euclidean", "ridge"):
            fit(warm_up, 2, estimator=loss, n_steps=10)
        fit_times()
        loss_rates()
        two_chains()
