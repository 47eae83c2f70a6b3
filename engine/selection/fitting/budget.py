"""What the evidence's chains cost, in seconds of a typical core.

The cost is reckoned from the sizes of the table and the forest, and never from the clock, so a
seed gives the same fit on a slow machine as on a fast one.
"""

from dataclasses import dataclass
from functools import cached_property

from jumpforest.engine.forest.features.groups import varies_within_groups
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.tables.dataset import Dataset

_MICROSECOND = 1e-6
_BUDGET_SECONDS, _BUDGET_ROWS = 3.8, 3000
"""For all the chains of a fit. Beyond these rows it grows as their square root."""


@dataclass(frozen=True)
class Costs:
    dataset: Dataset
    n_trees: float

    @cached_property
    def _has_intercepts(self) -> bool:
        """Other groups only weigh their rows, which costs nothing."""
        return varies_within_groups(self.dataset)

    @property
    def local_jump(self) -> float:
        """A feature's products with the others. Beyond a normal likelihood, also some refits."""
        cells, target = len(self.dataset.y) * self.n_trees, self.dataset.target
        n_rows, has_groups = len(target.y), self._has_intercepts
        if target.is_quadratic:
            pooling = 2e-3 * n_rows if has_groups else 0.0
            return (2 + 0.02 * self.n_trees + 5e-5 * cells + pooling) * _MICROSECOND
        each = 3.5 + 2.7e-4 * cells * (1 + (self.n_trees / 55) ** 2)
        if has_groups or not target.class_names:  # Then the likelihood is NumPy's.
            each += (20 + 0.01 * n_rows) * (4 if has_groups or target.plugin else 1)
        return len(target.response_names) * each * _MICROSECOND

    @property
    def informed_jump(self) -> float:
        scoring = min(self.dataset.X.shape[1], 2000)
        return (100 + 2 * self.n_trees + scoring) * _MICROSECOND + 4 * self.local_jump

    def affordable_steps(self, settings: Settings) -> int:
        """The steps that the budget allows, in all the chains together."""
        jumps = self.informed_jump + settings.local_ratio * self.local_jump
        diffusion = (500 + 20 * self.n_trees) * _MICROSECOND + 6 * self.local_jump
        step = diffusion + settings.jump_rate * settings.step_size * jumps
        return int(_BUDGET_SECONDS * max(1, len(self.dataset.y) / _BUDGET_ROWS) ** 0.5 / step)
