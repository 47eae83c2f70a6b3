"""The lab's example problems. Each is a product of simple laws, turned by a rotation."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import stats

from jumpforest.engine.arrays import Floats, Ints

Draw = Callable[[int, np.random.Generator], tuple[Floats, Ints]]


@dataclass(frozen=True)
class Example:
    """A known law: structure in its first `n_structured` coordinates, and normal noise in the rest.

    `rotation_seed` fixes the rotation that hides the structure; None leaves it on the axes.
    """

    name: str
    n_structured: int
    n_features: int
    draw_structure: Draw
    rotation_seed: int | None = 0

    def __post_init__(self) -> None:
        if self.n_features < self.n_structured:
            raise ValueError(f"{self.name} needs at least {self.n_structured} features.")

    def resized(self, n_features: int) -> Self:
        """The same structure among more or fewer noise coordinates."""
        return replace(self, n_features=n_features)

    @property
    def rotation(self) -> Floats:
        """Its rows are the hidden coordinates' axes, the structured ones first."""
        if self.rotation_seed is None or self.n_features == 1:
            return np.eye(self.n_features)
        return np.asarray(stats.ortho_group.rvs(self.n_features, random_state=self.rotation_seed))

    def draw_labelled(self, n_rows: int, seed: int) -> tuple[Floats, Ints]:
        """Rows, and classes that follow from their structured coordinates."""
        rng = np.random.default_rng(seed)
        structure, labels = self.draw_structure(n_rows, rng)
        noise = rng.standard_normal((n_rows, self.n_features - self.n_structured))
        return np.hstack([structure, noise]) @ self.rotation, labels


@dataclass(frozen=True, eq=False)
class NormalClusters:
    """An equal mixture of round normal clusters, each with its deviation and its class."""

    centres: Floats
    deviations: Floats
    classes: Ints

    def __call__(self, n_rows: int, rng: np.random.Generator) -> tuple[Floats, Ints]:
        chosen = rng.integers(len(self.centres), size=n_rows)
        return rng.normal(self.centres[chosen], self.deviations[chosen, None]), self.classes[chosen]


SMOOTH_SOURCES = (stats.laplace(), stats.gamma(3), stats.uniform(-2, 4))


def _draw_sources(n_rows: int, rng: np.random.Generator) -> tuple[Floats, Ints]:
    bimodal = rng.choice([-1.0, 1.0], (n_rows, 2)) + 0.4 * rng.standard_normal((n_rows, 2))
    others = [source.rvs((n_rows, 2), random_state=rng) for source in SMOOTH_SOURCES]
    return np.hstack([bimodal, *others]), (bimodal[:, 0] > 0).astype(np.intp)


def _draw_two_sources(n_rows: int, rng: np.random.Generator) -> tuple[Floats, Ints]:
    sources, labels = _draw_sources(n_rows, rng)
    return sources[:, [0, -1]], labels


def _draw_banana(n_rows: int, rng: np.random.Generator) -> tuple[Floats, Ints]:
    along, across = rng.standard_normal((2, n_rows))
    is_tip = np.abs(along) > 1
    return np.column_stack([along, 0.5 * across + along**2 - 1]), is_tip.astype(np.intp)


_THIRDS = 2 * np.pi * np.arange(3) / 3
_TRIANGLE = 2 * np.column_stack([np.cos(_THIRDS), np.sin(_THIRDS)])
_SQUARE = np.array([[1.0, 1.0], [-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0]])

CLUSTERS = Example(
    "Hidden clusters", 2, 10, NormalClusters(_TRIANGLE, np.full(3, 0.5), np.arange(3))
)
SOURCES = Example("Independent sources", 8, 8, _draw_sources)
TWO_SOURCES = Example("Two independent sources", 2, 2, _draw_two_sources)
BANANA = Example("Banana", 2, 2, _draw_banana)
XOR = Example("XOR", 2, 20, NormalClusters(_SQUARE, np.full(4, 0.4), np.array([0, 0, 1, 1])))

EXAMPLES = {example.name: example for example in (CLUSTERS, SOURCES, BANANA, XOR)}


def in_two_dimensions(example: Example) -> Example:
    """An example without its noise coordinates, or with only two of its sources."""
    return TWO_SOURCES if example is SOURCES else example.resized(2)
