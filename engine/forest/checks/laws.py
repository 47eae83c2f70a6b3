"""Laws whose states can be drawn exactly, so that a move can be tried with no run before it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.analysis.exact_law import GibbsLaw
from jumpforest.engine.forest.chain.events import Jump
from jumpforest.engine.forest.chain.jumps import JumpKernel
from jumpforest.engine.forest.chain.local_jumps import LocalJumps
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.forest.evidence.design import CONSTANT, TOO_FEW_ROWS
from jumpforest.engine.forest.evidence.objective import EvidenceObjective
from jumpforest.engine.forest.evidence.rules.prior import SIZE_ODDS
from jumpforest.engine.forest.evidence.rules.vocabulary import Codes
from jumpforest.engine.forest.features.table import FeatureTable
from jumpforest.engine.forest.features.toy import N_FORESTS, TREES, forest_trees
from jumpforest.engine.forest.features.trees import Forest, Tree
from jumpforest.engine.forest.objectives.base import Change, DecidedBy, EnergyTerm, Objective
from jumpforest.engine.forest.objectives.kinds import objective_of
from jumpforest.engine.forest.plugins.bundle import Plugins
from jumpforest.engine.forest.screening.screen import Screen
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.forest.subsets.losses.base import no_loss
from jumpforest.engine.forest.subsets.losses.named import named_loss
from jumpforest.engine.forest.subsets.objective import SubsetsObjective
from jumpforest.engine.registry import MOVES
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.engine.tables.datasets.catalogue import load_dataset

ForestState = tuple[Forest, Floats]

# Small forests with many products: there a count that is off by one matters most.
_SMALL_FORESTS = {
    "expected_trees": 4.0,
    "branching": 0.35,
    "energy": "description",
    "reference": "uniform",
    "information_weight": 0.0,
    "robust_coding": False,
    "warm_up_steps": 0,
    "jump_rate": 1.0,
}
_ENUMERABLE = {"sigma": 0.3, "subset_size": 2, "exact_limit": 64, "max_leaves": 2}
_RUN_STEPS, _TREES_PER_STATE, _MOST_TREES = 40, 6, 500
_OF_MOVES = "odds", "p_bud", "p_cut", "nested_draws", "jacobian", "rebirth"


class KnownLaw:
    title: str

    def __init__(self, dataset: Dataset, settings: Settings) -> None:
        self.dataset = dataset
        self.settings = settings.updated(_SMALL_FORESTS | {"sigma": settings.sigma or 1.0})
        self.screen = Screen(FeatureTable(dataset.X, dataset.strata))

    def kernel(self, plugins: Plugins, pair: set[str]) -> JumpKernel:
        """One that proposes only the moves of `pair`, so that no right move hides a wrong one."""
        settings = plugins.fitted(self.settings)
        odds = {f"p_{m}": 0.0 for m in settings.odds_by_move}
        odds |= {f"p_{m}": settings.odds_by_move[m] or 0.25 for m in pair}
        objective = self.objective(settings.updated(odds))
        is_local = any(name in MOVES and MOVES[name].is_local for name in pair)
        kind = _LocalKernel if is_local else JumpKernel
        return kind(objective, Plugins(plugins.under(settings.objective).moves), self.dataset)

    def states(
        self, count: int, objective: Objective, rng: np.random.Generator
    ) -> Iterator[ForestState]:
        """Independent draws. The objective is ready for a jump from each as it is given."""
        while count:
            trees = self.draw_trees(objective, rng)
            if trees is not None and len(set(trees)) == len(trees):
                count -= 1
                weights = rng.dirichlet(np.ones(len(trees))) if trees else np.zeros(0)
                forest = Forest(objective.restore(tuple(trees), self.draw_latent(objective, rng)))
                objective.begin_step(forest, weights, 0, rng)
                yield forest, weights

    def objective(self, settings: Settings) -> Objective:
        """One whose law is its prior."""
        if objective_of(settings).uses_loss:
            return SubsetsObjective(settings, self.screen, no_loss)
        return _FlatEvidence(settings, self.screen, self.dataset)

    def draw_latent(self, objective: Objective, rng: np.random.Generator) -> dict[str, float]:
        return {}

    def draw_trees(self, objective: Objective, rng: np.random.Generator) -> list[Tree] | None:
        """A draw from the prior's process of trees. None if it is no forest."""
        raise NotImplementedError


class GrammarLaw(KnownLaw):
    """The paper's prior, which is the chain's law when every subset has the same loss."""

    title = "the prior of the paper's objective"

    def draw_trees(self, objective: Objective, rng: np.random.Generator) -> list[Tree] | None:
        assert isinstance(objective, SubsetsObjective)
        drawn = (
            objective.prior.draw(rng) for _ in range(rng.poisson(self.settings.expected_trees))
        )
        return [tree for tree in drawn if tree] or None


