"""Opens links, lessons and tables in a workspace, and writes down the address of what is open."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import parse_qsl

from jumpforest.engine.forest.plugins.bundle import NO_PLUGINS
from jumpforest.engine.runs.frames import RunRecord
from jumpforest.engine.tables.datasets.catalogue import CATALOGUE
from jumpforest.explorer.app.lessons import read_lessons
from jumpforest.explorer.app.scene import Scene, parse_query
from jumpforest.explorer.session.playback import Frame
from jumpforest.explorer.session.project import OWN, Opening, Project
from jumpforest.explorer.session.samplers.project import SamplerProject
from jumpforest.explorer.session.store import KEPT_MINUTES, Lease

_FIRST_STEPS = {"data": 400, "sampler": 200}
"""A page with no link takes so many at once, so that every view has something to show."""
_TABLE_IS_GONE = (
    "This address is of an uploaded table that is not here. An upload is kept for its own browser "
    f"only, for {KEPT_MINUTES} minutes after its tab closes. Open the file or a saved run again."
)


class Navigator:
    """`show` sets the page's own parts of a link's scene, such as its tab and its speed."""

    def __init__(self, lease: Lease, show: Callable[[Scene], None]) -> None:
        self._lease, self._workspace, self._show = lease, lease.workspace, show
        self.scene = Scene()
        self.lessons, self.problems = read_lessons()

    def start(self, query: str) -> None:
        """Open a page's first address."""
        scene, problems = parse_query(query, self._workspace.plugins)
        pairs, projects = dict(parse_qsl(query)), self._workspace.projects.values()
        if scene.lesson and scene.lesson not in self.lessons:
            self.problems.append(
                f"The link's lesson={scene.lesson} was ignored: there is no such lesson."
            )
            scene = replace(scene, lesson="")
        if any(pairs == dict(parse_qsl(address)) for address in self._workspace.addresses):
            self._set(scene)  # A reload: the run is where the page left it.
            return
        self.problems += problems
        self.scene = scene
        given = next((project for project in projects if project.is_given), None)
        own = [project for project in projects if project.table_id == scene.table]
        if "data" not in pairs and not scene.sampler and scene.lesson:
            self.open_lesson(scene.lesson)
        elif scene.sampler == OWN or not (given or scene.sampler or "data" in pairs):
            self._open_given(scene)
        elif scene.sampler:
            self._open(scene)
        elif scene.data == OWN and own:
            self._open_on(own[-1], scene)
        elif given and (scene.data == OWN or "data" not in pairs):
            if scene.data == OWN:
                self.problems.append(_TABLE_IS_GONE)
            self._workspace.show(given, scene.bandwidth)
            self._set(scene.afresh(OWN))
        elif scene.data == OWN:
            self.problems.append(_TABLE_IS_GONE)
            self._open(replace(scene.afresh(Scene.data), seed=Scene.seed))
        else:
            self._open(scene)

    def choose(self, name: str) -> None:
        """Go back to the open table of this name, or else open the bundled set."""
        self.problems = []
        workspace = self._workspace
        if harness := workspace.offered.get(name):
            name, key = harness.name, name
        if run := workspace.samplers.projects.get(name):
            self.scene = self.scene.afresh(sampler=run.key)
            workspace.show_sampler(run)
        elif harness:
            self._open(replace(self.scene.afresh(sampler=key), step=_FIRST_STEPS["sampler"]))
        elif project := self._workspace.projects.get(name):
            self.scene = self.scene.afresh(project.key)
            self._workspace.show(project)
        elif name in CATALOGUE:
            self.scene = scene = self.scene.afresh(name)
            self._workspace.open(name, CATALOGUE[name].title, self._opening(scene))

    def open_own(self, title: str, read: Callable[[], Opening]) -> None:
        self.problems = []
        self.scene = self.scene.afresh(OWN)
        self._workspace.open(OWN, title, read)

    def open_record(self, record: RunRecord) -> None:
        self.problems = []
        self.scene = self.scene.afresh(sampler=OWN)
        self._workspace.open_record(record)

    def open_lesson(self, name: str, *, is_tried: bool = False) -> None:
        lesson, now = self.lessons[name], self.scene
        scene = lesson.outcome if is_tried else lesson.scene
        scene = replace(scene, lesson=name, present=now.present, theme=now.theme)
        self._open(scene, play=lesson.plays and not scene.step)

    def try_lesson(self) -> None:
        if (lesson := self.lessons.get(self.scene.lesson)) and lesson.then:
            self.open_lesson(self.scene.lesson, is_tried=True)
        elif lesson:
            lesson.try_on(self._workspace)

    def end_lesson(self) -> None:
        self.scene = self.scene.without_lesson()

    def address(self, frame: Frame[Any, Any]) -> str:
        """The query that brings back what `frame` shows. It must reflect every command so far."""
        if isinstance(frame.project, SamplerProject):
            self.scene = self.scene.showing_sampler(frame.project, frame.snapshot.recipe)
        else:
            self.scene = self.scene.showing(frame.project, frame.snapshot)
        address, addresses = (
            f"{self.scene.query()}&work={self._lease.name}",
            self._workspace.addresses,
        )
        if not addresses or address != addresses[-1]:
            addresses.append(address)
        return address

    def _set(self, scene: Scene) -> None:
        self.scene = scene
        self._show(scene)

    def _open(self, scene: Scene, *, play: bool = False) -> None:
        workspace = self._workspace
        if scene.sampler:
            recipe = scene.sampler_recipe(workspace.offered[scene.sampler])
            workspace.start_sampler(scene.sampler, recipe, scene.step, play=play)
        else:
            title = CATALOGUE[scene.data].title
            workspace.open(scene.data, title, self._opening(scene), scene.bandwidth, play=play)
        self._set(scene)

    def _open_given(self, scene: Scene) -> None:
        """The sampler or the run that the server was started with, or else the paper's scene."""
        workspace, given = self._workspace, self._workspace.given
        stored = [own for own in workspace.samplers.projects.values() if own.key == OWN]
        if scene.sampler and stored:  # A second page of the same work.
            workspace.show_sampler(stored[-1])
            self._set(scene)
        elif isinstance(given, RunRecord):
            workspace.open_record(given)
            self._set(replace(scene, sampler=OWN, settings={}, changes=()))
        else:
            self.problems += [_TABLE_IS_GONE.replace("table", "run")] if scene.sampler else []
            key = next((key for key, own in workspace.offered.items() if own is given), "")
            scene = scene.afresh(sampler=key) if key or scene.sampler else scene
            is_bare = not (scene.step or scene.settings or scene.changes)
            step = _FIRST_STEPS["sampler" if key else "data"] if is_bare else scene.step
            self._open(replace(scene, step=step))

    def _opening(self, scene: Scene) -> Callable[[], Opening]:
        # A lesson's words are about the built-in chain.
        is_built_in = scene.lesson and not scene.plugins
        return partial(scene.opening, NO_PLUGINS if is_built_in else self._workspace.plugins)

    def _open_on(self, project: Project, scene: Scene) -> None:
        def read() -> Opening:
            # An address cannot hold the user's code, such as a classifier, so that stays.
            plugins = project.recipe.plugins
            new = scene.recipe(project.dataset, plugins)
            recipe = replace(new, classifier=project.recipe.classifier)
            branches = scene.branches(project.dataset, plugins)
            return Opening(project.dataset, recipe, scene.step, branches=branches).within_limits()

        self._workspace.open(OWN, project.dataset.name, read, scene.bandwidth)
        self._set(scene)
