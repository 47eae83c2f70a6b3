"""Takes snapshots of a run. It only looks: no choice made here changes the chain."""

from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.density.tracker import Marginals, MarginalTracker
from jumpforest.engine.forest.analysis.balance import Balance, check_balance
from jumpforest.engine.forest.analysis.data_picture import DataPicture
from jumpforest.engine.forest.analysis.exact_law import (
    ForestOccupation,
    GibbsLaw,
    LawComparison,
    forest_number,
    obstacle,
)
from jumpforest.engine.forest.analysis.explain import ValuesByClass
from jumpforest.engine.forest.analysis.history.breakpoints import Stop
from jumpforest.engine.forest.analysis.history.draws import Draw
from jumpforest.engine.forest.analysis.live_fit import LiveFit
from jumpforest.engine.forest.analysis.size_prior import size_prior
from jumpforest.engine.forest.features.leaves import product_values
from jumpforest.engine.forest.features.trees import Tree
from jumpforest.explorer.session.history.names import Names
from jumpforest.explorer.session.history.run import WINDOW, Run
from jumpforest.explorer.session.history.snapshot import Snapshot, Zoom
from jumpforest.explorer.session.history.trajectory import choose_corners, trace_trajectory

N_PURSUED = 6
"""Projection pursuit looks at this many of the heaviest features."""

_SETTLING_CALLS = 10
_ZOOM_POINTS = 600


@dataclass(frozen=True)
class Focus:
    """What the user has chosen to look at."""

    bandwidth: float = 0.25
    pinned: tuple[Tree, ...] = ()
    selected: Tree | None = None
    zoom: tuple[int, int] | None = None
    bandwidth_changes: tuple[int, ...] = ()
    stop: Stop | None = None
    checks_balance: bool = False
    """The check takes a moment, so it is made only while it is on screen."""


class Watcher:
    def __init__(self, run: Run, focus: Focus) -> None:
        self.run = run
        self.focus = focus
        self._law: GibbsLaw | None = None
        self._checked: tuple[GibbsLaw | None, list[Balance]] = None, []
        self.names = Names(run.dataset)
        self._feature = lru_cache(maxsize=2 * N_PURSUED)(self._evaluate)
        self._values = lru_cache(maxsize=1)(
            lambda tree: ValuesByClass.of(self._feature(tree), run.dataset.strata)
        )
        self._picture = lru_cache(maxsize=1)(
            lambda tree: DataPicture.of(run.dataset, run.chain.table, tree)
        )
        self._live_fit = lru_cache(maxsize=3)(
            partial(LiveFit, run.dataset, run.screen, classifier=run.recipe.classifier)
        )
        self._size_prior = lru_cache(maxsize=2)(partial(size_prior, run.dataset))
        self._earlier_law = lru_cache(maxsize=1)(lambda then: GibbsLaw(run.chain.table, then))
        self.settle()

    def name(self, tree: Tree) -> str:
        return self.names.tree(tree)

    def look(self, **values: Any) -> None:
        self.focus = replace(self.focus, **values)

    def settle(self) -> None:
        """Find the projections afresh, so that they depend on this moment alone."""
        self._tracker = MarginalTracker(
            self.run.dataset.strata, len(self.names.strata), self.run.recipe.seed
        )
        for _ in range(_SETTLING_CALLS):
            self.pursue()

    def pursue(self) -> None:
        """Move the projections a little toward the best ones for the present forest."""
        ranking = self.run.summary.standings.ranking
        # The paper's trees are one feature whenever their columns are the same.
        features = (t if t.leaves else Tree(t.columns, len(t.columns), ()) for t in ranking)
        keys = list(dict.fromkeys(features))[:N_PURSUED]
        values = np.reshape([self._feature(key) for key in keys], (-1, len(self.run.dataset.y))).T
        self._smoothed_at = self.focus.bandwidth
        self._marginals: Marginals = self._tracker.follow(keys, values, self._smoothed_at)

    def _evaluate(self, tree: Tree) -> Floats:
        if tree.leaves:
            return product_values(tree.leaves, self.run.dataset.X)
        return self.run.chain.table.product(tree.columns)

    def snapshot(self) -> Snapshot:
        run, focus = self.run, self.focus
        if focus.bandwidth != self._smoothed_at:
            self._smoothed_at = focus.bandwidth
            self._marginals = self._marginals.resmooth(focus.bandwidth)
        window = tuple(run.window)
        corners = choose_corners(run.summary.standings.corners, focus.pinned)
        first, last = focus.zoom or (run.n_steps - 2 * WINDOW, run.n_steps)
        law = self._exact_law(corners)
        return Snapshot(
            dataset=run.dataset,
            names=self.names,
            recipe=run.recipe,
            window=window,
            summary=run.summary.copy(),
            furthest=run.furthest,
            next_step_size=run.chain.next_step_size(),
            first_size=run.first_size,
            ghost=run.ghost,
            trajectory=trace_trajectory(window, corners),
            zoom=Zoom(*run.sizes(first, last, _ZOOM_POINTS), focus.zoom),
            marginals=self._marginals,
            picture=self._picture(focus.selected or window[-1].heaviest_tree),
            pinned=focus.pinned,
            selected=focus.selected,
            stop=focus.stop if focus.stop and focus.stop.jump in window[-1].marks else None,
            values=self._values(focus.selected) if focus.selected else None,
            exact_law=law,
            balances=None if isinstance(law, str) else self._balances(),
            bandwidth=focus.bandwidth,
            bandwidth_changes=focus.bandwidth_changes,
            draw=Draw.of(run.chain.state),
            fit_along=partial(self._live_fit, run.settings),
            size_prior=partial(self._size_prior, run.settings),
        )

    def _balances(self) -> list[Balance] | None:
        if not (self._law and self.focus.checks_balance):
            return None
        if self._checked[0] is not self._law:
            present = forest_number(self.run.chain.forest.trees)
            self._checked = self._law, check_balance(self._law, self.run.screen, present)
        return self._checked[1]

    def _exact_law(self, corners: tuple[Tree, ...]) -> LawComparison | str:
        run = self.run
        if reason := obstacle(run.chain.table, run.settings):
            return reason
        if run.recipe.plugins or run.recipe.classifier is not None:
            return "The exact law is drawn for the built-in chain only. Check tests plug-ins on it."
        present = forest_number(run.chain.forest.trees)
        if not (present and forest_number(corners)):
            return "The exact law returns when the trees of three leaves have gone."
        if self._law is None or self._law.settings is not run.settings:
            self._law = GibbsLaw(run.chain.table, run.settings)
        is_current = run.settings is run.recipe.settings_after(run.n_steps - 1)
        visits = run.summary.visits if is_current and run.summary.visits else ForestOccupation()
        found = visits.beside(self._law.forests(present), self._law.density(corners, present))
        earlier = run.summary.earlier_visits if is_current else run.summary.visits
        then = run.recipe.settings_after(
            (run.summary.settled_at if is_current else run.n_steps) - 1
        )
        if not (earlier and earlier.n_steps) or obstacle(run.chain.table, then):
            return found
        before = earlier.beside(self._earlier_law(then).forests(present), found.density)
        return replace(found, earlier=(before.steps, before.distances))
