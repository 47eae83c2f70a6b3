"""A target's own likelihood, as the compiled search for a mode calls it.

Only the logistic likelihood of independent rows is compiled. Any other is NumPy in its target's
file, or the user's, and a kernel reaches it by a number.
"""

import math
import secrets
from weakref import WeakValueDictionary

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.evidence.models.intercepts import RandomIntercepts
from jumpforest.engine.tables.targets.base import Target

_BY_HANDLE: "WeakValueDictionary[int, RowLikelihood]" = WeakValueDictionary()
_RESPONSE_BITS = 16
_FURTHEST_SCORE = 50.0
_TOLERANCE, _MOST_ITERATIONS = 1e-4, 50


class RowLikelihood:
    """`target` has its rows in the kernels' order. Its dispersion may be replaced between steps."""

    def __init__(
        self, target: Target, weights: Floats, intercepts: RandomIntercepts | None
    ) -> None:
        self.target, self._weights, self._intercepts = target, weights, intercepts
        self._responses = target.responses()
        self._offsets = np.broadcast_to(target.offsets + target.score_scaling()[0], weights.shape)
        self.handle = (1 + secrets.randbits(40)) << _RESPONSE_BITS
        """With the number of a response added, it stands for that response in `fill_rows`."""
        _BY_HANDLE[self.handle] = self
        self.begin(1.0)

    def begin(self, group_variance: float) -> None:
        """Forget the last search for the intercepts, so that a step follows from its state."""
        self.group_variance = group_variance
        self.modes = np.zeros((len(self._responses), len(self._intercepts or ())))

    def full_scores(self, response: int, scores: Floats) -> Floats:
        """With the offsets, and the groups' intercepts as they were last found."""
        full = self._offsets[: len(scores)] + scores.clip(-_FURTHEST_SCORE, _FURTHEST_SCORE)
        if self._intercepts:
            full += self.modes[response, self._intercepts.groups[: len(scores)]]
        return np.asarray(full)

    def fill(self, response: int, scores: Floats, rows: Floats) -> float:
        """Fill in the first rows' residuals and curvatures, and return their log likelihood."""
        terms = self._terms(response, scores)
        if not self._intercepts:
            rows[0], rows[1] = terms[1:]
            return -float(terms[0].sum())
        totals, modes, variance = self._intercepts.totals, self.modes[response], self.group_variance
        for _ in range(_MOST_ITERATIONS):
            pull = self._intercepts.pull(modes, variance)
            slopes = totals(terms[1]) - pull
            steps = self._intercepts.solve(slopes, totals(terms[2]), variance)[0]
            if not slopes @ steps > _TOLERANCE:
                break
            modes += steps.clip(-1, 1)  # A longer step can overshoot for ever.
            terms = self._terms(response, scores)
        # Allow for the last step, or what is left of a group's slope would go to its columns.
        rows[0], rows[1] = (
            terms[1] - terms[2] * steps[self._intercepts.groups[: len(scores)]],
            terms[2],
        )
        self._intercepts.describe(rows, variance)
        height = (slopes @ steps - modes @ pull) / 2 - terms[0].sum()
        if not math.isfinite(height):
            modes[:] = 0
        return float(height)

    def _terms(self, response: int, scores: Floats) -> list[Floats]:
        own, weights = self._responses[response, : len(scores)], self._weights[: len(scores)]
        terms = self.target.loss_terms(own, self.full_scores(response, scores))
        return [term * weights for term in terms]


def fill_rows(handle: int, scores: Floats, rows: Floats) -> float:
    response = handle % (1 << _RESPONSE_BITS)
    with np.errstate(all="ignore"):  # A wild proposal overflows, and is refused.
        return _BY_HANDLE[handle - response].fill(response, scores, rows)
