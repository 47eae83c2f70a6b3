"""The two searches as the density lab runs them. Each stops once its last frame is recorded."""

import math
from collections.abc import Iterator

import numpy as np

from jumpforest.engine.arrays import Bools, Floats, Ints
from jumpforest.engine.density.discriminant.estimator import ProjectionPursuitDiscriminant
from jumpforest.engine.density.discriminant.frames import DiscriminantFrame
from jumpforest.engine.density.discriminant.indices import class_starts
from jumpforest.engine.density.distant import inlying
from jumpforest.engine.density.lattice import rule_of_thumb
from jumpforest.engine.density.pursuit.estimator import (
    HELD_OUT_SHARE,
    LEAST_ROWS,
    ProjectionPursuitDensity,
)
from jumpforest.engine.density.pursuit.frames import PursuitFrame
from jumpforest.engine.density.pursuit.indices import density_starts
from jumpforest.engine.density.pursuit.terms import REFITTING
from jumpforest.engine.density.steps import FitStep
from jumpforest.engine.density.vectors import loadings_at
from jumpforest.explorer.tabs.lab.datasets import LabTable

# Every term keeps its particles for the replay, so these bound a recording's memory.
_N_PARTICLES = 8000
MAX_TERMS = 20


def _three_starts(rng: np.random.Generator) -> Floats:
    """Few starts, since in a plane the best of many is already optimal and shows no climb."""
    return np.array([loadings_at(math.pi * turn / 3) for turn in rng.random() + np.arange(3)])


class _FewStartsPursuit(ProjectionPursuitDensity):
    def _main_rows(self, X: Floats) -> Bools:
        """All clusters are fitted as one, so that all are on show."""
        return inlying(X)

    def _starts(self, rows: Floats, particles: Floats, rng: np.random.Generator) -> Floats:
        return _three_starts(rng) if rows.shape[1] == 2 else density_starts(rows, particles, rng)


class _FewStartsDiscriminant(ProjectionPursuitDiscriminant):
    def _starts(self, rows: Floats, labels: Ints, rng: np.random.Generator) -> Floats:
        return _three_starts(rng) if rows.shape[1] == 2 else class_starts(rows, labels, rng)


def record_pursuit(
    X: Floats, start: str, optimiser: str, widening: float, seed: int
) -> Iterator[FitStep]:
    """The steps of the search for terms. `widening` multiplies the rule's bandwidth."""
    rule = rule_of_thumb((1 - HELD_OUT_SHARE) * len(X))
    model = _FewStartsPursuit(
        start,
        bandwidth="auto" if widening == 1 else widening * rule,
        max_terms=MAX_TERMS,
        optimiser=optimiser,
        n_particles=_N_PARTICLES,
        random_state=seed,
    )
    has_searched = False
    for step in model.iter_fit(X):
        if step.stage in (REFITTING, "fitted"):
            break
        if len(model.sphering_.kept) < 2:
            raise ValueError("Apart from outliers, they lie on a line.")
        has_searched |= isinstance(step, PursuitFrame)
        yield step
    if not has_searched:
        raise ValueError(
            f"The search needs {LEAST_ROWS} distinct rows, and 3 for each column, to hold some out."
        )


def record_discriminant(
    table: LabTable, deflation: str, optimiser: str, widening: float, seed: int
) -> Iterator[FitStep | tuple[DiscriminantFrame, ...]]:
    """The frames of two directions, all at once: the first climb is drawn against the second."""
    model = _FewStartsDiscriminant(
        deflation=deflation,
        refine=False,
        bandwidth=widening * rule_of_thumb(len(table.X)),
        optimiser=optimiser,
        random_state=seed,
    )
    frames: list[DiscriminantFrame] = []
    for step in model.iter_fit(table.X, table.labels):
        if isinstance(step, DiscriminantFrame):
            frames.append(step)
            if len(step.found) == 2:
                break
        else:
            yield step
    yield tuple(frames)
