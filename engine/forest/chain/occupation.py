"""The mean weight and the occupation measure (8.1.2) of every feature that a chain has held."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.chain.events import Step
from jumpforest.engine.forest.features.table import NO_LEAF
from jumpforest.engine.forest.features.trees import MAX_LEAVES, Forest

LeafSet = tuple[int, ...]


class OccupationStats:
    """Averages over the chain's time Σα_n. Trees with the same leaves are one feature.

    >>> from jumpforest.engine import Chain, load_dataset
    >>> chain, stats = Chain(load_dataset("toy"), seed=0), OccupationStats()
    >>> stats.add(chain.step())
    >>> stats.features, stats.occupations.tolist()
    ([(0,), (1,), (2,)], [1.0, 1.0, 1.0])
    """

    def __init__(self) -> None:
        self.time = 0.0
        self._places: dict[LeafSet, int] = {}
        self._weights: Floats = np.zeros(0)
        self._presence: Floats = np.zeros(0)
        self._forest: Forest | None = None
        self._held: Ints = np.zeros(0, dtype=np.intp)

    def add(self, step: Step) -> None:
        if step.forest is not self._forest:
            self._look_up(step.forest)
        np.add.at(self._weights, self._held, step.step_size * step.weights)
        self._presence[self._held] += step.step_size  # A repeated place is raised only once.
        self.time += step.step_size

    @property
    def features(self) -> list[LeafSet]:
        """In order of first appearance, which is the order of the arrays below."""
        return list(self._places)

    @property
    def mean_weights(self) -> Floats:
        return self._weights[: len(self._places)] / self.time

    @property
    def occupations(self) -> Floats:
        """The share of the time that each feature spent in the forest."""
        return self._presence[: len(self._places)] / self.time

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Copies, which `numpy.savez` stores without pickle."""
        count = len(self._places)
        leaves = np.full((count, MAX_LEAVES), NO_LEAF, dtype=np.int32)
        for columns, place in self._places.items():
            leaves[place, : len(columns)] = columns
        return {
            "leaves": leaves,
            "weights": self._weights[:count].copy(),
            "presence": self._presence[:count].copy(),
            "time": np.array(self.time),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "OccupationStats":
        """Statistics that go on exactly as those that gave the arrays would."""
        stats = cls()
        for place, row in enumerate(arrays["leaves"].tolist()):
            stats._places[tuple(leaf for leaf in row if leaf != NO_LEAF)] = place
        stats._weights = np.array(arrays["weights"], dtype=np.float64)
        stats._presence = np.array(arrays["presence"], dtype=np.float64)
        stats.time = float(arrays["time"])
        if not stats._weights.shape == stats._presence.shape == (len(stats._places),):
            raise ValueError("Each distinct feature needs one weight and one presence.")
        return stats

    def copy(self) -> "OccupationStats":
        twin = OccupationStats()
        twin.time, twin._places = self.time, dict(self._places)
        twin._weights, twin._presence = np.array(self._weights), np.array(self._presence)
        return twin

    def _look_up(self, forest: Forest) -> None:
        places = self._places
        held = [places.setdefault(tree.columns, len(places)) for tree in forest.trees]
        self._forest, self._held = forest, np.array(held, dtype=np.intp)
        if len(places) > len(self._weights):
            room = np.zeros(2 * len(places) - len(self._weights))
            self._weights = np.concatenate([self._weights, room])
            self._presence = np.concatenate([self._presence, room])
