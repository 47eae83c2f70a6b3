"""Draws of different sizes, held in two arrays."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from jumpforest.engine.arrays import Floats, Ints


class Ragged(NamedTuple):
    sizes: Ints
    """k of each draw."""
    values: Floats
    """The components of one draw after another, shape (sum of sizes, n_parameters)."""

    @staticmethod
    def of_bytes(draws: Sequence[bytes], n_parameters: int) -> "Ragged":
        """From what `component_bytes` gave for each draw."""
        sizes = np.fromiter(map(len, draws), np.int64, len(draws)) // (8 * n_parameters)
        return Ragged(sizes, np.frombuffer(b"".join(draws)).reshape(-1, n_parameters))

    @staticmethod
    def joined(parts: Sequence["Ragged"]) -> "Ragged":
        sizes, values = zip(*parts, strict=True)
        return Ragged(np.concatenate(sizes), np.concatenate(values))

    @property
    def owners(self) -> Ints:
        """The draw of each component."""
        return np.arange(len(self.sizes)).repeat(self.sizes)

    def take(self, draws: Ints) -> "Ragged":
        return Ragged(self.sizes[draws], self.values[ragged_places(self.sizes.cumsum(), draws)[0]])

    def thinned(self, most: int) -> "Ragged":
        return self.take(spaced(len(self.sizes), most))

    def sorted(self) -> "Ragged":
        """In an order that does not depend on the one in which a sampler listed them."""
        return Ragged(self.sizes, self.values[np.lexsort((*self.values.T[::-1], self.owners))])

    def least(self, values: Floats, if_empty: float) -> Floats:
        """Of a number for each component, the smallest in each draw."""
        least, is_filled = np.full(len(self.sizes), if_empty), self.sizes > 0
        starts = self.sizes.cumsum() - self.sizes
        least[is_filled] = np.minimum.reduceat(values, starts[is_filled])
        return least


def component_bytes(components: Any, n_parameters: int) -> bytes:
    """A copy of one draw, in the form that is quickest to make, compare and join."""
    values = np.asarray(components, np.float64)
    shape = values.shape
    if shape[1:] == (n_parameters,) or not values.size or len(shape) == 1 == n_parameters:
        return values.tobytes()
    raise ValueError(f"its components have the shape {shape}, and not (k, {n_parameters})")


def spaced(length: int, most: int) -> Ints:
    """Up to `most` evenly spaced places, among them the last."""
    count = min(length, most)
    return (np.arange(1, count + 1) * length) // max(count, 1) - 1


def ragged_places(ends: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """The places of some rows' entries in a ragged array, and which of `rows` each belongs to."""
    lengths = ends[rows] - np.where(rows > 0, ends[rows - 1], 0)
    owners = np.repeat(np.arange(len(rows)), lengths)
    return np.arange(len(owners)) + (ends[rows] - lengths.cumsum())[owners], owners
