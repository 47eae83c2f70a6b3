"""How often the draws hold each column or set of columns, with Monte Carlo errors."""

from collections.abc import Collection, Hashable, Sequence
from typing import Generic, TypeVar

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.selection.posterior.estimates import Estimate

Key = TypeVar("Key", bound=Hashable)

_BATCHES = 32
"""The batches of each chain. Finer ones would only lengthen the sum of autocorrelations."""


class Frequencies(Generic[Key]):
    """`held` has, for each chain and each of its draws in order, the things that the draw holds."""

    def __init__(self, held: Sequence[Sequence[Collection[Key]]]) -> None:
        places: dict[Key, int] = {}
        found = [[places.setdefault(k, len(places)) for own in c for k in own] for c in held]
        n_batches = min(_BATCHES, *map(len, held))
        batch_means = np.empty((len(held), n_batches, len(places)))
        by_chain = np.empty((len(held), len(places)))
        for number, (chain, keys) in enumerate(zip(held, found, strict=True)):
            batches = np.arange(len(chain)) * n_batches // len(chain)
            counts = np.zeros((n_batches, len(places)))
            np.add.at(counts, (batches.repeat([len(own) for own in chain]), np.array(keys, int)), 1)
            batch_means[number] = counts / np.bincount(batches)[:, np.newaxis]
            by_chain[number] = counts.sum(axis=0) / len(chain)

        self.probabilities = dict(zip(places, by_chain.mean(axis=0).tolist(), strict=True))
        """Every chain counts alike."""
        self.errors = dict(zip(places, standard_errors(batch_means).tolist(), strict=True))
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
