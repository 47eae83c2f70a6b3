"""The three experiments of Gadat (2008): python benchmarks/selection/paper.py [--help]

Draws its Figures 3 and 5 to 9, and prints its Figure 10 and Table 1. OFW is the same chain with
its jumps off. Every chain starts from all the columns, as in the paper.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pictures
import problems
from compare import linear_svm, soft_svm
from peers import f_test, random_forest
from reporting import print_table
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

from jumpforest.engine import Chain, DataError, Dataset, Settings, load_dataset
from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.chain.occupation import LeafSet, OccupationStats
from jumpforest.engine.tables.datasets.generated import make_synthetic

SYNTHETIC = Settings(information_weight=400, score="zero_one")
FACES = Settings(
    loss="ridge",
    subset_size=40,
    sigma=0.008,
    expected_trees=300.0,
    jump_rate=25.0,
    first_jump_step=100,
    max_pairs=12,
)
LEUKEMIA = Settings(
    loss="ridge",
    subset_size=24,
    sigma=0.01,
    ridge_penalty=100.0,
    expected_trees=30.0,
    jump_rate=60.0,
    first_jump_step=100,
    max_pairs=12,
    max_leaves=1,
    p_bud=0.0,
    p_cut=0.0,
)
GENE_COUNTS = {"4–9": (4, 6, 9), "10–19": (10, 14, 19), "20–24": (20, 24), "25–45": (25, 35, 45)}


class PaperRun(NamedTuple):
    times: Floats
    losses: Floats
    sizes: Floats
    occupation: OccupationStats

    def heaviest(self, count: int) -> list[LeafSet]:
        features = self.occupation.features
        return [features[place] for place in np.argsort(-self.occupation.mean_weights)[:count]]


def run_both(dataset: Dataset, settings: Settings, n_steps: int, seed: int) -> dict[str, PaperRun]:
    runs = {}
    for name, variant in (("OFW", replace(settings, jump_rate=0.0)), ("jump diffusion", settings)):
        chain, occupation, trace = Chain(dataset, variant, seed=seed), OccupationStats(), []
        for number in range(n_steps):
            step = chain.step()
            trace.append((step.time, step.loss, len(step.forest)))
            if 2 * number >= n_steps:
                occupation.add(step)
        runs[name] = PaperRun(*np.array(trace).T, occupation)
    return runs


def synthetic(folder: Path, seeds: range) -> None:
    runs = [run_both(make_synthetic(seed=seed), SYNTHETIC, 2000, seed) for seed in seeds]
    curves = {name: np.median([run[name].losses for run in runs], axis=0) for name in runs[0]}
    pictures.errors(folder / "paper-figure-3.png", curves, "Synthetic: error of a subset")
    rows = []
    for name, run in runs[0].items():
        features = [
            run.occupation.features[place] for place in np.argsort(-run.occupation.occupations)
        ]
        rows.append(
            {
                "method": name,
                "error of a subset, second half": f"{100 * curves[name][1000:].mean():.1f}",
                "heaviest, seed 0": ", ".join(map(_ternary_name, run.heaviest(9))),
            }
        )
    rows[-1]["most occupied, seed 0"] = ", ".join(map(_ternary_name, features[:9]))
    print_table("Synthetic (Figure 3)", rows)


def _ternary_name(columns: LeafSet) -> str:
    return "·".join(f"X{column + 1}" for column in columns)


def faces(folder: Path, seeds: range) -> None:
    train, test, scores = load_dataset("faces"), problems.faces_test(), defaultdict(list)
    for seed in seeds:
        runs = run_both(train, FACES, 2000, seed)
        if seed == 0:
            jumping = runs["jump diffusion"]
            pictures.sizes(folder / "paper-figures-5-6.png", jumping.times, jumping.sizes, "Faces")
            composed = [columns for columns in jumping.heaviest(650) if len(columns) > 1]
            pictures.edges(folder / "paper-figure-7.png", train.edges, composed[:8])
        for name, run in runs.items():
            known, new = (
                np.column_stack([part.X[:, c].prod(axis=1) for c in run.heaviest(650)])
                for part in (train, test)
            )
            margins = soft_svm().fit(known, train.y).decision_function(new)
            is_wrong = (margins > 0) != test.y
            shares = is_wrong.mean(), is_wrong[test.y == 1].mean(), roc_auc_score(test.y, margins)
            scores[name].append((*(100 * share for share in shares), run.sizes[-1]))
    headings = ("error", "faces missed", "AUC", "trees at the end")
    rows = [
        {"method": name} | {h: f"{v:.2f}" for h, v in zip(headings, np.median(s, 0), strict=True)}
        for name, s in scores.items()
    ]
    print_table("Faces: the 650 heaviest features, then LinearSVC(C=0.01)", rows)


def gene_rankings(dataset: Dataset, seed: int) -> tuple[dict[str, Ints], dict[str, PaperRun]]:
    runs = run_both(dataset, LEUKEMIA, 700, seed)
    rankings = {name: np.ravel(run.heaviest(45)) for name, run in runs.items()}
    for name, peer in (("forest", random_forest), ("F-test", f_test)):
        rankings[name] = peer(dataset.X, dataset.y, 45, seed)
    return rankings, runs


def leukemia(folder: Path, seeds: range) -> None:
    errors: dict[tuple[str, str, str], Floats] = defaultdict(lambda: np.zeros(len(seeds)))
    for seed in seeds:
        data = load_dataset("leukemia")
        order = np.random.default_rng(seed).permutation(data.X.shape[1])
        names = tuple(data.feature_names[column] for column in order)
        data = replace(data, X=data.X[:, order], feature_names=names)
        outside, runs = gene_rankings(data, seed)
        if seed == 0:
            pictures.genes(folder / "paper-figures-8-9.png", runs)
            rows = [{name: names[outside[name][rank]] for name in runs} for rank in range(10)]
            print_table("The ten heaviest genes (Figure 10)", rows)
        for train, test in StratifiedKFold(3, shuffle=True, random_state=seed).split(
            data.X, data.y
        ):
            inside, _ = gene_rankings(replace(data, X=data.X[train], y=data.y[train]), seed)
            for where, rankings in (("inside", inside), ("outside", outside)):
                for name, ranking in rankings.items():
                    for span, counts in GENE_COUNTS.items():
                        shares = [_n_wrong(data, ranking[:n], train, test) for n in counts]
                        errors[where, span, name][seed] += 100 * np.mean(shares) / len(data.y)
    for where in ("inside", "outside"):
        rows = [
            {"genes": span} | {n: f"{np.median(errors[where, span, n]):.1f}" for n in outside}
            for span in GENE_COUNTS
        ]
        print_table(f"Table 1, with selection {where} the three folds", rows)


def _n_wrong(data: Dataset, genes: Ints, train: Ints, test: Ints) -> int:
    X = data.X[:, genes]
    return int(np.sum(linear_svm().fit(X[train], data.y[train]).predict(X[test]) != data.y[test]))


def main() -> None:
    experiments = {"synthetic": synthetic, "faces": faces, "leukemia": leukemia}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--experiments", nargs="+", choices=experiments, default=experiments)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--pictures", type=Path, default=Path("docs/pictures"))
    options = parser.parse_args()
    options.pictures.mkdir(parents=True, exist_ok=True)
    for name in options.experiments:
        try:
            experiments[name](options.pictures, range(options.seeds))
        except DataError as error:
            print(f"\n{name} is skipped. {error}")


if __name__ == "__main__":
    main()
