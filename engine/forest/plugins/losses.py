"""A user's loss, as the paper's objective calls it."""

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.errors import PluginError, call_for_number
from jumpforest.engine.forest.features.table import NO_LEAF, FeatureTable
from jumpforest.engine.forest.plugins.custom import CustomLoss
from jumpforest.engine.forest.subsets.losses.base import Loss, MinibatchLoss


class PluginLoss(MinibatchLoss):
    def __init__(self, table: FeatureTable, own: CustomLoss) -> None:
        super().__init__(table, own.settings)
        self._own = own

    def on_rows(self, leaves: Ints, subsets: Ints, rows: Ints, rng: np.random.Generator) -> Floats:
        losses = np.empty(subsets.shape[:2])
        for group, member in np.ndindex(losses.shape):
            subset, batch = subsets[group, member], rows[group]
            values = self.values_of(leaves, subset, batch)
            try:
                losses[group, member] = self._score(values, self.table.labels[batch], rng)
            except PluginError as error:
                names = self._own.dataset.feature_names
                scored = ("·".join(names[c] for c in row if c != NO_LEAF) for row in leaves[subset])
                error.proposal = f"It was asked about {', '.join(dict.fromkeys(scored))}."
                raise
        return losses

    def _score(self, values: Floats, labels: Ints, rng: np.random.Generator) -> float:
        loss = call_for_number(self._own.name, self._own.score, values, labels, rng)
        if not 0 <= loss <= 1:  # The test of a jump relies on these bounds.
            raise PluginError(self._own.name, f"`score` gave {loss:.4g}, which is not from 0 to 1.")
        return loss


def finite_only(loss: Loss, name: str) -> Loss:
    """A function that scores many subsets at once, stopped if it gives a NaN or an infinity."""

    def checked(leaves: Ints, subsets: Ints, rng: np.random.Generator) -> Floats:
        losses = loss(leaves, subsets, rng)
        if not np.isfinite(losses).all():
            raise PluginError(name, "It gave a loss that is not a finite number.")
        return losses

    return checked
