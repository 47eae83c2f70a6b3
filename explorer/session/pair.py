"""Two runs on one table, held at the same step."""

from typing import NamedTuple

from jumpforest.engine import Dataset
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.explorer.session.background import Background
from jumpforest.explorer.session.history.run import Run
from jumpforest.explorer.session.history.snapshot import Snapshot, Timeline
from jumpforest.explorer.session.history.watcher import Focus, Watcher


class Pair(NamedTuple):
    dataset: Dataset
    recipes: tuple[Recipe, Recipe]
    length: int


class PairMoment(NamedTuple):
    pair: Pair
    snapshots: list[Snapshot]
    timelines: list[Timeline]
    """Of the whole length."""


class PairWorker(Background[PairMoment]):
    def __init__(self) -> None:
        self._runs: list[tuple[Watcher, Timeline]] = []
        self._pair: Pair | None = None
        super().__init__("compare")

    def show(self, pair: Pair, step: int) -> None:
        self.start(lambda: self._at(pair, step), keep=True)

    def _at(self, pair: Pair, step: int) -> PairMoment:
        if pair != self._pair:
            self._pair, self._runs = pair, []
        for recipe in pair.recipes[len(self._runs) :]:
            self.progress = f"Replaying both runs to step {pair.length:,}…"
            run = Run(pair.dataset, recipe)
            run.interrupt = self.interrupt
            run.seek(pair.length)
            self._runs.append((Watcher(run, Focus()), Timeline.of(run.summary.trace)))
        self.progress = ""
        for watcher, _ in self._runs:
            watcher.run.seek(step)
        snapshots = [watcher.snapshot() for watcher, _ in self._runs]
        return PairMoment(pair, snapshots, [timeline for _, timeline in self._runs])
