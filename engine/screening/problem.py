"""A table with its screen."""

from dataclasses import dataclass

from jumpforest.engine.data.dataset import Dataset
from jumpforest.engine.features.table import FeatureTable
from jumpforest.engine.screening.screen import Screen


@dataclass(frozen=True, eq=False)
class Problem:
    """What a chain runs on."""

    dataset: Dataset
    screen: Screen

    @staticmethod
    def of(dataset: Dataset) -> "Problem":
        return Problem(dataset, Screen(FeatureTable(dataset.X, dataset.strata)))
