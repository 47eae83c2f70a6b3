"""A leaf in the three parts by which a plug-in reads and makes one."""

from typing import NamedTuple

from jumpforest.engine.forest.evidence.rules.variables import FORMS
from jumpforest.engine.forest.features.leaves import Leaf
from jumpforest.engine.forest.features.trees import RuleTree, Tree
from jumpforest.engine.forest.objectives.base import Prior


class LeafParts(NamedTuple):
    column: int
    kind: str
    threshold: float | None = None


class LeafIndex:
    def __init__(self, prior: Prior) -> None:
        self._prior = prior
        self._ramp_widths: dict[int, set[float]] = {}
        for leaf in (leaf for tree in prior.all_leaves for leaf in tree.leaves):
            if leaf.shape.rule == "rise":
                self._ramp_widths.setdefault(leaf.column, set()).add(leaf.scale)
        self._listed = {self.read(tree): tree for tree in prior.all_leaves}
        self._of_kind = {parts[:2]: tree for parts, tree in self._listed.items()}

    def read(self, tree: Tree) -> LeafParts:
        if tree.size > 1:
            raise ValueError("This tree is a product. Take a leaf from leaves_of(tree).")
        if not tree.leaves:
            return LeafParts(tree.columns[0], "column")
        column, centre, scale, (kind, level) = tree.leaves[0]
        if kind in FORMS:
            is_wide = kind in ("rise", "fall") and scale > min(self._ramp_widths[column])
            return LeafParts(column, f"wide {kind}" if is_wide else kind, centre)
        numbers = dict.fromkeys(("is", "is not", "bend"), centre + scale * level)
        return LeafParts(column, kind, (numbers | {"within": scale, "outside": scale}).get(kind))

    def make(self, parts: LeafParts) -> Tree | None:
        if parts in self._listed or parts[:2] not in self._of_kind or parts.threshold is None:
            return self._listed.get(parts)
        column, _, scale, shape = self._of_kind[parts[:2]].leaves[0]
        return self._prior.adopt(RuleTree.of([Leaf(column, float(parts.threshold), scale, shape)]))
