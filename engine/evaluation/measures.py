"""The measures of error, which are defined beside the kinds of target."""

from jumpforest.engine.targets.measures import (
    auc,
    balanced_errors,
    brier_scores,
    gain_p,
    has_rare_class,
    rank_correlation_p,
    standard_errors,
)

__all__ = [
    "auc",
    "balanced_errors",
    "brier_scores",
    "gain_p",
    "has_rare_class",
    "rank_correlation_p",
    "standard_errors",
]
