"""An energy that charges for each column in use, as if every one had to be measured."""

from jumpforest.engine import CustomEnergy


class CostlyColumns(CustomEnergy):
    name = "cost"

    def __init__(self, prices=None, usual_price=1.0):
        """`prices` maps names of columns to prices. A price of 1 divides the odds by e."""
        self.prices, self.usual_price = prices or {}, usual_price

    def value(self, state):
        names = {self.dataset.feature_names[column] for tree in state for column in tree.columns}
        return sum(self.prices.get(name, self.usual_price) for name in sorted(names))