class RuleLaw(KnownLaw):
    """The evidence's prior. Proposals still use the data, but the ratio has no likelihood."""

    title = "the prior of the evidence"

    def draw_latent(self, objective: Objective, rng: np.random.Generator) -> dict[str, float]:
        assert isinstance(objective, EvidenceObjective)
        return {
            "scale": min(
                objective.model.typical_scale / rng.gamma(2), objective.model.largest_scale
            )
        }

    def draw_trees(self, objective: Objective, rng: np.random.Generator) -> list[Tree] | None:
        assert isinstance(objective, EvidenceObjective)
        vocabulary, variables = objective.vocabulary, _draw_variables(objective, rng)
        odds = np.array(SIZE_ODDS[: min(objective.prior.max_leaves, len(variables))])
        n_trees = rng.geometric(1 / (1 + self.settings.expected_trees)) - 1
        if n_trees > self.settings.most_trees:
            return None
        trees: list[Tree] = []
        for size in rng.choice(len(odds), n_trees, p=odds / odds.sum()) + 1:
            own = np.sort(rng.choice(variables, size, replace=False))
            while not vocabulary.can_multiply(codes := _draw_leaves(objective, own, rng)):
                pass
            trees.append(vocabulary.tree(codes))
        objective.design.keep_only(trees)
        return None if CONSTANT in objective.design.slots(trees) else trees


class ToyLaw(KnownLaw):
    """The Gibbs law of the toy problem, with its true loss, known by integration."""

    title = "the toy's exact law"

    def __init__(self, settings: Settings) -> None:
        own = Settings(**{name: getattr(settings, name) for name in _OF_MOVES})
        super().__init__(load_dataset("toy"), own.updated(_ENUMERABLE))

    def objective(self, settings: Settings) -> Objective:
        return SubsetsObjective(settings, self.screen, named_loss(self.screen.table, settings))

    def states(
        self, count: int, objective: Objective, rng: np.random.Generator
    ) -> Iterator[ForestState]:
        every_forest = replace(self.settings, rebirth="grammar")
        numbers, weights = GibbsLaw(self.screen.table, every_forest).sample(
            count, N_FORESTS - 1, rng
        )
        for number, row in zip(numbers.tolist(), weights, strict=True):
            trees = forest_trees(number)
            yield Forest(trees), row[[TREES.index(tree) for tree in trees]]


class RunStates(KnownLaw):
    """States from a short run, and parts of them. They follow no known law, but have real sizes."""

    title = "a run"

    def __init__(
        self, dataset: Dataset, settings: Settings, interrupt: Callable[[], object]
    ) -> None:
        self.dataset, self.screen = dataset, Screen(FeatureTable(dataset.X, dataset.strata))
        brief = {"warm_up_steps": _RUN_STEPS // 4, "sigma": settings.sigma or 1.0}
        self.settings = settings.updated(brief)
        chain = Recipe(0, self.settings).start(dataset, self.screen)
        chain.interrupt = interrupt
        self._steps = [chain.step() for _ in range(_RUN_STEPS)]

    def states(
        self, count: int, objective: Objective, rng: np.random.Generator
    ) -> Iterator[ForestState]:
        steps = sorted((s for s in self._steps if len(s.forest)), key=lambda s: -len(s.forest))
        if not steps:
            return
        # A Jacobian's cost grows with the forest, so the trees that are tried have a budget.
        budget = _TREES_PER_STATE * count
        for number in range(count):
            step = steps[rng.integers(len(steps)) if number else 0]
            size = len(step.forest) if number % 2 == 0 else rng.integers(len(step.forest)) + 1
            kept = np.sort(rng.permutation(len(step.forest))[: min(size, _MOST_TREES)])
            weights = step.weights[kept].clip(1e-6)
            forest = Forest(objective.restore(tuple(step.forest.trees[p] for p in kept), {}))
            objective.begin_step(forest, weights := weights / weights.sum(), 0, rng)
            yield forest, weights
            if (budget := budget - len(kept)) < 0:
                return


class _LocalKernel(JumpKernel):
    """It makes one jump of the compiled sweep, in which the evidence has no power."""

    objective: EvidenceObjective

    @cached_property
    def _local(self) -> LocalJumps:
        return LocalJumps(self)

    def jump(self, forest: Forest, weights: Floats, rng: np.random.Generator) -> Jump:
        self.objective.power = 0.0
        return self._local.run(forest, weights, 1, rng, lambda: None, reports=True)[2][0]


class _FlatEvidence(EvidenceObjective):
    def __init__(self, settings: Settings, screen: Screen, dataset: Dataset) -> None:
        super().__init__(replace(settings, heavy_tails=False, uneven_noise=False), screen, dataset)
        self.prior.log_decay = np.log1p(1 / settings.expected_trees)  # As `RuleLaw` draws sizes.

    def energy_term(
        self, forest: Forest, weights: Floats, change: Change, *_: object
    ) -> EnergyTerm:
        if CONSTANT in self.design.slots(change.added):
            return EnergyTerm(DecidedBy.IMPOSSIBLE, obstacle=TOO_FEW_ROWS)
        return EnergyTerm(DecidedBy.EXACT)

    def accept(self) -> None:
        pass


def _draw_variables(objective: EvidenceObjective, rng: np.random.Generator) -> Ints:
    """The subset of the variables from which a forest's trees draw theirs."""
    every = np.arange(objective.vocabulary.n_variables)
    if not objective.settings.sparse_columns:
        return every
    odds = 1 / (every + 1)
    return rng.permutation(every)[: 1 + rng.choice(every, p=odds / odds.sum())]


def _draw_leaves(objective: EvidenceObjective, variables: Ints, rng: np.random.Generator) -> Codes:
    vocabulary, codes = objective.vocabulary, []
    for cells in map(vocabulary.by_variable.__getitem__, variables):
        odds = np.exp(vocabulary.log_odds[cells.start : cells.stop])
        codes.append(vocabulary.draw_within(int(rng.choice(cells, p=odds / odds.sum())), rng))
    return tuple(codes)
