"""A catalogue of the components that keep coming back, found by relabelling the draws.

Each entry has a law of its own, and is present with some probability. Any other component is
clutter, spread evenly. This is the model of Roodaki, Bect and Fleury (2014), with Student's laws
for their normal ones. It is fitted by assigning each draw's components to entries, one to one, and
estimating the entries again.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.runs.ragged import Ragged

_MOST_ENTRIES, _N_ROUNDS = 40, 8
_LEAST_PROBABILITY = 0.05
_FIRST_WIDTH, _LEAST_WIDTH = 0.02, 1e-9
"""As shares of a parameter's range."""
_QUARTILES_APART = 1.349
"""In standard deviations of a normal law."""


class Entries(NamedTuple):
    """In the order of their first parameter."""

    probability: Floats
    centres: Floats
    spreads: Floats
    """Like `centres`, of shape (n_entries, n_parameters)."""


def relabel(draws: Ragged) -> Entries:
    draws = draws.sorted()
    if not len(draws.values):
        return Entries(np.zeros(0), draws.values, draws.values)
    low, ranges = draws.values.min(axis=0), np.ptp(draws.values, axis=0)
    scaled = Ragged(draws.sizes, (draws.values - low) / np.where(ranges > 0, ranges, 1))
    labels = _first_labels(scaled)
    for _ in range(_N_ROUNDS):
        # A parameter that never varies would make every entry infinitely likelier than clutter.
        own = Ragged(scaled.sizes, scaled.values[:, ranges > 0])
        labels = _assigned(own, _entries(own, labels), np.mean(labels < 0) * own.sizes.mean())
    probability, centres, spreads = _entries(scaled, labels)
    order = np.argsort(centres[:, 0])
    return Entries(probability[order], low + centres[order] * ranges, spreads[order] * ranges)


def _first_labels(draws: Ragged) -> Ints:
    """Each entry starts at the place that most draws have an unclaimed component near."""
    labels, owners, places = np.full(len(draws.values), -1), draws.owners, draws.values[:, 0]
    for label in range(min(int(draws.sizes.max()) * 2, _MOST_ENTRIES)):
        free = np.flatnonzero(labels < 0)
        if not len(free):
            break
        ordered = np.sort(places[free])
        ends = np.searchsorted(ordered, ordered + 2 * _FIRST_WIDTH, side="right")
        first = int((ends - np.arange(len(ordered))).argmax())
        near = free[(ordered[first] <= places[free]) & (places[free] <= ordered[ends[first] - 1])]
        near = near[np.argsort(np.abs(places[near] - np.median(places[near])), kind="stable")]
        labels[near[np.unique(owners[near], return_index=True)[1]]] = label
    return labels


def _entries(draws: Ragged, labels: Ints) -> Entries:
    shares = np.bincount(labels[labels >= 0]) / len(draws.sizes)
    kept = np.flatnonzero(shares >= _LEAST_PROBABILITY)
    quartiles = [np.quantile(draws.values[labels == n], [0.25, 0.5, 0.75], axis=0) for n in kept]
    low, middle, high = np.reshape(quartiles, (len(kept), 3, draws.values.shape[1])).swapaxes(0, 1)
    return Entries(shares[kept], middle, ((high - low) / _QUARTILES_APART).clip(_LEAST_WIDTH))


def _assigned(draws: Ragged, entries: Entries, clutter: float) -> Ints:
    """The likeliest labels, with −1 for clutter, of which a draw has about `clutter`."""
    one_draw = 1 / len(draws.sizes)
    present = entries.probability.clip(one_draw / 2, 1 - one_draw / 2)
    gains = np.log(present / (1 - present) / max(clutter, one_draw))
    gains = np.tile(gains, (len(draws.values), 1))
    for values, centres, spreads in zip(
        draws.values.T, entries.centres.T, entries.spreads.T, strict=True
    ):
        distances = (values[:, np.newaxis] - centres) / spreads
        gains += np.log(3 / 8 / spreads) - 2.5 * np.log1p(
            distances**2 / 4
        )  # Four degrees of freedom.
    labels, ends = np.full(len(draws.values), -1), draws.sizes.cumsum().tolist()
    for start, end in zip([0, *ends], ends, strict=False):
        rows, columns = linear_sum_assignment(gains[start:end].clip(0), maximize=True)
        labels[start + rows] = np.where(gains[start + rows, columns] > 0, columns, -1)
    return labels
