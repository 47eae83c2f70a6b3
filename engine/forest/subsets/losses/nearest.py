"""The two nearest-neighbour losses, and their predictor."""

from functools import cached_property

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.subsets.losses.base import NamedLoss, Predictor
from jumpforest.engine.forest.subsets.losses.neighbours import neighbour_losses, neighbour_shares
from jumpforest.engine.forest.subsets.losses.packed import packed_losses


class _NeighboursLoss(NamedLoss):
    is_hamming: bool

    @cached_property
    def _can_pack(self) -> bool:
        return self.is_hamming and bool(self.table.is_discrete.all())

    def on_rows(self, leaves: Ints, subsets: Ints, rows: Ints, rng: np.random.Generator) -> Floats:
        batch = (*self._data, leaves, subsets, rows, int(self.settings.neighbours))
        scoring = (*self._scoring, self.settings.score_all_rows)
        if self._can_pack:
            return packed_losses(*batch, *scoring)
        return neighbour_losses(*batch, self.is_hamming, *scoring)

    def fit_predictor(self, values: Floats, labels: Ints, seed: int) -> Predictor:
        return NeighboursPredictor(values, labels, self.table.n_classes, self.is_hamming)


class HammingLoss(_NeighboursLoss):
    name, title, is_hamming = "hamming", "Neighbours, Hamming", True


class EuclideanLoss(_NeighboursLoss):
    name, title, is_hamming = "euclidean", "Neighbours, Euclidean", False


class NeighboursPredictor:
    """As in the losses, all rows that tie with the last neighbour vote."""

    def __init__(self, values: Floats, labels: Ints, n_classes: int, hamming: bool) -> None:
        spread = values.std(axis=0)
        self._centre = 0.0 if hamming else values.mean(axis=0)
        self._scale = 1.0 if hamming else np.where(spread > 0, spread, np.inf)
        self._known, self._labels = self._scaled(values), labels.astype(np.int32)
        self._n_classes, self._hamming = n_classes, hamming
        # Discrete rows fall into few cells, where a wide vote costs little bias.
        wanted = len(labels) ** 0.5 / (1.5 if hamming else 6)
        self._rank = max(1, min(round(wanted), len(labels) // (2 * n_classes)))

    def predict_proba(self, values: Floats) -> Floats:
        known, labels = np.array(self._known), np.array(self._labels)  # Mapped ones are read-only.
        queries = self._scaled(values), np.arange(len(values))
        return neighbour_shares(
            known, labels, self._n_classes, *queries, self._rank, self._hamming, False
        )

    def _scaled(self, values: Floats) -> Floats:
        scaled = np.clip((values - self._centre) / self._scale, -1e6, 1e6)
        return np.ascontiguousarray(scaled.T, dtype=np.float32)
