"""Plays our own chain: its settings, its trees, and its steps in full."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from jumpforest.engine import Settings, Step, Tree
from jumpforest.engine.forest.chain.driver import Branch
from jumpforest.engine.forest.features.typed import TypedFeature
from jumpforest.engine.forest.objectives.kinds import objective_of
from jumpforest.engine.forest.settings import FIXED_IN_A_RUN
from jumpforest.engine.runs.breakpoints import Breakpoints
from jumpforest.explorer.session.compiling import warm_up
from jumpforest.explorer.session.history.run import Run
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.session.history.watcher import Watcher
from jumpforest.explorer.session.limits import affordable, lowering
from jumpforest.explorer.session.modes import FindingJump, Paused, Playing, Replaying
from jumpforest.explorer.session.playback import LONGEST_WAIT_FOR_A_JUMP, Playback, command
from jumpforest.explorer.session.project import Project
from jumpforest.explorer.session.snapshot import Focus

_PURSUIT_SECONDS = 0.2


class Player(Playback[Project, Snapshot]):
    _project: Project
    _watcher: Watcher

    def __init__(self) -> None:
        self.recalled: tuple[Step, int | None] | None = None
        """The step on screen in full, if that was asked for, and the number of a jump in it."""
        self._pursued = 0.0
        super().__init__("chain")

    def load(
        self,
        title: str,
        prepare: Callable[[], Project],
        bandwidth: float | None = None,
        *,
        play: bool = False,
        keeps_breakpoints: bool = False,
    ) -> None:
        """Show the project that `prepare` gives, at its step."""

        def job() -> None:
            self.mode, self._loading, self.remark, self.fault = Paused(), title, "", None
            project = prepare()
            project.step = project.run.approach(project.step)
            earlier = self._watcher.focus if self.frame else Focus()
            self._show(project, Focus(bandwidth or earlier.bandwidth))
            self.breakpoints = self.breakpoints if keeps_breakpoints else Breakpoints()
            self._read_breakpoint_again()
            self._publish()
            if project.run.driver.has_chain:
                warm_up(project.run.settings, self._end_if_closed)
            self._go_to(project.step, Playing() if play else Paused())
            self._loading = ""

        self.submit(job, stops=True)

    @command
    def reset(self, seed: int | None = None, settings: Settings | None = None) -> None:
        """Start again, by default with the present seed and settings."""
        self._reset(seed, settings or self._settings)

    @command
    def step_to_jump(self) -> None:
        step, settings = self._project.step, self._settings
        if settings.has_jumps:
            start = max(step, settings.first_jump_step)
            self._go_to(step, FindingJump(start + LONGEST_WAIT_FOR_A_JUMP))
        else:
            self._suspend()
            self.remark = "Jumps are off, so there is no next jump."

    @command
    def change(self, values: Mapping[str, Any], at_step: int | None = None) -> None:
        """Change settings from the present step on, or after going back to `at_step`."""
        run, step = self._project.run, self._project.step if at_step is None else at_step
        before, asked = run.branch, changed(run.recipe.settings_after(step), values)
        settings, self.remark = affordable(asked), lowering(asked)
        if not _has_same_trees(settings, before.recipe.settings):
            self._reset(None, settings)
            return
        mode = self.mode if at_step is None else Paused()
        if at_step is not None:
            step = run.approach(step)
        if (start := run.change(settings, step)) < step:
            self.remark = f"The change holds from step {start:,}, the last whose state was stored."
        elif step > before.n_steps:
            self.remark = f"The change holds from step {step:,}, where the replay ends."
        if run.furthest < before.n_steps:
            self._project.put_away(before)
        then = mode.then if isinstance(mode, Replaying) else mode
        is_hidden = start <= before.n_steps
        self.mode = then if start == run.n_steps else Replaying(start, then, is_hidden)

    @command
    def focus(self, /, **values: Any) -> None:
        self._watcher.look(**values)

    @command
    def set_bandwidth(self, bandwidth: float) -> None:
        steps = *self._watcher.focus.bandwidth_changes, self._project.step
        self._watcher.look(bandwidth=bandwidth, bandwidth_changes=steps)

    @command
    def toggle_pin(self, tree: Tree) -> None:
        pinned = self._watcher.focus.pinned
        others = tuple(other for other in pinned if other != tree)
        self._watcher.look(pinned=others if tree in pinned else (*others, tree)[-3:])

    @command
    def recall(self, step: int | None = None, jump: int | None = None) -> None:
        """Pause at a step, by default the present one, and fetch it or one of its jumps in full."""
        self._recall(step or self._project.step, jump)

    @command
    def browse(self, by: int, *, jumps: bool) -> None:
        """Recall the step, or the jump, that is before or after the one last recalled."""
        run, jump = self._project.run, self._watcher.focus.inspected
        if not jumps:
            self._recall(run.n_steps + by, None)
        elif jump and (next_one := run.jump_beside(jump, by)):
            self._recall(*next_one)

    @command
    def forget(self) -> None:
        """The inspector has closed."""
        self.recalled = None
        self._watcher.look(selected=None, inspected=None, checks_balance=False)

    def _recall(self, number: int, jump: int | None) -> None:
        run, self.mode = self._project.run, Paused()
        run.seek(max(min(number, run.furthest), 1))
        proposals = run.record.proposals(run.n_steps - 1)
        self._watcher.look(inspected=next((p for p in proposals if p.number == jump), None))
        self._watcher.settle()
        step = run.driver.recall(run.n_steps)
        self.recalled = (step, jump) if step else None
        if step is None and jump is None:
            self.remark = "This step cannot be taken again, so only its record can be shown."

    @property
    def _settings(self) -> Settings:
        return self._project.recipe.settings_after(self._project.step)

    def _show(self, project: Project, focus: Focus) -> None:
        project.run.driver.interrupt = self.interrupt
        self._project, self._watcher, self.recalled = project, Watcher(project.run, focus), None

    def _read_breakpoint_again(self) -> None:
        """The new run may have its columns in another order, or no rules."""
        if not (old := self.breakpoints.feature):
            return
        has_rules = objective_of(self._run.settings).has_rules
        try:
            feature = TypedFeature.of(old.text, self._run.dataset, has_rules=has_rules)
        except ValueError as error:
            feature, self.remark = None, f"The breakpoint on {old.text} was removed. {error}"
        self.breakpoints = replace(self.breakpoints, feature=feature)

    def _reset(self, seed: int | None, settings: Settings) -> None:
        project = self._project
        is_alike = _has_same_trees(settings, project.recipe.settings)
        recipe = project.recipe.with_change(0, settings)
        recipe = recipe if seed is None else replace(recipe, seed=seed)
        is_another = settings.objective != project.recipe.settings.objective
        self._loading = objective_of(settings).noun if is_another else ""
        project.restart(Branch("", recipe, 0))
        self.mode, project.seed = Paused(), project.seed if seed is None else seed
        focus, self.fault = self._watcher.focus, None
        # Pinned trees and a selected one are kept only where the new run can grow them.
        self._show(
            project,
            Focus(focus.bandwidth, focus.pinned, focus.selected)
            if is_alike
            else Focus(focus.bandwidth),
        )
        if is_another:
            self._read_breakpoint_again()
            self._publish()
            warm_up(settings, self._end_if_closed)
        self._loading = ""

    @property
    def _run(self) -> Run:
        return self._project.run

    def _take_step(self) -> None:
        self._run.advance()

    def _settle(self) -> None:
        self._watcher.settle()  # The marginals may be of an earlier forest.

    def _keep_up(self) -> None:
        if time.monotonic() - self._pursued > _PURSUIT_SECONDS:
            self._pursued = time.monotonic()
            self._watcher.pursue()

    def _stop_at(self, stops: Breakpoints, *, any_jump: bool) -> str:
        record = self._run.record
        if any_jump:
            stops = Breakpoints(frozenset(move.label for move in record.layout.moves))
        if stop := stops.stop(record, self._watcher.name):
            self._watcher.look(stop=stop)
        return stop.reason if stop else ""

    def _note_goal(self) -> None:
        self._project.step = self._goal
        self._project.follow_run()
        if news := self._project.take_news():
            self.remark = f"{self.remark} {news}".strip()

    def _picture(self) -> tuple[Project, Snapshot]:
        return self._project, self._watcher.snapshot()

    def _publish(self) -> None:
        try:
            self._follow_with_recall()
        finally:
            super()._publish()

    def _follow_with_recall(self) -> None:
        """A recalled step is always the one on screen. A recalled jump goes when its step does."""
        run, recalled = self._project.run, self.recalled
        if recalled and recalled[0].number != run.n_steps:
            self.recalled = None
            if recalled[1] is None and (step := run.driver.recall(run.n_steps)):
                self.recalled = step, None
        if (jump := self._watcher.focus.inspected) and jump.step != run.n_steps:
            self._watcher.look(inspected=None)


def _has_same_trees(settings: Settings, other: Settings) -> bool:
    names = "objective", *FIXED_IN_A_RUN
    return all(getattr(settings, name) == getattr(other, name) for name in names)


def changed(settings: Settings, values: Mapping[str, Any]) -> Settings:
    """`settings` with these values. A new objective or geometry brings its own defaults."""
    settings = settings.with_objective(values.get("objective", settings.objective))
    geometry = values.get("diffusion", settings.diffusion)
    if geometry != settings.diffusion:
        settings = settings.with_diffusion(geometry)
    present = settings.as_dict()
    return settings.updated({name: new for name, new in values.items() if new != present.get(name)})
