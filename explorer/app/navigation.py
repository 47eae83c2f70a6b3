"""Opens links, lessons and tables in a workspace, and writes down the address of what is open."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from urllib.parse import parse_qsl

from jumpforest.engine.forest.plugins.bundle import NO_PLUGINS
from jumpforest.engine.tables.datasets.catalogue import CATALOGUE
from jumpforest.explorer.app.lessons import read_lessons
from jumpforest.explorer.app.scene import Scene, parse_query
from jumpforest.explorer.session.player import Frame
from jumpforest.explorer.session.project import OWN, Opening, Project
from jumpforest.explorer.session.store import KEPT_MINUTES, Lease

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
        if scene.data == OWN and own:
            self._open_on(own[-1], scene)
        elif "data" not in pairs and scene.lesson:
            self.open_lesson(scene.lesson)
        elif given and (scene.data == OWN or "data" not in pairs):
            if scene.data == OWN:
                self.problems.append(_TABLE_IS_GONE)
            self._set(scene.afresh(OWN))
            self._workspace.show(given, scene.bandwidth)
        elif scene.data == OWN:
            self.problems.append(_TABLE_IS_GONE)
            self._open(replace(scene.afresh(Scene.data), seed=Scene.seed))
        else:
            self._open(scene)

    def choose(self, name: str) -> None:
        """Go back to the open table of this name, or else open the bundled set."""
        self.problems = []
        if project := self._workspace.projects.get(name):
            self.scene = self.scene.afresh(project.key)
            self._workspace.show(project)
        elif name in CATALOGUE:
            self.scene = scene = self.scene.afresh(name)
            self._workspace.open(name, CATALOGUE[name].title, self._opening(scene))

    def open_own(self, title: str, read: Callable[[], Opening]) -> None:
        self.problems = []
        self.scene = self.scene.afresh(OWN)
        self._workspace.open(OWN, title, read)

    def open_lesson(self, name: str, *, is_tried: bool = False) -> None:
        lesson, now = self.lessons[name], self.scene
        scene = lesson.outcome if is_tried else lesson.scene
        scene = replace(scene, lesson=name, present=now.present, theme=now.theme)
        self._open(scene, play=lesson.plays and not scene.step)

    def try_lesson(self) -> None:
        if (lesson := self.lessons.get(self.scene.lesson)) and lesson.then:
            self.open_lesson(self.scene.lesson, is_tried=True)
        elif lesson:
            lesson.try_on(self._workspace.player)

    def end_lesson(self) -> None:
        self.scene = self.scene.without_lesson()

    def address(self, frame: Frame) -> str:
        """The query that brings back what `frame` shows. It must reflect every command so far."""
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
        self._set(scene)
        title = CATALOGUE[scene.data].title
        self._workspace.open(scene.data, title, self._opening(scene), scene.bandwidth, play=play)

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

        self._set(scene)
        self._workspace.open(OWN, project.dataset.name, read, scene.bandwidth)
