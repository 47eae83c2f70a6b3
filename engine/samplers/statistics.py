"""The functions of a state that a check follows. They are bounded, and need no labels."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.runs.draws import LOG_LIKELIHOOD
from jumpforest.engine.runs.ragged import Ragged

_RANKS = np.linspace(-1, 1, 33)
_MOST_CUTS, _MOST_LINKED = 10, 5
_CROWDING = 5.0
_LEAST_RANGE, _UNIT = 10.0, 2.0
"""Of the log-likelihood: how far from its median it is nearly linear, and what counts as 1."""


class Statistics:
    """A pilot of exact draws fixes their scales. A parameter is taken as its rank, from −1 to 1."""

    def __init__(
        self, parameters: Sequence[str], pilot: Ragged, numbers: dict[str, Floats]
    ) -> None:
        shares = np.linspace(0, 1, _MOST_CUTS + 1)
        self._cuts = np.unique(np.quantile(pilot.sizes, shares, method="lower"))[:-1]
        self.has_fixed_size = not len(self._cuts)
        values = pilot.values if len(pilot.values) else np.zeros((1, len(parameters)))
        self._knots = np.quantile(values, (_RANKS + 1) / 2, axis=0).T
        self._pairs = list(combinations(range(min(len(parameters), _MOST_LINKED)), 2))
        self._number_knots = {
            name: np.quantile(np.nan_to_num(own).clip(-1e100, 1e100), (_RANKS + 1) / 2)
            for name, own in numbers.items()
        }
        self.names = ["k", *(f"the chance that k ≤ {cut}" for cut in self._cuts)]
        for name in parameters:
            self.names += [f"the {what} of {name}" for what in ("level", "spread", "tails")]
        for first, second in self._pairs:
            one, other = parameters[first], parameters[second]
            self.names += [
                f"the correlation of {one} with {other}",
                f"the spread of {one} along {other}",
                f"the spread of {other} along {one}",
            ]
        self.names += [f"the crowding of neighbours in {name}" for name in parameters]
        for name in numbers:
            own = [f"the level of {name}", f"the spread of {name}"]
            self.names += ["the log-likelihood"] if name == LOG_LIKELIHOOD else own

    def of(self, draws: Ragged, numbers: Floats) -> Floats:
        """Shape (n_draws, len(names)). `numbers` has a column for each of the pilot's."""
        ranks = [
            np.interp(x, knots, _RANKS)
            for x, knots in zip(draws.values.T, self._knots, strict=True)
        ]
        spreads = [rank * rank - 1 / 3 for rank in ranks]
        terms = []
        for rank, spread in zip(ranks, spreads, strict=True):
            fourth = (rank * rank) ** 2
            terms += [rank, spread, fourth * fourth - 1 / 9]
        for a, b in self._pairs:
            terms += [ranks[a] * ranks[b], spreads[a] * ranks[b], spreads[b] * ranks[a]]
        owners = draws.owners
        is_last = np.diff(owners, append=-1) != 0
        for rank in ranks:
            # Whole draws lie apart on this line, so one sort orders the components of each.
            gaps = np.diff(np.sort(rank + 4.0 * owners), append=np.inf)
            terms.append(np.where(is_last, 0, np.exp(-_CROWDING * gaps)))
        rows = [draws.sizes, *(draws.sizes <= cut for cut in self._cuts)]
        rows += [np.bincount(owners, term, len(draws.sizes)) for term in terms]
        for (name, knots), values in zip(self._number_knots.items(), numbers.T, strict=True):
            if name == LOG_LIKELIHOOD:
                low, middle, high = knots[[8, 16, 24]]
                reach = max(2 * (high - low), _LEAST_RANGE)
                rows.append(reach * np.tanh((values - middle) / reach) / _UNIT)
            else:
                rank = np.interp(values, knots, _RANKS)
                rows += [rank, rank * rank]
        return np.array(rows, np.float64).T

    def unit(self, quantity: int) -> float:
        """What a change of 1 stands for."""
        return _UNIT if self.names[quantity] == "the log-likelihood" else 1.0
