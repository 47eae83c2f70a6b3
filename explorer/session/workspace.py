"""The one owner of a user's work. It knows nothing of the page that shows it, and outlives it."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count
from typing import Any, TypeVar

from jumpforest.engine import DataError, Settings, load_dataset
from jumpforest.engine.forest.chain.driver import Branch
from jumpforest.engine.forest.plugins.bundle import NO_PLUGINS, Plugins
from jumpforest.engine.phrases import listed
from jumpforest.engine.runs.frames import RunRecord
from jumpforest.engine.samplers.harness import Harness
from jumpforest.engine.samplers.live import LiveRun
from jumpforest.engine.samplers.recipe import SamplerRecipe
from jumpforest.engine.storage.draws import record_file
from jumpforest.engine.storage.saved import SavedRun, first_chain
from jumpforest.engine.tables.datasets.classics import with_edit, with_edits
from jumpforest.explorer.session.playback import Playback
from jumpforest.explorer.session.player import Player
from jumpforest.explorer.session.project import OWN, Opening, Project
from jumpforest.explorer.session.samplers.player import SamplerPlayer
from jumpforest.explorer.session.samplers.project import SamplerProject, samplers_by_key, with_code
from jumpforest.explorer.session.selection import SelectionWorker

MOST_UPLOADS = 4

_RECENT_ADDRESSES, _MOST_STEPS_AFTER_AN_EDIT = 4, 500

_Player = TypeVar("_Player", Player, SamplerPlayer)

Given = Opening | RunRecord | Harness | None
"""What a server was started with."""


class Workspace:
    """The tables that were opened, the player of their chains, and the worker that selects."""

    def __init__(self, given: Given = None, plugins: Plugins = NO_PLUGINS) -> None:
        self.plugins = plugins
        """For every run that is started here. They come from the command line or Python alone."""
        self.player = Player()
        self.selection = SelectionWorker(plugins)
        self.projects: dict[str, Project] = {}
        """By name, the last shown last. It is only ever replaced, so any thread may read it."""
        self.addresses: deque[str] = deque(maxlen=_RECENT_ADDRESSES)
        """The last that a page gave to this work."""
        self.samplers, self.shows_sampler = SamplerPlayer(), False
        """The player of other samplers' runs, and whether that is the one on screen."""
        self.offered = samplers_by_key(plugins.samplers)
        self.given = given or next(iter(plugins.samplers), None)
        if isinstance(given, Opening):
            self._add(Project(OWN, given, is_given=True))

    @property
    def playback(self) -> Playback[Any, Any]:
        return self.samplers if self.shows_sampler else self.player

    def start_sampler(
        self, key: str, recipe: SamplerRecipe, step: int = 0, *, play: bool = False
    ) -> None:
        """One of those that are `offered`."""

        def prepare() -> SamplerProject:
            for kept in self.samplers.projects.values():
                if kept.name == recipe.name and kept.run.recipe == recipe and step and not play:
                    kept.step = step  # Its record saves a replay from the start.
                    return kept
            return SamplerProject(key, recipe.name, LiveRun.start(recipe), step)

        self._turn_to(self.samplers).load(recipe.name, prepare, play=play)

    def open_record(self, record: RunRecord) -> None:
        def prepare() -> SamplerProject:
            run, name = LiveRun(with_code(record, self.offered)), f"Yours: {record.info.name}"
            names = (f"{name} ({number})" if number > 1 else name for number in count(1))
            name = next(own for own in names if own not in self.samplers.projects)
            return SamplerProject(OWN, name, run, run.furthest)

        self._turn_to(self.samplers).load(record.info.name, prepare)

    def show_sampler(self, project: SamplerProject) -> None:
        self._turn_to(self.samplers).load(project.name, lambda: project)

    def _turn_to(self, player: _Player) -> _Player:
        """The other one stops."""
        if player is not self.playback:
            self.playback.suspend()
            self.shows_sampler = not self.shows_sampler
        return player

    @property
    def project(self) -> Project | None:
        """The table on screen, with its run and result. None until the first has loaded."""
        frame = self.player.frame
        return frame.project if frame else None

    @property
    def is_unsaved(self) -> bool:
        return any(project.is_unsaved for project in self.projects.values())

    @property
    def next_to_close(self) -> Project | None:
        """The upload that another would replace: one with nothing unsaved, or else the oldest."""
        uploads = [project for project in self.projects.values() if project.is_uploaded]
        return min(uploads, key=lambda p: p.is_unsaved) if len(uploads) >= MOST_UPLOADS else None

    def name_of(self, project: Project) -> str:
        return next((name for name, kept in self.projects.items() if kept is project), "")

    def open(
        self,
        key: str,
        title: str,
        read: Callable[[], Opening],
        bandwidth: float | None = None,
        *,
        play: bool = False,
    ) -> None:
        """Open a run. If its table is open already, the table's result stays.

        `read` runs on the player's thread, and if it fails nothing changes.
        """

        def prepare() -> Project:
            opening = read()
            fresh = Project(key, opening)
            project = next(self._alike(fresh), fresh)
            if project.recipe == opening.recipe and opening.step and not (play or opening.past):
                project.step = opening.step  # The run's history saves a replay from the start.
            elif project is not fresh:
                project.restart(opening.run)
                project.seed = opening.recipe.seed
            project.warning = opening.warning
            project.add_branches(opening.branches)
            return self._add(project)

        self._turn_to(self.player).load(title, prepare, bandwidth, play=play)

    def show(self, project: Project, bandwidth: float | None = None) -> None:
        """Go back to a table, with its run where it was left."""
        self._turn_to(self.player).load(project.dataset.name, lambda: self._add(project), bandwidth)

    def restart(self, project: Project, choose: Callable[[], Settings]) -> None:
        """Start the project's chain again, with the settings that `choose` gives."""

        def prepare() -> Project:
            recipe = project.recipe.with_change(0, choose())
            recipe = replace(recipe, seed=project.seed, classifier=None, by_name=False)
            project.restart(Branch("", recipe, 0))
            return project

        self.player.load(project.dataset.name, prepare)

    def edit_point(self, row: int | None, values: tuple[float, ...]) -> None:
        """Move or remove a row of the table on screen, or add one, and start its chain again."""
        if not ((project := self.project) and project.is_editable):
            return
        original = project.original if project.key == OWN else load_dataset(project.key)
        is_playing = self.player.will_play
        edits = with_edit(len(original.y), project.edits, row, values)

        def prepare() -> Project:
            recipe = project.recipe.with_change(0, project.recipe.settings_after(project.step))
            step = 0 if is_playing else min(project.step, _MOST_STEPS_AFTER_AN_EDIT)
            opening = Opening(with_edits(original, edits), recipe, step, edits=edits)
            edited = Project(project.key, opening)
            edited.original, _ = original, edited.run
            edited.saved = None, recipe, -1  # No file has these points yet.
            if project.edits and not (project.result or project.has_unsaved_work):
                self.projects = {n: p for n, p in self.projects.items() if p is not project}
            return self._add(next(self._alike(edited), edited))

        self.player.load(original.name, prepare, play=is_playing)

    def watch_result(self, project: Project) -> None:
        """Replay the first chain of the project's result."""

        def prepare() -> Project:
            assert project.result
            chain = first_chain(project.result)
            if missing := set(project.result.work.request.plugins) - set(self.plugins.names):
                raise DataError(
                    f"Its chains need plug-ins that are not loaded: {listed(sorted(missing))}."
                )
            is_reordered = project.result.dataset.feature_names != project.dataset.feature_names
            project.run_again(chain._replace(recipe=replace(chain.recipe, by_name=is_reordered)))
            return project

        self.player.load(project.dataset.name, prepare)

    def run_again(self) -> None:
        """Replay the stored run on screen from its seed, and keep it as a branch."""
        if not (project := self.project):
            return

        def prepare() -> Project:
            project.run_again(project.run.branch)
            return project

        self.player.load(project.dataset.name, prepare)

    def switch_to(self, project: Project, branch: Branch) -> None:
        """Make a branch the run on screen, and keep the run that was there as a branch."""

        def prepare() -> Project:
            if branch.has_path_of(project.run.branch) and branch.n_steps <= project.run.furthest:
                project.step = branch.n_steps
            else:
                project.restart(branch)
            return project

        self.player.load(project.dataset.name, prepare, keeps_breakpoints=True)

    def save(self) -> bytes:
        """One file with the table, the chain and the result on screen."""
        if self.shows_sampler:
            return record_file(own.snapshot.run) if (own := self.samplers.frame) else b""
        if (frame := self.player.frame) is None:
            return b""
        project, run = frame.project, frame.snapshot.run
        result, branches = project.result, project.branches
        content = SavedRun(
            project.dataset, run, frame.snapshot.now.number, result, branches
        ).to_bytes()
        project.saved, project.safe_branches = (result, run.recipe, run.n_steps), branches
        return content

    def copy(self) -> "Workspace":
        """The same work for a second page, which changes nothing in the first."""
        twin = Workspace(plugins=self.plugins)
        twin.projects = {name: project.copy() for name, project in self.projects.items()}
        twin.samplers.projects = {name: own.copy() for name, own in self.samplers.projects.items()}
        twin.given = self.given
        return twin

    def close(self) -> None:
        self.player.close()
        self.samplers.close()
        self.selection.close()

    def _alike(self, project: Project) -> Iterator[Project]:
        return (other for other in self.projects.values() if _is_same_table(other, project))

    def _add(self, project: Project) -> Project:
        _ = project.run  # A chain that cannot start fails here, before anything has changed.
        name = self.name_of(project)
        closed = self.next_to_close if project.is_uploaded and not name else None
        if closed and self.selection.project is closed:
            self.selection.cancel()
        others = {n: p for n, p in self.projects.items() if p not in (project, closed)}
        first = project.bundled_name or project.dataset.name
        if project.key == OWN:
            first = f"Yours: {first}"
        names = (f"{first} ({number})" if number > 1 else first for number in count(1))
        self.projects = others | {name or next(n for n in names if n not in others): project}
        return project


def _is_same_table(first: Project, second: Project) -> bool:
    if OWN in (first.key, second.key):
        return first.dataset is second.dataset
    return len({(own.key, own.is_shuffled, own.edits) for own in (first, second)}) == 1
