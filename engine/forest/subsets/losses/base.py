"""What the chain asks of a classifier. A new loss is a `NamedLoss` in a file of this folder."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, Protocol

import numpy as np

from jumpforest.engine.arrays import Floats, Ints, read_only
from jumpforest.engine.forest.features.rows import Minibatches
from jumpforest.engine.forest.features.table import FeatureTable
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.forest.subsets.losses.batch import gather
from jumpforest.engine.registry import LOSSES

_CELLS_BETWEEN_INTERRUPTS = 2**21


class Loss(Protocol):
    def __call__(self, leaves: Ints, subsets: Ints, rng: np.random.Generator, /) -> Floats:
        """g(ω) in [0, 1] for each subset, shape (n_groups, group_size).

        `subsets` has shape (n_groups, group_size, k) and indexes the rows of `leaves`, which
        list the columns of each feature. The subsets of a group are scored on the same rows,
        so that the noise in their differences is small.
        """


class Predictor(Protocol):
    def predict_proba(self, values: Floats) -> Floats:
        """Class probabilities of rows (n_rows, n_features), shape (n_rows, n_classes)."""


def no_loss(leaves: Ints, subsets: Ints, rng: np.random.Generator) -> Floats:
    """The `Loss` under which a chain ignores the data."""
    return np.zeros(subsets.shape[:2])


class MinibatchLoss(ABC):
    """A `Loss` that draws a minibatch of rows for each group."""

    def __init__(self, table: FeatureTable, settings: Settings) -> None:
        self.table, self.settings = table, settings
        self.interrupt: Callable[[], object] = lambda: None
        self._data = read_only(table.columns), read_only(table.labels), table.n_classes
        self._scoring = bool(settings.leave_one_out), settings.score == "zero_one"
        self._minibatches = Minibatches(
            table.labels, settings.batch_rows, settings.balanced_batches
        )

    def __call__(self, leaves: Ints, subsets: Ints, rng: np.random.Generator, /) -> Floats:
        rows, parts = self._minibatches.draw(len(subsets), rng), []
        n_groups = max(1, _CELLS_BETWEEN_INTERRUPTS // (subsets[0].size * rows.shape[1]))
        for start in range(0, len(subsets), n_groups):
            self.interrupt()
            part = slice(start, start + n_groups)
            parts.append(self.on_rows(leaves, subsets[part], rows[part], rng))
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    @abstractmethod
    def on_rows(self, leaves: Ints, subsets: Ints, rows: Ints, rng: np.random.Generator) -> Floats:
        """As a `Loss`, on the given minibatch for each group."""

    def values_of(self, leaves: Ints, subset: Ints, rows: Ints) -> Floats:
        """A subset's distinct features, shape (n_rows, n_features), for a loss that is Python."""
        self.interrupt()
        features = np.empty((len(subset), len(rows)), dtype=np.float32)
        return features[: gather(self._data[0], leaves, subset, rows, features)].T.astype(float)


class NamedLoss(MinibatchLoss):
    """A classifier's loss. A subclass that has a `name` can be chosen by `Settings.loss`."""

    name: ClassVar[str]
    title: ClassVar[str]
    is_compiled: ClassVar[bool] = True

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            LOSSES[cls.name] = cls

    @abstractmethod
    def fit_predictor(self, values: Floats, labels: Ints, seed: int) -> Predictor:
        """The classifier that this loss stands for, trained on `values` (n_rows, n_features)."""
