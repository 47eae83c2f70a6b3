"""What it takes to repeat a run."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from numbers import Integral
from typing import Any

from jumpforest.engine.errors import DataError
from jumpforest.engine.forest.chain.chain import Chain
from jumpforest.engine.forest.chain.events import Step
from jumpforest.engine.forest.plugins.bundle import NO_PLUGINS, MoveKind, Plugins
from jumpforest.engine.forest.plugins.missing import Missing, needs_code
from jumpforest.engine.forest.screening.screen import Screen
from jumpforest.engine.forest.settings import Settings, changed_values
from jumpforest.engine.tables.dataset import Dataset, in_name_order


@dataclass(frozen=True)
class Recipe:
    """A seed, the first settings, and each later change with the number of steps before it."""

    seed: int
    settings: Settings
    changes: tuple[tuple[int, Settings], ...] = ()
    classifier: Any = None
    """A scikit-learn classifier whose loss replaces the one that the settings name."""
    plugins: Plugins = NO_PLUGINS
    by_name: bool = False
    """Whether it takes a file's columns in the order of their names, as a selection does."""

    def __post_init__(self) -> None:
        fitted = self.plugins.fitted  # A plug-in's odds are among the settings, like any move's.
        object.__setattr__(self, "settings", fitted(self.settings))
        object.__setattr__(self, "changes", tuple((n, fitted(s)) for n, s in self.changes))

    @staticmethod
    def of(chain: Chain) -> "Recipe":
        """What repeats a chain from its first step, unless a state of another was assigned."""
        if not isinstance(chain._seed, Integral):
            raise ValueError("To be replayed, a chain needs a whole number as its seed.")
        first = chain._settings_from[0]
        recipe = Recipe(int(chain._seed), first, (), chain._classifier, chain._plugins)
        return recipe.with_changes(chain._settings_from.items())

    def table(self, dataset: Dataset) -> Dataset:
        """The data set as this run takes it."""
        return in_name_order(dataset) if self.by_name else dataset

    @cached_property
    def differences(self) -> dict[int, dict[str, Any]]:
        """At the step of each change, the settings that it gives new values."""
        pairs = pairwise([(0, self.settings), *self.changes])
        return {step: changed_values(before, after) for (_, before), (step, after) in pairs}

    def move_types(self) -> list[MoveKind]:
        """The kinds of move of this run, in their order on screen."""
        return self.plugins.move_types(self.settings.objective)

    def missing(self, dataset: Dataset) -> list[str]:
        """The names of the user's code that a saved run needs, and that is not loaded."""
        own = self.plugins
        parts = *own.moves, *own.energies, own.loss, self.classifier, dataset.likelihood
        return [part.needed for part in parts if isinstance(part, Missing)]

    def start(self, dataset: Dataset, screen: Screen | None = None) -> "RecipeChain":
        """The run, before its first step."""
        if missing := self.missing(dataset):
            raise DataError(needs_code(missing))
        table = self.table(dataset)
        return RecipeChain(table, self, screen if table is dataset else None)

    def settings_after(self, n_steps: int) -> Settings:
        """The settings of the step that follows `n_steps` steps."""
        n_made = bisect_right(self.changes, n_steps, key=lambda change: change[0])
        return self.changes[n_made - 1][1] if n_made else self.settings

    def with_change(self, n_steps: int, settings: Settings) -> "Recipe":
        """The same first `n_steps` steps, and `settings` from then on."""
        return self.with_changes([(n_steps, settings)])

    def with_changes(self, later: Iterable[tuple[int, Settings]]) -> "Recipe":
        """As `with_change`, for each in turn."""
        first, changes = self.settings, list(self.changes)
        for n_steps, given in later:
            settings = self.plugins.fitted(given)
            while changes and changes[-1][0] >= n_steps:
                changes.pop()
            if n_steps == 0:
                first = settings
            elif settings != (changes[-1][1] if changes else first):
                changes.append((n_steps, settings))
        return replace(self, settings=first, changes=tuple(changes))


class RecipeChain(Chain):
    """A chain that takes each change of its `recipe` at its step, also after a `state` is assigned.

    The recipe may be replaced by one that agrees with it on the steps so far.
    """

    def __init__(self, dataset: Dataset, recipe: Recipe, screen: Screen | None = None) -> None:
        own = recipe.plugins.under(recipe.settings.objective)
        super().__init__(
            dataset,
            recipe.settings,
            seed=recipe.seed,
            moves=own.moves,
            energies=own.energies,
            loss=recipe.classifier if own.loss is None else own.loss,
            screen=screen,
        )
        self.recipe, self._last_taken = recipe, recipe.settings

    def step(self) -> Step:
        self._take_changes()
        return super().step()

    def _take_changes(self) -> None:
        due = self.recipe.settings_after(self.n_steps)
        if due is not self._last_taken:  # Settings assigned by hand hold until the next change.
            self.settings = self._last_taken = due
