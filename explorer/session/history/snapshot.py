"""What a snapshot of our own chain has beside the record: its table, settings and trees."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.density.tracker import Marginals
from jumpforest.engine.forest.analysis.balance import Balance
from jumpforest.engine.forest.analysis.data_picture import DataPicture
from jumpforest.engine.forest.analysis.exact_law import LawComparison
from jumpforest.engine.forest.analysis.explain import ValuesByClass
from jumpforest.engine.forest.analysis.live_fit import leading_columns
from jumpforest.engine.forest.analysis.warnings import ChainWarning, find_warnings
from jumpforest.engine.forest.chain.driver import Branch
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.forest.features.axes import input_columns
from jumpforest.engine.forest.features.trees import Tree
from jumpforest.engine.forest.features.typed import TypedFeature
from jumpforest.engine.forest.objectives.kinds import objective_of
from jumpforest.engine.forest.plugins.bundle import MoveKind
from jumpforest.engine.forest.plugins.missing import MissingLikelihood
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.forest.subsets.diffusion import longest_step
from jumpforest.engine.runs.curves import Curves
from jumpforest.engine.runs.events import RecordedJump
from jumpforest.engine.runs.layout import MoveInfo
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.explorer.session.history.names import Names, symbol_of
from jumpforest.explorer.session.history.standings import N_RANKED, Standings
from jumpforest.explorer.session.history.trajectory import (
    Trajectory,
    choose_corners,
    trace_trajectory,
)
from jumpforest.explorer.session.snapshot import RunSnapshot

_DRAWS_FOR_COLUMNS = 12
"""The Fit view's leading columns are chosen from so many, and would flicker with one."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Snapshot(RunSnapshot):
    dataset: Dataset
    names: Names
    run: Branch
    """All of it, also the steps after the one on screen."""
    standings: Standings
    marginals: Marginals
    picture: DataPicture
    values: ValuesByClass | None
    """Of the selected tree."""
    exact_law: LawComparison | str
    """The exact law, or why it is not known."""
    balances: list[Balance] | None
    """Of each move with its reverse; None unless the law is known and they were asked for."""
    fit_along: Callable[[tuple[str, ...]], Curves]
    """Given one or two input columns. Like the next, it does its work only if a view asks."""
    prior_of_sizes: Callable[[], Floats]

    @property
    def tables(self) -> frozenset[str]:
        places = {"places"} if objective_of(self.settings).has_rules else set()
        return self.record.tables | {"curves", "forest"} | places

    @property
    def title(self) -> str:
        return self.dataset.name

    @property
    def recipe(self) -> Recipe:
        return self.run.recipe

    @property
    def settings(self) -> Settings:
        return self.recipe.settings_after(self.record.last)

    @property
    def fresh_recipe(self) -> Recipe:
        """A run with the present settings from its first step."""
        return self.recipe.with_change(0, self.settings)

    @property
    def next_step_size(self) -> float:
        """α of the next step, after any decay and shortening."""
        scheduled = self.settings.scheduled_step(self.record.last)
        if not objective_of(self.settings).uses_loss:
            return scheduled
        return min(scheduled, longest_step(self.settings, len(self.now.components)))

    @cached_property
    def moves(self) -> list[MoveKind]:
        """The kinds of move that this run has."""
        return self.recipe.move_types()

    @property
    def ranking(self) -> tuple[Tree, ...]:
        """The heaviest trees at this step. Each keeps its recent place, so that few move."""
        weights, lately = self.now.heaviest, self.standings.ranking
        heaviest = sorted(weights, key=lambda t: (-weights[t], t not in lately))[:N_RANKED]
        newcomers = (tree for tree in heaviest if tree not in lately)
        placed = [tree if tree in heaviest else next(newcomers, None) for tree in lately]
        return (*filter(None, placed), *newcomers)

    @cached_property
    def trajectory(self) -> Trajectory:
        corners = choose_corners(self.standings.corners, self.focus.pinned)
        return trace_trajectory(self.record, corners)

    @property
    def latest(self) -> list[RecordedJump]:
        """The last two accepted jumps, newest first."""
        places = np.flatnonzero(self.record.jumps["accepted"])[:-3:-1]
        return [self.record.proposal(place) for place in places.tolist()]

    @cached_property
    def stacked_weights(self) -> tuple[Ints, Floats]:
        """Steps, and the levels between the bands: 0, their running sums, 1 or if no tree 0."""
        steps, weights = self.timeline.weights(self.standings.bands)
        totals = np.maximum(self.timeline.sizes[-len(steps) :] > 0, weights.sum(axis=0))
        return steps, np.vstack([np.zeros(len(steps)), weights.cumsum(axis=0), totals])

    @property
    def losses(self) -> tuple[Ints, Floats]:
        """Steps and mean losses. With the data off nothing is scored, so those steps have none."""
        steps, losses = self.timeline.means("loss")
        is_scored = [self.recipe.settings_after(step - 1).use_data for step in steps.tolist()]
        return steps[np.array(is_scored, bool)], losses[np.array(is_scored, bool)]

    @property
    def sampling_after(self) -> int:
        return max(self.settled_at, self.settings.steps_before_sampling)

    @cached_property
    def changes(self) -> tuple[tuple[int, tuple[str, ...]], ...]:
        names = dict.fromkeys(self.focus.bandwidth_changes, tuple[str, ...](["bandwidth"]))
        for step, values in self.recipe.differences.items():
            names[step] = (*values, *names.get(step, ()))
        return tuple(item for item in sorted(names.items()) if item[0] <= self.record.last)

    @property
    def is_about_sizes(self) -> bool:
        return objective_of(self.settings).has_posterior

    @property
    def lanes(self) -> tuple[MoveInfo, ...]:
        settings, odds = self.settings, self.settings.odds_by_move
        idle = {
            kind.name
            for kind in self.moves
            if not odds.get(kind.name, 1) or (isinstance(kind, type) and kind.obstacle(settings))
        }
        moves = self.record.layout.moves
        return tuple(move for move in moves if move.name not in idle) or moves

    @property
    def why_no_jumps(self) -> str:
        if not self.settings.has_jumps:
            return "Jumps are off: only the weights move"
        if self.record.last < self.settings.first_jump_step:
            return f"Jumps start at step {self.settings.first_jump_step}"
        return super().why_no_jumps

    @cached_property
    def warnings(self) -> list[ChainWarning]:
        recipe, record = self.recipe, self.record
        since = max((step for step, _ in recipe.changes if step <= record.last), default=0)
        return list(find_warnings(self.settings, record, since, self.dataset, recipe.plugins))

    def typed(self, text: str) -> TypedFeature:
        """A feature that this run could hold. Otherwise it raises a ValueError that says why."""
        return TypedFeature.of(text, self.dataset, has_rules=objective_of(self.settings).has_rules)

    def name(self, component: Tree) -> str:
        return self.names.tree(component)

    def symbol(self, names: Sequence[str]) -> str:
        return symbol_of(names)

    def size_prior(self) -> Floats:
        return self.prior_of_sizes()

    def curves(self, columns: tuple[int, ...]) -> Curves | str:
        if isinstance(likelihood := self.dataset.likelihood, MissingLikelihood):
            return f"The fit needs the likelihood “{likelihood.name}”, which is not loaded"
        names = input_columns(self.dataset)
        if chosen := [names[place] for place in columns if place < len(names)]:
            return self.fit_along(tuple(dict.fromkeys(chosen))[:2])
        if len(names) <= 2:
            return self.fit_along(tuple(names))
        rows = self.record.evenly(self.sampling_after, _DRAWS_FOR_COLUMNS).tolist()
        draws = [self.record.draw(row) for row in rows] or [self.now]
        return self.fit_along(leading_columns(self.dataset, draws))
