"""A move that shifts one leaf's threshold by a few places.

jumpforest check examples/shift_threshold.py
jumpforest serve --plugin examples/shift_threshold.py
"""

from jumpforest.engine import CustomMove


class ShiftThreshold(CustomMove):
    name = "nudge"
    formula = "x > t → x > t′"
    objectives = ("evidence",)

    def draw(self, state, random):
        tree = random.choice("tree", state)
        random.choice("leaf", self.leaves_of(tree))
        random.choice("by", [-9, -3, -1, 1, 3, 9])

    def apply(self, state, draws):
        tree, leaf, by = draws["tree"], draws["leaf"], draws["by"]
        column, kind, threshold = self.read_leaf(leaf)
        thresholds = self.thresholds(leaf)
        if not thresholds or not 0 <= (place := thresholds.index(threshold) + by) < len(thresholds):
            self.reject("there is no threshold there")
        moved = self.make_leaf(column, kind, thresholds[place])
        shifted = self.join(moved, *(other for other in self.leaves_of(tree) if other != leaf))
        if shifted in state:
            self.reject("the tree is already in the forest")
        state[shifted] = state.pop(tree)
        return state, {"tree": shifted, "leaf": moved, "by": -by}
