"""Runs every check on a chain's plug-ins or, if it has none, on its own moves."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from jumpforest.engine.errors import PluginError, Rejection
from jumpforest.engine.forest.chain.events import Jump
from jumpforest.engine.forest.chain.jumps import JumpKernel
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.forest.checks.invariance import imbalance, signs_of
from jumpforest.engine.forest.checks.laws import GrammarLaw, KnownLaw, RuleLaw, RunStates, ToyLaw
from jumpforest.engine.forest.checks.likelihoods import check_likelihood
from jumpforest.engine.forest.checks.proposals import ProposalCheck
from jumpforest.engine.forest.features.trees import Forest
from jumpforest.engine.forest.moves import type_of
from jumpforest.engine.forest.moves.base import Impossible, Proposal
from jumpforest.engine.forest.objectives.kinds import objective_of
from jumpforest.engine.forest.plugins.bundle import Plugins
from jumpforest.engine.forest.plugins.involution import Involution, MapResult
from jumpforest.engine.forest.plugins.likelihoods import CustomLikelihood
from jumpforest.engine.forest.plugins.states import as_change, as_state, describe
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.samplers.invariance import ChangeSums, keeps_law
from jumpforest.engine.samplers.report import CheckReport, Failure
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.engine.tables.datasets.catalogue import load_dataset

N_TRIALS = 3000
_TRIALS_PER_PROPOSAL_CHECK = 10
_LEVEL = 5e-4
"""For one pair of moves under one law."""
_TRIAL_STEPS, _MOST_ROUNDS = 25, 4
_DEFAULT_DATA = {"subsets": "synthetic", "evidence": "rules"}
_TERMS = "code", "weights", "draws", "reverse", "odds", "jacobian"


class Counterexample(NamedTuple):
    """A proposal that shows a fault, with the table and the settings that it was made under."""

    jump: Jump
    dataset: Dataset
    settings: Settings


def check_chain(
    dataset: Dataset | None = None,
    settings: Settings | None = None,
    *,
    moves: Iterable[Any] = (),
    energies: Iterable[Any] = (),
    loss: Any = None,
    likelihood: Any = None,
    n_trials: int = N_TRIALS,
    seed: int = 0,
) -> CheckReport:
    """Test whether plug-ins are right. With none, it tests the built-in moves.

    For a move: that its reverse undoes it, that its draws follow their declared densities, that any
    odds and Jacobian that it declares are the true ones, and that it keeps two known laws. One is
    the exact law of a toy problem, and the other the prior on `dataset`, which may be of any size.
    Its terms are also tried on forests of up to 500 trees, from a short run on `dataset`.
    For an energy or a loss: that it gives numbers, and the same ones for the same seed. For a
    likelihood: that its density, its mean and its draws agree, and that it is log-concave.

    Parameters
    ----------
    dataset : Dataset, optional
        By default, a bundled set for each objective.
    settings : Settings, optional
        Only their objective is tested. By default, each that the plug-ins serve.
    moves, energies, loss
        As for `Chain`.
    likelihood : CustomLikelihood, optional
        It is tested about the score that fits `dataset`, if that is numeric, or else about 0.
    n_trials : int
        States drawn from each law, for each pair of moves.
    seed : int
        Fixes the report.

    Returns
    -------
    CheckReport
        It is true if it `passed`, so ``assert check_chain(...)`` works. Each of `failures`
        has the `name` of the plug-in, the `term` at fault, the `problem` and an `example`.

    Examples
    --------
    >>> report = check_chain(load_dataset("toy"), Settings(jacobian=False))
    >>> report.passed, report.failures[0].term
    (False, 'invariance')
    """
    if n_trials < _TRIALS_PER_PROPOSAL_CHECK:
        raise ValueError(f"n_trials must be at least {_TRIALS_PER_PROPOSAL_CHECK}.")
    plugins = Plugins.of(moves, energies, loss, likelihood)
    return Checker(plugins, n_trials, seed).run(dataset, settings)


class Checker:
    def __init__(self, plugins: Plugins, n_trials: int = N_TRIALS, seed: int = 0) -> None:
        self._plugins, self._n_trials, self._rng = plugins, n_trials, np.random.default_rng(seed)
        self.interrupt: Callable[[], object] = lambda: None
        self._failures: dict[str, Failure] = {}
        self._notes: list[str] = []
        self._tested: set[str] = set()
        self._sizes: set[int] = set()

    def run(self, dataset: Dataset | None, settings: Settings | None) -> CheckReport:
        for law in self._plugins.likelihoods:
            self._check_likelihood(law, dataset)
        if self._plugins.likelihoods and not self._plugins:
            return CheckReport(tuple(self._failures.values()), tuple(self._notes))
        objectives = dataset.target.objectives if dataset else _DEFAULT_DATA
        tried = [settings] if settings else [Settings(objective=name) for name in objectives]
        for own in tried:
            self._check_under(dataset or load_dataset(_DEFAULT_DATA[own.objective]), own)
        served = {name for own in tried for name in self._plugins.under(own.objective).names}
        under = " or ".join(objective_of(own).noun for own in tried)
        for name in (name for name in self._plugins.names if name not in served):
            problem = f"skipped, since it does not run under {under}."
            self._notes.append(f"{name}: {problem}")
            if not served:  # A check of nothing must not pass.
                self._fail(Failure(name.partition(" ")[2], "invariance", f"It was {problem}"))
        for move in self._plugins.only(served).moves:
            if not {move.name, move.reverse} & (self._tested | self._failures.keys()):
                problem = "It was never accepted, so it could not be tested. Try another table."
                self._fail(Failure(move.name, "invariance", problem))
        return CheckReport(tuple(self._failures.values()), tuple(self._notes))

    def _check_likelihood(self, law: CustomLikelihood, dataset: Dataset | None) -> None:
        try:
            centre = 0.0
            if dataset and dataset.is_numeric:
                centre = replace(dataset, likelihood=law, exposure=None).target.score_scaling()[0]
            for score in (centre - 1, centre, centre + 1):
                check_likelihood(law, score, self._rng)
        except PluginError as error:
            self._fail(_failure(error))
        else:
            self._notes.append(f"{law.name}: its density, mean and draws agree near {centre:.3g}.")

    def _check_under(self, dataset: Dataset, settings: Settings) -> None:
        plugins = self._plugins.under(settings.objective)
        laws: list[KnownLaw] = [RuleLaw(dataset, settings)]
        if objective_of(settings).uses_loss:
            laws = [GrammarLaw(dataset, settings), ToyLaw(settings)]
        if plugins.moves:
            laws.append(RunStates(dataset, Plugins().fitted(settings), self.interrupt))
        kinds = plugins.moves if self._plugins else plugins.move_types(settings.objective)
        for pair in dict.fromkeys(tuple(sorted({kind.name, kind.reverse})) for kind in kinds):
            self._sizes = set()
            for law in laws:
                if not self._failures.keys() & set(pair):
                    self._check_pair(pair, law)
            if self._sizes and not self._failures.keys() & set(pair):
                self._notes.append(
                    f"{' and '.join(pair)}: its reverse, odds and Jacobian were right on forests "
                    f"of {min(self._sizes)} to {max(self._sizes)} trees, from the prior and from "
                    f"a run on {dataset.name}. Other sizes were not tried."
                )
        for name in plugins.names[len(plugins.moves) :]:
            self._check_replay(name, Recipe(0, settings, plugins=plugins.only([name])), dataset)

    def _check_pair(self, pair: tuple[str, ...], law: KnownLaw) -> None:
        try:
            kernel = law.kernel(self._plugins, set(pair))
            own = {m.name: m for m in kernel.moves if isinstance(m, Involution) and m.name in pair}
            for move in own.values():
                self._check_proposals(move, own[move.reverse], kernel, law)
            if not (self._failures.keys() & set(pair) or isinstance(law, RunStates)):
                self._check_invariance(" and ".join(pair), kernel, law)
        except PluginError as error:
            # A move that is written for the user's own columns need not run on the toy's.
            if isinstance(law, ToyLaw) and error.term == "code":
                self._notes.append(f"{error.plugin} does not run on the toy: {error.problem}")
            else:
                self._fail(_failure(error))

    def _check_proposals(
        self, move: Involution, reverse: Involution, kernel: JumpKernel, law: KnownLaw
    ) -> None:
        check, rng = ProposalCheck(move, reverse), self._rng
        count = self._n_trials // _TRIALS_PER_PROPOSAL_CHECK
        faults: list[tuple[PluginError, MapResult]] = []
        reasons: list[tuple[str, MapResult]] = []
        for state in law.states(count, kernel.objective, rng):
            self.interrupt()
            if result := check.propose(as_state(*state), int(rng.integers(2**63))):
                self._sizes.add(len(result.state))
                try:
                    reasons.append((check.check(result, rng), result))
                except PluginError as error:
                    faults.append((error, result))
        is_irreversible = reasons and all(reason for reason, _ in reasons)
        if is_irreversible and not (faults or isinstance(law, ToyLaw | RunStates)):
            reason, result = reasons[-1]
            fault = PluginError(move.name, f"It can never be accepted: {reason}.", "reverse")
            faults.append((fault, result))
        if faults:  # A fault in the draws makes the later terms wrong too, so it is the one named.
            fault, result = min(faults, key=lambda pair: _TERMS.index(pair[0].term))
            fault.proposal = move.describe(result.state, result.draws.values)
            self._fail(_failure(fault, self._example(move, result, kernel, law)))

    def _check_invariance(self, names: str, kernel: JumpKernel, law: KnownLaw) -> None:
        accepted: list[Jump] = []

        def run_round(_: int, n_trials: int) -> ChangeSums:
            accepted.clear()
            n_tried = 0
            # Only accepted jumps tell anything, so a move that is seldom accepted gets more trials.
            while len(accepted) < n_trials / _MOST_ROUNDS and n_tried < _MOST_ROUNDS * n_trials:
                n_tried += n_trials
                for state in law.states(n_trials, kernel.objective, self._rng):
                    self.interrupt()
                    if (jump := kernel.jump(*state, self._rng)).accepted:
                        accepted.append(jump)
            return ChangeSums.of(n_tried, signs_of(accepted))

        is_kept, sums = keeps_law(run_round, self._n_trials, _LEVEL)
        where = f"{law.title} on {law.dataset.name}" if not isinstance(law, ToyLaw) else law.title
        if not accepted:
            self._notes.append(f"{names}: never accepted under {where}, so not tested there.")
            return
        self._tested.update(type_of(jump.move).name for jump in accepted)
        if is_kept:
            self._notes.append(f"{names}: kept {where}, over {len(accepted):,} accepted jumps.")
            return
        sentence, jump = imbalance(accepted, sums.worst)
        problem = f"From {where}, {sentence}. These should be equal (p = {sums.p_value:.1g})."
        details = f"One was from {describe(as_state(jump.forest, jump.before), law.dataset)}."
        example = Counterexample(jump, law.dataset, law.settings)
        self._fail(Failure(type_of(jump.move).name, "invariance", problem, details, example))

    def _check_replay(self, title: str, recipe: Recipe, dataset: Dataset) -> None:
        """Two short runs from one seed must agree, or links and rewinding would not work."""
        recipe = recipe.with_change(0, replace(recipe.settings, first_jump_step=0))
        paths = []
        try:
            for chain in (recipe.start(dataset), recipe.start(dataset)):
                chain.interrupt = self.interrupt
                steps = [chain.step() for _ in range(_TRIAL_STEPS)]
                paths.append([(step.loss, [j.terms for j in step.jumps]) for step in steps])
        except PluginError as error:
            self._fail(_failure(error))
            return
        if paths[0] == paths[1]:
            self._notes.append(f"{title}: gave the same numbers twice on {dataset.name}.")
        else:
            problem = "Two runs from one seed differ, so it has a source of chance of its own."
            self._fail(Failure(title.partition(" ")[2], "draws", problem))

    def _example(
        self, move: Involution, result: MapResult, kernel: JumpKernel, law: KnownLaw
    ) -> Counterexample:
        """The proposal as the chain would judge it."""
        forest, weights = Forest(result.state), np.array([*result.state.values()])
        kernel.objective.restore(forest.trees, {})
        kernel.objective.begin_step(forest, weights, 0, self._rng)
        proposal: Proposal | Impossible
        try:
            proposal = Proposal(move.move, as_change(forest, result.proposed), *move.ratio(result))
        except (Rejection, PluginError) as error:
            proposal = Impossible(move.move, getattr(error, "problem", str(error)).rstrip("."))
        return Counterexample(
            kernel.judge(move, proposal, forest, weights, self._rng), law.dataset, law.settings
        )

    def _fail(self, failure: Failure) -> None:
        self._failures.setdefault(failure.name, failure)


def _failure(error: PluginError, example: Counterexample | None = None) -> Failure:
    details = f"{error.proposal}\n{error.trace}".strip()
    return Failure(error.plugin, error.term, error.problem, details, example)
