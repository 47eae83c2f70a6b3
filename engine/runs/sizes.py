"""The law of k, the number of components, with its Monte Carlo errors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jumpforest.engine.arrays import Floats, Ints

_BATCHES = 16, 4


class SizeLaw(NamedTuple):
    """Each array is indexed by k, from 0."""

    probability: Floats
    error: Floats
    by_chain: Floats


def size_law(chains: Sequence[Ints], *, is_ensemble: bool = False) -> SizeLaw:
    """The variance is that of batch means, from many short batches or a few long ones.

    A slow k shows only in the long ones, so the larger counts. A rare k has a skewed error, so two
    errors reach the further end of Wilson's interval for its effective number of draws.
    """
    if not (chains := [sizes for sizes in chains if len(sizes)]):
        return SizeLaw(np.zeros(0), np.zeros(0), np.zeros((0, 0)))
    width = 1 + max(int(sizes.max()) for sizes in chains)
    n_runs = 1 if is_ensemble else len(chains)
    finest = -(-max(_BATCHES) // n_runs)
    counts = np.array([_batch_counts(sizes, finest, width) for sizes in chains])
    by_chain = counts.sum(axis=1)
    shares = by_chain.sum(axis=0) / by_chain.sum()
    # The walkers of an ensemble move together, so a batch holds all of them.
    runs = counts.sum(axis=0, keepdims=True) if is_ensemble else counts
    variance = np.zeros(width)
    for n_batches in _BATCHES:
        parts = np.array_split(runs, -(-n_batches // n_runs), axis=1)
        batches = np.vstack([part.sum(axis=1) for part in parts])
        excess = (batches - batches.sum(axis=1, keepdims=True) * shares) / by_chain.sum()
        variance = np.maximum(variance, (excess**2).sum(axis=0) / (1 - 1 / len(batches)))
    varies = variance > 0
    effective = (shares * (1 - shares))[varies] / variance[varies]
    n_draws = np.full(width, np.median(effective) if varies.any() else n_runs, np.float64)
    n_draws[varies] = effective
    centre = (n_draws * shares + 2) / (n_draws + 4)
    reach = 2 * np.sqrt(n_draws * shares * (1 - shares) + 1) / (n_draws + 4)
    error = (np.abs(centre - shares) + reach) / 2
    return SizeLaw(shares, error, by_chain / by_chain.sum(axis=1, keepdims=True))


def _batch_counts(sizes: Ints, n_batches: int, width: int) -> list[Ints]:
    return [np.bincount(part, minlength=width) for part in np.array_split(sizes, n_batches)]


def round_trips(chains: Sequence[Ints]) -> tuple[int, int, int]:
    """The 10% and 90% points of k, and how often a chain went from one to the other and back."""
    pooled = np.concatenate(chains)
    low, high = np.quantile(pooled, [0.1, 0.9], method="nearest").tolist()
    if low == high:
        low, high = (low, high + 1) if pooled.max() > high else (max(low - 1, 0), high)
    ends = (sizes[(sizes <= low) | (sizes >= high)] >= high for sizes in chains)
    return low, high, sum(int(np.count_nonzero(np.diff(end))) // 2 for end in ends)
