"""R-hat, the effective sample size and the ranks of one number, followed in several chains."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from arviz_stats.base import array_stats
from scipy.special import chdtri

from jumpforest.engine.arrays import Floats, Ints

LARGEST_RHAT, LEAST_ESS = 1.01, 400
"""For "converged", as Vehtari et al. (2021) advise."""
ROUGH_RHAT, ROUGH_ESS = 1.1, 100
"""For "nearly converged". With fewer draws, a mean is uncertain by over a tenth of the spread."""

_RANK_BINS = 10
_MOST_LAGS = 60
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Quantity:
    """One number's path in every chain, shape (n_chains, n_draws), warm-up included."""

    name: str
    values: Floats
    steps: Ints | None = None
    warm_up: float = 0.5
    """The share of the draws that is left out."""
    is_ensemble: bool = False
    n_tried: int = 1
    """It was chosen from so many, as one on which the chains differ most."""

    @cached_property
    def kept(self) -> Floats:
        """After the warm-up. A path that moves only by rounding errors is made constant."""
        kept = self.values[:, int(self.warm_up * self.values.shape[1]) :]
        noise = _ROUNDING * np.median(np.abs(kept))
        if np.ptp(kept) <= noise:
            return np.full_like(kept, kept[0, 0])
        return np.where(np.ptp(kept, axis=1, keepdims=True) <= noise, kept[:, :1], kept)

    @property
    def is_stuck(self) -> bool:
        """Some chain never moved. ArviZ would count each of its draws as effective.

        A chosen quantity may be still by right, as a curve is where nothing is ever fitted.
        """
        is_still = np.ptp(self.kept, axis=1) == 0
        return bool(is_still.all() if self.n_tried > 1 else is_still.any())

    @cached_property
    def rhat(self) -> float:
        kept = self.kept
        if (np.ptp(kept, axis=1) == 0).all():
            return np.inf if np.ptp(kept) else np.nan
        if len(kept) == 1:  # Its halves can still be compared.
            kept = kept[:, kept.size % 2 :].reshape(2, -1)
        with np.errstate(invalid="ignore", divide="ignore"):  # Folding can leave a constant.
            return float(array_stats.rhat(kept))

    @cached_property
    def ess(self) -> float:
        if self.is_stuck:
            return np.nan
        ess = float(array_stats.ess(self.kept))
        if not self.is_ensemble:
            return ess
        # Walkers move together, so the path of their mean counts (Goodman and Weare, 2010).
        ranks = np.searchsorted(np.sort(self.kept, axis=None), self.kept)
        means = ranks.mean(axis=0, keepdims=True)
        if not np.ptp(means):  # They only trade places.
            return float(len(ranks))
        return min(ess, float(array_stats.ess(means) * ranks.var() / means.var()))

    @property
    def is_constant(self) -> bool:
        """All chains hold one value, as k does with the jumps off."""
        return not np.ptp(self.kept)

    @property
    def largest_rhat(self) -> float:
        """Chance alone adds a chi-squared to R-hat, so the worst of many has Bonferroni's room."""
        degrees = 2 * max(len(self.values), 2) - 1
        room = chdtri(degrees, 0.05 / self.n_tried) / chdtri(degrees, 0.05)
        return float(1 + (LARGEST_RHAT - 1) * room)

    @property
    def has_high_rhat(self) -> bool:
        return self.rhat > self.largest_rhat

    @property
    def has_low_ess(self) -> bool:
        return not (self.is_constant or self.ess >= LEAST_ESS)

    @property
    def is_far_off(self) -> bool:
        return not self.is_constant and (self.rhat > ROUGH_RHAT or not self.ess >= ROUGH_ESS)

    @property
    def has_chains_apart(self) -> bool:
        """Each chain mixes by itself, and yet they differ: they are in different modes."""
        if len(self.kept) < 2 or not self.rhat > ROUGH_RHAT:
            return False
        alone = [array_stats.ess(row[np.newaxis]) for row in self.kept if np.ptp(row)]
        return bool(alone and np.median(alone) >= ROUGH_ESS / 2)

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
