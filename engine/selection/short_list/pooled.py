"""What several chains on one table saw, taken together."""

from collections import defaultdict
from collections.abc import Sequence

from jumpforest.engine.forest.chain.occupation import LeafSet, OccupationStats
from jumpforest.engine.forest.features.leaves import Feature, Leaf


class PooledOccupation:
    """Means over the chains, for every feature that some chain held."""

    def __init__(self, chains: Sequence[OccupationStats]) -> None:
        self.weights: dict[LeafSet, float] = defaultdict(float)
        self.occupations: dict[LeafSet, float] = defaultdict(float)
        self.agreement: dict[LeafSet, float] = defaultdict(float)
        """The share of the chains that held the feature for at least half of the time."""
        for stats in chains:
            measures = stats.mean_weights.tolist(), stats.occupations.tolist()
            for columns, weight, occupation in zip(stats.features, *measures, strict=True):
                self.weights[columns] += weight / len(chains)
                self.occupations[columns] += occupation / len(chains)
                self.agreement[columns] += (occupation >= 0.5) / len(chains)
        self.heaviest = sorted(self.weights, key=lambda columns: -self.weights[columns])

    def feature(self, leaves: tuple[Leaf, ...]) -> Feature:
        """A product, as yet unnamed, with what the chains saw of its columns."""
        columns = tuple(leaf.column for leaf in leaves)
        weight, held, agreed = (
            measure.get(columns, 0.0)
            for measure in (self.weights, self.occupations, self.agreement)
        )
        return Feature("", leaves, weight, held, agreed)
