"""Plays a user's sampler, or the stored run of any program."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from jumpforest.engine.runs.breakpoints import Breakpoints
from jumpforest.engine.samplers.harness import Values
from jumpforest.engine.samplers.live import LiveRun
from jumpforest.explorer.session.modes import FindingJump, Paused, Playing, Replaying
from jumpforest.explorer.session.playback import LONGEST_WAIT_FOR_A_JUMP, Playback, command
from jumpforest.explorer.session.samplers.project import SamplerProject
from jumpforest.explorer.session.samplers.snapshot import RecalledDecision, SamplerSnapshot
from jumpforest.explorer.session.snapshot import Focus
from jumpforest.explorer.session.worker import Job

MOST_RUNS = 8

_EARLIER = " (earlier run)"


class SamplerPlayer(Playback[SamplerProject, SamplerSnapshot]):
    _project: SamplerProject

    def __init__(self) -> None:
        self.projects: dict[str, SamplerProject] = {}
        """By name, the last shown last. It is only ever replaced, so any thread may read it."""
        self._focus = Focus()
        self._recalled: RecalledDecision | None = None
        super().__init__("sampler")

    def load(
        self, title: str, prepare: Callable[[], SamplerProject], *, play: bool = False
    ) -> None:
        """Show the project that `prepare` gives, at its step."""

        def job() -> None:
            self.mode, self._loading, self.remark, self.fault = Paused(), title, "", None
            self._show(project := prepare())
            self.breakpoints, self._loading = Breakpoints(), ""
            goal = project.run.approach(project.step)
            self._publish()
            self._go_to(goal, Playing() if play else Paused())

        self.submit(job, stops=True)

    @command
    def reset(self, seed: int | None = None) -> None:
        """Start again with the present knobs. A run with no code only goes back to its start."""
        project, recipe = self._project, self._run.recipe
        self.mode, self.fault = Paused(), None
        if not (recipe and recipe.harness):
            self._run.approach(0)
            return
        changes = ((0, recipe.values_after(self._run.n_steps)),)
        recipe = replace(recipe, changes=changes, seed=recipe.seed if seed is None else seed)
        run = LiveRun.start(recipe, len(project.record.chains))
        name = project.name.removesuffix(_EARLIER)
        self._show(SamplerProject(project.key, name, run, check=project.check))

    @command
    def step_to_jump(self) -> None:
        self._go_to(self._goal, FindingJump(self._goal + LONGEST_WAIT_FOR_A_JUMP))

    @command
    def change(self, values: Values) -> None:
        """Set knobs at the end of the run."""
        step, mode = self._goal, self.mode
        if (last := self._run.change(values, self.interrupt)) != step:
            self.remark = f"The change holds from the end of the run, at step {last:,}."
        self.mode = mode.then if isinstance(mode, Replaying) else mode

    @command
    def lengthen(self, n_steps: int) -> None:
        self.mode = Replaying(self._run.approach(self._run.furthest) + n_steps)

    @command
    def show_chain(self, number: int) -> None:
        self._run.show(number)
        self._focus = replace(self._focus, inspected=None)
        if isinstance(self.mode, Replaying):
            self.mode = replace(self.mode, goal=self._run.approach(self.mode.goal))

    @command
    def focus(self, /, **values: Any) -> None:
        self._focus = replace(self._focus, **values)

    @command
    def recall(self, step: int, number: int) -> None:
        """Pause at a step, and fetch one of its proposals in full."""
        self._recall(step, number)

    @command
    def browse(self, by: int) -> None:
        jump = self._focus.inspected
        if jump and (beside := self._run.cursor.jump_beside(jump, by)):
            self._recall(*beside)

    def _recall(self, step: int, number: int) -> None:
        cursor, self.mode, self._recalled = self._run.cursor, Paused(), None
        cursor.seek(step)
        proposals = cursor.record.proposals(step - 1)
        inspected = next((own for own in proposals if own.number == number), None)
        self._focus = replace(self._focus, inspected=inspected)
        self._recalled = self._project.recall(number)

    def _show(self, project: SamplerProject) -> None:
        """A run that it replaces stays in the menu, until that is replaced in turn."""
        others = {name: own for name, own in self.projects.items() if own is not project}
        if (replaced := others.pop(project.name, None)) and replaced.run.furthest:
            replaced.name += _EARLIER
            others.pop(replaced.name, None)
            others[replaced.name] = replaced
            self.remark = f"This is a new run. The last is in the menu as “{replaced.name}”."
        self.projects = dict([*others.items(), (project.name, project)][-MOST_RUNS:])
        self._project, self._focus, self._recalled = project, Focus(), None

    @property
    def _run(self) -> LiveRun:
        return self._project.run

    def _take_step(self) -> None:
        run = self._run
        if run.has_code or run.n_steps < run.furthest:
            run.hurry(self._goal, self.interrupt)
            return
        self.mode, self.remark = Paused(), "This is the end of the stored run."
        if run.recipe:
            self.remark += f" To play on, load {run.recipe.name} with --plugin."

    def _stop_at(self, stops: Breakpoints, *, any_jump: bool) -> str:
        record = self._run.cursor.record
        if any_jump:
            before, now = record.sizes[-2:][[0, -1]]
            return f"k went from {before} to {now}" if before != now else ""
        if stop := stops.stop(record, str):
            self._focus = replace(self._focus, stop=stop)
        return stop.reason if stop else ""

    def _note_goal(self) -> None:
        self._project.step, self._project.record = self._goal, self._run.record

    def _picture(self) -> tuple[SamplerProject, SamplerSnapshot]:
        if (jump := self._focus.inspected) and jump.step != self._run.n_steps:
            self._focus = replace(self._focus, inspected=None)
        recalled = self._recalled if self._focus.inspected else None
        return self._project, self._project.snapshot(self._focus, recalled)

    def _attempt(self, job: Job) -> None:
        """Visitors share a sampler, so its code runs only while they hold the turn."""

        def in_turn() -> None:
            with self.turn:
                job()

        super()._attempt(job if job == self.work else in_turn)
