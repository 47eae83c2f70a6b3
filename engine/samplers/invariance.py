"""The test that a kernel keeps a law. It serves a user's kernels, and our own moves.

Draw a state exactly from the law, and apply the kernel. If the law is kept, the change of any fixed
function has mean 0. The rounds are those of Gandy and Scott (2020), so an alarm is rarely false,
and most right kernels take one round.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from jumpforest.engine.arrays import Floats

_N_ROUNDS, _LATER_TRIALS = 6, 4
_LARGEST_CHANGE = 2.0
"""Quantities are scaled so that one move changes them by about this much at most."""
_POWER = 0.9


@dataclass(frozen=True, eq=False)
class ChangeSums:
    """Of some trials: for each quantity, the sum of its changes and of their squares."""

    n_trials: int
    n_moved: int
    sums: Floats
    squares: Floats

    @staticmethod
    def of(n_trials: int, changes: Floats) -> "ChangeSums":
        """`changes` has a row for each trial that moved."""
        return ChangeSums(n_trials, len(changes), changes.sum(axis=0), (changes**2).sum(axis=0))

    def __add__(self, other: "ChangeSums") -> "ChangeSums":
        counts = self.n_trials + other.n_trials, self.n_moved + other.n_moved
        return ChangeSums(*counts, self.sums + other.sums, self.squares + other.squares)

    @property
    def scores(self) -> Floats:
        """In standard errors. Bernstein's term allows for a rare large change that was not seen."""
        variance = self.squares + _LARGEST_CHANGE * np.abs(self.sums) / 3
        return np.asarray(self.sums / np.sqrt(np.where(variance > 0, variance, 1)))

    @property
    def worst(self) -> int:
        return int(np.abs(self.scores).argmax())

    @property
    def p_value(self) -> float:
        """Of the worst quantity, with Bonferroni's allowance for the others."""
        return len(self.sums) * math.erfc(abs(self.scores[self.worst]) / math.sqrt(2))

    def mean_change(self, quantity: int) -> tuple[float, float]:
        """With its standard error."""
        mean = self.sums[quantity] / self.n_trials
        variance = max(self.squares[quantity] / self.n_trials - mean**2, 0)
        return float(mean), math.sqrt(variance / self.n_trials)


def keeps_law(
    run_trials: Callable[[int, int], ChangeSums], n_trials: int, level: float
) -> tuple[bool, ChangeSums]:
    """The verdict, and the round that gave it. `run_trials` takes a round's number and its size."""
    to_fail, to_go_on = level / _N_ROUNDS, _to_go_on(level)
    for number in range(_N_ROUNDS):
        sums = run_trials(number, n_trials * (_LATER_TRIALS if number else 1))
        if sums.p_value <= to_fail:
            return False, sums
        if sums.p_value > to_go_on + to_fail:
            break
        to_fail /= to_go_on
    return True, sums


def detectable_score(n_quantities: int, level: float) -> float:
    """A fault of so many standard errors in the first round is found nine times in ten."""
    normal = NormalDist()
    return normal.inv_cdf(1 - _to_go_on(level) / n_quantities / 2) + normal.inv_cdf(_POWER)


def _to_go_on(level: float) -> float:
    return math.pow(level / _N_ROUNDS, 1 / _N_ROUNDS)
