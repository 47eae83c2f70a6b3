"""A move that swaps one leaf of a tree for another, and favours columns that track the target.

jumpforest check examples/swap_leaf.py
jumpforest serve --plugin examples/swap_leaf.py
"""

import numpy as np

from jumpforest.engine import CustomMove


class SwapLeaf(CustomMove):
    name = "swap"
    formula = "A·a → A·b"

    def prepare(self):
        X, y = self.dataset.X, self.dataset.y
        covariances = (y - y.mean()) @ X / len(y)
        self.appeal = 0.02 + np.abs(covariances) / (X.std(axis=0) * y.std() + 1e-12)

    def draw(self, state, random):
        tree = random.choice("tree", state)
        random.choice("old", self.leaves_of(tree))
        others = [leaf for leaf in self.leaves if leaf.columns[0] not in tree.columns]
        random.choice("new", others, [self.appeal[leaf.columns[0]] for leaf in others])

    def apply(self, state, draws):
        tree, old, new = draws["tree"], draws["old"], draws["new"]
        swapped = self.replaced(tree, old, new)
        if swapped in state:
            self.reject("the tree is already in the forest")
        state[swapped] = state.pop(tree)
        return state, {"tree": swapped, "old": new, "new": old}

    def replaced(self, tree, old, new):
        if not tree.children:
            return new if tree == old else tree
        return self.join(*(self.replaced(child, old, new) for child in tree.children))
