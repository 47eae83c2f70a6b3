"""The linear loss: ridge regression on the class indicators, with exact leave-one-out."""

import math

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.compiling.kernels import inner_array_kernel, inner_kernel, kernel
from jumpforest.engine.forest.subsets.losses.base import NamedLoss, Predictor
from jumpforest.engine.forest.subsets.losses.batch import gather, score_row, standardise
from jumpforest.engine.forest.subsets.losses.black_box import BlackBox


class RidgeLoss(NamedLoss):
    name, title = "ridge", "Linear (ridge)"

    def on_rows(self, leaves: Ints, subsets: Ints, rows: Ints, rng: np.random.Generator) -> Floats:
        penalty = float(self.settings.ridge_penalty)
        return ridge_losses(*self._data, leaves, subsets, rows, penalty, *self._scoring)

    def fit_predictor(self, values: Floats, labels: Ints, seed: int) -> Predictor:
        """Ridge regression is quick to leave rows out of, but it gives no probabilities."""
        from sklearn.linear_model import LogisticRegression  # Slow to import.

        return BlackBox(LogisticRegression(max_iter=1000), self.table.n_classes).fit(values, labels)


@inner_kernel
def _dot(first: Floats, second: Floats) -> float:
    total = np.float32(0)
    for place in range(len(first)):
        total += first[place] * second[place]
    return float(total)


@inner_kernel
def _add_multiple(target: Floats, factor: float, source: Floats) -> None:
    multiple = np.float32(factor)
    for place in range(len(target)):
        target[place] += multiple * source[place]


@inner_kernel
def _whiten(features: Floats, penalty: float, overlaps: Floats) -> None:
    """Replace X by Z = L⁻¹X, where LLᵀ = XXᵀ + λI. The hat matrix is then ZᵀZ."""
    for feature in range(len(features)):
        values = features[feature]
        remaining = _dot(values, values)
        for earlier in range(feature):
            overlaps[earlier] = _dot(values, features[earlier])
            remaining -= overlaps[earlier] ** 2
        for earlier in range(feature):
            _add_multiple(values, -overlaps[earlier], features[earlier])
        scale = np.float32(1 / math.sqrt(max(remaining, 0.0) + penalty))
        for place in range(len(values)):
            values[place] *= scale


@inner_array_kernel
def _fit(whitened: Floats, target: Floats, fitted: Floats) -> None:
    fitted[:] = target.sum() / len(target)
    for feature in range(len(whitened)):
        _add_multiple(fitted, _dot(whitened[feature], target), whitened[feature])


@inner_kernel
def _leverages(whitened: Floats, leverages: Floats) -> None:
    leverages[:] = 1 / len(leverages)
    for feature in range(len(whitened)):
        for place in range(len(leverages)):
            leverages[place] += whitened[feature, place] * whitened[feature, place]


@kernel
def ridge_losses(
    columns: Floats,
    all_labels: Ints,
    n_classes: int,
    leaves: Ints,
    subsets: Ints,
    rows: Ints,
    penalty: float,
    leave_one_out: bool,
    zero_one: bool,
) -> Floats:
    """g for each subset of each group, on features standardised over that group's `rows`."""
    n_groups, group_size, subset_size = subsets.shape
    n_rows = rows.shape[1]
    features = np.empty((subset_size, n_rows), dtype=np.float32)
    targets = np.empty((n_classes, n_rows), dtype=np.float32)
    fitted = np.empty((n_classes, n_rows), dtype=np.float32)
    leverages = np.zeros(n_rows, dtype=np.float32)
    overlaps, shares = np.empty(subset_size), np.empty(n_classes)
    losses = np.zeros((n_groups, group_size))
    for group in range(n_groups):
        targets[:] = 0
        for place in range(n_rows):
            targets[all_labels[rows[group, place]], place] = 1
        for member in range(group_size):
            count = gather(columns, leaves, subsets[group, member], rows[group], features)
            used = features[:count]
            for feature in range(count):
                standardise(used[feature])
            _whiten(used, penalty, overlaps)
            for label in range(n_classes):
                _fit(used, targets[label], fitted[label])
            if leave_one_out:
                _leverages(used, leverages)
            total = 0.0
            for place in range(n_rows):
                inflation = 1 / max(1 - leverages[place], 1e-4)
                for label in range(n_classes):
                    residual = targets[label, place] - fitted[label, place]
                    shares[label] = targets[label, place] - inflation * residual
                total += score_row(shares, all_labels[rows[group, place]], zero_one)
            losses[group, member] = total / n_rows
    return losses
