"""A leaf is a function of one column, and a fitted feature is a product of leaves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.features.shapes import KINDS, LeafKind, Operand
from jumpforest.engine.tables.dataset import Dataset, Input


class Shape(NamedTuple):
    """A function of a column's code, (x − centre)/scale. `rule` is a key of `shapes.KINDS`."""

    rule: str = "plain"
    level: float = 0

    @property
    def kind(self) -> LeafKind:
        return KINDS[self.rule]

    def apply(self, codes: Floats) -> Floats:
        return self.kind.values(codes, self.level)


PLAIN = Shape()


class Leaf(NamedTuple):
    """A shape of one column of X. `centre` and `scale` are in the column's own units.

    >>> Leaf(0, 3.0, 1.0, Shape("above")).values(np.array([[2.0], [3.0], [4.0]])).tolist()
    [0.0, 0.0, 1.0]
    """

    column: int
    centre: float
    scale: float
    shape: Shape

    def values(self, X: Floats) -> Floats:
        return self.shape.apply((X[:, self.column].astype(np.float64) - self.centre) / self.scale)

    def operand(self, dataset: Dataset, inputs: Sequence[Input] = ()) -> Operand:
        """What its kind needs to name it. `inputs` stands in for the data set's own."""
        source, levels = (inputs or dataset.inputs)[self.column], dataset.levels(self.column)
        own = dataset.inputs[self.column]
        times = dataset.time_scales.get(own.column) if own.level is None else None
        if own.column in dataset.level_effects:
            source = Input(f"effect({source.column})")
        return Operand(source, levels, self.centre, self.scale, self.shape.level, times)


def product_values(leaves: Sequence[Leaf], X: Floats) -> Floats:
    return reduce(np.multiply, (leaf.values(X) for leaf in leaves))


def is_whole_column(leaves: Sequence[Leaf]) -> bool:
    """Whether the product stands for one column as it is, and not for a function of it."""
    return len(leaves) == 1 and leaves[0].shape.kind.is_whole_column


@dataclass(frozen=True)
class Feature:
    """A product of leaves that a fit selected, with what its chains saw of it."""

    name: str
    """How it reads as a rule."""
    factors: tuple[Leaf, ...]
    weight: float = 0.0
    """Its mean weight in P, over the second half of the run."""
    occupation: float = 0.0
    """The share of that time that it was in the forest."""
    agreement: float = 0.0
    """The share of the chains that held it for at least half of that time."""
    formula: str = ""
    """What it computes, exactly."""
    probability: float | None = None
    """Under the evidence, the posterior probability that its columns form a tree."""
    effect: tuple[float, ...] | None = None
    """Under the evidence, what one unit of it adds to the target, or to the log odds of the second
    class, or of each of three or more classes against the rest."""
    interval: tuple[tuple[float, float], ...] | None = None
    """The 95% interval of each effect."""
    is_filler: bool = False
    """Whether it only makes up the length of a list, though no chain visited it."""
    error: float | None = None
    """The Monte Carlo standard error of `probability`."""

    @property
    def source(self) -> str:
        """Either "chain", if a chain visited it, or else "screen"."""
        is_visited = self.occupation > 0 if self.probability is None else not self.is_filler
        return "chain" if is_visited else "screen"

    @property
    def has_clear_effect(self) -> bool:
        return any(low * high > 0 for low, high in self.interval or ())

    def effect_on(self, response: int) -> tuple[float, float, float]:
        """One of its effects, with the ends of that effect's interval."""
        assert self.effect
        assert self.interval
        return self.effect[response], *self.interval[response]

    def values(self, X: Floats) -> Floats:
        """The feature on each row. A whole column is passed on unchanged."""
        if is_whole_column(self.factors):
            return X[:, self.factors[0].column]
        return product_values(self.factors, X)

    def bounded_values(self, X: Floats) -> Floats:
        """The same for a model: a clipped column keeps its units, but not its far values."""
        _, centre, scale, shape = self.factors[0]
        if len(self.factors) == 1 and shape.kind.is_bounded:
            return centre + scale * self.factors[0].values(X)
        return self.values(X)


def feature_matrix(features: Sequence[Feature], X: Floats) -> Floats:
    """Shape (n_rows, n_features)."""
    if not features:
        return np.empty((len(X), 0))
    return np.column_stack([feature.values(X) for feature in features])


def used_columns(features: Sequence[Feature]) -> list[int]:
    return sorted({leaf.column for feature in features for leaf in feature.factors})


def narrowed(features: Sequence[Feature]) -> tuple[Feature, ...]:
    """The same features, of a table that has only their `used_columns`."""
    places = {column: place for place, column in enumerate(used_columns(features))}
    return tuple(
        replace(f, factors=tuple(leaf._replace(column=places[leaf.column]) for leaf in f.factors))
        for f in features
    )
