"""The regression by which a few features imitate a posterior's predictions."""

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.evidence.rules.vocabulary import row_order
from jumpforest.engine.selection.posterior.ensemble import DrawnFunctions
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.engine.tables.targets.base import Target
from jumpforest.engine.tables.targets.regression import Responses

_MOST_ROWS, _ROWS_AT_ONCE = 10_000, 1000


class Imitation:
    """On some of the rows of `dataset`. `target` is as the chains fitted it."""

    def __init__(self, ensemble: DrawnFunctions, dataset: Dataset, target: Target) -> None:
        rows = row_order(len(dataset.X))[:_MOST_ROWS]
        self.ensemble, self.X = ensemble, dataset.X[rows]
        self.scores = ensemble.mean_scores(self.X)
        fitted = (
            self.scores
            + target.of_rows(rows)
            .winsorised(self.scores.T)
            .intercepts(self.scores.T)[:, np.newaxis]
        )
        kind, expected, weights, self.unit = target.stand_in(fitted, rows)
        weights = weights if target.weights is None else weights * target.weights[rows]
        self.responses = Responses(expected, weights, kind, kind.penalty)
        perfect = expected if kind.is_quadratic else fitted
        self._least_loss = float((kind.loss_terms(expected, perfect)[0] @ weights).sum())
        self.curvatures = kind.loss_terms(expected, fitted)[2] * weights
        """The loss's second derivative at the posterior mean, shape (n_responses, n_rows)."""

    def unexplained(self, values: Floats) -> float:
        """The share of a constant's loss, beyond the least possible, that these features leave."""
        own, constant = (self.responses.fit(some).loss for some in (values, values[:0]))
        return (own - self._least_loss) / max(constant - self._least_loss, 1e-300)

    def slopes(self, values: Floats) -> Floats:
        """Each draw's gradient in an intercept and the features: (n_responses, 1 + n, n_draws)."""
        design, total = np.vstack([np.ones(len(self.X)), values]), np.zeros(())
        for rows in np.array_split(np.arange(len(self.X)), 1 + len(self.X) // _ROWS_AT_ONCE):
            departures = self.ensemble.scores(self.X[rows]) - self.scores[:, np.newaxis, rows]
            pulls = departures * self.curvatures[:, np.newaxis, rows]
            total = total + design[:, rows] @ pulls.swapaxes(1, 2)
        return total
