"""A numeric target's likelihood: the one that is named, or else that which a pilot favours."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import stats

from jumpforest.engine.arrays import Floats
from jumpforest.engine.tables.dataset import DataError, Dataset
from jumpforest.engine.tables.targets.amounts import Gamma, LogNormal, Tweedie
from jumpforest.engine.tables.targets.base import KINDS
from jumpforest.engine.tables.targets.counts import NegativeBinomial, Poisson
from jumpforest.engine.tables.targets.numeric import Numbers
from jumpforest.engine.tables.targets.pilot import additive_basis
from jumpforest.engine.tables.targets.regression import Responses

LIKELIHOODS = {
    own.likelihood: key for key, own in KINDS.items() if key not in ("classes", "custom")
}
"""From each name that a user can give to its key in `KINDS`."""

_LEAST_SKEW, _LEAST_ZEROS, _FEWEST_ROWS = 0.75, 0.05, 30
_LARGE_COUNT, _MOSTLY_EXPLAINED, _MOST_EXCESS = 1000, 0.75, 1.5
_PILOT_ROWS = 3000
_LEADS = {Numbers: 0.05, Poisson: 0.015, LogNormal: 0.03}
"""In log likelihood for each row, by which another must beat these simpler ones."""
_REASONS: dict[type[Numbers], str] = {
    Numbers: "the target's noise does not clearly grow with its mean",
    Poisson: "the target holds counts, which vary about as much as their mean",
    NegativeBinomial: "the target holds counts, which vary more than Poisson's law allows",
    LogNormal: "the target is positive and skewed, and its noise grows with its mean",
    Gamma: "the target is positive and skewed, and its noise grows with its mean",
    Tweedie: "the target is often 0, and otherwise a positive amount",
}


def with_likelihood(dataset: Dataset, given: Any, exposure: Floats | None = None) -> Dataset:
    """`given` is "auto", a name, or a `CustomLikelihood`. A choice is told in the notes."""
    check_likelihood(given)
    if not dataset.is_numeric:
        if given != "auto" or exposure is not None:
            raise DataError("A likelihood or an exposure needs a numeric target, and not classes.")
        return dataset
    if not isinstance(given, str):
        law = given() if isinstance(given, type) else given
        return replace(dataset, likelihood=law, exposure=exposure)
    if given != "auto":
        return replace(dataset, target_kind=LIKELIHOODS[given], exposure=exposure)
    if exposure is not None and not (np.isfinite(exposure) & (exposure > 0)).all():
        raise DataError("The exposure must be finite and above 0.")
    kind, reason = _choose(dataset, exposure)
    note = (
        f"The likelihood is “{kind.likelihood}”, since {reason}. Another can be named "
        "(likelihood= in Python, --likelihood on the command line, or in the preview)."
    )
    chosen: dict[str, Any] = {"likelihood_reason": reason, "notes": (note, *dataset.notes)}
    return replace(dataset, target_kind=kind.kind, exposure=exposure, **chosen)


def with_own_likelihood(rows: Dataset) -> Dataset:
    """Part of a data set. If the likelihood was chosen from the whole, it is chosen again."""
    if not rows.likelihood_reason:
        return rows
    plain = replace(rows, target_kind=Numbers.kind, exposure=None)
    return replace(rows, target_kind=_choose(plain, rows.exposure)[0].kind)


def check_likelihood(given: Any) -> None:
    if not (given in ("auto", *LIKELIHOODS) or hasattr(given, "log_density")):
        names = ", ".join(("auto", *LIKELIHOODS))
        raise DataError(f"The likelihood must be {names} or a CustomLikelihood, not {given!r}.")


def _choose(dataset: Dataset, exposure: Floats | None) -> tuple[type[Numbers], str]:
    rows = np.flatnonzero(~dataset.slips)
    rows = rows[:: 1 + len(rows) // _PILOT_ROWS]
    y, has_exposure = dataset.y[rows], exposure is not None
    if dataset.y.min() < 0 and has_exposure:
        raise DataError("An exposure needs counts or amounts, but the target has negative values.")
    if dataset.y.max() <= 0 < np.ptp(y) and stats.skew(y) < -_LEAST_SKEW:
        return Numbers, "the target is negative. To fit it as a skewed amount, change its sign"
    if dataset.y.min() < 0:
        return Numbers, "the target has negative values, and so is no count and no amount"
    is_whole, zeros = not (dataset.y % 1).any(), np.mean(y == 0)
    is_skewed = np.ptp(y) > 1e-6 * y.max() and stats.skew(y) > _LEAST_SKEW
    is_small = y.mean() < _LARGE_COUNT  # Larger whole numbers with a wide spread are money.
    kinds: list[type[Numbers]] = []
    if is_whole and (has_exposure or is_skewed or y.min() < 3) and len(np.unique(y)) > 1:
        kinds += [Poisson] + [NegativeBinomial] * bool(has_exposure or is_small or not is_skewed)
    if dataset.y.min() > 0 and (has_exposure or is_skewed):
        kinds += [LogNormal] + [Gamma] * bool(not is_small or not is_whole)
    elif dataset.y.min() == 0 and (has_exposure or is_skewed or zeros > _LEAST_ZEROS):
        kinds += [Tweedie] * bool(not is_whole or y.mean() > 10)
    if not has_exposure and (not kinds or len(y) < _FEWEST_ROWS):
        few = "there are too few rows to tell the shape of the noise"
        return Numbers, few if kinds else "the target is neither a count nor clearly skewed"
    kinds = kinds or [Tweedie]
    basis = additive_basis(dataset.X[rows], y, tails=True)
    own_exposure = None if exposure is None else exposure[rows]
    kinds = kinds if has_exposure else [Numbers, *kinds]
    kind = max(
        kinds,
        key=lambda kind: _pilot(kind(y, exposure=own_exposure), basis) + _LEADS.get(kind, 0.0),
    )
    if kind is not Numbers and not has_exposure and _adds_up(dataset.X[rows], y):
        return Numbers, "the columns explain most of the target, and do so better by adding"
    return kind, _REASONS[kind]


def _adds_up(X: Floats, y: Floats) -> bool:
    """Whether sums predict held-out rows well, and clearly better than products do.

    The noise then matters less than the link, which would make the largest predictions too large.
    Needless bends do that too, so each link is judged by the better of two models.
    """
    bases = [additive_basis(X, y, bends=bends) for bends in (True, False)]
    by_sums, by_products = (
        min(_held_out_error(kind, y / y.mean(), basis) for basis in bases)
        for kind in (Numbers, Poisson)
    )
    return by_sums < 1 - _MOSTLY_EXPLAINED and by_products > _MOST_EXCESS * by_sums


def _held_out_error(kind: type[Numbers], y: Floats, basis: Floats) -> float:
    """1 − R², over five folds."""
    squares, turns = 0.0, np.argsort(np.argsort(y)) % 5
    for turn in range(5):
        known, new = turns != turn, turns == turn
        target = kind(y[known])
        responses = Responses(target.responses(), np.ones(known.sum()), target, 1.0)
        with np.errstate(all="ignore"):
            fit = responses.fit(basis[:, known])
        scores = fit.coefficients[:, :1] + fit.coefficients[:, 1:] @ basis[:, new]
        squares += np.square(y[new] - target.forecasts(scores.T)).sum()
    return float(squares / len(y) / y.var())


def _pilot(target: Numbers, basis: Floats) -> float:
    """The mean log likelihood of an additive model."""
    if target.is_quadratic:
        centred = target.linked - target.linked.mean()
        noise = np.square(centred - basis @ centred @ basis / len(centred)).mean()
        height = -math.log(2 * math.pi * math.e * max(noise, 1e-12 * centred.var(), 1e-300)) / 2
        if target.takes_exposure:
            return height - float(np.log(target.y).mean())
        # A density at 0 is set against a probability, as that of a cell of this width.
        is_whole = not (target.y % 1).any()
        width = 1.0 if is_whole else float(target.y[target.y > 0].std()) / 5 + 1e-300
        return height + float(np.mean(target.y == 0)) * math.log(width)
    offsets = target.offsets + target.score_scaling()[0]
    target = target.with_likeliest_dispersion(offsets + np.zeros(len(target.y)))
    with np.errstate(all="ignore"):
        fit = Responses(target.responses(), np.ones(len(target.y)), target, 1.0, offsets).fit(basis)
    scores = fit.coefficients[0] @ fit.design + offsets
    target = target.with_likeliest_dispersion(scores)
    return target.mean(target.log_normalisers() - target.loss_terms(target.y, scores)[0])
