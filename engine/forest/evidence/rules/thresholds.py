"""Thresholds between any two neighbouring values of a column."""

from typing import NamedTuple

import numpy as np

from jumpforest.engine.arrays import Floats, Ints

MOST_THRESHOLDS = 16_000
"""A column with more distinct values has this many, evenly spaced in rank."""


class Thresholds(NamedTuple):
    """All of a column's, in order. Those nearest to a coarse cut form that cut's cell."""

    values: Floats
    knots: Floats
    """The same, in the units of the column's code."""
    cuts: Ints
    """Which of them split the rows as the coarse cuts do."""

    @property
    def cell_edges(self) -> Ints:
        """Where each cell begins, and where the last one ends."""
        return np.concatenate([[0], (self.cuts[:-1] + self.cuts[1:]) // 2 + 1, [len(self.values)]])


NO_THRESHOLDS = Thresholds(np.zeros(0), np.zeros(0), np.zeros(0, dtype=np.intp))


def fine_thresholds(levels: Floats, cuts: Floats) -> tuple[Floats, Ints]:
    """The roundest number in each gap between the levels, and the place of each cut's gap."""
    n_gaps, cut_gaps = len(levels) - 1, np.searchsorted(levels, cuts, side="right") - 1
    spaced = np.linspace(0, n_gaps - 1, min(n_gaps, MOST_THRESHOLDS)).round().astype(np.intp)
    gaps = np.union1d(spaced, cut_gaps)
    return _roundest_numbers(levels[gaps], levels[gaps + 1]), np.searchsorted(gaps, cut_gaps)


def _roundest_numbers(lows: Floats, highs: Floats) -> Floats:
    """For each pair, a number with the fewest digits that is at least low and below high."""
    numbers, enough = lows, 1 - np.floor(np.log10(highs - lows))
    for places in enough, enough - 1, enough - 2:
        # Larger powers of ten are not exact, so their multiples would not print as round.
        places = places.clip(-22, 22)
        up, down = 10.0 ** np.maximum(places, 0), 10.0 ** np.maximum(-places, 0)
        digits = np.rint((lows + highs) / 2 * up / down)
        digits -= digits / up * down >= highs
        rounded = digits / up * down + 0.0  # Not −0.
        numbers = np.where((lows <= rounded) & (rounded < highs), rounded, numbers)
    return numbers
