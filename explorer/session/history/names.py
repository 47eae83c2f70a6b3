"""What trees and classes are called on screen."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache

from jumpforest.engine.forest.features.rules import leaf_rule, tree_name
from jumpforest.engine.forest.features.trees import Tree
from jumpforest.engine.phrases import figure
from jumpforest.engine.tables.dataset import Dataset

_SPACED_SIGN = re.compile(r" ([=≠<>≤≥]) ")
_SYMBOLS = {
    "sigma": "σ",
    "step_size": "α",
    "subset_size": "k",
    "jump_rate": "λ",
    "bandwidth": "h",
    "step_decay": "γ",
    "step_horizon": "n₀",
    "subsets_per_step": "m",
    "rebirth": "ν",
    "jacobian": "J",
    "expected_trees": "κ",
    "information_weight": "w",
    "branching": "s",
    "loss": "g",
    "neighbours": "K",
}


def symbol_of(names: Sequence[str]) -> str:
    """A short mark for a change of these settings."""
    first = "diffusion" if "diffusion" in names else names[0]
    mark = _SYMBOLS.get(first) or first.removeprefix("p_").replace("_", " ")
    return f"{mark}…" if len(names) > 1 else mark


class Names:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self.tree = lru_cache(maxsize=4096)(lambda tree: tree_name(tree, dataset))
        self._leaf_rule = lru_cache(maxsize=4096)(lambda leaf: leaf_rule(leaf, dataset))

    def brief(self, tree: Tree) -> str:
        """For a label with little room, such as ``plan=yes & calls>3``."""
        name = self.tree(tree)
        return _SPACED_SIGN.sub(r"\1", name).replace(" and ", " & ") if tree.leaves else name

    def leaf(self, leaf: Tree) -> str:
        """A tree of one leaf, as it reads inside a product."""
        return self._leaf_rule(leaf.leaves[0]) if leaf.leaves else self.tree(leaf)

    def leaves(self, tree: Tree) -> list[str]:
        """In the order of a rule's `leaves`, or of a product's `columns`."""
        rules = [self._leaf_rule(leaf) for leaf in tree.leaves]
        return rules or [self._dataset.feature_names[column] for column in tree.columns]

    @cached_property
    def strata(self) -> tuple[str, ...]:
        """The classes, or the range of each quartile of a numeric target."""
        return self._dataset.target.stratum_names(figure)
