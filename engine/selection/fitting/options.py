"""What a user can fix about a fit."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier

from jumpforest.engine.forest.objectives.kinds import OBJECTIVES
from jumpforest.engine.forest.plugins.bundle import Plugins
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.forest.subsets.losses.named import loss_types

OBJECTIVE_NAMES = ("auto", *OBJECTIVES)
_LOSS_NAMES = ("auto", *loss_types())
_RANKINGS = ("auto", "greedy", "weight", "occupation")


@dataclass(frozen=True, kw_only=True)
class FitOptions:
    """The parameters of `JumpDiffusionSelector`, under its names, and checked.

    A fit reads them and never rewrites them. What it decides from the data is in its `Plan`.
    """

    n_features_to_select: int | None = None
    objective: str = "auto"
    estimator: Any = "auto"
    compose: bool = True
    ranking: str = "auto"
    information_weight: float = 0.0
    anneal: bool = False
    n_chains: int | None = None
    n_steps: int | None = None
    settings: Mapping[str, Any] | None = None
    moves: Any = None
    energies: Any = None
    loss: Any = None
    max_time: float | None = None
    verbose: bool | None = False
    n_jobs: int | None = None
    random_state: Any = None

    default_count: int | None = field(default=None, repr=False)
    """The number of features, where it is open and folds would otherwise have to choose it."""
    with_curve: bool = field(default=False, repr=False)
    """Find the error of each number of features in folds, even if the fit has no need of it."""

    def __post_init__(self) -> None:
        def require(name: str, is_valid: bool, wanted: str) -> None:
            if not is_valid:
                raise ValueError(f"{name} must be {wanted}, not {getattr(self, name)!r}.")

        for name in ("n_chains", "n_steps", "n_features_to_select"):
            value = getattr(self, name)
            require(name, value is None or is_count(value), "None or a positive whole number")
        for name in ("compose", "anneal"):
            require(name, isinstance(getattr(self, name), bool | np.bool_), "True or False")
        require("estimator", _is_loss(self.estimator), f"a classifier or one of {_LOSS_NAMES}")
        require("objective", self.objective in OBJECTIVE_NAMES, f"one of {OBJECTIVE_NAMES}")
        require("ranking", self.ranking in _RANKINGS, f"one of {_RANKINGS}")
        seconds: object = self.max_time
        is_budget = isinstance(seconds, Real) and float(seconds) > 0
        require("max_time", seconds is None or is_budget, "None or a positive number of seconds")
        jobs: object = self.n_jobs
        is_jobs = isinstance(jobs, Integral) and int(jobs) != 0
        require("n_jobs", jobs is None or is_jobs, "None, a number of workers, or -1 for all cores")
        given: object = self.settings
        require("settings", isinstance(given, Mapping | None), "a dict of fields of Settings")
        known = {field.name for field in fields(Settings)}
        if unknown := [name for name in self.settings or {} if name not in known]:
            raise ValueError(f"settings names {unknown}, but Settings has only {sorted(known)}.")
        Settings(**self.overrides)

    @property
    def overrides(self) -> dict[str, Any]:
        """The fields of `Settings` that replace those chosen from the data."""
        return {"information_weight": self.information_weight, **(self.settings or {})}

    @property
    def rewards_information(self) -> bool:
        """The reward favours products whatever the labels, and only the weights show that."""
        return bool(self.overrides["information_weight"] > 0)

    @property
    def loss_name(self) -> str:
        """That of a built-in loss, or "auto"."""
        named = self.estimator if isinstance(self.estimator, str) else "auto"
        return str(self.overrides.get("loss", named))

    @cached_property
    def classifier(self) -> Any:
        """A copy of the user's scikit-learn classifier, if one takes the place of a named loss."""
        return None if isinstance(self.estimator, str) else clone(self.estimator)

    @cached_property
    def plugins(self) -> Plugins:
        return Plugins.of(self.moves, self.energies, self.loss)


def is_count(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) > 0


def _is_loss(estimator: object) -> bool:
    if isinstance(estimator, str):
        return estimator in _LOSS_NAMES
    is_instance = hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type)
    return is_instance and bool(is_classifier(estimator))
