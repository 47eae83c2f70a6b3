"""A table with its screen."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from jumpforest.engine.data.dataset import Dataset
from jumpforest.engine.features.groups import independent_part
from jumpforest.engine.features.table import FeatureTable
from jumpforest.engine.screening.recoding import screen_for_subsets
from jumpforest.engine.screening.screen import Screen


@dataclass(frozen=True, eq=False)
class Problem:
    """What a chain runs on."""

    dataset: Dataset
    screen: Screen

    @staticmethod
    def of(dataset: Dataset) -> "Problem":
        return Problem(dataset, Screen(FeatureTable(dataset.X, dataset.strata)))

    def under(self, objective: str, overrides: Mapping[str, Any]) -> "Problem":
        """As the chains of `objective` take it."""
        if objective != "subsets":
            return self
        robust = overrides.get("robust_coding", True)
        screen = screen_for_subsets(self.dataset, robust, self.screen)
        return Problem(independent_part(self.dataset), screen)
