"""The tables that the density lab works on, cut to a size that can be watched."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.density.columns import independent_columns, scaled
from jumpforest.engine.density.distant import inlying
from jumpforest.engine.density.examples import Example
from jumpforest.engine.errors import DataError
from jumpforest.engine.forest.features.leaves import product_values
from jumpforest.engine.forest.features.rules import tree_name
from jumpforest.engine.forest.features.scores import f_test_order
from jumpforest.engine.forest.features.table import FeatureTable
from jumpforest.engine.forest.features.trees import Tree
from jumpforest.engine.phrases import counted
from jumpforest.engine.tables.dataset import Dataset

MAX_ROWS = 5000
MAX_COLUMNS = 40

_EXAMPLE_ROWS = 2000
_ROWS_PER_COLUMN = 5


@dataclass(frozen=True, eq=False)
class LabTable:
    """Standardised, independent columns. `labels` index `class_names`, and use every one."""

    X: Floats
    labels: Ints
    names: tuple[str, ...]
    class_names: tuple[str, ...]
    notes: tuple[str, ...] = ()
    """What was left out, a sentence each."""

    def pair(self, first: int, second: int) -> "LabTable":
        """Two of the columns."""
        if first == second:
            raise DataError("Choose two different columns.")
        names = self.names[first], self.names[second]
        return replace(self, X=self.X[:, [first, second]], names=names)


def from_example(example: Example, seed: int) -> LabTable:
    X, labels = example.draw_labelled(_EXAMPLE_ROWS, seed)
    names = tuple(f"x{number + 1}" for number in range(example.n_features))
    class_names = tuple(f"class {label + 1}" for label in range(labels.max() + 1))
    return LabTable(scaled(X), labels, names, class_names)


def from_dataset(dataset: Dataset, seed: int) -> LabTable:
    return _trimmed(dataset.X, dataset.feature_names, dataset, seed)


def from_forest(dataset: Dataset, trees: Sequence[Tree], seed: int) -> LabTable:
    """The features of `trees`, coded as the chain codes them."""
    features = {tree_name(tree, dataset): _feature(tree, dataset) for tree in trees}
    if len(features) < 2:
        raise DataError(
            f"The lab needs two features, and the forest has {len(features)}. "
            "Play the chain until it has more, or choose other rows."
        )
    return _trimmed(np.column_stack([*features.values()]), tuple(features), dataset, seed)


def _feature(tree: Tree, dataset: Dataset) -> Floats:
    if tree.leaves:
        return product_values(tree.leaves, dataset.X)
    return FeatureTable(dataset.X[:, tree.columns], dataset.strata).product(
        range(len(tree.columns))
    )


def _trimmed(X: Floats, names: Sequence[str], dataset: Dataset, seed: int) -> LabTable:
    notes, labels = [], dataset.strata
    if len(X) > MAX_ROWS:
        notes.append(f"A random {MAX_ROWS:,} of the {len(X):,} rows are used.")
        chosen = np.random.default_rng(seed).choice(len(X), MAX_ROWS, replace=False)
        X, labels = X[chosen], labels[chosen]
    X = np.asarray(X, dtype=np.float64)
    columns: Ints = np.arange(len(names))
    n_allowed = min(MAX_COLUMNS, max(2, len(X) // _ROWS_PER_COLUMN))
    if len(columns) > n_allowed:
        notes.append(
            f"Of {len(names):,} columns, the {n_allowed} whose class means differ most are used."
        )
        columns = np.sort(f_test_order(X, labels)[:n_allowed])
    inliers = inlying(X[:, columns])
    if not inliers.all():
        notes.append(f"Left out: {counted(int((~inliers).sum()), 'row')} far from the others.")
    X = scaled(X[inliers][:, columns])
    present, labels = np.unique(labels[inliers], return_inverse=True)
    kept = independent_columns(X.T @ X / len(X))
    if len(kept) < 2:
        raise DataError(
            "The lab needs two columns that are neither constant nor collinear, "
            f"and these rows have {len(kept)}."
        )
    if len(kept) < len(columns):
        notes.append(f"Left out: {counted(len(columns) - len(kept), 'redundant column')}.")
    all_names = dataset.class_names
    if dataset.is_numeric:
        notes.append("The classes are ranges of the target, cut at its quartiles.")
        all_names = tuple(f"range {label + 1}" for label in range(dataset.strata.max() + 1))
    class_names = tuple(all_names[label] for label in present)
    return LabTable(
        X[:, kept], labels, tuple(names[c] for c in columns[kept]), class_names, tuple(notes)
    )
