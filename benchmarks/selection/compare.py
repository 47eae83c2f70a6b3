"""The selector beside its peers: python benchmarks/selection/compare.py [--help]

Selection sees the training rows only. A figure is the median over the seeds of the test error,
in per cent, averaged over a seed's folds. The real tables come from JUMPFOREST_DATA.
"""

import argparse
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import problems
from peers import PEERS, InfeasibleError
from problems import Splits, TrainTest, folds, held_out, official, planted, stored
from reporting import print_table
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC
from timing import time_targets

from jumpforest.engine import DataError, JumpDiffusionClassifier, JumpDiffusionSelector
from jumpforest.engine.arrays import Floats
from jumpforest.engine.tables.datasets.generated import make_synthetic

OURS: dict[str, dict[str, Any]] = {
    "jumpforest": {},
    "no-products": {"compose": False},
    "by-weight": {"ranking": "weight"},
    "one-step": {"n_steps": 1},
    "subsets": {"objective": "subsets"},
    "evidence": {"objective": "evidence"},
    "annealed": {"anneal": True},
}
"""The defaults, and variants that show what each part contributes."""


def logistic() -> Any:
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))


def five_neighbours() -> Any:
    return make_pipeline(StandardScaler(), KNeighborsClassifier(5))


def linear_svm() -> Any:
    return make_pipeline(StandardScaler(), SVC(kernel="linear"))


def soft_svm() -> Any:
    return LinearSVC(C=0.01)


@dataclass(frozen=True)
class Task:
    splits: Splits
    counts: tuple[int, ...]
    model: Callable[[], Any]
    slow: tuple[str, ...] = ()
    """Peers that take minutes here."""


_SLOW = ("Boruta", "ReliefF")
TASKS = {
    "parity": Task(planted(problems.zero_sum, 2), (10,), logistic),
    "sum-mod-3": Task(planted(problems.zero_sum, 3), (10,), logistic),
    "rules-2": Task(planted(problems.any_of_three_rules, 2), (10,), logistic),
    "rules-3": Task(planted(problems.any_of_three_rules, 3), (10,), logistic),
    "madelon": Task(official("madelon"), (10,), five_neighbours, ("Boruta",)),
    "splice": Task(official("splice"), (15,), logistic),
    "spambase": Task(held_out(stored("spambase")), (15,), logistic),
    "leukemia": Task(folds(problems.leukemia, 4), (8, 16, 32), linear_svm, ("Boruta",)),
    "shuffled": Task(folds(problems.leukemia, 1, scramble=True), (16,), linear_svm, ("Boruta",)),
    "faces": Task(problems.faces, (100,), soft_svm, (*_SLOW, "forest", "SVM-RFE", "L1")),
    "faces-650": Task(problems.faces, (650,), soft_svm, (*_SLOW, "forest", "SVM-RFE", "L1")),
    "colon": Task(folds(problems.colon, 1), (16,), linear_svm, ("Boruta",)),
    "breast-cancer": Task(held_out(problems.breast_cancer), (5,), logistic),
    "digits": Task(held_out(problems.digits), (30,), logistic),
    "pendigits": Task(official("pendigits"), (8,), five_neighbours, _SLOW),
}


def selections(
    method: str, split: TrainTest, counts: Sequence[int], seed: int, notes: dict[str, list[float]]
) -> Iterator[tuple[Floats, Floats]]:
    """The training and test rows, reduced to each number of features."""
    if method in PEERS:
        order = PEERS[method](split.X, split.y, max(counts), seed)
        for count in counts:
            yield split.X[:, order[:count]], split.X_test[:, order[:count]]
        return
    selector = JumpDiffusionSelector(max(counts), random_state=seed, **OURS[method])
    train, test = selector.fit_transform(split.X, split.y), selector.transform(split.X_test)
    notes["evidence"].append(100 * (selector.objective_ == "evidence"))
    notes["found"].append(100 * selector.found_signal_)
    for count in counts:
        yield train[:, :count], test[:, :count]


