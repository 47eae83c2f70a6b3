"""One jump, one step or one tree, taken apart for the inspector."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.analysis.ternary import to_plane
from jumpforest.engine.forest.chain.events import Diffusion, Jump, Step
from jumpforest.engine.forest.features.trees import Tree

_BINS = 16


class Shift(NamedTuple):
    """A tree's weight before and after a proposal; None where it is not in the forest."""

    tree: Tree
    before: float | None
    after: float | None


def weight_shifts(jump: Jump) -> tuple[list[Shift], tuple[float, float]]:
    """The trees that a proposal involves, children first, and the weight of all the others."""
    involved = dict.fromkeys((*jump.parents, *jump.removed, *jump.added))
    trees = (*jump.forest.trees, *jump.added)
    if not involved and len(trees):  # Only weights move. Those that keep their ratios are the rest.
        factors = np.log(np.maximum(jump.after, 1e-300) / np.maximum(jump.before, 1e-300))
        gaps = np.abs(factors - np.median(factors))
        involved = {trees[p]: None for p in np.argsort(-gaps)[:3].tolist() if gaps[p] > 1e-9}
    shifts = []
    for tree in involved:
        position = trees.index(tree)
        before = None if tree in jump.added else float(jump.before[position])
        after = None if tree in jump.removed else float(jump.after[position])
        shifts.append(Shift(tree, before, after))
    others = [
        float(sum(w for tree, w in zip(trees, weights, strict=False) if tree not in involved))
        for weights in (jump.before, jump.after)
    ]
    return shifts, (others[0], others[1])


def weight_flows(jump: Jump) -> list[tuple[Tree | None, Tree | None, float]]:
    """(from, to, amount): from trees that lose weight to those that gain. None is the rest."""
    shifts, others = weight_shifts(jump)
    gains: dict[Tree | None, float] = {s.tree: (s.after or 0) - (s.before or 0) for s in shifts}
    gains[None] = others[1] - others[0]
    moved = sum(gain for gain in gains.values() if gain > 0)
    return [
        (source, target, -loss * gain / moved)
        for source, loss in gains.items()
        for target, gain in gains.items()
        if loss < -1e-12 and gain > 1e-12
    ]


def causes(named_terms: Mapping[str, float]) -> dict[str, float]:
    """The terms of the energy by name, and log R as "odds", since its parts often cancel."""
    terms = dict(named_terms)
    terms["odds"] += terms.pop("jacobian") + terms.pop("reference")
    return terms


def step_path(diffusion: Diffusion, preferred: Sequence[Tree]) -> tuple[tuple[Tree, ...], Floats]:
    """Three trees, and their point on the triangle at the start and after each part of a step."""
    forest = diffusion.forest
    heaviest = (forest.trees[position] for position in np.argsort(-diffusion.start)[:3])
    corners = tuple(dict.fromkeys(tree for tree in (*preferred, *heaviest) if tree in forest))[:3]
    drifted = diffusion.start + diffusion.drift
    stages = np.array([diffusion.start, drifted, drifted + diffusion.noise, diffusion.end])
    weights = np.zeros((4, 3))
    weights[:, : len(corners)] = stages[:, [forest.positions[tree] for tree in corners]]
    return corners, to_plane(weights)


def weights_in_stages(step: Step, n_trees: int) -> dict[Tree, list[float]]:
    """The heaviest trees' weights at the start, after the drift, after the noise and at the end."""
    diffusion, stages = step.diffusion, dict[Tree, list[float]]()
    rows = np.column_stack([diffusion.start, diffusion.start + diffusion.drift, diffusion.end])
    for tree, row in zip(diffusion.forest.trees, rows.tolist(), strict=True):
        stages[tree] = [*row, 0.0]
    for tree, weight in zip(step.forest.trees, step.weights.tolist(), strict=True):
        stages.setdefault(tree, [0.0] * 4)[-1] = weight
    heaviest = sorted(stages, key=lambda tree: -max(stages[tree]))[:n_trees]
    return {tree: stages[tree] for tree in sorted(heaviest, key=lambda tree: -stages[tree][0])}


@dataclass(frozen=True, eq=False)
class ValuesByClass:
    centres: Floats
    width: float
    shares: Floats
    """Of each class's rows in each bin, shape (n_classes, n_bins)."""
    is_discrete: bool

    @staticmethod
    def of(values: Floats, labels: Ints) -> "ValuesByClass":
        is_discrete = bool(np.isin(values, range(-8, 9)).all())
        if is_discrete:
            edges = np.arange(values.min() - 0.5, values.max() + 1)
        else:
            low, high = np.quantile(values, [0.005, 0.995])
            edges = np.linspace(low, max(high, low + 1e-3), _BINS + 1)
        values, classes = values.clip(edges[0], edges[-1]), range(labels.max() + 1)
        counts = np.array([np.histogram(values[labels == c], edges)[0] for c in classes])
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        centres = (edges[:-1] + edges[1:]) / 2
        return ValuesByClass(centres, float(edges[1] - edges[0]), shares, is_discrete)
