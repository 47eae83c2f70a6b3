"""Fixed leaves and states on which to try a plug-in.

They follow from the table alone, and not from a chain's vocabulary, which may change between
releases. Saved runs hold values that were computed on them, so they are part of the file's format.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from jumpforest.engine.forest.features.leaves import Leaf, Shape
from jumpforest.engine.forest.features.trees import MAX_LEAVES, RuleTree, Tree
from jumpforest.engine.forest.objectives.base import Prior
from jumpforest.engine.forest.plugins.custom import State
from jumpforest.engine.tables.dataset import Dataset

_MOST_COLUMNS, _N_THRESHOLDS = 6, 9
_WITH_THRESHOLD = "above", "at most", "excess", "shortfall", "rise", "fall"
_FOREST_SIZES = 0, 1, 2, 3, 4, 6


class ProbePrior(Prior):
    """What a move sees of a prior: leaves, and their products. Rules are on a few columns only."""

    def __init__(self, dataset: Dataset, has_rules: bool) -> None:
        self._has_rules, self._n_columns = has_rules, dataset.X.shape[1]
        self._thresholds: dict[int, list[float]] = {}
        for number in range(_MOST_COLUMNS):
            column = number * self._n_columns // _MOST_COLUMNS
            # Values of the table itself, so that no rounding enters.
            values = np.unique(dataset.X[:, column])
            places = np.arange(_N_THRESHOLDS) * len(values) // _N_THRESHOLDS
            self._thresholds[column] = values[np.unique(places)].tolist()

    def whole_column(self, column: int) -> Tree:
        if self._has_rules:
            return RuleTree.of([Leaf(column, 0.0, 1.0, Shape("plain"))])
        return Tree.leaf(column)

    @cached_property
    def all_leaves(self) -> tuple[Tree, ...]:
        if not self._has_rules:
            return tuple(map(Tree.leaf, range(self._n_columns)))
        leaves = []
        for column, thresholds in self._thresholds.items():
            middle = thresholds[len(thresholds) // 2]
            leaves.append(self.whole_column(column))
            leaves += [RuleTree.of([Leaf(column, middle, 1.0, Shape(r))]) for r in _WITH_THRESHOLD]
        return tuple(leaves)

    def thresholds(self, leaf: Tree) -> list[float]:
        if leaf.leaves and leaf.leaves[0].shape.rule in _WITH_THRESHOLD:
            return list(self._thresholds[leaf.columns[0]])
        return []

    def join(self, first: Tree, second: Tree) -> Tree | None:
        if set(first.columns) & set(second.columns) or first.size + second.size > MAX_LEAVES:
            return None
        if self._has_rules:
            return RuleTree.of(sorted(first.leaves + second.leaves))
        return first.join(second)

    def adopt(self, tree: Tree) -> Tree | None:
        for column, centre, _, shape in tree.leaves:
            if shape.rule in _WITH_THRESHOLD and centre not in self._thresholds.get(column, ()):
                return None
        return tree

    def change(
        self, trees: Sequence[Tree], removed: Sequence[Tree], added: Sequence[Tree]
    ) -> tuple[float, float, float]:
        """It is flat."""
        return 0.0, 0.0, 0.0

    def states(self) -> list[State]:
        """Forests of several sizes, with trees of one to three leaves and uneven weights."""
        rng, leaves, states = np.random.default_rng(0), self.all_leaves, []
        for n_trees in _FOREST_SIZES:
            forest = {}
            for number in range(n_trees):
                places = (len(leaves) * rng.random(1 + number % 3)).astype(int)
                tree, *others = (leaves[place] for place in places)
                for other in others:
                    tree = self.join(tree, other) or tree
                forest[tree] = 0.2 + rng.random()
            total = sum(forest.values())
            states.append({tree: forest[tree] / total for tree in sorted(forest)})
        return states
