"""A fit under the paper's objective: settings from the table's shape and a short pilot."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from jumpforest.engine.forest.chain.progress import ChainProgress
from jumpforest.engine.forest.features.groups import independent_part
from jumpforest.engine.forest.features.leaves import Feature
from jumpforest.engine.forest.features.rows import Minibatches
from jumpforest.engine.forest.features.table import FeatureTable
from jumpforest.engine.forest.features.trees import Tree, leaf_table
from jumpforest.engine.forest.objectives.kinds import SUBSETS
from jumpforest.engine.forest.screening.problem import Problem
from jumpforest.engine.forest.screening.recoding import screen_for_subsets
from jumpforest.engine.forest.screening.screen import Screen, product_tree
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.forest.subsets.losses.named import compiled_losses, named_loss
from jumpforest.engine.selection.fitting.request import Request
from jumpforest.engine.selection.fitting.strategy import Strategy
from jumpforest.engine.selection.short_list.candidates import rank_features
from jumpforest.engine.tables.targets.measures import has_rare_class

# The pilot.
_PILOT_BATCHES = 24
"""The losses are compared by their means over this many minibatches, since one is noisy."""
_PILOT_COLUMNS, _PILOT_SIZES = 24, (3, 6, 10)
"""A linear loss is tried on this many of the best columns, and neighbours on these few."""
_LEAST_LEAD, _LEAST_GAP = 0.2, 0.005
"""Nearest neighbours must lead a linear loss by this share of their gain over chance, and gap."""
_FEWEST_ROWS_FOR_NEIGHBOURS = 100
"""In fewer rows the nearest ones are not near, and a pilot could not tell the losses apart."""

# Every loss.
_BATCH_ROWS_PER_CLASS = 16
"""Many classes enlarge the minibatch, so that each class has neighbours in it."""
_START_SIZE = 100
"""From more columns, a short run would be spent on suppressing them."""
_MOST_PAIRS = 24
"""Half the default: a jump that is still in doubt by then changes the loss little."""
_BUD_ODDS = 0.15
"""Below rebirth's 0.25, since screened rebirths find products sooner than buds do."""
_WARM_UP_PARTS = 8
"""Jumps wait for one part in this many of the run, until the weights tell good trees from bad."""
_WARMEST, _COLDEST = 1e-3, 4e-5
"""Temperatures. A feature must lower the loss by about this much to be kept."""
_NEIGHBOUR_FEATURES, _NEIGHBOUR_STEPS = 10, 400
"""Distances blur among more features, and so small a forest settles within these steps."""
_LINEAR_FEATURES, _LINEAR_SUBSET = (32, 200), (24, 40)
"""The range of a linear loss's forest and of its subsets, whose cost grows as their square."""
_STEPS_PER_FEATURE, _MOST_LINEAR_STEPS = 20, 2000
"""A larger forest needs more steps for each of its trees to be challenged as often."""
_BLACK_BOX_STEPS = 100
"""A call to scikit-learn costs as much as a hundred compiled losses."""


class SubsetsStrategy(Strategy):
    objective = SUBSETS

    @property
    def needs_folds(self) -> bool:
        return self._count is None

    def encode(self, problem: Problem) -> Problem:
        is_robust = self.request.fixed.get("robust_coding", True)
        screen = screen_for_subsets(problem.dataset, is_robust, problem.screen)
        return Problem(independent_part(problem.dataset), screen)

    def plan(self, problem: Problem) -> tuple[Settings, int]:
        return _settings(self, problem.screen, self._count)

    def prepare(self, screen: Screen, settings: Settings) -> None:
        screen.shortlists(settings)
        screen.start_columns(settings)

    def summarise(
        self,
        problem: Problem,
        chains: Sequence[ChainProgress],
        count: int | None,
        seed: int,
        deadline: float,
    ) -> tuple[tuple[Feature, ...], None]:
        rule = self.request.ranking
        if rule == "auto" and (self.request.code or self.request.rewards_information):
            rule = "weight"  # The screen and the greedy pass know of neither.
        return rank_features(problem, chains, count or self._count or 1, rule, seed, deadline), None

    @property
    def _count(self) -> int | None:
        return self.request.top or self.request.default_top


def pilot_loss(screen: Screen, request: Request) -> Settings:
    """The minibatches, and the compiled loss that does best on the screen's best features."""
    counts = np.bincount(screen.table.labels)
    counts = counts[counts > 0]
    base = Settings(
        batch_rows=max(Settings.batch_rows, _BATCH_ROWS_PER_CLASS * len(counts)),
        max_pairs=_MOST_PAIRS,
        balanced_batches=has_rare_class(screen.table.labels),
    )
    if not _is_compiled(request):
        return base
    has_products = request.products and request.fixed.get("max_leaves") != 1
    return _pilot(screen, base, request.loss_name, has_products)


def _is_compiled(request: Request) -> bool:
    return request.classifier is None and request.loss_name in ("auto", *compiled_losses())


