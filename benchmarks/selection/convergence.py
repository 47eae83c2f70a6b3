"""Default fits against long chains, on small tables: python benchmarks/selection/convergence.py

A set of columns is compared if either fit gives it over 0.1.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from reporting import print_table
from rule_problems import weak_rules
from sklearn.datasets import load_diabetes
from sklearn.exceptions import ConvergenceWarning

from jumpforest.engine import JumpDiffusionClassifier, JumpDiffusionRegressor, load_dataset

LEAST_COMPARED = 0.1
_SEEDS = 0, 1, 2
_LONG = {"n_chains": 16, "n_steps": 300, "random_state": 100}


class Probabilities(NamedTuple):
    sets: dict[Any, float]
    errors: dict[Any, float]
    warns: bool
    seconds: float


def fitted(model: Any, X: Any, y: Any) -> Probabilities:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        type(model)(n_steps=4, n_chains=1).fit(X[:200, :3], y[:200])  # Loads the kernels.
        caught.clear()
        start = time.process_time()
        model.fit(X, y)
        seconds = time.process_time() - start
    warns = any(warning.category is ConvergenceWarning for warning in caught)
    if model.objective_ != "evidence":
        return Probabilities({}, {}, warns, seconds)
    return Probabilities(model.interactions_, model.interaction_errors_, warns, seconds)


def gap(first: Probabilities, second: Probabilities) -> float:
    """The largest difference in the probability of any set of columns."""
    keys = first.sets | second.sets
    return max((abs(first.sets.get(k, 0) - second.sets.get(k, 0)) for k in keys), default=np.nan)


def within_two_errors(first: Probabilities, second: Probabilities) -> list[bool]:
    return [
        abs(first.sets.get(key, 0) - second.sets.get(key, 0))
        <= 2 * np.hypot(first.errors.get(key, 0), second.errors.get(key, 0)) + 1e-9
        for key in first.sets | second.sets
        if max(first.sets.get(key, 0), second.sets.get(key, 0)) > LEAST_COMPARED
    ]


def _bundled(name: str) -> Callable[[], tuple[Any, Any]]:
    return lambda: (load_dataset(name).X, load_dataset(name).y)


def _three_conditions() -> tuple[Any, Any]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 8))
    return X, 2.0 * ((X[:, 0] > 0) & (X[:, 1] > -0.3) & (X[:, 2] < 0.4)) + rng.normal(size=1000)


def _heavy_tails() -> tuple[Any, Any]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 5))
    return X, X[:, 0] + rng.standard_t(4, 600)


_TABLES = {
    "Rules": _bundled("rules"),
    "A rule of three conditions": _three_conditions,
    "A line with heavy tails": _heavy_tails,
    "Four weak rules, as classes": lambda: weak_rules(1)[:2],
    "Diabetes": lambda: load_diabetes(return_X_y=True),
    "Wine": _bundled("wine"),
}


def _fit(name: str, **options: Any) -> Probabilities:
    X, y = _TABLES[name]()
    if y.dtype.kind == "f":
        return fitted(JumpDiffusionRegressor(**options), X, y)
    return fitted(JumpDiffusionClassifier(objective="evidence", **options), X, y)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1, help="fits at a time, each on one core")
    runs = [_LONG, *({"random_state": seed} for seed in _SEEDS)]
    fits = iter(
        Parallel(parser.parse_args().jobs)(
            delayed(_fit)(name, **options) for name in _TABLES for options in runs
        )
    )
    rows = []
    for name in _TABLES:
        long, *short = (next(fits) for _ in runs)
        is_within = np.concatenate([within_two_errors(own, long) for own in short])
        silent = [gap(own, long) for own in short if not own.warns]
        rows.append(
            {
                "Table": name,
                "Within two errors": f"{is_within.mean():.0%} of {len(is_within)}",
                "Worst gap with no warning": f"{max(silent):.2f}" if silent else "",
                "Seeds that warn": str(len(short) - len(silent)),
                "Seconds": f"{np.mean([own.seconds for own in short]):.1f}",
            }
        )
    print_table("Default fits against long chains", rows)


if __name__ == "__main__":
    main()
