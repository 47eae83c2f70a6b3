"""Plays one tab's chain on its worker thread, and publishes snapshots for the page to pull."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Concatenate, ParamSpec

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
from jumpforest.explorer.session.modes import FindingJump, Mode, Paused, Playing, Replaying
from jumpforest.explorer.session.project import Project
from jumpforest.explorer.session.snapshot import Focus
from jumpforest.explorer.session.turns import SLICE_SECONDS
from jumpforest.explorer.session.worker import Worker

DEFAULT_SPEED = 60.0

_PURSUIT_SECONDS = 0.2
_LONGEST_WAIT_FOR_A_JUMP = 5000
_STOPPING = {"play", "pause", "reset", "seek", "suspend"}
"""The commands that abandon a long step, even one that was asked for."""


Arguments = ParamSpec("Arguments")


@dataclass(frozen=True, eq=False)
class Frame:
    project: Project
    snapshot: Snapshot
    moving: bool
    n_commands: int
    """How many commands the snapshot reflects."""


def _command(
    method: Callable[Concatenate["Player", Arguments], None],
) -> Callable[Concatenate["Player", Arguments], None]:
    """Calling the method queues it for the player's thread. Before the first load it is dropped."""

    def queue(player: "Player", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        def job() -> None:
            player.remark = ""
            if player.frame:
                method(player, *args, **kwargs)

        player.submit(job, stops=method.__name__ in _STOPPING)

    return queue


class Player(Worker):
    """Its public methods return at once: they queue a command for the thread."""

    _project: Project
    _watcher: Watcher

    def __init__(self) -> None:
        self.speed = DEFAULT_SPEED
        """Steps a second."""
        self.breakpoints = Breakpoints()
        self.mode: Mode = Paused()
        self.remark = ""
        self.frame: Frame | None = None
        self.recalled: tuple[Step, int | None] | None = None
        """The step on screen in full, if that was asked for, and the number of a jump in it."""
        self._loading = ""
        self._due = self._pursued = 0.0
        self._wanted = self._is_watched = True
        super().__init__("chain")

    @property
    def playing(self) -> bool:
        """Whether the chain moves on screen, or will when a rewind ends."""
        mode = self.mode
        return not isinstance(
            mode.then if isinstance(mode, Replaying) and self._is_rewinding else mode, Paused
        )

    @property
    def activity(self) -> str:
        """What the user is waiting for, if anything."""
        if isinstance(mode := self.mode, Replaying) and not mode.is_hidden:
            return f"Replaying to step {mode.goal:,}…"
        return self._loading and f"Loading {self._loading}…"

    def take(self) -> Frame | None:
        """The latest frame. While the chain moves, the next is made only once this is taken."""
        self._wanted = True
        return self.frame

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
            kept = self.breakpoints if keeps_breakpoints else Breakpoints()
            feature = kept.feature and TypedFeature.of(kept.feature.text, project.run.dataset)
            self.breakpoints = replace(kept, feature=feature)
            self._publish()
            if project.run.driver.has_chain:
                warm_up(project.run.settings, self._end_if_closed)
            self._go_to(project.step, Playing() if play else Paused())
            self._loading = ""

        self.submit(job, stops=True)

    def set_watched(self, is_watched: bool) -> None:
        """A page has come or gone. Play stops, and a replay waits while there is no page."""
        self._is_watched = is_watched
        self.submit(self._suspend, stops=True)

    @_command
    def reset(self, seed: int | None = None, settings: Settings | None = None) -> None:
        """Start again, by default with the present seed and settings."""
        self._reset(seed, settings or self._settings)

    @_command
    def play(self) -> None:
        self._go_to(self._project.step, Playing())

    @_command
    def pause(self) -> None:
        """Stop where the chain is seen to be."""
        if isinstance(self.mode, Replaying) and not self._is_rewinding:
            self.remark = f"The replay to step {self.mode.goal:,} was stopped."
            self.mode = Playing()
        self._suspend()

    @_command
    def suspend(self) -> None:
        """Stop playing, but let a replay reach its goal."""
        self._suspend()

    @_command
    def step(self) -> None:
        if isinstance(self.mode, Replaying):
            self.mode = Replaying(self.mode.goal + 1, is_hidden=self.mode.is_hidden)
        else:
            self.mode = Paused()
            self._project.run.advance()
            self._watcher.settle()

    @_command
    def step_to_jump(self) -> None:
        """Run on to the end of the next step in which a jump is accepted."""
        step, settings = self._project.step, self._settings
        if settings.has_jumps:
            start = max(step, settings.first_jump_step)
            self._go_to(step, FindingJump(start + _LONGEST_WAIT_FOR_A_JUMP))
        else:
            self._suspend()
            self.remark = "Jumps are off, so there is no next jump."

    @_command
    def seek(self, step: int) -> None:
        goal = self._project.run.approach(step)
        self.mode = Replaying(goal, is_hidden=goal <= self._project.run.furthest)

    @_command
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
            self._project.keep_branch(before)
        then = mode.then if isinstance(mode, Replaying) else mode
        is_hidden = start <= before.n_steps
        self.mode = then if start == run.n_steps else Replaying(start, then, is_hidden)

    @_command
    def focus(self, /, **values: Any) -> None:
        self._watcher.look(**values)

    @_command
    def set_bandwidth(self, bandwidth: float) -> None:
        steps = *self._watcher.focus.bandwidth_changes, self._project.step
        self._watcher.look(bandwidth=bandwidth, bandwidth_changes=steps)

    @_command
    def toggle_pin(self, tree: Tree) -> None:
        pinned = self._watcher.focus.pinned
        others = tuple(other for other in pinned if other != tree)
        self._watcher.look(pinned=others if tree in pinned else (*others, tree)[-3:])

    @_command
    def recall(self, step: int | None = None, jump: int | None = None) -> None:
        """Pause at a step, by default the present one, and fetch it or one of its jumps in full."""
        self._recall(step or self._project.step, jump)

    @_command
    def browse(self, by: int, *, jumps: bool) -> None:
        """Recall the step, or the jump, that is before or after the one last recalled."""
        run, jump = self._project.run, self._watcher.focus.inspected
        if not jumps:
            self._recall(run.n_steps + by, None)
        elif jump and (next_one := run.jump_beside(jump, by)):
            self._recall(*next_one)

    @_command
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

    @property
    def _is_rewinding(self) -> bool:
        """Steps that were seen before are replayed out of sight."""
        mode = self.mode
        return isinstance(mode, Replaying) and mode.is_hidden

    def _show(self, project: Project, focus: Focus) -> None:
        project.run.driver.interrupt = self.interrupt
        self._project, self._watcher, self.recalled = project, Watcher(project.run, focus), None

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
            self._publish()
            warm_up(settings, self._end_if_closed)
        self._loading = ""

    def _go_to(self, step: int, then: Paused | Playing | FindingJump) -> None:
        run = self._project.run
        is_hidden = step <= run.furthest or self._is_rewinding
        self.mode = then if step == run.n_steps else Replaying(step, then, is_hidden)
        self._due = time.monotonic()

    def _suspend(self) -> None:
        if isinstance(self.mode, Replaying):
            self.mode = replace(self.mode, then=Paused())
        elif self.playing:
            self.mode = Paused()
            self._watcher.settle()  # The marginals may be of an earlier forest.

    def failed(self) -> None:
        self.mode, self._loading = Paused(), ""

    def patience(self) -> float | None:
        if isinstance(self.mode, Paused) or not self._is_watched:
            return None
        wait = min(self._due - time.monotonic(), 1 / self.speed)
        return max(0.0, wait) if isinstance(self.mode, Playing) else 0

    def work(self) -> None:
        with self.turn:
            end = time.monotonic() + SLICE_SECONDS
            if isinstance(self.mode, Replaying):
                self._replay(self._watcher, self.mode, end)
                return
            # A chain that cannot keep pace forgets its debt, instead of racing later.
            self._due = min(max(self._due, end - 0.25), time.monotonic())
            while self.playing and self._due <= (now := time.monotonic()) < end:
                self._advance(self._watcher.run)
                if isinstance(self.mode, Playing):
                    self._due += 1 / self.speed
            if not self.playing:
                self._watcher.settle()
            elif self._wanted and now - self._pursued > _PURSUIT_SECONDS:
                self._pursued = now
                self._watcher.pursue()

    def _replay(self, watcher: Watcher, mode: Replaying, end: float) -> None:
        run = watcher.run
        while run.n_steps < mode.goal and time.monotonic() < end:
            run.advance()
        if run.n_steps >= mode.goal:
            self.mode, self._due = mode.then, time.monotonic()
            watcher.settle()

    def _advance(self, run: Run) -> None:
        run.advance()
        mode, stops = self.mode, self.breakpoints
        if isinstance(mode, FindingJump):
            stops = Breakpoints(frozenset(move.label for move in run.record.layout.moves))
        if stop := stops.stop(run.record, self._watcher.name):
            self.mode, self.remark = Paused(), f"Paused at step {run.n_steps:,}: {stop.reason}."
            self._watcher.look(stop=stop)
        elif isinstance(mode, FindingJump) and run.n_steps >= mode.last_step:
            self.mode = Paused()
            self.remark = f"No jump was accepted in {_LONGEST_WAIT_FOR_A_JUMP:,} steps."

    def after(self, *, was_job: bool) -> None:
        if not self.frame:
            return
        mode, project = self.mode, self._project
        project.step = mode.goal if isinstance(mode, Replaying) else project.run.n_steps
        project.follow_run()
        if not self._is_rewinding and (was_job or self._wanted or isinstance(mode, Paused)):
            self._publish()

    def _publish(self) -> None:
        self._wanted, moving = False, not isinstance(self.mode, Paused)
        try:
            self._follow_with_recall()
        finally:
            self.frame = Frame(self._project, self._watcher.snapshot(), moving, self.n_done)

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
