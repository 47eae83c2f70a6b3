"""Takes snapshots of a run. It only looks: no choice made here changes the chain."""

from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.density.tracker import Marginals, MarginalTracker
from jumpforest.engine.forest.analysis.balance import Balance, check_balance
from jumpforest.engine.forest.analysis.data_picture import DataPicture
from jumpforest.engine.forest.analysis.exact_law import (
    GibbsLaw,
    LawComparison,
    distances_from,
    obstacle,
)
from jumpforest.engine.forest.analysis.explain import ValuesByClass
from jumpforest.engine.forest.analysis.live_fit import LiveFit
from jumpforest.engine.forest.analysis.size_prior import size_prior
from jumpforest.engine.forest.features.leaves import product_values
from jumpforest.engine.forest.features.toy import forest_number
from jumpforest.engine.forest.features.trees import Tree
from jumpforest.engine.forest.plugins.missing import Missing
from jumpforest.explorer.session.history.names import Names
from jumpforest.explorer.session.history.run import Run
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.session.history.trajectory import choose_corners
from jumpforest.explorer.session.snapshot import Focus

N_PURSUED = 6
"""Projection pursuit looks at this many of the heaviest features."""

_SETTLING_CALLS = 10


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
            lambda tree: DataPicture.of(run.dataset, run.screen.table, tree)
        )
        classifier = None if isinstance(run.recipe.classifier, Missing) else run.recipe.classifier
        self._live_fit = lru_cache(maxsize=3)(
            partial(LiveFit, run.dataset, run.screen, classifier=classifier)
        )
        self._size_prior = lru_cache(maxsize=2)(partial(size_prior, run.dataset))
        self._earlier_law = lru_cache(maxsize=1)(lambda then: GibbsLaw(run.screen.table, then))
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
        ranking = self.run.standings.ranking
        # The paper's trees are one feature whenever their columns are the same.
        features = (t if t.leaves else Tree(t.columns, len(t.columns), ()) for t in ranking)
        keys = list(dict.fromkeys(features))[:N_PURSUED]
        values = np.reshape([self._feature(key) for key in keys], (-1, len(self.run.dataset.y))).T
        self._smoothed_at = self.focus.bandwidth
        self._marginals: Marginals = self._tracker.follow(keys, values, self._smoothed_at)

    def _evaluate(self, tree: Tree) -> Floats:
        if tree.leaves:
            return product_values(tree.leaves, self.run.dataset.X)
        return self.run.screen.table.product(tree.columns)

    def snapshot(self) -> Snapshot:
        run, focus = self.run, self.focus
        if focus.bandwidth != self._smoothed_at:
            self._smoothed_at = focus.bandwidth
            self._marginals = self._marginals.resmooth(focus.bandwidth)
        now = run.record.draw(-1)
        heaviest = max(now.heaviest, key=now.heaviest.__getitem__, default=None)
        present = forest_number(now.components)
        law = self._exact_law(present)
        return Snapshot(
            record=run.record,
            furthest=run.furthest,
            focus=focus,
            ghost=run.ghost,
            dataset=run.dataset,
            names=self.names,
            run=run.branch,
            standings=run.standings,
            marginals=self._marginals,
            picture=self._picture(focus.selected or heaviest),
            values=self._values(focus.selected) if focus.selected else None,
            exact_law=law,
            balances=None if isinstance(law, str) else self._balances(present),
            fit_along=partial(self._live_fit, run.settings),
            prior_of_sizes=partial(self._size_prior, run.settings),
        )

    def _balances(self, present: int) -> list[Balance] | None:
        if not (self._law and self.focus.checks_balance):
            return None
        if self._checked[0] is not self._law:
            self._checked = self._law, check_balance(self._law, self.run.screen, present)
        return self._checked[1]

    def _exact_law(self, present: int) -> LawComparison | str:
        run = self.run
        if reason := obstacle(run.screen.table, run.settings):
            return reason
        if run.recipe.plugins or run.recipe.classifier is not None:
            return "The exact law is drawn for the built-in chain only. Check tests plug-ins on it."
        corners = choose_corners(run.standings.corners, self.focus.pinned)
        if not (present and forest_number(corners)):
            return "The exact law returns when the trees of three leaves have gone."
        if self._law is None or self._law.settings is not run.settings:
            self._law = GibbsLaw(run.screen.table, run.settings)
        record, law = run.record, self._law.forests(present)
        changes = [step for step, _ in run.recipe.changes if record.start < step <= record.last]
        *_, earlier, since = [record.start, record.start, *changes]
        density = self._law.density(corners, present)
        found = LawComparison(density, law, *distances_from(law, record, since))
        then = run.recipe.settings_after(earlier)
        if not changes or obstacle(run.screen.table, then):
            return found
        law = self._earlier_law(then).forests(present)
        return replace(found, earlier=distances_from(law, record.until(since), earlier)[1:])
