"""One moment of a run, in the form that views draw. Nothing in a snapshot changes later."""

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
from jumpforest.engine.forest.analysis.history.breakpoints import Stop
from jumpforest.engine.forest.analysis.history.draws import Draw
from jumpforest.engine.forest.analysis.history.steps import JumpSummary, StepSummary
from jumpforest.engine.forest.analysis.history.trace import Trace
from jumpforest.engine.forest.analysis.live_fit import LiveFit
from jumpforest.engine.forest.analysis.warnings import ChainWarning, find_warnings
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.forest.features.trees import Tree
from jumpforest.engine.forest.plugins.bundle import MoveKind
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.explorer.session.history.names import Names
from jumpforest.explorer.session.history.standings import N_RANKED
from jumpforest.explorer.session.history.summary import Summary
from jumpforest.explorer.session.history.trajectory import Trajectory


@dataclass(frozen=True, eq=False)
class Timeline:
    """A trace as arrays, with the means over each stretch."""

    steps: Ints
    sizes: Ints
    losses: Floats
    weights: Floats
    """Of the trees asked for, shape (n_trees, n_stretches). A very light tree shows as zero."""

    @staticmethod
    def of(trace: Trace, trees: Sequence[Tree] = ()) -> "Timeline":
        stretches = trace.stretches
        lengths = np.array([stretch.n_steps for stretch in stretches])
        totals = [[stretch.weights.get(tree, 0.0) for stretch in stretches] for tree in trees]
        return Timeline(
            steps=np.array([stretch.last for stretch in stretches], dtype=np.int64),
            sizes=np.array([stretch.size for stretch in stretches], dtype=np.int64),
            losses=np.array([stretch.loss for stretch in stretches]) / lengths,
            weights=np.reshape(totals, (len(trees), len(stretches))) / lengths,
        )


@dataclass(frozen=True, eq=False)
class Zoom:
    """|F| after every step of a part of the run."""

    steps: Ints
    sizes: Ints
    chosen: tuple[int, int] | None
    """The part that the user chose, or None when it follows the last steps."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    dataset: Dataset
    names: Names
    recipe: Recipe
    window: tuple[StepSummary, ...]
    summary: Summary
    furthest: int
    next_step_size: float
    """α of the next step, after any decay and shortening."""
    first_size: int
    ghost: Trace | None
    trajectory: Trajectory
    zoom: Zoom
    marginals: Marginals
    picture: DataPicture
    pinned: tuple[Tree, ...]
    selected: Tree | None
    stop: Stop | None
    """The breakpoint that paused the run at this step, if one did."""
    values: ValuesByClass | None
    """Of the selected tree."""
    exact_law: LawComparison | str
    """The exact law, or why it is not known."""
    balances: list[Balance] | None
    """Of each move with its reverse; None unless the law is known and they were asked for."""
    bandwidth: float
    bandwidth_changes: tuple[int, ...]
    draw: Draw
    """The present state."""
    fit_along: Callable[[tuple[str, ...]], LiveFit]
    """Given one or two input columns. Like the next, it does its work only if a view asks."""
    size_prior: Callable[[], Floats]

    @property
    def now(self) -> StepSummary:
        return self.window[-1]

    @property
    def settings(self) -> Settings:
        return self.recipe.settings_after(self.now.number)

    @property
    def fresh_recipe(self) -> Recipe:
        """A run with the present settings from its first step."""
        return self.recipe.with_change(0, self.settings)

    @cached_property
    def moves(self) -> list[MoveKind]:
        """The kinds of move that this run has."""
        return self.recipe.move_types()

    @property
    def ranking(self) -> tuple[Tree, ...]:
        """The heaviest trees at this step. Each keeps its recent place, so that few move."""
        weights, lately = self.now.heaviest, self.summary.standings.ranking
        heaviest = sorted(weights, key=lambda t: (-weights[t], t not in lately))[:N_RANKED]
        newcomers = (tree for tree in heaviest if tree not in lately)
        placed = [tree if tree in heaviest else next(newcomers, None) for tree in lately]
        return (*filter(None, placed), *newcomers)

    @property
    def bands(self) -> tuple[Tree, ...]:
        return self.summary.standings.bands

    @cached_property
    def timeline(self) -> Timeline:
        """The whole run, with the weights of the trees in `bands`."""
        return Timeline.of(self.summary.trace, self.bands)

    @cached_property
    def stacked_weights(self) -> tuple[Ints, Floats]:
        """Steps, and the levels between the bands: 0, their running sums, 1 or if no tree 0."""
        steps, weights, sizes = self.timeline.steps, self.timeline.weights, self.timeline.sizes
        if not len(steps):
            steps, sizes = np.array([0]), np.array([len(self.now.trees)])
            weights = np.reshape([self.now.heaviest[tree] for tree in self.bands], (-1, 1))
        totals = np.maximum(sizes > 0, weights.sum(axis=0))
        levels = np.vstack([np.zeros(len(steps)), weights.cumsum(axis=0), totals])
        return np.append(0, steps), np.hstack([levels[:, :1], levels])

    @property
    def extent(self) -> int:
        """The last step that a timeline must hold."""
        return max(self.now.number, self.ghost.stretches[-1].last if self.ghost else 0)

    @cached_property
    def marks(self) -> tuple[JumpSummary, ...]:
        return tuple(mark for moment in self.window for mark in moment.marks)

    @cached_property
    def changes(self) -> tuple[tuple[int, tuple[str, ...]], ...]:
        """Each step so far at which something was set, with the names of what was."""
        names: dict[int, tuple[str, ...]] = dict.fromkeys(self.bandwidth_changes, ("bandwidth",))
        for step, values in self.recipe.differences.items():
            names[step] = (*values, *names.get(step, ()))
        return tuple(item for item in sorted(names.items()) if item[0] <= self.now.number)

    @cached_property
    def warnings(self) -> list[ChainWarning]:
        since = max((step for step, _ in self.recipe.changes if step <= self.now.number), default=0)
        recent = [moment for moment in self.window if moment.number > since]
        return list(find_warnings(self.settings, recent, self.dataset, self.recipe.plugins))

    def name(self, tree: Tree) -> str:
        return self.names.tree(tree)
