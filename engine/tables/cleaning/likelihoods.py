"""A numeric target's likelihood: the one that is named, or else one that predicts held-out rows.

Each that the values allow is given a pilot regression. The measure is the continuous ranked
probability score (CRPS), which is in the target's units for counts, amounts and zeros alike.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import stats

from jumpforest.engine.arrays import Floats
from jumpforest.engine.errors import DataError
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.engine.tables.targets.amounts import Gamma, LogNormal, Tweedie
from jumpforest.engine.tables.targets.base import KINDS
from jumpforest.engine.tables.targets.counts import NegativeBinomial, Poisson
from jumpforest.engine.tables.targets.error_model import spread_columns
from jumpforest.engine.tables.targets.numeric import Numbers
from jumpforest.engine.tables.targets.outliers import least_rows
from jumpforest.engine.tables.targets.pilot import (
    FEWEST_ROWS,
    Pilot,
    resistant_degrees,
    student_weights,
)
from jumpforest.engine.tables.targets.spread import SpreadModel, no_stumps

LIKELIHOODS = {
    own.likelihood: key for key, own in KINDS.items() if key not in ("classes", "custom")
}
"""From each name that a user can give to its key in `KINDS`."""

_SIMPLEST_FIRST = Numbers, Poisson, LogNormal, Gamma, NegativeBinomial, Tweedie
_NEGLIGIBLE = 0.01
"""A share of the score that is not worth a less simple likelihood, however certain it is."""
_PILOT_ROWS, _DRAWS_IN_ALL, _MOST_DRAWS, _SWEEPS = 2000, 120_000, 400, 4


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
    note = f"The likelihood is “{kind.likelihood}”, since {reason}. You can name another."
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
    """The simplest that is within a standard error of the best."""
    y = dataset.y
    if y.min() < 0 and exposure is not None:
        raise DataError("An exposure needs counts or amounts, but the target has negative values.")
    if y.max() <= 0 and stats.skew(y) < -1:
        return Numbers, "the target is negative. To fit it as a skewed amount, change its sign"
    if y.min() < 0:
        return Numbers, "the target has negative values, and so is no count and no amount"
    kinds = [kind for kind in _SIMPLEST_FIRST if np.all(kind.allows(y))]
    if exposure is not None:
        kinds.remove(Numbers)
    elif y.min() > 0:
        kinds.remove(Tweedie)
    rows = dataset.target.independent_rows(_PILOT_ROWS)
    if len(rows) < FEWEST_ROWS or not np.ptp(y[rows]):
        return kinds[0], "there are too few rows to tell the shape of the noise"
    X, own = dataset.X[rows], None if exposure is None else exposure[rows]
    limits = dataset.target.limits if exposure is None else (0.0, np.inf)
    targets = [kind(y[rows], exposure=own, limits=limits) for kind in kinds]
    pilot = Pilot(X, targets[0])
    scores = np.array([_crps(target, X, pilot.scores(target)[0]) for target in targets])
    # In the target's units a few wide rows would decide, and relative to each row's spread the link
    # would hardly matter. So a row counts in both ways.
    spreads = scores[:, 1].mean(axis=0) + 1e-300
    losses = scores[:, 0] * (1 / spreads + 1 / spreads.mean())
    excess = losses - losses[losses.mean(axis=1).argmin()]
    margins = stats.sem(excess, axis=1) + _NEGLIGIBLE * losses.mean(axis=1).min()
    is_as_good = excess.mean(axis=1) <= margins
    kind = kinds[int(is_as_good.argmax())]
    if kind is kinds[0]:
        return kind, "no other predicts held-out rows clearly better"
    return kind, f"it predicts held-out rows better than “{kinds[0].likelihood}”"


def _crps(target: Numbers, X: Floats, scores: Floats) -> Floats:
    """Each row's, with the spread of its law, from draws about its held-out score."""
    rng, n_draws = np.random.default_rng(0), min(_DRAWS_IN_ALL // len(X), _MOST_DRAWS)
    full = np.tile(scores + target.offsets, (n_draws, 1))
    if target.has_noise:
        full += _noise_sizes(X, target.linked - scores, rng) * rng.standard_normal(full.shape)
        draws = target.responses_at(full)
    else:
        law = target.winsorised(scores[:, np.newaxis]).with_likeliest_dispersion(full[0])
        draws = law.draw(full, rng, target.exposure).clip(*target.limits)
    draws.sort(axis=0)
    ranks = 2 * np.arange(n_draws) + 1 - n_draws
    spreads = ranks @ draws / (n_draws**2 - n_draws)
    return np.array([np.abs(draws - target.y).mean(axis=0) - spreads, spreads])


def _noise_sizes(X: Floats, residuals: Floats, rng: np.random.Generator) -> Floats:
    """Each row's standard deviation, as a chain's stumps would find it from other rows."""
    squares = np.square(residuals) * student_weights(residuals, resistant_degrees(len(X))) + 1e-300
    columns, rows, sizes = spread_columns(X, np.sqrt(squares)), np.arange(len(X)), np.empty(len(X))
    for is_new in rows % 2 == 0, rows % 2 == 1:
        known = np.where(is_new, 0.0, 1.0)
        model = SpreadModel(X, rows, columns, known, least_rows(len(X)))
        stumps, variances = no_stumps(), [np.full(len(X), squares.mean())]
        for _ in range(_SWEEPS):
            scaled = squares / variances[-1] / model.precisions(stumps)
            stumps = model.redrawn(stumps, known * scaled, rng)
            precisions = model.precisions(stumps) * np.ones(len(X))
            variances.append(np.mean(squares * precisions) / precisions)
        sizes[is_new] = np.sqrt(np.mean(variances[2:], axis=0))[is_new]
    return sizes
