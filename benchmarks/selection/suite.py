"""Convergence and accuracy on 28 public tables: python benchmarks/selection/suite.py

The tables and their peers' losses are in the folder `suite` of JUMPFOREST_DATA. Each table is
fitted with the defaults and seeds 0 and 1, and once more with three columns of noise.
"""

import argparse
import os
import time
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from reporting import print_table
from scipy.stats import gmean
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split

from jumpforest.engine import JumpDiffusionClassifier, JumpDiffusionRegressor

_PEERS = ["boosting", "forest", "linear", "ebm"]
_PRINTED_PEERS = {"ebm": "EBM", "boosting": "Boosting", "bart": "BART", "bass": "BASS"}
_N_NOISE, _LEAST_COMPARED, _LARGE_GAP = 3, 0.1, 0.3


class SuiteFit(NamedTuple):
    loss: float
    seconds: float
    warns: bool
    sets: dict[Any, float]
    errors: dict[Any, float]
    noise: list[float]
    """The probabilities of the columns of noise."""
    importances: np.ndarray
    coverage: float
    """Of the 90% intervals, on the held-out rows of a numeric target."""


def fit(path: Path, is_numeric: bool, seed: int, n_noise: int = 0, **options: Any) -> SuiteFit:
    with np.load(path) as arrays:
        X, y = arrays["X"].astype(float), arrays["y"]
    X = np.hstack([X, np.random.default_rng(0).standard_normal((len(X), n_noise))])
    size, strata = min(3000, int(0.7 * len(y))), None if is_numeric else y
    X, X_test, y, y_test = train_test_split(X, y, train_size=size, random_state=0, stratify=strata)
    kind = JumpDiffusionRegressor if is_numeric else JumpDiffusionClassifier
    model: Any = kind(random_state=seed, **options)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        kind(n_steps=4, n_chains=1).fit(X[:200, :3], y[:200])  # Loads the kernels.
        caught.clear()
        start = time.process_time()
        model.fit(X, y)
        seconds = time.process_time() - start
    warnings.filterwarnings("ignore", "Outside the training range")
    explained = model.feature_importances_, np.nan
    if is_numeric:
        loss, (low, high) = 1 - model.score(X_test, y_test), model.predict_interval(X_test).T
        explained = explained[0], np.mean((low <= y_test) & (y_test <= high))
    else:
        truth = y_test[:, np.newaxis] == model.classes_
        loss = np.square(model.predict_proba(X_test) - truth).sum(axis=1).mean()
    warns = any(warning.category is ConvergenceWarning for warning in caught)
    if model.objective_ != "evidence":
        return SuiteFit(loss, seconds, warns, {}, {}, [], *explained)
    noise = model.column_probabilities_[X.shape[1] - n_noise :].tolist()
    sets = model.interactions_, model.interaction_errors_
    return SuiteFit(loss, seconds, warns, *sets, noise, *explained)


def gap(first: SuiteFit, second: SuiteFit) -> float:
    keys = first.sets | second.sets
    return max((abs(first.sets.get(k, 0) - second.sets.get(k, 0)) for k in keys), default=np.nan)


def within_two_errors(first: SuiteFit, second: SuiteFit) -> list[bool]:
    """For each set that either fit gives over 0.1."""
    return [
        abs(first.sets.get(key, 0) - second.sets.get(key, 0))
        <= 2 * np.hypot(first.errors.get(key, 0), second.errors.get(key, 0)) + 1e-9
        for key in first.sets | second.sets
        if max(first.sets.get(key, 0), second.sets.get(key, 0)) > _LEAST_COMPARED
    ]


def report(peers: pd.DataFrame, fits: list[list[SuiteFit]]) -> None:
    pairs, floor = [own[:2] for own in fits], peers[_PEERS].min(axis=1) + 0.01
    losses = np.array([[fit.loss for fit in pair] for pair in pairs]).mean(axis=1)
    ratios, gaps = (losses + 0.01) / floor, np.array([gap(*pair) for pair in pairs])
    warns = np.array([[fit.warns for fit in pair] for pair in pairs])
    seconds = np.array([[fit.seconds for fit in pair] for pair in pairs]).mean(axis=1)
    table = pd.DataFrame({"Loss": losses}, peers.index).join(peers[list(_PRINTED_PEERS)])
    table = table.rename(columns=_PRINTED_PEERS).map("{:.3f}".format).replace("nan", "")
    for name, values in {"Ratio": ratios, "Seed gap": gaps, "Seconds": seconds}.items():
        table[name] = [f"{value:.2f}" for value in values]
    table["Seeds that warn"] = list(map(str, warns.sum(axis=1)))
    shifts = np.array([abs(a.importances - b.importances).max() for a, b in pairs])
    coverages = np.array([(a.coverage + b.coverage) / 2 for a, b in pairs])
    table["Importance gap"] = [f"{shift:.3f}" for shift in shifts]
    table["Coverage"] = ["" if np.isnan(share) else f"{share:.1%}" for share in coverages]
    print_table("Each table", table.reset_index().to_dict("records"))

    noise = np.concatenate([own[2].noise for own in fits])
    is_within = np.concatenate([within_two_errors(*pair) for pair in pairs])
    figures = {
        "Median seed gap": f"{np.nanmedian(gaps):.2f}",
        "Tables that warn: with seed 0, with either": f"{warns[:, 0].sum()}, {warns.any(1).sum()}",
        "Gaps over 0.3 with no warning": f"{((gaps > _LARGE_GAP) & ~warns.all(axis=1)).sum()}",
        "Differences within two errors": f"{is_within.mean():.0%}",
        "Noise columns: median, over 0.5": f"{np.median(noise):.2f}, {(noise > 0.5).mean():.1%}",
        "Importance gaps within 0.03": f"{(shifts <= 0.03).sum()} of {len(shifts)}",
        "Coverages from 85 to 95%": f"{(abs(coverages - 0.9) <= 0.05).sum()} of "
        f"{np.isfinite(coverages).sum()}",
        "Ratio: mean, worst": f"{gmean(ratios):.3f}, {ratios.max():.2f}",
        **{f"Mean ratio of {p}": f"{gmean((peers[p] + 0.01) / floor):.3f}" for p in _PEERS},
        "Seconds in all": f"{seconds.sum():.0f}",
    }
    if len(fits[0]) > 3:
        long_gaps = [gap(own[0], own[3]) for own in fits]
        figures["Gap from long chains: median, worst"] = (
            f"{np.nanmedian(long_gaps):.2f}, {np.nanmax(long_gaps):.2f}"
        )
    print_table("In all", [{"Measure": name, "Figure": text} for name, text in figures.items()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1, help="fits at a time, each on one core")
    parser.add_argument("--long", type=int, metavar="STEPS", help="also run chains this long")
    options, folder = parser.parse_args(), Path(os.environ["JUMPFOREST_DATA"], "suite")
    peers = pd.read_csv(folder / "reference.csv", index_col="table")
    runs: list[dict[str, Any]] = [{"seed": 0}, {"seed": 1}, {"seed": 0, "n_noise": _N_NOISE}]
    runs += [{"seed": 2, "n_chains": 12, "n_steps": options.long}] * bool(options.long)
    fits = Parallel(options.jobs)(
        delayed(fit)(folder / f"{name}.npz", n_classes == 0, **run)
        for name, n_classes in peers["classes"].items()
        for run in runs
    )
    report(peers, [fits[start : start + len(runs)] for start in range(0, len(fits), len(runs))])


if __name__ == "__main__":
    main()