def _settings(strategy: Strategy, screen: Screen, count: int | None) -> tuple[Settings, int]:
    request, table = strategy.request, screen.table
    base, is_compiled = pilot_loss(screen, request), _is_compiled(request)
    if is_compiled and base.loss == "ridge":
        settings, n_steps = _for_many_features(table, base, count)
    else:
        settings, n_steps = _for_few_features(screen, base)
    n_steps = min(n_steps, 100 + 10 * table.n_columns)  # A narrow table has little to search.
    if not is_compiled:
        settings = replace(settings, subsets_per_step=8, max_pairs=_MOST_PAIRS // 2)
        n_steps = _BLACK_BOX_STEPS

    # With fewer rows than columns, products fit noise unless one of them stands out.
    is_tall = table.n_rows > table.n_columns
    composes = request.products and (is_tall or _has_leading_interaction(screen))
    max_leaves = min(4 if table.is_discrete.any() else 3, table.n_columns) if composes else 1
    n_steps = request.steps or strategy.enough_steps(n_steps)
    bud_odds = _BUD_ODDS if max_leaves > 1 else 0.0
    chosen: dict[str, Any] = {
        "loss": settings.loss if request.loss_name == "auto" else request.loss_name,
        "max_leaves": max_leaves,
        "p_bud": bud_odds,
        "p_cut": bud_odds,
        "screen_interactions": True,
        "robust_coding": bool(table.recoded),
        "first_jump_step": n_steps // _WARM_UP_PARTS,
        "subset_size": min(settings.subset_size, max(2, table.n_columns)),
    }
    settings = replace(settings, **(chosen | request.fixed))
    if settings.information_weight > 0 and request.steps is None:
        n_steps *= 3  # Rewarded pairs bud by chance, which takes longer than a screened rebirth.
    return settings, n_steps


def _for_few_features(screen: Screen, base: Settings) -> tuple[Settings, int]:
    """Nearest neighbours see interactions, but only among about ten features."""
    settings = replace(
        base,
        subset_size=_NEIGHBOUR_FEATURES,
        sigma=math.sqrt(2 * _WARMEST),
        expected_trees=float(_NEIGHBOUR_FEATURES),
        jump_rate=8.0,
        start_size=min(max(len(screen.clear_columns), 4), _START_SIZE),
    )
    return settings, _NEIGHBOUR_STEPS


def _for_many_features(
    table: FeatureTable, base: Settings, n_features: int | None
) -> tuple[Settings, int]:
    """A linear loss adds up weak features. Each then matters less, so the chain is colder."""
    n_kept = min(int(np.clip(n_features or 0, *_LINEAR_FEATURES)), table.n_columns)
    subset_size = min(int(np.clip(n_kept * 2 // 5, *_LINEAR_SUBSET)), max(4, table.n_rows // 3))
    # With few rows a cold chain, or a light penalty, fits the accidents of the sample.
    temperature = min(_WARMEST, max(_COLDEST, 0.05 / table.n_rows)) * min(1.0, 100 / n_kept)
    penalty = base.ridge_penalty * min(10.0, max(1.0, table.n_columns / table.n_rows))
    settings = replace(
        base,
        subset_size=subset_size,
        sigma=math.sqrt(2 * temperature),
        ridge_penalty=penalty,
        expected_trees=float(n_kept),
        jump_rate=10.0,
        start_size=max(_START_SIZE, 2 * n_kept),
    )
    return settings, min(_STEPS_PER_FEATURE * n_kept, _MOST_LINEAR_STEPS)


def _has_leading_interaction(screen: Screen) -> bool:
    """Whether some pair or triple stands clear of noise, and of every single column."""
    return any(
        len(sets.clear) and sets.surprise[0] > screen.main_effects.surprise[0]
        for sets in (screen.interacting_pairs, screen.interacting_triples)
    )


def _pilot(screen: Screen, base: Settings, loss: str, compose: bool) -> Settings:
    """`base` with the loss, and the number of neighbours, that do best in a short trial."""
    table = screen.table
    linear = replace(base, loss="ridge")
    if loss == "ridge" or (loss == "auto" and table.n_rows < _FEWEST_ROWS_FOR_NEIGHBOURS):
        return linear
    best = screen.best_columns(_PILOT_COLUMNS).tolist()
    joint = list(dict.fromkeys(screen.clear_columns + best))
    is_discrete = table.is_discrete[joint[:_NEIGHBOUR_FEATURES]].all()
    if loss == "hamming" or (loss == "auto" and is_discrete):
        # A small table of many cells is blurred by a wide vote.
        trials = [replace(base, loss="hamming", neighbours=count) for count in (12, 4)]
    else:
        trials = [replace(base, loss="euclidean")]
    best_leaves, joint_leaves = ([Tree.leaf(column) for column in part] for part in (best, joint))
    subsets = [trees[:size] for trees in (best_leaves, joint_leaves) for size in _PILOT_SIZES]
    losses = [_least_loss(table, settings, subsets) for settings in trials]
    if loss == "auto":
        for_ridge = [best_leaves[:6], best_leaves]
        if compose:
            clear = screen.interacting_pairs.clear[:8], screen.interacting_triples.clear[:4]
            products = [product_tree(columns) for sets in clear for columns in sets.tolist()]
            for_ridge.append(best_leaves[:12] + products)
        rows = Minibatches(table.labels, base.batch_rows, base.balanced_batches).draw(1, _rng())
        chance = (1 - np.square(np.bincount(table.labels[rows[0]]) / rows.size).sum()) / 2
        local, straight = min(losses), _least_loss(table, linear, for_ridge)
        if straight - local <= max(_LEAST_LEAD * (chance - local), _LEAST_GAP):
            return linear
    return trials[int(np.argmin(losses))]


def _least_loss(
    table: FeatureTable, settings: Settings, subsets: Sequence[Sequence[Tree]]
) -> float:
    loss, means = named_loss(table, settings), []
    for trees in subsets:
        batches = np.tile(np.arange(len(trees)), (_PILOT_BATCHES, 1, 1))
        means.append(float(loss(leaf_table(trees), batches, _rng()).mean()))
    return min(means)


def _rng() -> np.random.Generator:
    """Every trial of the pilot sees the same rows."""
    return np.random.default_rng(0)
