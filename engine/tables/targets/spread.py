"""Noise whose variance depends on the columns, as a product of stumps (Pratola et al. 2020).

A stump cuts one column in two, and multiplies the precision on each side by a factor with an
exponential prior. The factors are conjugate, so a stump is drawn from all the cuts at once.
"""

import numpy as np
from scipy.special import gammaln

from jumpforest.engine.arrays import Floats, Ints

N_STUMPS, ACTIVE_ODDS, _N_BINS = 6, 0.25, 12
COLUMN, CUT, BELOW, ABOVE = range(4)
"""The columns of a table of stumps. One that is not in use is `NO_STUMP`."""
NO_STUMP = -1.0, 0.0, 1.0, 1.0


def no_stumps() -> Floats:
    return np.tile(NO_STUMP, (N_STUMPS, 1))


class SpreadModel:
    """Of X it takes the `columns`, and the `rows` in that order. `weights` are those rows'."""

    def __init__(self, X: Floats, rows: Ints, columns: Ints, weights: Floats, least: int) -> None:
        self._values = {int(c): X[rows, c].astype(np.float64) for c in columns}
        levels = np.arange(1, _N_BINS) / _N_BINS
        values, self._columns = np.array(list(self._values.values())), columns
        self._cuts = np.quantile(values, levels, axis=1, method="lower").T
        # So that a column that is nearly always at its least or its largest has a cut too.
        self._cuts[:, -1] = np.minimum(self._cuts[:, -1], _below_the_top(values))
        self._cuts.sort(axis=1)
        bins = np.array(list(map(np.searchsorted, self._cuts, values)))
        self._cells = (bins + _N_BINS * np.arange(len(columns))[:, np.newaxis]).ravel()
        self._shapes = 1 + self._by_side(weights) / 2
        is_cut = self._by_side(np.ones(len(rows))).min(axis=0) >= least
        is_cut &= np.diff(self._cuts, prepend=-np.inf) > 0
        odds = ACTIVE_ODDS * is_cut / is_cut.sum(axis=1, keepdims=True).clip(1) / X.shape[1]
        with np.errstate(divide="ignore"):
            self._log_odds = np.log(odds) + gammaln(self._shapes).sum(axis=0)

    def precisions(self, stumps: Floats) -> Floats | float:
        product: Floats | float = 1.0
        for column, cut, below, above in stumps.tolist():
            if column in self._values:
                product = product * np.where(self._values[column] > cut, above, below)
        return product

    def redrawn(self, stumps: Floats, squares: Floats, rng: np.random.Generator) -> Floats:
        """A Gibbs sweep. `squares` are the weighted squared residuals, without any stump."""
        stumps, rates = stumps.copy(), None
        squares = squares * self.precisions(stumps)
        for stump in stumps:
            if stump[COLUMN] >= 0:
                squares, rates = squares / self.precisions(stump[np.newaxis]), None
            if rates is None:
                rates = 1 + self._by_side(squares) / 2
                heights = self._log_odds - (self._shapes * np.log(rates)).sum(axis=0)
                heights = np.append(heights, -squares.sum() / 2)
                totals = np.exp(heights - heights.max()).cumsum()
            place, cut = divmod(
                int(np.searchsorted(totals, totals[-1] * rng.random())), _N_BINS - 1
            )
            stump[:] = NO_STUMP
            if place < len(self._columns):
                factors = rng.standard_gamma(self._shapes[:, place, cut]) / rates[:, place, cut]
                stump[:] = self._columns[place], self._cuts[place, cut], *factors
                squares, rates = squares * self.precisions(stump[np.newaxis]), None
        return stumps

    def _by_side(self, values: Floats) -> Floats:
        """Sums below and above each cut, shape (2, n_columns, n_cuts)."""
        count = len(self._columns)
        sums = np.bincount(self._cells, np.tile(values, count), count * _N_BINS).reshape(count, -1)
        return np.array([sums.cumsum(axis=1)[:, :-1], sums[:, ::-1].cumsum(axis=1)[:, -2::-1]])


def _below_the_top(values: Floats) -> Floats:
    is_lower = values < values.max(axis=1, keepdims=True)
    return np.asarray(np.where(is_lower, values, values.min(axis=1, keepdims=True)).max(axis=1))
