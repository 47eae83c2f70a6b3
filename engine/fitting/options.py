"""What a user can fix about a fit."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from jumpforest.engine.chain.plugins.bundle import NO_PLUGINS, Plugins


@dataclass(frozen=True, kw_only=True)
class FitOptions:
    """The estimators' parameters, checked. Whatever is left open is chosen from the data."""

    n_features: int | None = None
    objective: str = "auto"
    loss: str = "auto"
    classifier: Any = None
    """A scikit-learn classifier, in place of a named loss."""
    plugins: Plugins = NO_PLUGINS
    compose: bool = True
    ranking: str = "auto"
    """As the selector's. "auto" is "greedy", but "weight" for the paper's chain with plug-ins."""
    with_curve: bool = False
    """Under the evidence, also find the error of each number of features, in folds."""
    may_be_empty: bool = False
    """Under the evidence, select nothing if nothing is more likely than not."""
    anneal: bool = False
    n_chains: int = 2
    n_steps: int | None = None
    overrides: Mapping[str, Any] = field(default_factory=dict)
    """Fields of `Settings` that replace the defaults."""
    max_time: float | None = None
    verbose: bool | None = False
    n_jobs: int | None = None
    random_state: Any = None
