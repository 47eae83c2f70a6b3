"""How often exact draws cross from k to k + 1, against how often they cross back.

A right kernel does both equally often. If a birth's ratio is c times too large, single steps cross
upward just c times as often, so the pattern along k names the mistake.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from jumpforest.engine.arrays import Bools, Floats, Ints

_LEAST_CROSSINGS, _LEVEL, _MOST_NAMED = 30, 1e-3, 3
_BAR_LETTERS, _BAR_FACTOR, _MOST_BARS = 14, 4.0, 16


@dataclass(frozen=True, eq=False)
class Flows:
    sizes: Ints
    """Each k that has enough crossings to k + 1."""
    ups: Ints
    downs: Ints
    ends: tuple[int, int]
    """The least and the largest k that was drawn."""

    @staticmethod
    def of(moves: Counter[tuple[int, int]]) -> "Flows":
        """From the number of trials that went from one k to another, or stayed."""
        drawn = [before for before, _ in moves]
        crossings = np.zeros((2, 1 + max(map(max, moves))), np.int64)
        for (before, after), count in moves.items():
            crossings[int(after < before), min(before, after) : max(before, after)] += count
        sizes = np.flatnonzero(crossings.sum(axis=0) >= _LEAST_CROSSINGS)
        return Flows(sizes, crossings[0, sizes], crossings[1, sizes], (min(drawn), max(drawn)))

    @property
    def log_ratios(self) -> Floats:
        """Half a crossing is added each way, so that one which never happens has a place."""
        return np.asarray(np.log((self.ups + 0.5) / (self.downs + 0.5)))

    @property
    def log_errors(self) -> Floats:
        return np.asarray(np.sqrt(1 / (self.ups + 0.5) + 1 / (self.downs + 0.5)))

    @property
    def is_off(self) -> Bools:
        scores = (self.ups - self.downs) / np.sqrt(self.ups + self.downs)
        return np.asarray(np.abs(scores) > self._limit)

    @property
    def _limit(self) -> float:
        return NormalDist().inv_cdf(1 - _LEVEL / 2 / max(len(self.sizes), 1))

    @property
    def sentence(self) -> str:
        """What is wrong with the births. Empty if nothing is."""
        if not len(self.sizes):
            return ""
        weights = self.log_errors**-2
        mean, error = self.log_ratios @ weights / weights.sum(), weights.sum() ** -0.5
        is_even = (np.abs(self.log_ratios - mean) <= self._limit * self.log_errors).all()
        if len(self.sizes) > 1 and is_even and abs(mean) > self._limit * error:
            return (
                f"At every k, births are {_factor(mean, error)}. Look for a factor that is lost or "
                "counted twice, such as a Jacobian or a density."
            )
        if not self.is_off.any():
            return ""
        named = "; ".join(list(self._named())[:_MOST_NAMED])
        low, high = self.ends
        is_inner = (self.sizes > low) & (self.sizes < high - 1)
        if is_inner.any() and not (self.is_off & is_inner).any():
            hint = "Only the ends of k are wrong: look at the chances of a birth and a death there."
        elif self.is_off.sum() > 1:
            hint = "The factor changes with k: look for a wrong count of components, or prior of k."
        else:
            hint = "Look at the ratio at that k."
        return f"{named[0].upper()}{named[1:]}. {hint}"

    def _named(self) -> Iterator[str]:
        off = np.flatnonzero(self.is_off)
        for place in off if len(off) <= _MOST_NAMED else off[[0, len(off) // 2, -1]]:
            k = self.sizes[place]
            if not self.downs[place]:
                yield f"deaths from {k + 1} to {k} never happen"
            elif not self.ups[place]:
                yield f"births from {k} to {k + 1} never happen"
            else:
                factor = _factor(self.log_ratios[place], self.log_errors[place])
                yield f"births from {k} to {k + 1} are {factor}"

    def chart(self) -> str:
        """A bar of text for each k, to the right if births are too likely."""
        lines = ["births over deaths, which should be 1"]
        shown = np.sort(np.argsort(-(self.ups + self.downs), kind="stable")[:_MOST_BARS])
        for place in shown:
            k, log, error = self.sizes[place], self.log_ratios[place], self.log_errors[place]
            bar = "#" * round(_BAR_LETTERS * min(abs(log) / math.log(_BAR_FACTOR), 1))
            left, right = (bar, "") if log < 0 else ("", bar)
            figures = f"{math.exp(log):.2f} ± {math.exp(log) * error:.2f}"
            if not self.ups[place] * self.downs[place]:
                figures = f"{self.ups[place]:,} to {self.downs[place]:,}"
            lines.append(
                f"{k:>3} to {k + 1:<3}{left:>{_BAR_LETTERS}}|{right:<{_BAR_LETTERS}} {figures}"
            )
        return "\n".join(lines)


def _factor(log_ratio: float, log_error: float) -> str:
    factor = math.exp(abs(log_ratio))
    digits = max(-math.floor(math.log10(factor * log_error)), 0)
    way = "likely" if log_ratio > 0 else "unlikely"
    return f"{factor:.{digits}f} ± {factor * log_error:.{digits}f} times too {way}"
