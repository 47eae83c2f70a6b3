"""The evidence's speed beside its peers: python benchmarks/selection/evidence_timing.py

Run it on a quiet machine. With --prototype FOLDER it also times a compiled chain of local jumps
alone, whose module `compiled` is in that folder.
"""

import argparse
import sys
import warnings
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import problems
from reporting import print_table
from rule_problems import overlapping_rules
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits
from timing import seconds

from jumpforest.engine import Chain, Dataset, JumpDiffusionSelector, suggest_settings
from jumpforest.engine.arrays import Floats

_N_STEPS = 200
_JUMP_TABLES = "547_no2", "225_puma8NH", "218_house_8L", "diabetes", "banana"
"""Those with a number have a numeric target."""


def beside_a_forest() -> None:
    spam = problems.stored("spambase")()
    rows = np.random.default_rng(0).permutation(len(spam[1]))[:3000]
    normal = np.random.default_rng(0).standard_normal((3000, 60))
    binary, rules = overlapping_rules(0, 3000)
    tables = {
        "normal columns, a sum and a product": (
            normal,
            normal[:, 0] + normal[:, 1:3].prod(1) + normal[:, 3] > 0,
        ),
        "make_classification": make_classification(3000, 60, n_informative=5, random_state=0),
        "binary columns, eight rules": (np.hstack([binary, normal[:, :20] > 0]), rules),
        "spambase, 57 columns": (spam[0][rows], spam[1][rows]),
    }
    report = []
    for name, (X, y) in tables.items():
        ours = seconds(partial(JumpDiffusionSelector(10, random_state=0).fit, X, y))
        forest = seconds(partial(RandomForestClassifier(500, random_state=0).fit, X, y))
        times = {"seconds": f"{ours:.1f}", "500 trees": f"{forest:.1f}"}
        report.append({"3,000 × 60": name, **times, "ratio": f"{ours / forest:.2f}"})
    print_table("A default fit of ten features, on one core", report)


def our_jump_rate(X: Floats, y: Floats) -> float:
    """With a default fit's settings, so the time of the informed jumps and the diffusion counts."""
    classes = () if y.dtype.kind == "f" else ("0", "1")
    dataset = Dataset("", X, y, tuple(map(str, range(X.shape[1]))), classes)
    settings = suggest_settings(dataset, "evidence")
    chain = Chain(dataset, settings, seed=0)
    chain.reports_local_jumps, n_informed = False, list[int]()
    chain.run(_N_STEPS // 4)
    elapsed = seconds(lambda: n_informed.extend(len(chain.step().jumps) for _ in range(_N_STEPS)))
    return sum(n_informed) * settings.local_ratio / elapsed


def prototype_jump_rate(X: Floats, y: Floats) -> float:
    forest = partial(import_module("compiled").CompiledForest, y.dtype.kind == "f", sparse=0.1)
    forest(n_sweeps=10, n_chains=1).fit(X, y)  # It compiles.
    timed = forest(n_chains=1)
    return float(timed.n_sweeps * timed.n_jumps / seconds(partial(timed.fit, X, y)))


def jump_rates(has_prototype: bool) -> None:
    rows = []
    for name in _JUMP_TABLES:
        X, y = (part[:3000] for part in problems.stored(f"suite/{name}")())
        y = y if name[0].isdigit() else np.unique(y, return_inverse=True)[1]
        ours = our_jump_rate(X, y)
        rows.append({"table": name, "local jumps a second": f"{ours:,.0f}"})
        if has_prototype:
            theirs = prototype_jump_rate(X, y)
            rows[-1] |= {"prototype": f"{theirs:,.0f}", "ratio": f"{ours / theirs:.2f}"}
    print_table("Local jumps a second", rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prototype", type=Path)
    if folder := parser.parse_args().prototype:
        sys.path.insert(0, str(folder))
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        JumpDiffusionSelector(2, n_steps=20).fit(*make_classification(200))  # Loads the kernels.
        jump_rates(bool(folder))
        beside_a_forest()


if __name__ == "__main__":
    main()
