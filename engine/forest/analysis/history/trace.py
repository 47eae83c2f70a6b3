"""A whole run in bounded memory: equal stretches of steps, merged in pairs as it grows."""

from collections import Counter
from dataclasses import dataclass

from jumpforest.engine.forest.analysis.history.steps import StepSummary
from jumpforest.engine.forest.features.trees import Tree

_MOST_STRETCHES = 160
_MOST_TREES = 24


@dataclass(frozen=True, slots=True)
class Stretch:
    """Totals over `n_steps` steps, of which `last` is the last."""

    last: int
    n_steps: int
    size: int
    """|F| after the last step."""
    loss: float
    weights: dict[Tree, float]

    def then(self, later: "Stretch") -> "Stretch":
        weights = dict(self.weights)
        for tree, weight in later.weights.items():
            weights[tree] = weights.get(tree, 0.0) + weight
        if len(weights) > 2 * _MOST_TREES:
            weights = dict(Counter(weights).most_common(_MOST_TREES))
        n_steps = self.n_steps + later.n_steps
        return Stretch(later.last, n_steps, later.size, self.loss + later.loss, weights)


@dataclass(frozen=True, slots=True)
class Trace:
    width: int = 1
    closed: tuple[Stretch, ...] = ()
    open: Stretch | None = None

    @property
    def stretches(self) -> tuple[Stretch, ...]:
        return (*self.closed, self.open) if self.open else self.closed

    def then(self, step: StepSummary) -> "Trace":
        latest = Stretch(step.number, 1, len(step.trees), step.loss, step.heaviest)
        latest = self.open.then(latest) if self.open else latest
        if latest.n_steps < self.width:
            return Trace(self.width, self.closed, latest)
        closed = (*self.closed, latest)
        if len(closed) < _MOST_STRETCHES:
            return Trace(self.width, closed)
        pairs = zip(closed[::2], closed[1::2], strict=True)
        return Trace(2 * self.width, tuple(first.then(second) for first, second in pairs))
