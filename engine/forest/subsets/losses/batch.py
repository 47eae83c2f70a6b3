"""Compiled pieces that every loss shares: features on a minibatch, and a row's score."""

import math

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.compiling.kernels import inner_kernel, kernel
from jumpforest.engine.forest.features.table import NO_LEAF


@inner_kernel
def is_repeat(leaves: Ints, subset: Ints, slot: int) -> bool:
    for earlier in range(slot):
        place = 0
        while leaves[subset[earlier], place] == leaves[subset[slot], place]:
            if place == leaves.shape[1] - 1 or leaves[subset[slot], place] == NO_LEAF:
                return True
            place += 1
    return False


@kernel
def gather(columns: Floats, leaves: Ints, subset: Ints, rows: Ints, features: Floats) -> int:
    """Fill `features` with the subset's distinct features on `rows`, and count them."""
    count = 0
    for slot in range(len(subset)):
        if is_repeat(leaves, subset, slot):
            continue
        values = features[count]
        values[:] = 1
        for leaf in leaves[subset[slot]]:
            if leaf == NO_LEAF:
                break
            column = columns[leaf]
            for place in range(len(rows)):
                values[place] *= column[np.uint64(rows[place])]
        count += 1
    return count


@inner_kernel
def standardise(values: Floats) -> None:
    """To mean 0 and variance 1, in place. A feature that is constant here becomes 0."""
    total = squares = np.float32(0)
    for place in range(len(values)):
        total += values[place]
    mean = np.float32(total / len(values))
    for place in range(len(values)):
        values[place] -= mean
        squares += values[place] * values[place]
    variance = squares / len(values)
    scale = np.float32(1 / math.sqrt(variance) if variance > 1e-10 * (1 + mean * mean) else 0)
    for place in range(len(values)):
        values[place] *= scale


@inner_kernel
def score_row(shares: Floats, label: int, zero_one: bool) -> float:
    """Half the Brier score of clipped probabilities, or the error of the best, ties shared."""
    if zero_one:
        n_tied = 0
        for share in shares:
            if share > shares[label]:
                return 1.0
            n_tied += share == shares[label]
        return 1 - 1 / n_tied
    squares = 0.0
    for other in range(len(shares)):
        squares += (min(max(shares[other], 0.0), 1.0) - (other == label)) ** 2
    return min(squares / 2, 1.0)


@kernel
def mean_score(shares: Floats, labels: Ints, zero_one: bool) -> float:
    total = 0.0
    for row in range(len(labels)):
        total += score_row(shares[row], labels[row], zero_one)
    return total / len(labels)