def measure(task: Task, method: str, seed: int) -> dict[str, float]:
    notes: dict[str, list[float]] = defaultdict(list)
    for split in task.splits(seed):
        reduced = selections(method, split, task.counts, seed, notes)
        for count, (train, test) in zip(task.counts, reduced, strict=True):
            model = task.model().fit(train, split.y)
            is_wrong = model.predict(test) != split.y_test
            notes["error"].append(100 * is_wrong.mean())
            if len(task.counts) > 1:
                notes[f"with {count}"].append(100 * is_wrong.mean())
            if task.splits is problems.faces:
                notes["AUC"].append(
                    100 * roc_auc_score(split.y_test, model.decision_function(test))
                )
                notes["faces missed"].append(100 * is_wrong[split.y_test == 1].mean())
    return {name: float(np.mean(values)) for name, values in notes.items()}


def compare(name: str, methods: Sequence[str], seeds: range) -> None:
    rows = []
    for method in methods:
        try:
            runs = [measure(TASKS[name], method, seed) for seed in seeds]
        except InfeasibleError:
            continue
        errors = [run["error"] for run in runs]
        medians = {key: f"{np.median([run[key] for run in runs]):.2f}" for key in runs[0]}
        span = f"{min(errors):.2f}–{max(errors):.2f}"
        rows.append({"method": method, "error": medians["error"], "range": span} | medians)
    print_table(f"{name}: {TASKS[name].counts} features, then {TASKS[name].model.__name__}", rows)


def synthetic(methods: Sequence[str], seeds: range) -> None:
    pairs, n_successes, errors = set(make_synthetic().planted), 0, defaultdict(list)
    for seed in range(2 * len(seeds)):
        split = next(problems.synthetic(seed))
        selector = JumpDiffusionSelector(10, information_weight=400, random_state=seed)
        found = {split.unshuffled(f) for f in selector.fit(split.X, split.y).features_}
        n_successes += len(found & pairs) >= 5 and max(map(max, found)) <= 8
    for seed in seeds:
        split = next(problems.synthetic(seed))
        models = {"jumpforest": JumpDiffusionClassifier(random_state=seed)}
        if "forest" in methods:
            models["forest"] = RandomForestClassifier(500, random_state=seed)
        for name, model in models.items():
            accuracy = model.fit(split.X, split.y).score(split.X_test, split.y_test)
            errors[name].append(100 * (1 - accuracy))
    rows = [{"classifier": name, "error": f"{np.median(e):.2f}"} for name, e in errors.items()]
    print_table(f"synthetic: five pairs and no noise in {n_successes} of {2 * len(seeds)}", rows)


def gametes(methods: Sequence[str], seeds: range) -> None:
    pair, rows = tuple(sorted(problems.archive("gametes_2way_1000")["relevant"].tolist())), []
    for method in methods:
        n_found = 0
        try:
            for seed in seeds:
                split = next(problems.gametes(seed))
                if method in PEERS:
                    first = tuple(PEERS[method](split.X, split.y, 2, seed)[:2])
                else:
                    selector = JumpDiffusionSelector(2, random_state=seed, **OURS[method])
                    first = selector.fit(split.X, split.y).features_[0]
                n_found += split.unshuffled(first) == pair
        except InfeasibleError:
            continue
        rows.append({"method": method, "seeds": f"{n_found} of {len(seeds)}"})
    print_table("gametes: the pair comes first", rows)


def main() -> None:
    special = {"synthetic": synthetic, "gametes": gametes}
    tables, default_methods = [*special, *TASKS], ["jumpforest", *PEERS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=tables, default=tables)
    parser.add_argument("--methods", nargs="+", choices=[*OURS, *PEERS], default=default_methods)
    parser.add_argument("--skip-slow", action="store_true", help="omit peers where they are slow")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--timing", action="store_true", help="measure only the timing targets")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", module="sklearn")  # Peers meet constant columns.
    if options.timing:
        time_targets()
        return
    for name in options.tables:
        slow = TASKS[name].slow if name in TASKS else ("Boruta",)
        methods = [m for m in options.methods if not (options.skip_slow and m in slow)]
        try:
            if name in special:
                special[name](methods, range(options.seeds))
            else:
                compare(name, methods, range(options.seeds))
        except DataError as error:
            print(f"\n{name} is skipped. {error}")


if __name__ == "__main__":
    main()
