"""What a result of format 3 or earlier needs, to predict what it did."""

from dataclasses import replace

import numpy as np

from jumpforest.engine.arrays import Ints
from jumpforest.engine.forest.plugins.missing import MissingLikelihood
from jumpforest.engine.selection.evaluation.cross_validation import sampled_rows
from jumpforest.engine.selection.fitting.ranking import Ranking, bounded_values
from jumpforest.engine.selection.results.state import SelectionState
from jumpforest.engine.storage.records import changed_likelihood
from jumpforest.engine.tables.dataset import Dataset, with_rows

_CALIBRATION = 1e-3
_MOST_LEFT_OUT = 1000


def migrated(work: SelectionState, dataset: Dataset) -> SelectionState:
    """With the intercepts of its reported effects, which those formats fitted at each use."""
    ranking = work.ranking
    effects = [feature.effect for feature in ranking.features] if ranking else []
    if (
        not ranking
        or not effects
        or None in effects
        or isinstance(dataset.likelihood, MissingLikelihood)
    ):
        return work
    _check_likelihood(ranking, dataset)
    fitted = with_rows(dataset, _fitted_rows(ranking, dataset))
    if not fitted.target.has_frequencies:
        fitted = with_rows(fitted, sampled_rows(fitted))
    intercepts = fitted.target.intercepts(
        bounded_values(ranking.features, fitted.X) @ np.array(effects)
    )
    return replace(work, ranking=replace(ranking, intercepts=intercepts))


def _fitted_rows(ranking: Ranking, dataset: Dataset) -> Ints:
    """Format 3 left outliers out of a fit, and did not store which they were.

    They are the rows furthest from the stored fit, without which it has its best intercept.
    """
    target = dataset.target
    if not ranking.functions or not any("as a slip" in each for each in ranking.cautions):
        return np.arange(len(dataset.y))
    scores = ranking.functions.mean_scores(dataset.X).T
    misses = target.linked - scores[:, 0] if target.has_noise else target.rates
    order = np.argsort(-np.abs(misses))
    trials = (order[count:] for count in range(1, min(len(order) // 4, _MOST_LEFT_OUT)))
    return np.sort(min(trials, key=lambda own: abs(target.of_rows(own).intercepts(scores[own])[0])))


def _check_likelihood(ranking: Ranking, dataset: Dataset) -> None:
    """Format 3 has no values of a user's likelihood, but the fit's intercept was its best one."""
    if (
        dataset.likelihood
        and ranking.functions
        and dataset.groups is None
        and dataset.weights is None
    ):
        shifts = dataset.target.intercepts(ranking.functions.mean_scores(dataset.X).T)
        if not np.allclose(shifts, 0, atol=_CALIBRATION):
            raise changed_likelihood(dataset)
