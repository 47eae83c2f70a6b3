"""The Markov chain (F_n, P_n), one step at a time: an objective, its prior, and a list of moves."""

import secrets
from collections.abc import Callable, Iterable
from dataclasses import replace
from time import thread_time
from typing import Any

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.errors import DataError, PluginError
from jumpforest.engine.forest.chain.events import ChainState, Diffusion, Jump, Step
from jumpforest.engine.forest.chain.jumps import JumpKernel, outcome
from jumpforest.engine.forest.chain.local_jumps import LocalJumps
from jumpforest.engine.forest.chain.prediction import forest_forecasts, vote
from jumpforest.engine.forest.chain.recording import first_record, record_step
from jumpforest.engine.forest.evidence.objective import EvidenceObjective
from jumpforest.engine.forest.features.table import FeatureTable
from jumpforest.engine.forest.features.trees import Forest
from jumpforest.engine.forest.moves import type_of
from jumpforest.engine.forest.objectives.base import Objective
from jumpforest.engine.forest.objectives.kinds import objective_of
from jumpforest.engine.forest.plugins.bundle import Plugins
from jumpforest.engine.forest.plugins.custom import CustomEnergy, CustomLoss, CustomMove
from jumpforest.engine.forest.plugins.losses import PluginLoss, finite_only
from jumpforest.engine.forest.screening.recoding import screen_for_subsets
from jumpforest.engine.forest.screening.screen import Screen
from jumpforest.engine.forest.settings import FIXED_IN_A_RUN, Settings
from jumpforest.engine.forest.subsets.losses.base import MinibatchLoss, no_loss
from jumpforest.engine.forest.subsets.losses.named import named_loss
from jumpforest.engine.forest.subsets.objective import SubsetsObjective
from jumpforest.engine.runs.frames import RunRecord
from jumpforest.engine.runs.recorder import Recorder
from jumpforest.engine.tables.cleaning.gaps import fill_new_rows
from jumpforest.engine.tables.dataset import Dataset, checked_rows


class _Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self._last = thread_time()

    def lap(self, name: str) -> None:
        before, self._last = self._last, thread_time()
        self.seconds[name] = self.seconds.get(name, 0.0) + self._last - before


