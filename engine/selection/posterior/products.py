"""The values of many products of leaves, a block of rows at a time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from jumpforest.engine.arrays import Bools, Floats, Ints
from jumpforest.engine.compiling.kernels import in_place_kernel
from jumpforest.engine.forest.features.leaves import Leaf, Shape

_CELLS_AT_ONCE = 2**21
NO_FACTOR = -1


@dataclass(frozen=True, eq=False)
class Products:
    leaves: tuple[Leaf, ...]
    factors: Ints
    """For each product, the places of its leaves, padded with `NO_FACTOR`."""
    bounds: Floats
    """The least and the largest value that each may take, shape (n_products, 2)."""

    @staticmethod
    def of(products: Sequence[Sequence[Leaf]]) -> "Products":
        places: dict[Leaf, int] = {}
        factors = np.full((len(products), max(map(len, products), default=1)), NO_FACTOR)
        for row, leaves in zip(factors, products, strict=True):
            row[: len(leaves)] = [places.setdefault(leaf, len(places)) for leaf in leaves]
        return Products(tuple(places), factors, np.tile([-np.inf, np.inf], (len(products), 1)))

    def __len__(self) -> int:
        return len(self.factors)

    @cached_property
    def columns(self) -> list[int]:
        return sorted({leaf.column for leaf in self.leaves})

    def narrowed(self) -> "Products":
        """The same, of a table that has only their `columns`."""
        places = {column: place for place, column in enumerate(self.columns)}
        leaves = (Leaf(places[column], *rest) for column, *rest in self.leaves)  # type: ignore[arg-type]
        return replace(self, leaves=tuple(leaves))

    def joined(self, others: "Products") -> "Products":
        width = max(self.factors.shape[1], others.factors.shape[1])
        factors = np.full((len(self) + len(others), width), NO_FACTOR)
        factors[: len(self), : self.factors.shape[1]] = self.factors
        later = np.where(others.factors == NO_FACTOR, NO_FACTOR, others.factors + len(self.leaves))
        factors[len(self) :, : later.shape[1]] = later
        return Products(
            self.leaves + others.leaves, factors, np.vstack([self.bounds, others.bounds])
        )

    def only(self, places: Ints) -> "Products":
        """Some of them, with only the leaves that those need."""
        used, factors = np.unique(np.append(NO_FACTOR, self.factors[places]), return_inverse=True)
        leaves = tuple(self.leaves[place] for place in used[1:])
        shape = len(places), self.factors.shape[1]
        return Products(leaves, factors[1:].reshape(shape) - 1, self.bounds[places])

    def with_factors(self, is_kept: Bools) -> "Products":
        """The products of some of each one's leaves, which have no bounds."""
        bounds = np.tile([-np.inf, np.inf], (len(self), 1))
        return Products(self.leaves, np.where(is_kept, self.factors, NO_FACTOR), bounds)

    def leaf_values(self, X: Floats) -> Floats:
        """Shape (n_leaves + 1, n_rows). The last are ones, where `NO_FACTOR` points."""
        values = np.ones((len(self.leaves) + 1, len(X)))
        for column, shape, places, centres, scales in self._alike:
            values[places] = shape.apply((X[:, column].astype(np.float64) - centres) / scales)
        return values

    def values(self, X: Floats) -> Floats:
        """Shape (n_products, n_rows)."""
        values = np.empty((len(self), len(X)))
        _multiply(self.leaf_values(X), self.factors, self.bounds, values)
        return values

    def row_blocks(self, X: Floats) -> Iterator[Floats]:
        """Parts of X whose values take little memory."""
        n_rows = max(1, _CELLS_AT_ONCE // (1 + len(self)))
        return (X[start : start + n_rows] for start in range(0, max(len(X), 1), n_rows))

    def on_training_rows(self, X: Floats) -> tuple["Products", Floats, Floats]:
        """The products bounded by their range on X, with their means and standard deviations."""
        summaries = np.tile([0.0, 0.0, np.inf, -np.inf], (len(self), 1))
        for rows in self.row_blocks(X):
            _summarise(self.values(rows), summaries)
        means, squares = summaries[:, :2].T / len(X)
        lows, highs = summaries[:, 2:].T
        spreads = np.sqrt((squares - means**2).clip(0)) * (lows < highs)
        return replace(self, bounds=np.column_stack([lows, highs])), means, spreads

    @cached_property
    def _alike(self) -> list[tuple[int, Shape, Ints, Floats, Floats]]:
        """The leaves of one column and shape, which are computed together."""
        groups = defaultdict(list)
        for place, (column, centre, scale, shape) in enumerate(self.leaves):
            groups[column, shape].append((place, centre, scale))
        tables = ((key, np.array(rows)) for key, rows in groups.items())
        return [(*key, t[:, 0].astype(np.intp), t[:, 1:2], t[:, 2:]) for key, t in tables]


@in_place_kernel
def _multiply(leaf_values: Floats, factors: Ints, bounds: Floats, values: Floats) -> None:
    for product in range(len(factors)):
        own, low, high = values[product], bounds[product, 0], bounds[product, 1]
        own[:] = 1
        for place in factors[product]:
            leaf = leaf_values[place]
            for row in range(len(own) if place != NO_FACTOR else 0):
                own[row] *= leaf[row]
        for row in range(len(own)):
            own[row] = min(max(own[row], low), high)


@in_place_kernel
def _summarise(values: Floats, summaries: Floats) -> None:
    """Add to each product's sum, sum of squares, minimum and maximum."""
    for product in range(len(values)):
        own, total, squares = values[product], 0.0, 0.0
        low, high = summaries[product, 2], summaries[product, 3]
        for row in range(len(own)):
            total, squares = total + own[row], squares + own[row] * own[row]
        for value in own:
            if not low <= value <= high:
                low, high = min(low, value), max(high, value)
        summaries[product, 0] += total
        summaries[product, 1] += squares
        summaries[product, 2], summaries[product, 3] = low, high
