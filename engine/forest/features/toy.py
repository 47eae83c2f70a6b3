"""The forests on three columns whose trees have two leaves at most. They are few enough to list."""

from itertools import combinations

from jumpforest.engine.forest.features.trees import Tree

N_COLUMNS = 3
_LEAVES = [Tree.leaf(column) for column in range(N_COLUMNS)]
TREES = (*_LEAVES, *(first.join(second) for first, second in combinations(_LEAVES, 2)))
N_FORESTS = 2 ** len(TREES)
"""A forest is numbered by its bits, one for each of TREES. Number 0 is never visited."""

_BITS = {tree: 1 << place for place, tree in enumerate(TREES)}


def forest_number(trees: tuple[Tree, ...]) -> int:
    """0 for a forest that holds any other tree."""
    if len(trees) > len(TREES) or not all(tree in _BITS for tree in trees):
        return 0
    return sum(_BITS[tree] for tree in trees)


def forest_trees(number: int) -> tuple[Tree, ...]:
    return tuple(tree for tree in TREES if number & _BITS[tree])
