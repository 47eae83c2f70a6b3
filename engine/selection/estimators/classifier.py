"""A vote of the chains' forests, for classes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.chain.scheduler import one_thread
from jumpforest.engine.forest.features.forms import ProductForm
from jumpforest.engine.forest.features.leaves import Feature, narrowed, product_values, used_columns
from jumpforest.engine.forest.features.rows import capped_rows
from jumpforest.engine.forest.features.rules import named
from jumpforest.engine.forest.objectives.kinds import EVIDENCE, OBJECTIVES
from jumpforest.engine.forest.screening.problem import Problem
from jumpforest.engine.forest.subsets.losses.named import named_loss
from jumpforest.engine.selection.estimators.base import ChainEstimator
from jumpforest.engine.selection.evaluation.cross_validation import MOST_ROWS
from jumpforest.engine.selection.evaluation.significance import LEVEL, corrected_p
from jumpforest.engine.selection.explanation.explainer import ForecastExplainer
from jumpforest.engine.selection.fitting.fit import Callback, FitProgress
from jumpforest.engine.selection.fitting.ranking import Ranking
from jumpforest.engine.selection.fitting.request import is_count, require
from jumpforest.engine.selection.fitting.subsets import SubsetsStrategy
from jumpforest.engine.selection.short_list.pooled import PooledOccupation

_SHAPED = 10
"""Rules and parities among this many best features are given to every predictor."""


class JumpDiffusionClassifier(ClassifierMixin, ChainEstimator):  # type: ignore[misc]
    """Classifies by a vote.

    Under the evidence it is the posterior mean of the log odds. Under the paper's objective, a
    classifier is trained on each of `n_estimators` subsets drawn from the chains' mean weights.

    Parameters
    ----------
    n_estimators : int
        The predictors that vote, under the paper's objective.
    voting : {"soft", "hard"}
        "soft" averages the predictors' probabilities. "hard" is the paper's majority rule (2.3),
        on nothing but the trees that the chains held, and implies its objective.
    objective, estimator, compose, information_weight, anneal, n_chains, n_steps, settings
        The chains, as for `JumpDiffusionSelector`.
    moves, energies, loss, max_time, verbose, n_jobs, random_state
        How they are run, as for `JumpDiffusionSelector`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    features_ : list of tuple of int
        The input columns of each feature that some predictor uses, heaviest first. Under the
        evidence, of each that is more likely than not; the vote also draws on the rarer ones.
    weights_ : ndarray of shape (n_features,)
    objective_, rules_, interactions_, column_probabilities_, probabilities_, coefficients_
        As for `JumpDiffusionSelector`.
    intervals_, found_signal_, p_value_, stopped_by_, dataset_, recipes_, n_steps_, ledgers_
        As for `JumpDiffusionSelector`.

    Examples
    --------
    >>> from jumpforest.engine import load_dataset
    >>> xor = load_dataset("xor")
    >>> vote = JumpDiffusionClassifier(random_state=0).fit(xor.X[:700], xor.y[:700])
    >>> bool(vote.score(xor.X[700:], xor.y[700:]) > 0.95)
    True
    """

    task, likelihood = "classification", "auto"

    def __init__(
        self,
        n_estimators: int = 50,
        *,
        voting: Literal["soft", "hard"] = "soft",
        objective: Literal["auto", "subsets", "evidence"] = "auto",
        estimator: Any = "auto",
        compose: bool = True,
        information_weight: float = 0.0,
        anneal: bool = False,
        n_chains: int | None = None,
        n_steps: int | None = None,
        settings: Mapping[str, Any] | None = None,
        moves: Any = None,
        energies: Any = None,
        loss: Any = None,
        max_time: float | None = None,
        verbose: bool | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.voting = voting
        self.objective = objective
        self.estimator = estimator
        self.compose = compose
        self.information_weight = information_weight
        self.anneal = anneal
        self.n_chains = n_chains
        self.n_steps = n_steps
        self.settings = settings
        self.moves = moves
        self.energies = energies
        self.loss = loss
        self.max_time = max_time
        self.verbose = verbose
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        groups: Any = None,
        sample_weight: Any = None,
        callback: Callback | None = None,
        resume: FitProgress | None = None,
    ) -> Self:
        """Run the chains, and train the vote.

        Parameters
        ----------
        X, y, groups, sample_weight, callback, resume
            As for `JumpDiffusionSelector.fit`.
        """
        require("voting", self.voting, self.voting in ("soft", "hard"), '"soft" or "hard"')
        count = self.n_estimators
        require("n_estimators", count, is_count(count), "a positive whole number")
        request = replace(self._request(), default_top=_SHAPED)
        if self.voting == "hard":
            wanted = '"soft" or, under "subsets", "hard"'
            require("voting", self.voting, self.objective != EVIDENCE.name, wanted)
            request = replace(request, ranking="weight")
        elif not request.code:
            request = replace(request, ranking="greedy")  # Only that pass finds rules and parities.
        dataset = self._training_set(X, y, groups, 1, sample_weight)
        ranking = self._search(dataset, request, callback, resume)
        if ranking.posterior:
            self._keep_features(ranking.features)
        else:
            with one_thread():
                problem = SubsetsStrategy(request).encode(Problem.of(dataset))
                self._train_predictors(problem, ranking)
        return self

    def _train_predictors(self, problem: Problem, ranking: Ranking) -> None:
        dataset, recipe, labels = self.dataset_, self.recipes_[0], self.dataset_.y
        rng = np.random.default_rng([recipe.seed, 1])
        subsets = self._draw_subsets(problem, ranking, rng)
        features = list(dict.fromkeys(feature for subset in subsets for feature in subset))
        features.sort(key=lambda feature: -feature.weight)
        self._keep_features(named(features, dataset))

        rows = capped_rows(labels, MOST_ROWS)
        values = _coded(features, dataset.X[rows])
        # A sample that spares the rare classes overstates them, by this much.
        self._class_weights = np.bincount(labels) / np.bincount(labels[rows])
        places = {feature: place for place, feature in enumerate(features)}
        loss = named_loss(problem.screen.table, recipe.settings, recipe.classifier)
        self._predictors = []
        for subset in subsets:
            used = [places[feature] for feature in subset]
            predictor = loss.fit_predictor(values[:, used], labels[rows], int(rng.integers(2**31)))
            self._predictors.append((used, predictor))
        self._explaining = ForecastExplainer(dataset, used_columns(features), self._vote)

    def predict_proba(self, X: Any) -> Floats:
        """The mean of the predictors' probabilities, or each class's share of their votes.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_rows, n_columns)
            Rows with the columns that `fit` was given.
        """
        check_is_fitted(self)
        if OBJECTIVES[self.objective_].has_posterior:
            return self._forecasts(self._encoded(X))
        return self._vote(self._encoded(X))

    def sample_predictions(self, X: Any) -> Floats:
        """Posterior draws of the probabilities or, under "subsets", those of each predictor.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_rows, n_columns)
            Rows with the columns that `fit` was given.
        """
        if self._explainer().has_bands:
            return super().sample_predictions(X)
        ballots = self._class_weights * np.array(list(self._ballots(self._encoded(X))))
        return np.asarray(ballots / ballots.sum(axis=2, keepdims=True))

    def _ballots(self, rows: Floats) -> Iterator[Floats]:
        values = _coded(narrowed(self.fitted_features_), rows)
        return (predictor.predict_proba(values[:, used]) for used, predictor in self._predictors)

    def _vote(self, rows: Floats) -> Floats:
        ballots = self._ballots(rows)
        if self.voting == "hard":
            choices = np.eye(len(self.classes_))
            votes = np.sum([choices[(self._class_weights * b).argmax(1)] for b in ballots], axis=0)
        else:
            votes = self._class_weights * sum(ballots)
        shares: Floats = votes / votes.sum(axis=1, keepdims=True)
        return shares

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class of each row.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_rows, n_columns)
            Rows with the columns that `fit` was given.
        """
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def _draw_subsets(
        self, problem: Problem, ranking: Ranking, rng: np.random.Generator
    ) -> list[list[Feature]]:
        # A chain weighs plain products only, so rules and parities come from the ranking.
        shaped = [
            feature
            for feature in ranking.features
            if any(leaf != problem.screen.table.leaf(leaf.column) for leaf in feature.factors)
        ]
        shaped = [feature for feature in shaped if corrected_p(problem, feature) < LEVEL]
        visits, table = PooledOccupation(self.ledgers_), problem.screen.table
        held = [
            visits.feature(ProductForm.plain(columns).leaves(table)) for columns in visits.heaviest
        ]
        weights = np.array([feature.weight for feature in held])
        shape = self.n_estimators, self.recipes_[0].settings.subset_size
        draws = rng.choice(len(held), shape, p=weights / weights.sum())
        return [[held[place] for place in np.unique(draw)] + shaped for draw in draws]


def _coded(features: Sequence[Feature], X: Floats) -> Floats:
    return np.column_stack([product_values(feature.factors, X) for feature in features])
