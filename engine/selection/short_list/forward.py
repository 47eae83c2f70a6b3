"""Forward selection: each feature is the best addition to a regression on those before it.

A feature's merit is its log prior plus its gain in the log likelihood, by the score test. So the
data decide where they can, and the prior decides where they cannot.
"""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np
from scipy.linalg import orth

from jumpforest.engine.arrays import Bools, Floats
from jumpforest.engine.tables.targets.regression import Regression, Responses, ScoreTest

Key = TypeVar("Key")

_SAME_FEATURE = 1 - 1e-4
_REDUNDANT = -1e9
_MOST_SWAPPED = 20
"""A longer list is only built forward, since a swap costs as much as a step of that."""
_SWAP_ROUNDS = 2
_TRIALS = 3
"""The score test's best few are fitted, since it misjudges features that nearly separate."""


@dataclass(frozen=True, eq=False)
class Offer(Generic[Key]):
    """Features that could be added."""

    keys: Sequence[Key]
    values: Floats
    """Standardised, shape (n_features, n_rows)."""
    log_priors: Floats

    @cached_property
    def squares(self) -> Floats:
        return np.square(self.values)

    def only(self, keys: Sequence[Key]) -> "Offer[Key]":
        places = [self.keys.index(key) for key in keys]
        return Offer(keys, self.values[places], self.log_priors[places])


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
        n_new = min(n_new, len(set(offer.keys) - set(chosen)))
        if n_new == 0:
            break
        if n_new == 1:
            trials = n_trials if len(chosen) < _MOST_SWAPPED else 1
            pick, fit = _best_addition(responses, fit, offer, chosen, trials)
            picks = [pick]
        else:
            picks = _best_additions(responses, fit, offer, chosen, n_new)
            fit = _extended(responses, fit, offer.values[picks])
        chosen += [offer.keys[pick] for pick in picks]
    return chosen, fit


def select_with_swaps(
    responses: Responses, offer: Offer[Key], count: int, deadline: float
) -> list[Key]:
    """Up to `count` of a fixed offer. After the forward pass, each may give way to a better one."""
    n_trials = 1 if responses.kind.is_quadratic else _TRIALS
    chosen, fit = select_forward(responses, lambda *_: offer, count, n_trials=n_trials)
    if len(chosen) == len(offer.keys) or len(chosen) > _MOST_SWAPPED:
        return chosen
    for _ in range(_SWAP_ROUNDS):
        before = set(chosen)
        for key in chosen[::-1]:
            if time.monotonic() > deadline:
                break
            rest, place = [other for other in chosen if other != key], offer.keys.index(key)
            start = np.delete(fit.coefficients, 1 + chosen.index(key), axis=1)
            smaller = responses.fit(offer.only(rest).values, start)
            pick, other = _best_addition(responses, smaller, offer, rest, n_trials, tried=place)
            if _cost(offer, pick, other) < _cost(offer, place, fit) - 0.1:
                chosen, fit = [*rest, offer.keys[pick]], other
        if set(chosen) == before:
            break
    kept = offer.only(chosen)
    return select_forward(responses, lambda *_: kept, count, n_trials=n_trials)[0]


def _best_addition(
    responses: Responses,
    fit: Regression,
    offer: Offer[Key],
    chosen: list[Key],
    n_trials: int,
    tried: int = -1,
) -> tuple[int, Regression]:
    """A place in the offer, other than `tried` if there is one, and the fit with that feature."""
    test = ScoreTest(fit, offer.values, offer.squares, responses.penalty)
    merits = test.gains() + _log_priors(offer, fit, chosen)
    order = np.argsort(-merits, kind="stable")[: n_trials + 1].tolist()
    picks = [place for place in order if merits[place] > _REDUNDANT / 2 and place != tried]
    trials = [
        (pick, _extended(responses, fit, offer.values[pick]))
        for pick in picks[:n_trials] or order[:1]
    ]
    return min(trials, key=lambda trial: _cost(offer, *trial))


def _best_additions(
    responses: Responses, fit: Regression, offer: Offer[Key], chosen: list[Key], count: int
) -> list[int]:
    """Several places, each the best given those before it, with no fit between them."""
    test = ScoreTest(fit, offer.values, offer.squares, responses.penalty)
    log_priors, picks = _log_priors(offer, fit, chosen), []
    for _ in range(count):
        picks.append(pick := int(np.argmax(test.gains() + log_priors)))
        test.allow_for(pick)
        log_priors += _REDUNDANT * _copies(offer.values, offer.values[[pick]])
        log_priors[pick] = -np.inf
    return picks


def _log_priors(offer: Offer[Key], fit: Regression, chosen: list[Key]) -> Floats:
    """The offer's log priors, with a constant or redundant feature put last."""
    redundant = _spanned if len(chosen) <= _MOST_SWAPPED else _copies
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


def _cost(offer: Offer[Key], place: int, fit: Regression) -> float:
    return fit.loss - float(offer.log_priors[place])
