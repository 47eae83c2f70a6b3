"""Conditions on a step that stop a playing chain."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from jumpforest.engine.forest.analysis.history.steps import JumpSummary, StepSummary
from jumpforest.engine.forest.chain.events import AnyMove
from jumpforest.engine.forest.features.trees import Tree
from jumpforest.engine.forest.features.typed import TypedFeature
from jumpforest.engine.forest.moves import type_of
from jumpforest.engine.tables.dataset import Dataset


class Stop(NamedTuple):
    """Why a chain was paused: the jump that met a breakpoint, and the tree that it was about."""

    reason: str
    jump: JumpSummary
    tree: Tree | None = None


@dataclass(frozen=True)
class Breakpoints:
    moves: frozenset[AnyMove] = frozenset()
    """Stop when one of these moves is accepted."""
    feature: TypedFeature | None = None
    """Stop when such a tree enters or leaves the forest."""
    size: int | None = None
    """Stop when |F| reaches or passes this, from either side."""

    def on(self, dataset: Dataset) -> "Breakpoints":
        """For the same table, whose columns may be in another order."""
        return replace(self, feature=self.feature and TypedFeature.of(self.feature.text, dataset))

    def stop(
        self, before: StepSummary, now: StepSummary, name: Callable[[Tree], str]
    ) -> Stop | None:
        """The first reason to stop in the step from `before` to `now`. `name` names a tree."""
        size = len(before.trees)
        for mark in now.marks:
            if not mark.accepted:
                continue
            for verb, trees in (("entered", mark.added), ("left", mark.removed)):
                for tree in trees:
                    if self.feature and self.feature.matches(tree):
                        return Stop(f"{name(tree)} {verb} the forest", mark, tree)
            earlier, size = size, size + len(mark.added) - len(mark.removed)
            if self.size is not None and (
                earlier < self.size <= size or earlier > self.size >= size
            ):
                return Stop(f"|F| reached {self.size}", mark)
            if mark.move in self.moves:
                return Stop(f"a {type_of(mark.move).noun} was accepted", mark)
        return None
