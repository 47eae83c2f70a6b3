"""What is asked of a search, by `select_features`, the app, the command or an estimator."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier

from jumpforest.engine.forest.objectives.kinds import OBJECTIVES
from jumpforest.engine.forest.plugins.bundle import NO_PLUGINS, Plugins
from jumpforest.engine.forest.settings import Settings, field_values
from jumpforest.engine.forest.subsets.losses.named import loss_types

SAVED = (
    "top", "seed", "folds", "chains", "steps", "products", "objective", "settings", "max_time",
    "plugins",
)  # fmt: skip
"""The fields that a selection may set. A saved result holds them, under these names."""
LIMITS = {
    "top": (1, 1000),
    "seed": (0, 2**32 - 1),
    "folds": (2, 20),
    "chains": (1, 64),
    "steps": (1, 10**9),
}
"""Those of a selection. An estimator has none."""

_OBJECTIVES = ("auto", *OBJECTIVES)
_LOSSES = ("auto", *loss_types())
_RANKINGS = ("auto", "greedy", "weight", "occupation")


@dataclass(frozen=True, kw_only=True)
class Request:
    """A count that is None is left to the fit. What a fit decides from the data is its `Plan`."""

    top: int | None = 10
    seed: Any = 0
    """A whole number, or an estimator's `random_state`."""
    folds: int = 5
    chains: int | None = None
    steps: int | None = None
    products: bool = True
    objective: str = "auto"
    settings: Settings | None = None
    """Those of every chain, in place of the ones chosen from the data."""
    max_time: float | None = None
    plugins: tuple[str, ...] = ()
    """The names of the user's moves, energies and loss."""

    # Only the estimators set these.
    overrides: Mapping[str, Any] = field(default_factory=dict)
    """Some fields of `Settings`. The others are still chosen from the data."""
    estimator: Any = "auto"
    ranking: str = "auto"
    anneal: bool = False
    default_top: int | None = None
    """The number of features, where `top` is None and folds would otherwise have to choose it."""
    with_curve: bool = False
    """Find the error of each number of features in folds, even if the fit has no need of it."""

    # How it is run. Two requests that differ only in these are the same.
    code: Plugins = field(default=NO_PLUGINS, repr=False, compare=False)
    """The plug-ins themselves."""
    n_jobs: int | None = field(default=None, repr=False, compare=False)
    verbose: bool | None = field(default=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "plugins", tuple(self.plugins))
        for name, is_valid, wanted in (
            ("objective", self.objective in _OBJECTIVES, f"one of {_OBJECTIVES}"),
            ("settings", isinstance(self.settings, Settings | None), "a Settings or None"),
            ("max_time", _is_time_limit(self.max_time), "None or a positive number of seconds"),
            ("estimator", _is_loss(self.estimator), f"a classifier or one of {_LOSSES}"),
            ("ranking", self.ranking in _RANKINGS, f"one of {_RANKINGS}"),
            ("anneal", is_flag(self.anneal), "True or False"),
            ("n_jobs", _is_jobs(self.n_jobs), "None, a number of workers, or -1 for all cores"),
        ):
            require(name, getattr(self, name), is_valid, wanted)
        if self.settings and self.objective not in ("auto", self.settings.objective):
            raise ValueError(f"objective is {self.objective!r}, but the settings have another.")
        known = {each.name for each in fields(Settings)}
        if unknown := [name for name in self.overrides if name not in known]:
            raise ValueError(f"settings names {unknown}, but Settings has only {sorted(known)}.")
        if self.overrides:
            Settings(**self.overrides)  # It checks their values.

    def check_limits(self) -> None:
        """Raise a ValueError unless a selection can take these counts."""
        for name, (low, high) in LIMITS.items():
            value = getattr(self, name)
            is_open = value is None and name in ("chains", "steps")
            is_within = isinstance(value, Integral) and low <= int(value) <= high
            require(name, value, is_open or is_within, f"a whole number from {low} to {high}")

    @property
    def fixed(self) -> dict[str, Any]:
        """The fields of `Settings` that are not to be chosen from the data."""
        if self.settings is None:
            return dict(self.overrides)
        values = field_values(self.settings)
        return values if self.products else values | {"max_leaves": 1}

    @property
    def named_objective(self) -> str:
        """The objective of the settings if they have one, or else `objective`."""
        return str(self.fixed.get("objective", self.objective))

    @property
    def rewards_information(self) -> bool:
        return bool(self.fixed.get("information_weight"))

    @property
    def loss_name(self) -> str:
        """The name of a built-in loss, or "auto"."""
        named = self.estimator if isinstance(self.estimator, str) else "auto"
        return str(self.fixed.get("loss", named))

    @cached_property
    def classifier(self) -> Any:
        """A copy of the user's scikit-learn classifier, if one takes the place of a named loss."""
        return None if isinstance(self.estimator, str) else clone(self.estimator)


def require(name: str, value: object, is_valid: bool, wanted: str) -> None:
    if not is_valid:
        raise ValueError(f"{name} must be {wanted}, not {value!r}.")


def is_count(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) > 0


def is_flag(value: object) -> bool:
    return isinstance(value, bool | np.bool_)


def _is_time_limit(value: object) -> bool:
    return value is None or (isinstance(value, Real) and float(value) > 0)


def _is_jobs(value: object) -> bool:
    return value is None or (isinstance(value, Integral) and int(value) != 0)


def _is_loss(estimator: object) -> bool:
    if isinstance(estimator, str):
        return estimator in _LOSSES
    is_instance = hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type)
    return is_instance and bool(is_classifier(estimator))