class Chain:
    """Gadat's jump diffusion on a data set.

    The seed, and the steps at which the settings change, fix the whole run.

    Parameters
    ----------
    dataset : Dataset
        The table and its target.
    settings : Settings, optional
        By default `Settings()`. They can be replaced between steps.
    seed : int, optional
        Without one, every run differs.
    moves : list of CustomMove
        Moves of your own, as classes or instances, which are proposed beside the objective's.
    energies : list of CustomEnergy
        Terms of your own in the chain's law.
    loss : CustomLoss, classifier or callable, optional
        Replaces the classifier that the settings name. It may be a scikit-learn classifier, or a
        function `loss(leaves, subsets, rng)` that scores many subsets of trees from 0 to 1.
    screen : Screen, optional
        The coded columns and their scores, which chains on one data set may share.

    Attributes
    ----------
    forest : Forest
    weights : ndarray of shape (len(forest),)
    n_steps : int
    time : float
        The sum of the steps' lengths.
    interrupt : callable
        Called often within a step. It may wait, or raise to abandon the step, after which the
        `state` from before the step must be assigned.
    reports_local_jumps : bool
        Set it to False to leave local jumps out of each `Step`. The run is the same, and quicker.

    Examples
    --------
    >>> from jumpforest.engine import load_dataset
    >>> chain = Chain(load_dataset("toy"), Settings(subset_size=2), seed=0)
    >>> step = chain.step()
    >>> step.number, len(step.forest), round(float(step.weights.sum()), 9)
    (1, 3, 1.0)
    """

    def __init__(
        self,
        dataset: Dataset,
        settings: Settings | None = None,
        *,
        seed: int | None = None,
        moves: Iterable[CustomMove | type[CustomMove]] = (),
        energies: Iterable[CustomEnergy | type[CustomEnergy]] = (),
        loss: Any = None,
        screen: Screen | None = None,
    ) -> None:
        self.dataset = dataset
        self._screen = screen or Screen(FeatureTable(dataset.X, dataset.strata))
        self.table = self._screen.table
        self.interrupt: Callable[[], object] = lambda: None
        self.reports_local_jumps = True
        self._classifier = loss if hasattr(loss, "fit") and not callable(loss) else None
        self._plugins = Plugins.of(moves, energies, None if loss is self._classifier else loss)
        self._seed = secrets.randbits(32) if seed is None else seed
        self._rng = np.random.default_rng(self._seed)
        self._use(settings or Settings(objective=dataset.target.objectives[0]))

        self.forest = Forest(self._objective.first_trees())
        self.weights: Floats = np.ones(len(self.forest)) / len(self.forest)
        self.n_steps = 0
        self.time = 0.0
        self._settings_from = {0: self.settings}

    @property
    def settings(self) -> Settings:
        """Assign new settings at any time: they hold from the next step."""
        return self._objective.settings

    @settings.setter
    def settings(self, settings: Settings) -> None:
        if settings.objective != self.settings.objective:
            raise ValueError("The objective cannot change within a run. Start a new chain.")
        for name in FIXED_IN_A_RUN:
            if getattr(settings, name) != getattr(self.settings, name):
                raise ValueError(f"{name} cannot change within a run. Start a new chain.")
        latent = self._objective.latent
        self._use(settings)
        self._objective.latent = latent
        self._settings_from = {n: s for n, s in self._settings_from.items() if n < self.n_steps}
        self._settings_from[self.n_steps] = self.settings

    def _use(self, settings: Settings) -> None:
        settings = self._plugins.completed(settings)
        objective = self._make_objective(settings)
        self._kernel = JumpKernel(objective, self._plugins, self.dataset)
        self._objective: Objective = objective
        self._has_jumps = settings.has_jumps
        self._local = LocalJumps(self._kernel) if settings.has_local_jumps else None

    @property
    def state(self) -> ChainState:
        """Assign a state taken earlier, and the chain repeats what it did from there."""
        generator = self._rng.bit_generator.state
        trees, latent = self.forest.trees, self._objective.latent
        return ChainState(trees, self.weights, self.n_steps, self.time, generator, latent)

    @state.setter
    def state(self, state: ChainState) -> None:
        trees = self._objective.restore(state.trees, state.latent)
        self.forest, self.weights = Forest(trees), state.weights
        self.n_steps, self.time = state.n_steps, state.time
        self._rng.bit_generator.state = state.generator

    def step(self) -> Step:
        """Diffuse for a time α_n, then try the jumps that a Poisson process puts within it.

        If a plug-in fails, the chain stays as it was before the step.
        """
        if not (self._plugins or self.dataset.likelihood):
            return self._step()
        before = self.state
        try:
            return self._step()
        except Exception as error:
            self.state = before
            if isinstance(error, PluginError):
                error.step = self.n_steps + 1
            raise

    def run(self, n_steps: int) -> RunRecord:
        """Take steps, and return their record, with the frames `steps`, `jumps` and `weights`.

        Parameters
        ----------
        n_steps : int
            How many more to take. If a plug-in fails, the error's `record` holds those taken.
        """
        before, plugins = self.n_steps, self._plugins
        recorder = Recorder(first_record(self.dataset, self.settings, plugins, self.state))
        try:
            for _ in range(n_steps):
                record_step(recorder, self.step(), self.state)
        except PluginError as error:
            error.record = RunRecord([recorder.record], before, self)
            raise
        return RunRecord([recorder.record], before, self)

    def predict(self, X: Any) -> Floats:
        """The present state's fit: a number for each row, or the probability of each class.

        Under the paper's objective it is the vote of a dozen classifiers that are drawn from P.

        Parameters
        ----------
        X : array of shape (n_rows, n_features)
            Rows with the columns of `dataset.X`.
        """
        dataset, settings, rows = self.dataset, self.settings, checked_rows(X, self.dataset)
        rows = fill_new_rows(rows, dataset, range(rows.shape[1]))
        if objective_of(settings).uses_loss:
            table = screen_for_subsets(dataset, settings.robust_coding, self._screen).table
            loss = named_loss(table, settings, self._classifier)
            return vote(loss, self.forest.trees, self.weights, rows)
        return forest_forecasts(dataset, self.forest.trees, self._objective.latent, rows)

    def _step(self) -> Step:
        settings, objective = self.settings, self._objective
        self.forest, self.weights = objective.within_prior(self.forest, self.weights)
        scheduled = settings.scheduled_step(self.n_steps)
        step_size = min(scheduled, objective.longest_step(len(self.forest)))
        clock = _Stopwatch()
        objective.begin_step(self.forest, self.weights, self.n_steps, self._rng)
        diffusion = objective.diffuse(self.forest, self.weights, step_size, self._rng)
        if self._kernel.energies:
            diffusion = self._tested(diffusion)
        self.weights = diffusion.end
        clock.lap("diffusion")

        n_jumps = 0
        if self.n_steps >= settings.first_jump_step and self._has_jumps:
            n_jumps = self._rng.poisson(settings.jump_rate * step_size)
        jumps = [self._jump(clock) for _ in range(n_jumps)] if self._kernel.has_moves else []
        if self._local and (n_local := round(settings.local_ratio * n_jumps)):
            self.forest, self.weights, local = self._local.run(
                self.forest,
                self.weights,
                n_local,
                self._rng,
                self.interrupt,
                self.reports_local_jumps,
            )
            jumps += local
            clock.lap("local jumps")
        objective.end_step(self._rng)
        clock.lap("diffusion")

        self.n_steps += 1
        self.time += step_size
        return Step(
            number=self.n_steps,
            time=self.time,
            step_size=step_size,
            shortened=step_size < scheduled,
            diffusion=diffusion,
            jumps=tuple(jumps),
            forest=self.forest,
            weights=self.weights,
            seconds=clock.seconds,
        )

    def _tested(self, diffusion: Diffusion) -> Diffusion:
        start = diffusion.start
        if self._kernel.allows(self.forest, start, diffusion.end, self._rng):
            return diffusion
        self._objective.undo_diffusion()
        still = np.zeros_like(start)
        return replace(
            diffusion, drift=still, noise=still, reflection=None, end=start, accepted=False
        )

    def _jump(self, clock: _Stopwatch) -> Jump:
        self.interrupt()
        jump = self._kernel.jump(self.forest, self.weights, self._rng)
        if jump.accepted:
            self.forest, self.weights = outcome(jump)
        clock.lap(type_of(jump.move).name)
        return jump

    def _make_objective(self, settings: Settings) -> Objective:
        own = self._plugins.loss
        if not objective_of(settings).uses_loss:
            if own is not None or self._classifier is not None:
                raise ValueError('A loss of its own needs objective="subsets".')
            return EvidenceObjective(settings, self._screen, self.dataset)
        if settings.objective not in self.dataset.target.objectives:
            raise DataError('A numeric target needs objective="evidence": the paper\'s classifies.')
        screen = screen_for_subsets(self.dataset, settings.robust_coding, self._screen)
        if not settings.use_data:
            return SubsetsObjective(settings, screen, no_loss)
        loss: MinibatchLoss
        if isinstance(own, CustomLoss):
            loss = PluginLoss(screen.table, own._prepared(dataset=self.dataset, settings=settings))
        elif own is None:
            loss = named_loss(screen.table, settings, self._classifier)
        else:
            return SubsetsObjective(settings, screen, finite_only(own, self._plugins.loss_name))
        loss.interrupt = lambda: self.interrupt()
        return SubsetsObjective(settings, screen, loss)
