"""What the estimators share: their parameters, their input, and the search."""

import warnings
from collections.abc import Mapping
from dataclasses import fields, replace
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from jumpforest.engine.arrays import Floats
from jumpforest.engine.chain.chain import Chain
from jumpforest.engine.chain.plugins.bundle import Plugins
from jumpforest.engine.data.dataset import Dataset
from jumpforest.engine.estimators.inputs import TableEstimator
from jumpforest.engine.evaluation.significance import LEVEL
from jumpforest.engine.features.leaves import Feature
from jumpforest.engine.fitting.fit import search
from jumpforest.engine.fitting.options import FitOptions
from jumpforest.engine.fitting.ranking import Ranking
from jumpforest.engine.fitting.scheduler import Callback, FitProgress, one_thread
from jumpforest.engine.objectives.subsets.losses.named import loss_types
from jumpforest.engine.posterior.draws import Posterior
from jumpforest.engine.posterior.mean import Vote
from jumpforest.engine.settings import Settings

LOSS_NAMES = ("auto", *loss_types())
_OBJECTIVES = "auto", "subsets", "evidence"
_TASKS = "auto", "classification", "regression"
_EVIDENCE_ATTRIBUTES = (
    "interactions_", "column_probabilities_", "probabilities_", "coefficients_", "intervals_",
)  # fmt: skip


class ChainEstimator(TableEstimator):
    _COUNTS: ClassVar[tuple[str, ...]] = ("n_chains",)
    _OPTIONAL_COUNTS: ClassVar[tuple[str, ...]] = ("n_steps",)

    objective: str
    estimator: Any
    compose: bool
    information_weight: float
    anneal: bool
    n_chains: int
    n_steps: int | None
    settings: Mapping[str, Any] | None
    moves: Any
    energies: Any
    loss: Any
    max_time: float | None
    verbose: bool | None
    n_jobs: int | None
    random_state: Any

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

    def _options(self, n_features: int | None = None, ranking: str = "auto") -> FitOptions:
        is_named, overrides = isinstance(self.estimator, str), self._overrides()
        return FitOptions(
            n_features=n_features,
            objective=self.objective,
            loss=overrides.pop("loss", self.estimator if is_named else "auto"),
            classifier=None if is_named else clone(self.estimator),
            plugins=Plugins.of(self.moves, self.energies, self.loss),
            ranking=ranking,
            # Programs from before there was a choice of objective count on some feature.
            may_be_empty=self.objective == "evidence",
            overrides=overrides,
            compose=self.compose,
            anneal=self.anneal,
            n_chains=self.n_chains,
            n_steps=self.n_steps,
            max_time=self.max_time,
            verbose=self.verbose,
            n_jobs=self.n_jobs,
            random_state=self.random_state,
        )

    def _search(
        self,
        dataset: Dataset,
        options: FitOptions,
        callback: Callback | None,
        resume: FitProgress | None,
    ) -> Ranking:
        ranking = search(dataset, options, callback, resume)
        self.dataset_, self.stopped_by_ = dataset, ranking.stopped_by
        self.objective_ = ranking.objective
        self.recipes_ = [chain.recipe for chain in ranking.courses]
        self.n_steps_ = [chain.n_steps for chain in ranking.courses]
        self.ledgers_ = [chain.ledger for chain in ranking.courses]
        self.p_value_, self.found_signal_ = ranking.p_value, ranking.p_value < LEVEL
        if ranking.stopped_by == "interrupt":
            warnings.warn("The fit was interrupted, and rests on the steps so far.", stacklevel=3)
        for name in _EVIDENCE_ATTRIBUTES:  # An earlier fit may have left them.
            self.__dict__.pop(name, None)
        if ranking.objective == "evidence":
            self._keep_posterior(Posterior(dataset, ranking.courses), ranking.features)
        return ranking

    def _keep_posterior(self, posterior: Posterior, features: tuple[Feature, ...]) -> None:
        names = self._input_names()
        places = {name: place for place, name in enumerate(names)}
        self.interactions_ = {
            tuple(sorted(places[name] for name in held)): probability
            for held, probability in posterior.sets.items()
        }
        self.column_probabilities_ = np.array([posterior.columns.get(name, 0.0) for name in names])
        self.probabilities_ = np.array([feature.probability for feature in features])
        n_classes = self.dataset_.n_classes
        shape = (len(features), n_classes) if n_classes > 2 else (len(features),)
        self.coefficients_ = np.reshape([feature.effect or () for feature in features], shape)
        self.intervals_ = np.reshape([feature.interval or () for feature in features], (*shape, 2))
        if doubt := posterior.disagreement():
            advice = "Raise n_steps or n_chains."
            warnings.warn(f"{doubt} {advice}", ConvergenceWarning, stacklevel=4)

    def _keep_vote(self, ranking: Ranking) -> None:
        self._keep_features(ranking.features)
        with one_thread():
            self._vote = Vote.of(Posterior(self.dataset_, ranking.courses))

    def _vote_on(self, X: Any) -> tuple[Vote, Floats]:
        check_is_fitted(self)
        features, columns = self._new_rows(X, self._vote.features)
        return replace(self._vote, features=features), columns

    def _overrides(self) -> dict[str, Any]:
        return {"information_weight": self.information_weight, **(self.settings or {})}

    def _keep_features(self, features: tuple[Feature, ...]) -> None:
        self.fitted_features_, self.rules_ = features, [feature.name for feature in features]
        self.features_ = [
            tuple(sorted({self._sources[leaf.column].column for leaf in feature.factors}))
            for feature in features
        ]
        self.weights_ = np.array([feature.weight for feature in features])

    def _check_parameters(self) -> None:
        def require(name: str, is_valid: bool, wanted: str) -> None:
            if not is_valid:
                raise ValueError(f"{name} must be {wanted}, not {getattr(self, name)!r}.")

        for name in self._COUNTS:
            require(name, _is_count(getattr(self, name)), "a positive whole number")
        for name in self._OPTIONAL_COUNTS:
            value = getattr(self, name)
            require(name, value is None or _is_count(value), "None or a positive whole number")
        for name in ("compose", "anneal"):
            require(name, isinstance(getattr(self, name), bool | np.bool_), "True or False")
        require("estimator", _is_loss(self.estimator), f"a classifier or one of {LOSS_NAMES}")
        seconds: object = self.max_time
        is_budget = isinstance(seconds, Real) and float(seconds) > 0
        require("max_time", seconds is None or is_budget, "None or a positive number of seconds")
        overrides: object = {} if self.settings is None else self.settings
        require("settings", isinstance(overrides, Mapping), "a dict of fields of Settings")
        known = {field.name for field in fields(Settings)}
        if unknown := [name for name in self.settings or {} if name not in known]:
            raise ValueError(f"settings names {unknown}, but Settings has only {sorted(known)}.")
        require("objective", self.objective in _OBJECTIVES, f"one of {_OBJECTIVES}")
        require("task", self.task in _TASKS, f"one of {_TASKS}")
        Settings(**self._overrides())


def _is_count(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) > 0


def _is_loss(estimator: object) -> bool:
    if isinstance(estimator, str):
        return estimator in LOSS_NAMES
    is_instance = hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type)
    return is_instance and bool(is_classifier(estimator))
