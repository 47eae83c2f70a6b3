"""A few values of each plug-in. A saved run keeps them, to tell later whether the code has changed.

They show what the code computes, so its layout and comments do not count. They are part of the
file's format: a change here makes the plug-in of every saved run look edited.
"""

import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.chain.events import ChainState
from jumpforest.engine.forest.features.leaves import Leaf, Shape
from jumpforest.engine.forest.features.trees import Forest, RuleTree, Tree, leaf_table
from jumpforest.engine.forest.objectives.kinds import objective_of
from jumpforest.engine.forest.plugins.bundle import Plugins
from jumpforest.engine.forest.plugins.custom import CustomEnergy, CustomLoss, CustomMove, State
from jumpforest.engine.forest.plugins.draws import Draws
from jumpforest.engine.forest.plugins.likelihoods import CustomLikelihood
from jumpforest.engine.forest.plugins.states import as_state
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.tables.dataset import Dataset

_N_TRIALS, _N_SUMS, _BATCH_ROWS = 24, 8, 120


def likelihood_values(likelihood: CustomLikelihood, dataset: Dataset) -> list[float]:
    """Its mean at a few scores, and its log density there of three of the table's targets."""
    scores = np.array([-6.0, -2.0, -0.5, 0.3, 1.0, 2.5, 6.0])

    def log_ratios(target: float) -> Floats:
        """Between neighbouring scores, since terms without the score may be left out."""
        return np.diff(likelihood.log_density(np.full_like(scores, target), scores))

    targets = np.quantile(dataset.y, [0, 0.5, 1], method="lower")
    return _results(log_ratios, targets) + _results(likelihood.mean, [scores])


def plugin_values(
    plugins: Plugins, dataset: Dataset, settings: Settings, state: ChainState
) -> dict[str, list[float]]:
    """Sums of each plug-in's results, by name. They depend on the table, settings and state too."""
    prior = _FixedTrees(dataset.X.shape[1], objective_of(settings).has_rules)
    states = [prior.state(seed) for seed in range(_N_TRIALS)]

    def results(plugin: Any) -> list[float]:
        if not isinstance(plugin, CustomMove | CustomEnergy | CustomLoss):
            leaves = leaf_table([tree for own in states for tree in own])
            subsets = np.arange(_N_TRIALS).reshape(1, -1, 2)
            return _results(lambda rng: plugin(leaves, subsets, rng), [np.random.default_rng(0)])
        bound = plugin._prepared(dataset=dataset, settings=settings, _prior=prior)
        if isinstance(bound, CustomMove):
            return _results(lambda seed: _proposal(bound, states[seed], seed), range(_N_TRIALS))
        if isinstance(bound, CustomLoss):
            return _results(lambda n_features: _loss(bound, n_features), range(1, 7))
        # Each leaf alone too, since a price may be on a column that no other state holds.
        singles = [{leaf: 1.0} for leaf in prior.all_leaves]
        present = as_state(Forest(state.trees), state.weights)
        return [bound.tempered, *_results(bound.value, [present, *map(dict, states), *singles])]

    every = zip(plugins.names, (*plugins.moves, *plugins.energies, plugins.loss), strict=False)
    return {name: _sums(_results(results, [plugin])) for name, plugin in every}


def same_values(first: Sequence[float], second: Sequence[float]) -> bool:
    """Whether they differ by no more than single precision's rounding on another processor."""
    return len(first) == len(second) and np.allclose(first, second, rtol=1e-5, atol=1e-6)


class _FixedTrees:
    """Stands for a move's prior, since the leaves that a chain offers vary between releases."""

    def __init__(self, n_columns: int, has_rules: bool) -> None:
        self.all_leaves = tuple(map(Tree.leaf, range(n_columns)))
        if has_rules:
            shapes = Shape("plain"), Shape("above"), Shape("at most")
            leaves = (Leaf(c, 0.0, 1.0, shape) for c in range(n_columns) for shape in shapes)
            self.all_leaves = tuple(RuleTree.of([leaf]) for leaf in leaves)

    def thresholds(self, leaf: Tree) -> list[float]:
        return np.arange(-5.0, 6.0).tolist() if leaf.leaves else []

    def join(self, first: Tree, second: Tree) -> Tree:
        leaves = sorted(first.leaves + second.leaves)
        return RuleTree.of(leaves) if leaves else first.join(second)

    def adopt(self, tree: Tree) -> Tree:
        return tree

    def state(self, seed: int) -> State:
        """Up to five trees of one or two leaves, with uneven weights."""
        leaves, masses = self.all_leaves, {}
        for *places, mass in np.random.default_rng(seed).random((1 + seed % 5, 3)).tolist():
            first, second = (leaves[int(len(leaves) * place)] for place in places)
            is_product = mass > 0.5 and first.columns != second.columns
            masses[self.join(first, second) if is_product else first] = mass
        return {tree: masses[tree] / sum(masses.values()) for tree in sorted(masses)}


class _SortedDraws(Draws):
    """Options may come from a set, whose order differs between processes."""

    def choice(self, name: str, options: Iterable[Any], weights: Any = None) -> Any:
        listed = list(options)
        pairs = zip(listed, np.ones(len(listed)) if weights is None else weights, strict=True)
        odds = sorted(pairs, key=lambda pair: _as_number(pair[0]))
        return super().choice(name, [option for option, _ in odds], [own for _, own in odds])


def _proposal(move: CustomMove, state: State, seed: int) -> list[float]:
    draws = _SortedDraws(move.name, np.random.default_rng(seed))
    move.draw(dict(state), draws)
    numbers = [draws.log_density]
    for part in move.apply(dict(state), dict(draws.values)):
        numbers.append(sum(_as_number(key) * _as_number(value) for key, value in part.items()))
    for method in filter(move._declares, ("log_odds", "log_jacobian")):
        numbers.append(getattr(move, method)(dict(state), dict(draws.values)))
    return numbers


def _loss(loss: CustomLoss, n_features: int) -> float:
    """On classes that overlap. A table's own rows may tie, and rounding would then decide."""
    rng, n_classes = np.random.default_rng(n_features), loss.dataset.n_classes
    labels, centres = np.arange(_BATCH_ROWS) % n_classes, rng.random((n_classes, n_features))
    return loss.score(centres[labels] + 4 * rng.random((_BATCH_ROWS, n_features)), labels, rng)


def _as_number(value: Any) -> float:
    """The same in every process. Any other object's text may hold its address, so it counts 0."""
    if isinstance(value, str | tuple):  # A tree is a tuple.
        return 1 + zlib.crc32(repr(value).encode()) / 2**32
    return float(value) if isinstance(value, int | float | np.number) else 0.0


def _results(compute: Callable[[Any], Any], arguments: Iterable[Any]) -> list[float]:
    """All its numbers in turn. Arbitrary ones stand for a failure and for what JSON cannot hold."""
    numbers: list[float] = []
    for argument in arguments:
        try:
            with np.errstate(all="ignore"):
                numbers.extend(np.array(compute(argument), dtype=float).flat)
        except Exception:
            numbers.append(np.nan)
    return list(map(float, np.nan_to_num(numbers, nan=-0.77, posinf=8.77, neginf=-8.77)))


def _sums(values: list[float]) -> list[float]:
    """A few sums that depend on every value and on its place."""
    factors = 1 + np.random.default_rng(0).random(len(values))
    return list(map(float, np.bincount(np.arange(len(values)) % _N_SUMS, values * factors)))
