"""Projection pursuit that follows a changing set of features, a few iterations at a time."""

import math
import zlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.density.columns import (
    dequantise,
    independent_columns,
    scaled,
    symmetric_roots,
)
from jumpforest.engine.density.discriminant.frames import ClassView
from jumpforest.engine.density.discriminant.indices import LikelihoodRatioIndex
from jumpforest.engine.density.lattice import NORMAL_MASS
from jumpforest.engine.density.optimise.optimisers import Objective, maximum_from
from jumpforest.engine.density.pursuit.frames import DensityView
from jumpforest.engine.density.pursuit.indices import DensityIndex
from jumpforest.engine.density.vectors import aligned, length, unit

MAX_ROWS = 2000
MAX_TURN = math.radians(15)

_ITERATIONS = 2
# A restart that has not overtaken the best direction after this many calls is dropped.
_RESTART_CALLS = 4
# A fresh start must win by this share of the index, or equal optima would take turns.
_SWITCH_MARGIN = 0.03

Loadings = dict[Hashable, float]


@dataclass(frozen=True)
class Marginals:
    """Two views of the features: the most discriminant direction, and the least normal one.

    Curves are in units of the sphered projection. Loadings are unit vectors over the standardised
    features, in the order of `keys`; they are all 0 if every feature is constant.
    """

    keys: tuple[Hashable, ...]
    classes: ClassView
    density: DensityView

    def resmooth(self, bandwidth: float) -> "Marginals":
        """The marginals along the same directions, at another bandwidth."""
        return Marginals(
            self.keys, self.classes.resmooth(bandwidth), self.density.resmooth(bandwidth)
        )


class _FeatureSpace:
    """The usable features, sphered, with the maps between directions and loadings."""

    def __init__(self, keys: list[Hashable], standardised: Floats) -> None:
        self.keys = keys
        correlation = standardised.T @ standardised / len(standardised)
        self.sphere, self.unsphere = symmetric_roots(correlation)
        self.rows = (self.sphere @ standardised.T).T

    def vector(self, loadings: Loadings) -> Floats | None:
        """What is left of `loadings` among these features, or None if nothing is."""
        vector = np.array([loadings.get(key, 0.0) for key in self.keys])
        return unit(vector) if length(vector) > 1e-6 else None

    def direction(self, loadings: Loadings) -> Floats | None:
        vector = self.vector(loadings)
        return None if vector is None else unit(self.unsphere @ vector)

    def loadings(self, direction: Floats) -> Loadings:
        return dict(zip(self.keys, unit(self.sphere @ direction).tolist(), strict=True))


def _turn_towards(current: Floats, goal: Floats) -> Floats:
    """Turn by at most MAX_TURN towards the nearer of ±goal."""
    goal = aligned(goal, current)
    cosine = float(goal @ current)
    if cosine >= math.cos(MAX_TURN):
        return goal
    return math.cos(MAX_TURN) * current + math.sin(MAX_TURN) * unit(goal - cosine * current)


