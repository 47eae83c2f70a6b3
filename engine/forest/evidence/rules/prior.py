"""The prior on forests of rules.

Their number has the mean κ: see `sizes`. Given that, they are independent draws from π
that all differ. π draws a number of leaves, then that many variables, then a leaf for each. With
`sparse_columns`, all the trees draw their variables from one subset: see `sparsity`.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.compiling.kernels import in_place_kernel
from jumpforest.engine.forest.evidence.rules import sparsity
from jumpforest.engine.forest.evidence.rules.leaf_table import (
    CELL_SIZE,
    LOG_ODDS,
    OFFSET_BITS,
    VARIABLE,
)
from jumpforest.engine.forest.evidence.rules.sizes import SizePrior, distinct_trees
from jumpforest.engine.forest.evidence.rules.variables import FORMS
from jumpforest.engine.forest.evidence.rules.vocabulary import Codes, Vocabulary
from jumpforest.engine.forest.features.trees import MAX_LEAVES, RuleTree, Tree
from jumpforest.engine.forest.objectives.base import Prior
from jumpforest.engine.forest.settings import Settings

SIZE_ODDS = (0.5, 0.3, 0.13, 0.07, 0.035, 0.018, 0.009, 0.004)
_SIMULATED_SIZES = 40, 150
"""For a usual κ, and for a large one."""


class RulePrior(Prior):
    def __init__(self, settings: Settings, vocabulary: Vocabulary) -> None:
        self._vocabulary, self._settings = vocabulary, settings
        n_variables = vocabulary.n_variables
        self.max_leaves = min(settings.max_leaves, n_variables)
        self.size_odds = np.array(SIZE_ODDS[: self.max_leaves])
        self.size_odds /= self.size_odds.sum()
        self.log_sizes = [-math.inf] * (MAX_LEAVES + 2)
        """By number of leaves: the log probability of that number and of one set of variables."""
        for size, odds in enumerate(self.size_odds.tolist(), 1):
            self.log_sizes[size] = math.log(odds / math.comb(n_variables, size))
        self.subsets = sparsity.subset_table(
            n_variables if settings.sparse_columns else 0, self.size_odds
        )

    @cached_property
    def sizes(self) -> SizePrior:
        settings, vocabulary = self._settings, self._vocabulary
        usual, large = _SIMULATED_SIZES
        most = usual if settings.expected_trees <= usual / 4 else large
        key = self.max_leaves, settings.sparse_columns, most
        distinct = vocabulary.shared(
            key, lambda: distinct_trees(vocabulary, self.size_odds, self.subsets, most)
        )
        return SizePrior(distinct, settings.expected_trees, settings.most_trees)

    @cached_property
    def log_decay(self) -> float:
        return self.sizes.log_decay

    def log_probability(self, codes: Codes) -> float:
        """log π, with even odds on the variables."""
        vocabulary, total = self._vocabulary, self.log_sizes[len(codes)]
        for code in codes:
            total += vocabulary.log_leaf_odds(code)
        if len(codes) > 1:
            whole = vocabulary.definitions[2]
            total -= log_allowed_share(np.array(codes), whole, vocabulary.family_odds)
        return total

    def change(
        self, trees: Sequence[Tree], removed: Sequence[Tree], added: Sequence[Tree]
    ) -> tuple[float, float, float]:
        n_trees, n_after = len(trees), len(trees) + len(added) - len(removed)
        if n_after > max(self._settings.most_trees, n_trees):
            return -math.inf, 0.0, 0.0
        size = math.lgamma(n_after + 1) - math.lgamma(n_trees + 1)
        size -= (n_after - n_trees) * self.log_decay
        for tree in added:
            size += self.log_probability(tree.codes)
        for tree in removed:
            size -= self.log_probability(tree.codes)
        if self._settings.sparse_columns:
            gone = {tree.codes for tree in removed}
            kept = [tree for tree in trees if tree.codes not in gone]
            size += self.log_sparsity([*kept, *added]) - self.log_sparsity(trees)
        return size, 0.0, math.lgamma(n_after or 1) - math.lgamma(n_trees or 1)

    def log_sparsity(self, trees: Sequence[Tree]) -> float:
        """What the sparse prior on the columns adds to the log probability of a forest."""
        by_size = np.bincount([tree.size for tree in trees], minlength=MAX_LEAVES + 1)
        used = set(map(self._vocabulary.variable_of, {c for tree in trees for c in tree.codes}))
        return sparsity.log_factor(len(used), by_size, self.subsets)

    def join(self, first: Tree, second: Tree) -> RuleTree | None:
        return self._allowed(tuple(sorted(first.codes + second.codes)))

    @cached_property
    def all_leaves(self) -> tuple[Tree, ...]:
        vocabulary = self._vocabulary
        return tuple(vocabulary.tree((code,)) for code in vocabulary.typical_codes.values())

    def adopt(self, tree: Tree) -> RuleTree | None:
        return self._allowed(self._vocabulary.codes_of(tree))

    def thresholds(self, leaf: Tree) -> list[float]:
        vocabulary = self._vocabulary
        if leaf.leaves[0].shape.rule not in FORMS:
            return []
        variable = vocabulary.variable_of(vocabulary.codes_of(leaf)[0])
        return list(map(float, vocabulary.thresholds[variable].values))

    def halves(self, tree: Tree) -> list[tuple[Tree, ...]]:
        """A rule does not remember how it was built, so its leaves can part in any way."""
        codes, tree_of = tree.codes, self._vocabulary.tree
        parts = (part for size in range(1, len(codes)) for part in combinations(codes[1:], size))
        return [
            tuple(sorted((tree_of(part), tree_of(tuple(c for c in codes if c not in part)))))
            for part in parts
        ]

    def _allowed(self, codes: Codes) -> RuleTree | None:
        is_allowed = 0 < len(codes) <= self.max_leaves and self._vocabulary.can_multiply(codes)
        return self._vocabulary.tree(codes) if is_allowed else None


@in_place_kernel
def log_allowed_share(leaves: Ints, whole: Ints, family_odds: Floats) -> float:
    """The log probability that a product on these variables does not mix the two families."""
    no_contrast = no_condition = neither = 1.0
    for leaf in leaves:
        variable = whole[leaf >> OFFSET_BITS, VARIABLE]
        contrasts, conditions = family_odds[variable, 0], family_odds[variable, 1]
        no_contrast *= 1 - contrasts
        no_condition *= 1 - conditions
        neither *= 1 - contrasts - conditions
    return math.log(no_contrast + no_condition - neither)


@in_place_kernel
def log_leaf_odds(leaf: int, whole: Ints, real: Floats) -> float:
    """As `Vocabulary.log_leaf_odds`, for the kernels."""
    cell = leaf >> OFFSET_BITS
    return float(real[cell, LOG_ODDS] - math.log(whole[cell, CELL_SIZE]))
