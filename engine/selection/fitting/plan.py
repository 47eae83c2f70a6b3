"""What a fit decides before it runs: the chains, and the table that each runs on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from jumpforest.engine.forest.chain.progress import ChainProgress
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.forest.chain.scheduler import Chains
from jumpforest.engine.forest.screening.problem import Problem
from jumpforest.engine.selection.fitting.count import InnerFold, inner_folds
from jumpforest.engine.selection.fitting.strategy import Strategy
from jumpforest.engine.tables.dataset import Dataset

_ANNEALING_STAGES, _FINAL_SIGMA_SHARE = 8, 0.1


@dataclass(frozen=True, eq=False)
class Plan:
    strategy: Strategy
    seed: int
    dataset: Dataset
    """As it was given. An objective's `problem` may have fewer rows."""
    problem: Problem
    folds: tuple[InnerFold, ...]
    chains: Chains
    """Before their first step: those on the whole table, and then one for each fold."""

    @property
    def n_chains(self) -> int:
        """The number of chains on the whole table."""
        return len(self.chains) - len(self.folds)

    @property
    def problems(self) -> list[Problem]:
        """The problem of each chain."""
        return [self.problem] * self.n_chains + [f.problem for f in self.folds]

    def parted(self, chains: Chains) -> tuple[Chains, Chains]:
        """The chains on the whole table, and those of the folds."""
        return chains[: self.n_chains], chains[self.n_chains :]

    def lengthened(self, chains: Chains) -> Chains:
        """The chains with their next block of steps, or as they are if the fit is done."""
        whole, in_folds = self.parted(chains)
        n_more = self.strategy.more_steps(self.problem, whole)
        return (*(chain.lengthened(n_more) for chain in whole), *in_folds)


def make_plan(strategy: Strategy, dataset: Dataset, problem: Problem, seed: int) -> Plan:
    """It is made in the caller's process, so that a worker's rounding cannot change a pilot."""
    n_chains = strategy.request.chains or strategy.default_chains(problem)
    has_folds = strategy.needs_folds or strategy.request.with_curve
    folds = inner_folds(strategy, dataset, seed) if has_folds else ()
    seeds = np.random.SeedSequence(seed).generate_state(n_chains + len(folds)).tolist()
    chains = _chains(strategy, problem, seeds[:n_chains])
    for fold, own_seed in zip(folds, seeds[n_chains:], strict=True):
        chains += _chains(strategy, fold.problem, [own_seed])
    return Plan(strategy, seed, dataset, problem, folds, chains)


def _chains(strategy: Strategy, problem: Problem, seeds: Sequence[int]) -> Chains:
    request, (settings, n_steps) = strategy.request, strategy.plan(problem)
    strategy.prepare(problem.screen, settings)
    settings = request.code.completed(settings)
    recipe = Recipe(0, settings, classifier=request.classifier, plugins=request.code)
    if request.anneal:
        recipe = _annealed(recipe, n_steps)
    return tuple(ChainProgress(replace(recipe, seed=seed), n_steps, n_steps // 2) for seed in seeds)


def _annealed(recipe: Recipe, n_steps: int) -> Recipe:
    """σ falls to a tenth, in equal ratios over the last quarter of the run."""
    first = recipe.settings
    for stage in range(_ANNEALING_STAGES):
        start = math.ceil(n_steps * (3 + stage / _ANNEALING_STAGES) / 4)
        sigma = first.sigma * _FINAL_SIGMA_SHARE ** ((stage + 1) / _ANNEALING_STAGES)
        if start < n_steps:
            recipe = recipe.with_change(start, replace(first, sigma=sigma))
    return recipe
