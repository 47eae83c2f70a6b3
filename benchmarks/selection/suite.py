"""Convergence and accuracy on 28 public tables: python benchmarks/selection/suite.py

The tables and their peers' losses are in the folder `suite` of JUMPFOREST_DATA. Each table is
fitted with the defaults and seeds 0 and 1, and once more with three columns of noise.
"""

import argparse
import os
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from convergence import Probabilities, fitted, gap, within_two_errors
from joblib import Parallel, delayed
from reporting import print_table
from scipy.stats import gmean
from sklearn.model_selection import train_test_split

from jumpforest.engine import JumpDiffusionClassifier, JumpDiffusionRegressor

_PEERS = ["boosting", "forest", "linear", "ebm"]
_PRINTED_PEERS = {"ebm": "EBM", "boosting": "Boosting", "bart": "BART", "bass": "BASS"}
_N_NOISE, _LARGE_GAP = 3, 0.3


class SuiteFit(NamedTuple):
    loss: float
    found: Probabilities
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
    found = fitted(model, X, y)
    warnings.filterwarnings("ignore", "Outside the training range")
    explained = model.feature_importances_, np.nan
    if is_numeric:
        loss, (low, high) = 1 - model.score(X_test, y_test), model.predict_interval(X_test).T
        explained = explained[0], np.mean((low <= y_test) & (y_test <= high))
    else:
        truth = y_test[:, np.newaxis] == model.classes_
        loss = np.square(model.predict_proba(X_test) - truth).sum(axis=1).mean()
    noise = getattr(model, "column_probabilities_", np.zeros(0))[X.shape[1] - n_noise :].tolist()
    return SuiteFit(loss, found, noise, *explained)


def report(peers: pd.DataFrame, fits: list[list[SuiteFit]]) -> None:
    pairs, floor = [own[:2] for own in fits], peers[_PEERS].min(axis=1) + 0.01
    losses = np.array([[fit.loss for fit in pair] for pair in pairs]).mean(axis=1)
    ratios, gaps = (losses + 0.01) / floor, np.array([gap(a.found, b.found) for a, b in pairs])
    warns = np.array([[fit.found.warns for fit in pair] for pair in pairs])
    seconds = np.array([[fit.found.seconds for fit in pair] for pair in pairs]).mean(axis=1)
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
    is_within = np.concatenate([within_two_errors(a.found, b.found) for a, b in pairs])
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
        long_gaps = [gap(own[0].found, own[3].found) for own in fits]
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
    if options.long:
        runs.append({"seed": 2, "n_chains": 12, "n_steps": options.long})
    fits = Parallel(options.jobs)(
        delayed(fit)(folder / f"{name}.npz", n_classes == 0, **run)
        for name, n_classes in peers["classes"].items()
        for run in runs
    )
    report(peers, [fits[start : start + len(runs)] for start in range(0, len(fits), len(runs))])


if __name__ == "__main__":
    main()
