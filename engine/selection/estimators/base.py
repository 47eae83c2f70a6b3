"""What the estimators share: their parameters, their input, and the search."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.chain.chain import Chain
from jumpforest.engine.forest.features.leaves import Feature
from jumpforest.engine.forest.plugins.bundle import Plugins
from jumpforest.engine.selection.estimators.inputs import TableEstimator
from jumpforest.engine.selection.evaluation.significance import LEVEL
from jumpforest.engine.selection.explanation.explained import Explained
from jumpforest.engine.selection.explanation.explainer import Explainer
from jumpforest.engine.selection.fitting.fit import Callback, FitProgress, fit
from jumpforest.engine.selection.fitting.objective_choice import asks_for_subsets
from jumpforest.engine.selection.fitting.ranking import Ranking
from jumpforest.engine.selection.fitting.request import Request, is_count, is_flag, require
from jumpforest.engine.selection.fitting.text import ranking_lines
from jumpforest.engine.selection.posterior.draws import Posterior
from jumpforest.engine.tables.dataset import Dataset

_TASKS = "auto", "classification", "regression"
_POSTERIOR_ATTRIBUTES = (
    "interactions_", "column_probabilities_", "probabilities_", "coefficients_", "intervals_",
    "interaction_errors_", "column_errors_", "column_prior_", "copies_",
)  # fmt: skip


class ChainEstimator(TableEstimator, Explained):
    n_features_to_select: int | None = None
    ranking = "auto"
    _explaining: Explainer

    def __dir__(self) -> list[str]:
        # scikit-learn's version reads every attribute, and its display reads all that are listed.
        costly = {"feature_importances_", "importance_intervals_"}
        costly |= {"cv_results_"} if getattr(self, "_pending_curve", None) else set()
        return [name for name in object.__dir__(self) if name not in costly and hasattr(self, name)]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "features_")

    def replay(self, number: int = 0) -> Chain:
        """Chain `number` of the fit, before its first step.

        It takes each of `recipes_[number].changes` at its step, and so repeats the run.

        Parameters
        ----------
        number : int
            Which chain, from 0.
        """
        check_is_fitted(self)
        return self.recipes_[number].start(self.dataset_)

    def summary(self) -> str:
        """What was found, in a sentence and a table of the features, and what may mislead."""
        check_is_fitted(self)
        dataset, ranking = self.dataset_, self._ranking
        if self.found_signal_:
            lines = [f"The labels depend on the columns (p = {max(self.p_value_, 1e-300):.1g})."]
        elif any((feature.probability or 0) > 0.5 for feature in ranking.features):
            lines = [
                f"The evidence is weak (p = {self.p_value_:.2g}): chance can give features as "
                "likely as these."
            ]
        else:
            lines = [
                f"Nothing was found (p = {self.p_value_:.2g}): a search on shuffled labels finds "
                "features as good as these."
            ]
        lines += ranking_lines(ranking, dataset)
        warned = *dataset.warnings, *ranking.cautions, ranking.warning
        return "\n".join([*lines, *dataset.notes, *(f"Warning: {each}" for each in warned if each)])

    def _request(self) -> Request:
        """The estimator's parameters, checked."""
        require("task", self.task, self.task in _TASKS, f"one of {_TASKS}")
        for name in ("n_features_to_select", "n_chains", "n_steps"):
            count = getattr(self, name)
            require(
                name, count, count is None or is_count(count), "None or a positive whole number"
            )
        require("compose", self.compose, is_flag(self.compose), "True or False")
        is_dict = isinstance(self.settings, Mapping | None)
        require("settings", self.settings, is_dict, "a dict of fields of Settings")
        overrides = dict(self.settings or {})
        if self.information_weight != 0:
            overrides.setdefault("information_weight", self.information_weight)
        return Request(
            top=self.n_features_to_select,
            seed=self.random_state,
            chains=self.n_chains,
            steps=self.n_steps,
            products=self.compose,
            objective=self.objective,
            max_time=self.max_time,
            overrides=overrides,
            estimator=self.estimator,
            ranking=self.ranking,
            anneal=self.anneal,
            code=Plugins.of(self.moves, self.energies, self.loss),
            n_jobs=self.n_jobs,
            verbose=self.verbose,
        )

    def _needs_classes(self) -> bool:
        return asks_for_subsets(self._request())

    def _search(
        self,
        dataset: Dataset,
        request: Request,
        callback: Callback | None,
        resume: FitProgress | None,
    ) -> Ranking:
        ranking = fit(dataset, request, callback, resume)
        self.dataset_, self.stopped_by_ = dataset, ranking.stopped_by
        self.objective_ = ranking.objective
        self.recipes_ = [chain.recipe for chain in ranking.chains]
        self.n_steps_ = [chain.n_steps for chain in ranking.chains]
        self.ledgers_ = [chain.occupation for chain in ranking.chains]
        self.p_value_, self.found_signal_ = ranking.p_value, ranking.p_value < LEVEL
        if ranking.stopped_by == "interrupt":
            warnings.warn("The fit was interrupted, and rests on the steps so far.", stacklevel=3)
        self.likelihood_ = dataset.target.likelihood
        self.likelihood_reason_ = dataset.likelihood_reason
        for caution in dict.fromkeys((*dataset.warnings, *ranking.cautions)):
            warnings.warn(caution, stacklevel=3)
        self._ranking = replace(
            ranking, posterior=None, chains=(replace(ranking.chains[0], draws=()),)
        )
        self._explaining = self._ranking.explainer(dataset)
        for name in _POSTERIOR_ATTRIBUTES:  # An earlier fit may have left them.
            self.__dict__.pop(name, None)
        if ranking.posterior:
            self._keep_posterior(ranking.posterior, ranking.features)
        return ranking

    def _keep_posterior(self, posterior: Posterior, features: tuple[Feature, ...]) -> None:
        """Set the attributes that are read from the posterior."""
        names = self._input_names()
        places = {name: place for place, name in enumerate(names)}
        keys = {held: tuple(sorted(places[n] for n in held)) for held in posterior.interactions}
        self.interactions_ = {key: posterior.interactions[held] for held, key in keys.items()}
        self.interaction_errors_ = {key: posterior.sets.errors[held] for held, key in keys.items()}
        self.column_probabilities_, self.column_errors_ = (
            np.array([measure.get(name, 0.0) for name in names])
            for measure in (posterior.columns.probabilities, posterior.columns.errors)
        )
        self.column_prior_ = posterior.column_prior
        self.copies_ = {
            tuple(places[name] for name in group): estimate.probability
            for group, estimate in posterior.copies.items()
        }
        self.probabilities_ = np.array([feature.probability for feature in features])
        n_classes = self.dataset_.n_classes
        shape = (len(features), n_classes) if n_classes > 2 else (len(features),)
        self.coefficients_ = np.reshape([feature.effect or () for feature in features], shape)
        self.intervals_ = np.reshape([feature.interval or () for feature in features], (*shape, 2))
        if doubt := posterior.doubt():
            longer = f"n_chains={len(self.n_steps_)}, n_steps={5 * max(self.n_steps_)}"
            advice = f"A run five times as long ({longer}) may settle it."
            warnings.warn(f"{doubt} {advice}", ConvergenceWarning, stacklevel=4)

    def _explainer(self) -> Explainer:
        check_is_fitted(self)
        return self._explaining

    def _encoded(self, X: Any) -> Floats:
        return self._new_columns(X, self._explainer().columns, predicts=True)

    def _forecasts(self, rows: Floats) -> Floats:
        """From the posterior mean of the score, for rows that are `_encoded`."""
        return self._explaining.target.forecasts(self._explaining.mean(rows).T)

    def _keep_features(self, features: tuple[Feature, ...]) -> None:
        self.fitted_features_, self.rules_ = features, [feature.name for feature in features]
        self.features_ = [
            tuple(sorted({self._sources[leaf.column].column for leaf in feature.factors}))
            for feature in features
        ]
        self.weights_ = np.array([feature.weight for feature in features])
