"""An even sample of a run's states, and how often it had each number of trees."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.chain.chain import ChainState
from jumpforest.engine.forest.features.trees import Tree

MOST_DRAWS = 160
_DRAWN = "coefficients", "shifts", "noise", "scale", "group_variance"
"""What a fit needs of a state. The rest may be as large as the table."""


class Draw(NamedTuple):
    number: int
    trees: tuple[Tree, ...]
    weights: Floats
    latent: Mapping[str, Any]

    @staticmethod
    def of(state: ChainState) -> "Draw":
        latent = {name: state.latent[name] for name in _DRAWN if name in state.latent}
        return Draw(state.n_steps, state.trees, state.weights, latent)


@dataclass(frozen=True, eq=False)
class Sample:
    draws: tuple[Draw, ...] = ()
    stride: int = 1
    size_counts: Ints = field(default_factory=lambda: np.zeros(0, dtype=np.int64))

    @property
    def size_shares(self) -> Floats:
        return self.size_counts / max(int(self.size_counts.sum()), 1)

    def then(self, draw: Draw) -> "Sample":
        size, draws, stride = len(draw.trees), self.draws, self.stride
        counts = np.zeros(max(len(self.size_counts), size + 1), dtype=np.int64)
        counts[: len(self.size_counts)] = self.size_counts
        counts[size] += 1
        if draw.number % stride == 0:
            draws += (draw,)
        if len(draws) > MOST_DRAWS:
            stride *= 2
            draws = tuple(kept for kept in draws if kept.number % stride == 0)
        return Sample(draws, stride, counts)
