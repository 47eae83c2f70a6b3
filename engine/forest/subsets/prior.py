"""The paper's structural energy (5), and the grammar π that replaces it by default."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from jumpforest.engine.forest.features.table import FeatureTable
from jumpforest.engine.forest.features.trees import Tree
from jumpforest.engine.forest.objectives.base import Prior
from jumpforest.engine.forest.settings import Settings


class GrammarPrior(Prior):
    """Under π a tree is a uniform column or, with probability `branching`, joins two trees."""

    def __init__(self, settings: Settings, table: FeatureTable) -> None:
        self._settings, self._n_columns = settings, table.n_columns
        self._mutual_information = lru_cache(maxsize=4096)(table.mutual_information)

    def log_probability(self, tree: Tree) -> float:
        """log π(A), which is minus the description length of A."""
        branching = self._settings.branching
        log_leaf = math.log((1 - branching) / self._n_columns)
        # Each of the size − 1 joins can be drawn in either order.
        return tree.size * log_leaf + (tree.size - 1) * math.log(2 * branching)

    def join(self, first: Tree, second: Tree) -> Tree | None:
        if first == second or first.size + second.size > self._settings.max_leaves:
            return None
        tree = first.join(second)
        return tree if self._settings.shared_leaves or len(tree.columns) == tree.size else None

    @cached_property
    def all_leaves(self) -> tuple[Tree, ...]:
        return tuple(map(Tree.leaf, range(self._n_columns)))

    def adopt(self, tree: Tree) -> Tree | None:
        if not tree.children:  # The compiled losses do not check their indices.
            is_leaf = len(tree.columns) == 1 and tree.columns[0] in range(self._n_columns)
            return Tree.leaf(int(tree.columns[0])) if is_leaf else None
        first, second = map(self.adopt, tree.children)
        return first and second and self.join(first, second)

    def draw(self, rng: np.random.Generator, depth: int = 1) -> Tree | None:
        """A draw from π, or None if it is not allowed. Drawing again would change the law."""
        if rng.random() >= self._settings.branching:
            return Tree.leaf(int(rng.random() * self._n_columns))
        if depth >= self._settings.max_leaves:
            return None
        first, second = self.draw(rng, depth + 1), self.draw(rng, depth + 1)
        return None if first is None or second is None else self.join(first, second)

    def tree_terms(self, tree: Tree) -> tuple[float, float]:
        """What the size of a tree, and the information between its children, add to log μ."""
        settings = self._settings
        if settings.energy == "paper":
            scale = 1 / (settings.temperature or 1.0)
            return -scale * tree.size, self._information(tree, scale)
        if settings.temperature == 0:
            return 0.0, 0.0  # A finite prior vanishes beside E_err/T.
        size = math.log(settings.expected_trees) + self.log_probability(tree)
        return size, self._information(tree, settings.information_weight)

    def change(
        self, trees: Sequence[Tree], removed: Sequence[Tree], added: Sequence[Tree]
    ) -> tuple[float, float, float]:
        size = information = 0.0
        for sign, changed in ((-1, removed), (1, added)):
            for tree in changed:
                tree_size, tree_information = self.tree_terms(tree)
                size += sign * tree_size
                information += sign * tree_information
        n_trees, n_after = len(trees), len(trees) + len(added) - len(removed)
        return size, information, self.log_reference(n_after) - self.log_reference(n_trees)

    def log_reference(self, n_trees: int) -> float:
        """The log density of the reference measure against Lebesgue's, whose mass is 1/(n−1)!."""
        return math.lgamma(n_trees) if self._settings.reference == "uniform" else 0.0

    def _information(self, tree: Tree, weight: float) -> float:
        if weight == 0 or not (tree.children and self._settings.use_data):
            return 0.0
        left, right = tree.children
        return weight * self._mutual_information(left.columns, right.columns)
