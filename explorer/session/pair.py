"""Two runs on one table, held at the same step."""

from typing import NamedTuple

from jumpforest.engine import Dataset
from jumpforest.engine.forest.chain.driver import Branch
from jumpforest.engine.runs.timeline import Timeline
from jumpforest.explorer.session.background import Background
from jumpforest.explorer.session.history.run import Run
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.session.history.watcher import Watcher
from jumpforest.explorer.session.snapshot import Focus


class Pair(NamedTuple):
    dataset: Dataset
    runs: tuple[Branch, Branch]
    length: int


class PairMoment(NamedTuple):
    pair: Pair
    step: int
    snapshots: list[Snapshot]
    timelines: list[Timeline]
    """Of all their steps."""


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
        for _, recipe, _, past in pair.runs[len(self._runs) :]:
            run = Run(pair.dataset, recipe, past=past)
            run.driver.interrupt = self.interrupt
            if not (past and past.origin):  # A stored run is shown as far as it goes.
                self.progress = f"Taking both runs to step {pair.length:,}…"
                run.seek(pair.length)
            self._runs.append((Watcher(run, Focus()), Timeline(run.record)))
        self.progress = ""
        for watcher, _ in self._runs:
            watcher.run.seek(min(step, watcher.run.furthest))
        snapshots = [watcher.snapshot() for watcher, _ in self._runs]
        return PairMoment(pair, step, snapshots, [timeline for _, timeline in self._runs])
