"""Forward selection: each feature is the best addition to a regression on those before it.

A feature's merit is its log prior plus its gain in the log likelihood, by the score test. So the
data decide where they can, and the prior decides where they cannot.
"""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Generic, TypeVar

import numpy as np
from scipy.linalg import orth

from jumpforest.engine.arrays import Bools, Floats
from jumpforest.engine.tables.targets.regression import Regression, Responses, ScoreTest

Key = TypeVar("Key")

_SAME_FEATURE = 1 - 1e-4
_REDUNDANT = -1e9
_SHORT = 20
"""In a longer list, trial fits and the test of a linear dependence would cost too much."""


@dataclass(frozen=True, eq=False)
class Offer(Generic[Key]):
    """Features that could be added."""

    keys: Sequence[Key]
    values: Floats
    """Standardised, shape (n_features, n_rows)."""
    log_priors: Floats
    chances: Floats | float = 1.0
    """That each one's gain is real. A feature's merit has its expected gain."""

    @cached_property
    def squares(self) -> Floats:
        return np.square(self.values)


def select_forward(
    responses: Responses,
    offer_for: Callable[[Regression, list[Key], int], Offer[Key]],
    count: int,
    *,
    n_trials: int = 1,
    growth: float = 0.0,
    deadline: float = math.inf,
) -> tuple[list[Key], Regression]:
    """Up to `count` features, best first, and the regression on them.

    `offer_for` is given the regression, the features so far, and how many will be taken next. That
    is one, and the share `growth` of those so far; past the deadline it is all the rest.
    """
    chosen: list[Key] = []
    fit = responses.fit(np.empty((0, len(responses.weights))))
    while (n_left := count - len(chosen)) > 0:
        is_late = time.monotonic() >= deadline
        n_new = n_left if is_late else min(1 + int(growth * len(chosen)), n_left)
        offer = offer_for(fit, chosen, n_new)
        allowed = compress(offer.keys, np.isfinite(offer.log_priors))
        n_new = min(n_new, len(set(allowed) - set(chosen)))
        if n_new == 0:
            break
        if n_new == 1:
            trials = n_trials if len(chosen) < _SHORT else 1
            pick, fit = _best_addition(responses, fit, offer, chosen, trials)
            picks = [pick]
        else:
            picks = _best_additions(responses, fit, offer, chosen, n_new)
            fit = _extended(responses, fit, offer.values[picks])
        chosen += [offer.keys[pick] for pick in picks]
    return chosen, fit


def rank_backward(
    responses: Responses, offer: Offer[Key], places: list[int], fit: Regression
) -> list[tuple[int, float]]:
    """The features of a fit in the reverse of the order that the Wald test drops them in.

    Each place comes with its merit beside those before it. An early pick of the forward pass, which
    stood in for two later ones, is the first to go.
    """
    kept, ranked = list(places), list[tuple[int, float]]()
    chances = np.broadcast_to(offer.chances, offer.log_priors.shape)
    while kept:
        variances = np.linalg.inv(fit.hessians).diagonal(axis1=1, axis2=2)
        gains = (np.square(fit.coefficients) / variances).sum(axis=0)[1:] / 2
        merits = chances[kept] * gains + offer.log_priors[kept]
        worst = int(merits.argmin())
        ranked.insert(0, (kept.pop(worst), float(merits[worst])))
        fit = responses.fit(offer.values[kept], np.delete(fit.coefficients, 1 + worst, axis=1))
    return ranked


def _best_addition(
    responses: Responses, fit: Regression, offer: Offer[Key], chosen: list[Key], n_trials: int
) -> tuple[int, Regression]:
    """A place in the offer, and the fit with that feature."""
    test = ScoreTest(fit, offer.values, offer.squares, responses.penalty)
    log_priors = _log_priors(offer, fit, chosen)
    chances = np.broadcast_to(offer.chances, log_priors.shape)
    order = np.argsort(-chances * test.gains() - log_priors, kind="stable")[:n_trials].tolist()
    picks = [place for place in order if log_priors[place] > _REDUNDANT / 2] or order[:1]
    trials = {pick: _extended(responses, fit, offer.values[pick]) for pick in picks}
    best = max(picks, key=lambda p: chances[p] * (fit.loss - trials[p].loss) + log_priors[p])
    return best, trials[best]


def _best_additions(
    responses: Responses, fit: Regression, offer: Offer[Key], chosen: list[Key], count: int
) -> list[int]:
    """Several places, each the best given those before it, with no fit between them."""
    test = ScoreTest(fit, offer.values, offer.squares, responses.penalty)
    log_priors, picks = _log_priors(offer, fit, chosen), []
    for _ in range(count):
        picks.append(pick := int(np.argmax(offer.chances * test.gains() + log_priors)))
        test.allow_for(pick)
        log_priors += _REDUNDANT * _copies(offer.values, offer.values[[pick]])
        log_priors[pick] = -np.inf
    return picks


def _log_priors(offer: Offer[Key], fit: Regression, chosen: list[Key]) -> Floats:
    """The offer's log priors, with a constant or redundant feature put last."""
    redundant = _spanned if len(chosen) <= _SHORT else _copies
    is_redundant = redundant(offer.values, fit.design[1:]) | ~offer.values.any(axis=1)
    taken = set(chosen)
    is_taken = [key in taken for key in offer.keys]
    return np.where(is_taken, -np.inf, offer.log_priors + _REDUNDANT * is_redundant)


def _spanned(values: Floats, others: Floats) -> Bools:
    """Which features are linear combinations of `others`, as a·b is of a and a·¬b."""
    basis = orth(others.T, rcond=1e-4).astype(values.dtype) if len(others) else others.T
    return np.asarray(np.square(values @ basis).sum(axis=1) > _SAME_FEATURE * values.shape[1])


def _copies(values: Floats, others: Floats) -> Bools:
    """Which features equal one of `others` once standardised, up to sign: x > 3 and x ≤ 3 do."""
    overlaps = np.abs(values @ others.T.astype(values.dtype)).max(axis=1, initial=0)
    return np.asarray(overlaps > _SAME_FEATURE * values.shape[1])


def _extended(responses: Responses, fit: Regression, values: Floats) -> Regression:
    return responses.fit(np.vstack([fit.design[1:], values]), fit.coefficients)
