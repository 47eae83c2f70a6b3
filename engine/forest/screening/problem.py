"""A table with its screen."""

from dataclasses import dataclass

from jumpforest.engine.forest.features.table import FeatureTable
from jumpforest.engine.forest.screening.screen import Screen
from jumpforest.engine.tables.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Problem:
    """What a chain runs on."""

    dataset: Dataset
    screen: Screen

    @staticmethod
    def of(dataset: Dataset) -> "Problem":
        return Problem(dataset, Screen(FeatureTable(dataset.X, dataset.strata)))
