"""How often the draws hold each column or set of columns, with Monte Carlo errors."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Generic, TypeVar

import numpy as np
from scipy.special import stdtrit

from jumpforest.engine.arrays import Floats
from jumpforest.engine.selection.posterior.estimates import Estimate

Key = TypeVar("Key", bound=Hashable)

_BATCHES = 32
"""The batches of each chain. Finer ones would only lengthen the sum of autocorrelations."""
_DRIFT_QUANTILE, _FEWEST_COMPARED = 0.995, 3


class Frequencies(Generic[Key]):
    """`held` has, for each chain and each of its draws in order, the things that the draw holds.

    The first `n_early` draws of each chain only show how far the frequencies are still drifting.
    """

    def __init__(self, held: Sequence[Sequence[Collection[Key]]], n_early: int = 0) -> None:
        keys = (key for chain in held for own in chain[n_early:] for key in own)
        places = {key: place for place, key in enumerate(dict.fromkeys(keys))}
        n_batches = min(_BATCHES, min(map(len, held)) - n_early)
        batch_means = np.array([_batch_means(chain[n_early:], places, n_batches) for chain in held])
        by_chain = np.array([_batch_means(chain[n_early:], places, 1)[0] for chain in held])
        errors = standard_errors(batch_means)
        if n_early:
            early = np.array([_batch_means(chain[:n_early], places, 1)[0] for chain in held])
            errors = np.hypot(errors, drift(early, by_chain))

        self.probabilities = dict(zip(places, by_chain.mean(axis=0).tolist(), strict=True))
        """Every chain counts alike."""
        self.errors = dict(zip(places, errors.tolist(), strict=True))
        self.agreement = dict(zip(places, (by_chain >= 0.5).mean(axis=0).tolist(), strict=True))
        """The share of the chains that held it for at least half of the time."""

    @property
    def estimates(self) -> dict[Key, Estimate]:
        """The likeliest first."""
        order = sorted(self.probabilities, key=lambda key: (-self.probabilities[key], str(key)))
        return {key: Estimate(self.probabilities[key], self.errors[key]) for key in order}

    @property
    def largest_error(self) -> float:
        return max(self.errors.values(), default=0.0)


def _batch_means(draws: Sequence[Collection[Key]], places: Mapping[Key, int], count: int) -> Floats:
    batches = np.arange(len(draws)) * count // len(draws)
    found = np.array([places.get(key, -1) for own in draws for key in own], dtype=np.intp)
    counts = np.zeros((count, len(places) + 1))
    np.add.at(counts, (batches.repeat([len(own) for own in draws]), found), 1)
    return np.asarray(counts[:, :-1] / np.bincount(batches)[:, np.newaxis])


def drift(early: Floats, late: Floats) -> Floats:
    """The change from each chain's early mean to its late one, beyond what chance explains.

    Both have shape (n_chains, n_quantities). The chains are independent, so it is a paired t-test.
    """
    changes, n_chains = late - early, len(late)
    if n_chains < _FEWEST_COMPARED:
        return np.zeros(changes.shape[1])
    chance = stdtrit(n_chains - 1, _DRIFT_QUANTILE) ** 2 * changes.var(axis=0, ddof=1) / n_chains
    return np.asarray(np.sqrt((np.square(changes.mean(axis=0)) - chance).clip(0)))


def standard_errors(series: Floats) -> Floats:
    """The standard errors of the means of series of shape (n_chains, n_draws, n_quantities).

    The autocovariances are taken about the mean of all the chains, so a chain that stays apart from
    the others counts as correlated at every lag. They are summed as far as Geyer's (1992) initial
    monotone sequence goes.
    """
    n_chains, n_draws = series.shape[:2]
    if n_draws < 4:  # Nothing is known but that a probability lies between 0 and 1.
        return np.full(series.shape[2], 0.5)
    spectra = np.fft.rfft(series - series.mean(axis=(0, 1)), 2 * n_draws, axis=1)
    power = np.square(np.abs(spectra)).mean(axis=0)
    covariances = np.fft.irfft(power, axis=0)[: n_draws // 2 * 2] / n_draws
    pairs = np.minimum.accumulate(covariances[::2] + covariances[1::2]).clip(0)
    long_run = np.maximum(2 * pairs.sum(axis=0) - covariances[0], covariances[0])
    # Centring on the estimated mean takes that mean's own variance off every lag.
    window = np.minimum(4 * np.count_nonzero(pairs, axis=0) - 1, 2 * n_draws).clip(1)
    kept = 1 - window / (n_chains * n_draws) * (1 - window / (4 * n_draws))
    return np.asarray(np.sqrt(long_run / (n_chains * n_draws) / kept.clip(0.25)))
