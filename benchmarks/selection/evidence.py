"""The evidence objective on known rules and real tables: python benchmarks/selection/evidence.py

Only the objective, the number of features and the seed are set. The real tables come from
JUMPFOREST_DATA.
"""

import argparse
import warnings
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import problems
from reporting import print_table
from rule_problems import NOISE_TARGETS, SCENARIOS, mixed_columns, overlapping_rules, weak_rules
from sklearn.datasets import make_friedman1
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from jumpforest.engine import (
    DataError,
    JumpDiffusionClassifier,
    JumpDiffusionRegressor,
    JumpDiffusionSelector,
)
from jumpforest.engine.arrays import Floats

_CURVE = Path(__file__).parents[2] / "docs" / "pictures" / "reliability.png"


def set_probabilities(X: Floats, y: Floats, seed: int) -> dict[Any, float]:
    selector = JumpDiffusionSelector(objective="evidence", random_state=seed)
    return dict(selector.fit(X, y).interactions_)


def scenarios(seeds: range) -> None:
    rows = []
    for number, scenario in SCENARIOS.items():
        hits, n_false = [], []
        for seed in range(seeds.start, seeds.start + 4 * len(seeds)):
            given = set_probabilities(*scenario.draw(seed), seed)
            found = {columns for columns, probability in given.items() if probability > 0.5}
            hits.append([columns in found for columns in scenario.true_sets])
            n_false.append(len(found - set(scenario.true_sets)))
        shares = ", ".join(f"{share:.0%}" for share in np.mean(hits, axis=0))
        rows.append({"scenario": str(number), "found": shares, "false": f"{np.mean(n_false):.2f}"})
    print_table("Logic regression: runs that find each term, and false sets a run", rows)


def calibration(seeds: range) -> None:
    from matplotlib.figure import Figure

    given, is_true = [], []
    for seed in range(seeds.start, seeds.start + 40 * len(seeds)):
        X, y, true_sets = weak_rules(seed)
        for columns, probability in set_probabilities(X, y, seed).items():
            given.append(probability)
            is_true.append(columns in true_sets)
    means, shares, counts = _reliability("Weak rules", given, is_true)
    figure = Figure(figsize=(4.2, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="0.7", linestyle="--")
    axes.errorbar(means, shares, 2 * np.sqrt(shares * (1 - shares) / counts), marker="o")
    axes.set(xlabel="Probability given to a set of columns", ylabel="Share that are true")
    figure.savefig(_CURVE, dpi=110)


def _reliability(title: str, given: list[float], is_true: list[bool]) -> tuple[Floats, ...]:
    """Print how many sets are true, and return each bin's mean, share and count."""
    edges = [0, 0.1, 0.3, 0.5, 0.7, 0.9, 1]
    bins = np.digitize(given, edges[1:-1], right=True)
    counts = np.bincount(bins)
    means, shares = np.bincount(bins, given) / counts, np.bincount(bins, is_true) / counts
    rows = [
        {"given": f"{edges[b]} to {edges[b + 1]}", "sets": str(n), "true": f"{shares[b]:.1%}"}
        for b, n in enumerate(counts)
    ]
    print_table(f"{title}: the share of sets that are true", rows)
    return means, shares, counts


def noise(seeds: range) -> None:
    rows = []
    for name, draw in NOISE_TARGETS.items():
        tops = []
        for seed in range(seeds.start, seeds.start + 8 * len(seeds)):
            X = mixed_columns(rng := np.random.default_rng(seed))
            tops.append(max(set_probabilities(X, draw(rng, len(X)), seed).values(), default=0))
        counts = {f"over {p}": f"{np.sum(np.array(tops) > p)} of {len(tops)}" for p in (0.5, 0.9)}
        rows.append({"target": name, **counts})
    print_table("Pure noise: tables on which some set gets a high probability", rows)


def ten_features(seed: int) -> Any:
    selector = JumpDiffusionSelector(10, random_state=seed)
    return make_pipeline(selector, StandardScaler(), LogisticRegression(C=10, max_iter=2000))


def _classifiers() -> dict[str, Callable[[int], Any]]:
    from imodels import FIGSClassifier, RuleFitClassifier

    return {
        "ten features": ten_features,
        "RuleFit, 10": lambda seed: RuleFitClassifier(max_rules=10, random_state=seed),
        "FIGS, 20 splits": lambda seed: FIGSClassifier(max_rules=20, random_state=seed),
        "vote": lambda seed: JumpDiffusionClassifier(random_state=seed),
        "boosting": lambda seed: HistGradientBoostingClassifier(random_state=seed),
    }


def tables(seeds: range) -> None:
    rows = []
    for name in ("adult", "churn", "phoneme", "spambase"):
        X, y = problems.stored(name)()
        X, X_test, y, y_test = train_test_split(X, y, train_size=3000, random_state=0, stratify=y)
        row = {"table": name}
        for method, make in _classifiers().items():
            errors = [np.mean(make(seed).fit(X, y).predict(X_test) != y_test) for seed in seeds]
            row[method] = f"{100 * np.median(errors):.2f}"
        rows.append(row)
    print_table("Test error in per cent", rows)


def numeric(seeds: range) -> None:
    X, y = make_friedman1(6000, 50, noise=1.0, random_state=0)
    splits = {"Friedman 1": (X[:1000], X[1000:], y[:1000], y[1000:])}
    for name in ("cpu_activity", "houses"):
        splits[name] = train_test_split(*problems.stored(name)(), train_size=3000, random_state=0)
    rows = []
    for name, (X, X_test, y, y_test) in splits.items():
        scores = defaultdict(list)
        for seed in seeds:
            models = {
                "vote": JumpDiffusionRegressor(random_state=seed),
                "boosting": HistGradientBoostingRegressor(random_state=seed),
            }
            for method, model in models.items():
                scores[method].append(model.fit(X, y).score(X_test, y_test))
        rows.append({"table": name} | {m: f"{np.median(s):.3f}" for m, s in scores.items()})
    print_table("R² on held-out rows", rows)


def exact_rules(seeds: range) -> None:
    errors = []
    for seed in range(seeds.start, seeds.start + 2 * len(seeds)):
        X, y = overlapping_rules(seed, 12_000)
        errors.append(
            100 * (1 - ten_features(seed).fit(X[:2000], y[:2000]).score(X[2000:], y[2000:]))
        )
    row = {"median": f"{np.median(errors):.2f}", "worst": f"{max(errors):.2f}"}
    print_table(f"Eight overlapping rules: error of ten features on {len(errors)} tables", [row])


def main() -> None:
    parts = {f.__name__: f for f in (scenarios, calibration, noise, tables, numeric, exact_rules)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--seeds", type=int, default=5, help="generated tables take a multiple")
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    warnings.simplefilter(
        "ignore"
    )  # Some chains disagree, and the peers have warnings of their own.
    for name in options.parts or parts:
        try:
            parts[name](range(options.first_seed, options.first_seed + options.seeds))
        except DataError as error:
            print(f"\n{name} is skipped. {error}")


if __name__ == "__main__":
    main()
