"""The standardised features of the trees in use, each in a slot of one table."""

from collections.abc import Iterable, Sequence

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.compiling.kernels import in_place_kernel
from jumpforest.engine.forest.evidence.models.linear import standardise
from jumpforest.engine.forest.evidence.rules.leaf_table import FORM, OFFSET_BITS, multiply_leaves
from jumpforest.engine.forest.evidence.rules.vocabulary import Codes, Vocabulary
from jumpforest.engine.forest.features.trees import Tree

CONSTANT = -1
"""The slot of a tree that has one value on all but a few rows. Slot 0 is the intercept's."""
TOO_FEW_ROWS = "the tree sets too few rows apart from the others"
_SPARE_SLOTS = 16


class Design:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._definitions = *vocabulary.definitions, vocabulary.least_rows
        self.values: Floats = np.ones((1, len(vocabulary.order)), dtype=np.float32)
        self._slots: dict[Codes, int] = {}
        self._free: list[int] = []

    def slot(self, tree: Tree) -> int:
        slot = self._slots.get(tree.codes)
        if slot is None:
            if not self._free:
                self.grow()
            if not fill_feature(
                np.array(tree.codes), *self._definitions, self.values, self._free[-1]
            ):
                return CONSTANT
            slot = self._slots[tree.codes] = self._free.pop()
        return slot

    def slots(self, trees: Iterable[Tree]) -> Ints:
        return np.array([self.slot(tree) for tree in trees], dtype=np.int64)

    def keep_only(self, trees: Sequence[Tree]) -> None:
        """Free the slots of all other trees, if few are left."""
        if len(self._free) < _SPARE_SLOTS // 4:
            self.assign(trees, self.slots(trees))
            if len(self._free) < _SPARE_SLOTS // 2:
                self.grow()

    def assign(self, trees: Iterable[Tree], slots: Iterable[int]) -> None:
        """Take note of where the trees are. Every other slot is free."""
        self._slots = {tree.codes: int(slot) for tree, slot in zip(trees, slots, strict=True)}
        self._free = list(set(range(1, len(self.values))) - set(self._slots.values()))

    def grow(self) -> None:
        self._free += range(len(self.values), len(self.values) + _SPARE_SLOTS)
        self.values = np.pad(self.values, ((0, _SPARE_SLOTS), (0, 0)))


@in_place_kernel
def fill_feature(
    leaves: Ints,
    ranks: Ints,
    codes: Floats,
    whole: Ints,
    real: Floats,
    knots: Floats,
    least_rows: int,
    values: Floats,
    slot: int,
) -> bool:
    """Write a standardised product of leaves into a slot. False if it is all but constant."""
    multiply_leaves(leaves, ranks, codes, whole, real, knots, values[slot])
    # A hinge or a product can be all but 0 on the rest of its rows. A column's far value is data.
    is_column = len(leaves) == 1 and whole[leaves[0] >> OFFSET_BITS, FORM] < 0
    share = 1.0 if is_column or least_rows == 1 else 1 - 1 / (least_rows + 1)
    return standardise(values[slot], least_rows, share)
