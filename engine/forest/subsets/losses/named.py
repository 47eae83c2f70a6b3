"""The losses by name."""

from typing import Any

from jumpforest.engine.forest.features.table import FeatureTable
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.forest.subsets.losses.base import NamedLoss
from jumpforest.engine.forest.subsets.losses.black_box import BlackBoxLoss
from jumpforest.engine.registry import LOSSES


def loss_types() -> dict[str, type[NamedLoss]]:
    """The compiled ones first."""
    return dict(sorted(LOSSES.items(), key=lambda item: not item[1].is_compiled))


def named_loss(table: FeatureTable, settings: Settings, classifier: Any = None) -> NamedLoss:
    """A scikit-learn `classifier` replaces the one that the settings name."""
    if classifier is None:
        return loss_types()[settings.loss](table, settings)
    return BlackBoxLoss(table, settings, classifier)


def compiled_losses() -> list[str]:
    return [name for name, kind in loss_types().items() if kind.is_compiled]
