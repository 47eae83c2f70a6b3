"""R-hat, the effective sample size and the ranks of one number, followed in several chains."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from arviz_stats.base import array_stats

from jumpforest.engine.arrays import Floats

LARGEST_RHAT = 1.1
LEAST_ESS = 100
"""With fewer effective draws, a mean is uncertain by over a tenth of the spread."""

_RANK_BINS = 10
_MOST_LAGS = 60
_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class Quantity:
    """One number's path in every chain, shape (n_chains, n_draws), warm-up included."""

    name: str
    values: Floats

    @cached_property
    def kept(self) -> Floats:
        """After the warm-up. A path that moves only by rounding errors is made constant."""
        kept = self.values[:, self.values.shape[1] // 2 :]
        noise = _ROUNDING * np.abs(kept).max()
        if np.ptp(kept) <= noise:
            return np.full_like(kept, kept[0, 0])
        return np.where(np.ptp(kept, axis=1, keepdims=True) <= noise, kept[:, :1], kept)

    @property
    def is_stuck(self) -> bool:
        """Some chain never moved. ArviZ would count each of its draws as effective."""
        return bool((np.ptp(self.kept, axis=1) == 0).any())

    @cached_property
    def rhat(self) -> float:
        if (np.ptp(self.kept, axis=1) == 0).all():
            return np.inf if np.ptp(self.kept) else np.nan
        with np.errstate(invalid="ignore", divide="ignore"):  # Folding can leave a constant.
            return float(array_stats.rhat(self.kept))

    @cached_property
    def ess(self) -> float:
        return np.nan if self.is_stuck else float(array_stats.ess(self.kept))

    @property
    def is_constant(self) -> bool:
        """All chains hold one value, as |F| does with the jumps off. That is no fault."""
        return not np.ptp(self.kept)

    @property
    def has_high_rhat(self) -> bool:
        return self.rhat > LARGEST_RHAT

    @property
    def has_low_ess(self) -> bool:
        return not (self.is_constant or self.ess >= LEAST_ESS)

    def rank_shares(self) -> Floats:
        """Each chain's share of its draws in each tenth of the pooled ranks: flat if they agree."""
        kept = self.kept
        # Ties are broken at random, or a count such as |F| would never look flat.
        order = np.lexsort((np.random.default_rng(0).random(kept.size), kept.ravel()))
        bins = (order.argsort() * _RANK_BINS // kept.size).reshape(kept.shape)
        return np.array([np.bincount(row, minlength=_RANK_BINS) / len(row) for row in bins])

    def autocorrelations(self) -> Floats:
        """By lag, in draws. A chain that never moved is perfectly correlated."""
        n_lags = min(_MOST_LAGS, self.kept.shape[1])
        return np.array(
            [
                array_stats.autocorr(row)[:n_lags] if np.ptp(row) else np.ones(n_lags)
                for row in self.kept
            ]
        )