class _LiveSearch:
    """The best direction so far, an ascent from a random restart, and the direction shown."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.best: Loadings = {}
        self.restart: Loadings = {}
        self.restart_calls = 0
        self.shown: Loadings = {}

    def advance(self, index: Objective, space: _FeatureSpace) -> Floats:
        """Ascend a little, and return the sphered direction to show."""
        best = maximum_from(index, self._start(self.best, space), _ITERATIONS, tolerance=1e-3)
        restart = maximum_from(index, self._start(self.restart, space), _ITERATIONS, tolerance=1e-4)
        self.restart_calls += 1
        self.restart = space.loadings(restart.point)
        if restart.value > best.value + _SWITCH_MARGIN * abs(best.value):
            best, self.restart_calls = restart, _RESTART_CALLS
        if self.restart_calls >= _RESTART_CALLS:
            self.restart, self.restart_calls = {}, 0
        self.best = space.loadings(best.point)

        goal = unit(space.sphere @ best.point)
        previous = space.vector(self.shown)
        shown = goal if previous is None else _turn_towards(previous, goal)
        self.shown = dict(zip(space.keys, shown.tolist(), strict=True))
        return unit(space.unsphere @ shown)

    def loadings(self, keys: Sequence[Hashable]) -> Floats:
        """Those shown, in the order of `keys`. A repeated key gets 0."""
        remaining = dict(self.shown)
        return np.array([remaining.pop(key, 0.0) for key in keys])

    def _start(self, loadings: Loadings, space: _FeatureSpace) -> Floats:
        direction = space.direction(loadings)
        if direction is not None:
            return direction
        # Structure often lies in one or two features, so some fresh starts are nearly sparse.
        return self.rng.standard_normal(len(space.keys)) ** int(self.rng.choice([1, 3, 5]))


def _subsample(labels: Ints, rng: np.random.Generator) -> Ints:
    """About MAX_ROWS rows, with the classes in proportion and none left out."""
    share = min(1.0, MAX_ROWS / len(labels))
    members = (np.flatnonzero(labels == label) for label in np.unique(labels))
    chosen = [rng.permutation(rows)[: math.ceil(share * len(rows))] for rows in members]
    return np.sort(np.concatenate(chosen))


class MarginalTracker:
    """Keeps the likelihood-ratio direction (2.5) and one PPDE step (2.2) up to date.

    It draws from its own random stream, so watching a chain never changes the chain.
    """

    def __init__(self, labels: Ints, n_classes: int, seed: int) -> None:
        labels = np.asarray(labels, dtype=np.intp)
        if labels.ndim != 1 or not len(labels) or labels.min() < 0 or labels.max() >= n_classes:
            raise ValueError(f"Each row needs a label from 0 to {n_classes - 1}.")
        rng = np.random.default_rng(seed)
        self._n_rows = len(labels)
        self._chosen = _subsample(labels, rng)
        self._labels = labels[self._chosen]
        self._n_classes = n_classes
        self._jitter_seed = int(rng.integers(2**32))
        self._class_search, self._density_search = _LiveSearch(rng), _LiveSearch(rng)
        self._columns: dict[Hashable, tuple[int, Floats, Floats]] = {}
        self._space: _FeatureSpace | None = None

    def follow(self, keys: Sequence[Hashable], values: Floats, bandwidth: float) -> Marginals:
        """Take a few iterations on `values`, shape (n_rows, len(keys)), from the last directions.

        A key names the same feature from call to call, whatever its position.
        """
        if np.shape(values) != (self._n_rows, len(keys)):
            expected = (self._n_rows, len(keys))
            raise ValueError(f"Expected values of shape {expected}, not {np.shape(values)}.")
        self._update_space(keys, values)
        space = self._space
        rows = np.zeros((len(self._labels), 1)) if space is None else space.rows
        class_index = LikelihoodRatioIndex(rows, self._labels, self._n_classes, bandwidth)
        density_index = DensityIndex(rows, bandwidth)
        if space is None:
            # Nothing varies, so nothing departs from the model: show it, and not a spike.
            self._class_search.shown, self._density_search.shown = {}, {}
            class_mass = np.outer(class_index.masses(np.ones(1)).sum(axis=1), NORMAL_MASS)
            density_mass = np.array([NORMAL_MASS, NORMAL_MASS])
        else:
            class_mass = class_index.masses(self._class_search.advance(class_index, space))
            density_mass = density_index.masses(self._density_search.advance(density_index, space))
        classes = ClassView.of(
            self._class_search.loadings(keys), class_mass, class_index, bandwidth
        )
        density = DensityView.of(
            self._density_search.loadings(keys), density_mass, len(rows), bandwidth
        )
        return Marginals(tuple(keys), classes, density)

    def _update_space(self, keys: Sequence[Hashable], values: Floats) -> None:
        table = np.ascontiguousarray(np.asarray(values).take(self._chosen, axis=0).T, dtype=float)
        columns = {key: self._prepare(key, column) for key, column in zip(keys, table, strict=True)}
        unchanged = columns.keys() == self._columns.keys() and all(
            column is self._columns[key] for key, column in columns.items()
        )
        self._columns = columns
        if unchanged:
            return
        # Features in use come first, so a collinear newcomer never displaces one.
        in_use = [key for key in self._space.keys if key in columns] if self._space else []
        ordered = list(dict.fromkeys([*in_use, *keys]))
        exact = np.array([columns[key][1] for key in ordered]).reshape(-1, len(self._labels))
        kept = [ordered[i] for i in independent_columns(exact @ exact.T / len(self._labels))]
        self._space = (
            _FeatureSpace(kept, np.array([columns[key][2] for key in kept]).T) if kept else None
        )

    def _prepare(self, key: Hashable, column: Floats) -> tuple[int, Floats, Floats]:
        """A column's checksum, and its standardised values without and with jitter."""
        checksum = zlib.crc32(column.tobytes())
        if key in self._columns and self._columns[key][0] == checksum:
            return self._columns[key]
        if not np.isfinite(column).all():
            raise ValueError(f"Feature {key!r} has values that are not finite.")
        # Seeded by the values, a feature that returns gets its old jitter with nothing stored.
        rng = np.random.default_rng([self._jitter_seed, checksum])
        both = scaled(np.column_stack([column, dequantise(column, rng)]))
        return checksum, both[:, 0], both[:, 1]
