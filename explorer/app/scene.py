"""A scene is all that a link or a lesson sets up. It is written as the query of a URL."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode

from jumpforest.engine import DataError, Dataset, Settings, load_dataset
from jumpforest.engine.forest.chain.driver import Branch
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.forest.plugins.bundle import NO_PLUGINS, Plugins
from jumpforest.engine.forest.settings import FIXED_IN_A_RUN, changed_values
from jumpforest.engine.phrases import quoted
from jumpforest.engine.registry import MOVES
from jumpforest.engine.samplers.harness import USE_DATA, Harness
from jumpforest.engine.samplers.recipe import SamplerRecipe
from jumpforest.engine.tables.datasets.catalogue import CATALOGUE
from jumpforest.engine.tables.datasets.classics import Edit, with_edits
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.session.limits import FURTHEST_STEP, LARGEST, LARGEST_SEED, MOST_CHANGES
from jumpforest.explorer.session.playback import DEFAULT_SPEED
from jumpforest.explorer.session.player import changed
from jumpforest.explorer.session.project import OWN, Opening, Project
from jumpforest.explorer.session.samplers.project import SamplerProject, samplers_by_key
from jumpforest.explorer.session.snapshot import Focus
from jumpforest.explorer.tabs.base import DIAGNOSTICS, SAMPLER_TITLES, TITLES
from jumpforest.explorer.tabs.sampler.chain import KNOB
from jumpforest.explorer.views.any_run.fit import FitChoice
from jumpforest.explorer.views.catalogue import KEYS, usual_views
from jumpforest.explorer.views.knobs import KNOBS
from jumpforest.explorer.widgets.style import shorten

# The settings with which each data set opens.
# The paper's pairs come from the mutual-information term, which ignores the labels. Other
# data sets open without it, since their correlated columns would breed useless products.
# The toy opens warm and exact, so that it roams over a law that can be drawn.
_NEIGHBOURS = Settings(loss="euclidean", subset_size=5)
_LINEAR = Settings(
    loss="ridge",
    sigma=0.012,
    subset_size=24,
    jump_rate=20.0,
    first_jump_step=50,
    max_pairs=24,
    expected_trees=30.0,
)
_SMALL = Settings(objective="evidence", jump_rate=10.0, warm_up_steps=30)
OPENINGS = {
    "synthetic": Settings(information_weight=400.0),
    "xor": replace(_NEIGHBOURS, first_jump_step=120),
    "parity": replace(
        _NEIGHBOURS, subset_size=3, first_jump_step=0, jump_rate=30.0, sigma=0.07, branching=0.45
    ),
    "toy": Settings(
        sigma=0.2,
        step_size=0.3,
        subset_size=2,
        first_jump_step=0,
        exact_limit=64,
        expected_trees=3.0,
        max_leaves=2,
    ),
    "coal": replace(_SMALL, steps_only=True, max_leaves=1, expected_trees=3.0, jump_rate=25.0),
    "curve": _SMALL,
    "circle": _SMALL,
    "moons": _SMALL,
    "spiral": replace(_SMALL, expected_trees=15.0, jump_rate=50.0),
    "rules": Settings(objective="evidence"),
    "friedman": Settings(objective="evidence"),
    "digits": _LINEAR,
    "breast_cancer": replace(_NEIGHBOURS, first_jump_step=90),
    "wine": replace(_NEIGHBOURS, first_jump_step=39),
    "leukemia": replace(_LINEAR, sigma=0.011, p_bud=0.0, p_cut=0.0, max_leaves=1),
    "faces": _LINEAR,
}
# Not settings: the workspace's name, and what Bokeh, mailers and web sites add to an address.
_PASSED_OVER = re.compile(
    r"work|ref|referrer|source|si|igshid|trk|\w*(clid|braid)"
    r"|(bokeh-|utm_|mc_|mkt_|pk_|mtm_|gad_|hs|_).*",
    re.IGNORECASE,
)
_VIEWING = "seed", "bandwidth", "speed", "tab", "inspect", "present", "theme", "views", "controls"
"""The parts of a scene that outlast a change of data set."""

_LONGEST_ECHO = 60

Values = Mapping[str, Any]


@dataclass(frozen=True)
class Scene:
    data: str = "synthetic"
    sampler: str = ""
    """In place of `data`. The settings are then the sampler's knobs."""
    table: str = ""
    """Which of the user's own tables, if the data is no bundled set."""
    shuffle: bool = False
    points: tuple[Edit, ...] = ()
    """Those that were added, moved or removed."""
    by_name: bool = False
    seed: int = 0
    settings: Values = field(default_factory=dict)
    """Those that differ from the data set's opening settings."""
    changes: tuple[tuple[int, Values], ...] = ()
    step: int = 0
    bandwidth: float = Focus.bandwidth
    speed: float = DEFAULT_SPEED
    tab: str = "chain"
    lesson: str = ""
    inspect: str = ""
    present: bool = False
    theme: str = ""
    views: tuple[str, ...] = ()
    """Those on the Chain tab, the main one first. By default, those that suit the run."""
    fit: tuple[int, ...] = ()
    """The numbers of the Fit view's one or two columns, counting from 1."""
    surface: str = "now"
    parameter: int = 1
    labels: bool = False
    """For the Components view: the parameter's number, and whether it colours by label."""
    controls: tuple[str, ...] = ()
    """Settings that are shown under the views, in place of the sidebar."""
    tree: str = ""
    """A feature to select, such as X1*X5."""
    plugins: tuple[str, ...] = ()
    """The names of those that the run needs. A link can bring no code."""
    branch: str = ""
    versus: str = ""
    """The name of a run to compare with, and its own query."""

    def read(self) -> Dataset:
        return with_edits(load_dataset(self.data, shuffle=self.shuffle), self.edits)

    @property
    def edits(self) -> tuple[Edit, ...]:
        is_editable = self.data in CATALOGUE and CATALOGUE[self.data].is_editable
        return self.points if is_editable and not self.shuffle else ()

    @property
    def fit_options(self) -> FitChoice:
        columns = tuple(number - 1 for number in self.fit)
        return FitChoice(columns, self.surface == "mean", self.parameter - 1, self.labels)

    def with_fit(self, options: FitChoice) -> "Scene":
        numbers = tuple(place + 1 for place in options.columns)
        scene = replace(self, fit=numbers, surface="mean" if options.shows_mean else "now")
        return replace(scene, parameter=options.parameter + 1, labels=options.shows_labels)

    def shown_views(self, dataset: Dataset, settings: Settings) -> tuple[str, ...]:
        return self.views or usual_views(dataset, settings, is_presented=self.present)

    def recipe(self, dataset: Dataset, plugins: Plugins = NO_PLUGINS) -> Recipe:
        """It takes all of `plugins`, unless the scene names some. It may exceed the limits."""
        if missing := sorted(set(self.plugins) - set(plugins.names)):
            raise DataError(
                f"The link needs plug-ins that are not loaded: {', '.join(missing)}. "
                "Start the app with --plugin FILE.py."
            )
        first = settings = changed(OPENINGS.get(self.data, Settings()), self.settings)
        changes = [(step, settings := changed(settings, values)) for step, values in self.changes]
        own = plugins.only(self.plugins or plugins.names)
        return Recipe(self.seed, first, plugins=own, by_name=self.by_name).with_changes(changes)

    def sampler_recipe(self, harness: Harness) -> SamplerRecipe:
        recipe = SamplerRecipe(harness.name, self.seed, ((0, harness.defaults),), harness)
        for step, values in ((0, self.settings), *self.changes):
            recipe = recipe.with_change(step, {n.removeprefix(KNOB): v for n, v in values.items()})
        return recipe

    def showing_sampler(self, project: SamplerProject, recipe: SamplerRecipe | None) -> "Scene":
        """This scene, with the project's run. A link cannot bring back a stored one."""
        if not (recipe and recipe.harness) or project.key == OWN:
            return replace(self, sampler=OWN, settings={}, changes=(), step=project.step)
        usual = recipe.harness.defaults
        first = {name: own for name, own in recipe.values_after(0).items() if own != usual[name]}
        changes = tuple((step, _as_knobs(own)) for step, own in recipe.differences.items() if own)
        run: dict[str, Any] = {"seed": recipe.seed, "step": project.step, "changes": changes}
        return replace(self, sampler=project.key, settings=_as_knobs(first), **run)

    def branches(self, dataset: Dataset, plugins: Plugins) -> tuple[Branch, ...]:
        if not self.versus:
            return ()
        other = replace(parse_query(self.versus, plugins)[0], data=self.data)
        return (Branch(self.branch or "Branch", other.recipe(dataset, plugins), other.step or 1),)

    def opening(self, plugins: Plugins = NO_PLUGINS) -> Opening:
        dataset = self.read()
        branches = self.branches(dataset, plugins)
        recipe = self.recipe(dataset, plugins)
        return Opening(
            dataset, recipe, self.step, branches=branches, edits=self.edits
        ).within_limits()

    def afresh(self, data: str = "synthetic", sampler: str = "") -> "Scene":
        """Another data set or sampler with its opening settings, and the same choice of views."""
        kept = {name: getattr(self.without_lesson(), name) for name in _VIEWING}
        if bool(sampler) != bool(self.sampler):
            kept |= {"views": (), "controls": (), "inspect": "", "tab": "chain"}
        return Scene(data, sampler, **kept)

    def without_lesson(self) -> "Scene":
        usual: dict[str, Any] = {"views": (), "controls": (), "tree": "", "fit": ()}
        usual |= {"surface": Scene.surface, "labels": False}
        return replace(self, lesson="", **usual) if self.lesson else self

    def showing(self, project: Project, snapshot: Snapshot) -> "Scene":
        """This scene, with the project's run. During a replay, its step is the replay's goal."""
        data, branch = project.key, project.compared if self.tab == "compare" else None
        scene = self if data == self.data else self.without_lesson()  # Its data failed to load.
        other = branch and Scene(data)._running(branch.recipe, branch.n_steps)
        return replace(
            replace(scene, data=data)._running(snapshot.recipe, project.step),
            table=project.table_id if data == OWN else "",
            shuffle=project.is_shuffled,
            points=project.edits,
            bandwidth=snapshot.focus.bandwidth,
            branch=branch.name if branch else "",
            versus=other.query() if other else "",
        )

    def _running(self, recipe: Recipe, n_steps: int) -> "Scene":
        pairs = zip(recipe.differences.items(), recipe.changes, strict=True)
        changes = [(step, _with_pace(values, after)) for (step, values), (_, after) in pairs]
        # Naming the opening's own choices too keeps a link true if the openings change.
        settings = _differences(Settings(), recipe.settings)
        opening = OPENINGS.get(self.data, Settings())
        for base in (opening, opening.with_objective(recipe.settings.objective)):
            settings |= _differences(base, recipe.settings)
        run = {"seed": recipe.seed, "step": n_steps, "plugins": recipe.plugins.names}
        run["by_name"] = recipe.by_name
        return replace(self, settings=settings, changes=tuple(changes), **run)  # type: ignore[arg-type]

    def query(self) -> str:
        usual = Scene()
        subject = {"sampler": self.sampler} if self.sampler else {"data": self.data}
        pairs = {**subject, "seed": self.seed, **self.settings}
        pairs["changes"] = ";".join(
            f"{step}:"
            + ",".join(
                f"{name}:{quote(_written(value), safe=' +')}" for name, value in values.items()
            )
            for step, values in self.changes
        )
        for name in _PARTS:
            if getattr(self, name) != getattr(usual, name):
                pairs[name] = getattr(self, name)
        pairs["points"] = ",".join(":".join(map(_written, (row, *to))) for row, to in self.points)
        return urlencode({k: _written(v) for k, v in pairs.items() if v != ""}, safe=":,;")


def parse_query(query: str, plugins: Plugins = NO_PLUGINS) -> tuple[Scene, list[str]]:
    """The scene of a query, and a message for each value that was bad and so left out."""
    given: dict[str, Any] = {}
    settings: dict[str, Any] = {}
    changes: dict[int, dict[str, Any]] = {}
    problems: list[str] = []
    moves = [*MOVES, *(move.name for move in plugins.moves)]
    defaults = Settings().as_dict() | {f"p_{move}": 0.0 for move in moves}
    read_setting = partial(_read_setting, defaults)
    pairs_given = parse_qsl(query.lstrip("?"))
    samplers = samplers_by_key(plugins.samplers)
    if harness := samplers.get(dict(pairs_given).get("sampler", "")):
        defaults = _as_knobs(harness.defaults) | dict.fromkeys(("chain", "parameter", "labels"))
        read_setting = partial(_read_knob, harness)

    def read_change(name: str, text: str) -> Any:
        if name in ("objective", *FIXED_IN_A_RUN):
            raise ValueError(f"the {name} cannot change within a run.")
        return read_setting(name, text)

    def attempt(
        into: dict[str, Any], name: str, text: str, read: Callable[[str, str], Any]
    ) -> None:
        try:
            into[name] = read(name, text)
        except ValueError as error:
            shown = shorten(f"{name}={text}", _LONGEST_ECHO)
            problems.append(f"The link's {shown} was ignored: {error}")

    for name, text in pairs_given:
        if name == "changes":
            listed = list(filter(None, text.split(";")))
            if len(listed) > MOST_CHANGES:
                problems.append(
                    f"The link's changes after the first {MOST_CHANGES:,} were ignored."
                )
            for change in listed[:MOST_CHANGES]:
                step, _, pairs = change.partition(":")
                when: dict[str, int] = {}
                attempt(when, "step", step, _read_part)
                for pair in pairs.split(",") if when else ():
                    key, _, value = pair.partition(":")
                    attempt(changes.setdefault(when["step"], {}), key, unquote(value), read_change)
        elif name == "sampler" and not (harness or text == OWN):
            problems.append(
                f"The link's sampler {quoted(text)} is not loaded. Start the app with "
                f"--plugin FILE.py, or choose from {', '.join(samplers)}."
            )
        elif name == "versus" and "versus" in dict(parse_qsl(text.lstrip("?"))):
            problems.append("The link's versus was ignored: it has a versus of its own.")
        elif name in _PARTS:
            attempt(given, name, text, _read_part)
        elif not _PASSED_OVER.fullmatch(name):
            attempt(settings, name, text, read_setting)
    if unknown := [
        name for name in given.get("controls", ()) if name not in {*defaults, *KNOBS, "surface"}
    ]:
        problems.append(f"The link's control {unknown[0]} was ignored: there is no such setting.")
    problems += parse_query(given["versus"], plugins)[1] if "versus" in given else []
    return Scene(**given, settings=settings, changes=tuple(sorted(changes.items()))), problems


_PARTS: dict[str, tuple[type, Any]] = {
    "data": (str, [*CATALOGUE, OWN]),
    "sampler": (str, None),
    "table": (str, None),
    "parameter": (int, (1, 10_000)),
    "labels": (bool, None),
    "seed": (int, (0, LARGEST_SEED)),
    "step": (int, (0, FURTHEST_STEP)),
    "bandwidth": (float, (0.03, 1.5)),
    "speed": (float, (0.1, float("inf"))),
    "tab": (str, TITLES | DIAGNOSTICS | SAMPLER_TITLES),
    "lesson": (str, None),
    "inspect": (str, ("law", "step", "jump", "why", "check", "help")),
    "shuffle": (bool, None),
    "by_name": (bool, None),
    "present": (bool, None),
    "theme": (str, None),
    "views": (tuple, KEYS),
    "fit": (tuple, None),
    "surface": (str, ("now", "mean")),
    "points": (tuple, None),
    "controls": (tuple, None),
    "tree": (str, None),
    "plugins": (tuple, None),
    "branch": (str, None),
    "versus": (str, None),
}


def _read_part(name: str, text: str) -> Any:
    kind, allowed = _PARTS[name]
    value = _read(kind, text)
    if name == "points":
        return tuple(map(_read_point, value))
    if name == "fit":
        if len(value) > 2 or min(numbers := [_read(int, each) for each in value] or [0]) < 1:
            raise ValueError("give the numbers of one or two columns, counting from 1.")
        return tuple(numbers)
    if kind in (str, tuple) and allowed and set(value if kind is tuple else [value]) - set(allowed):
        raise ValueError(f"choose from {', '.join(allowed)}.")
    if kind in (int, float) and not allowed[0] <= value <= allowed[1]:
        raise ValueError(f"it must be from {allowed[0]:,} to {allowed[1]:,}.")
    return value


def _read_point(text: str) -> Edit:
    row, *rest = text.split(":")
    values = tuple(_read(float, each) for each in rest)
    if _read(int, row) < 0 or not all(map(math.isfinite, values)):
        raise ValueError("a point is a row's number and its values, as in 12:1890:3.")
    return int(row), values


def _read_setting(defaults: Values, name: str, text: str) -> Any:
    if name not in defaults:
        raise ValueError("there is no such setting.")
    value = _read(type(defaults[name]), text)
    Settings().updated({name: value})
    if name in LARGEST and value > LARGEST[name]:
        raise ValueError(f"the app allows at most {LARGEST[name]:,}.")
    return value


def _read_knob(harness: Harness, name: str, text: str) -> Any:
    if name not in (usual := _as_knobs(harness.defaults)):
        raise ValueError(f"{harness.name} has no such knob.")
    choices = harness.sampler.knobs.get(own := name.removeprefix(KNOB))
    if isinstance(choices, list):
        value = next((choice for choice in choices if _written(choice) == text), None)
    else:
        value = _read(type(usual[name]) if isinstance(usual[name], int) else float, text)
    if not harness.allows({own: value}):
        raise ValueError(f"it must be within {choices}.")
    return value


def _as_knobs(values: Values) -> dict[str, Any]:
    return {name if name == USE_DATA else KNOB + name: value for name, value in values.items()}


def _read(kind: Any, text: str) -> Any:
    if kind is tuple:
        return tuple(filter(None, map(str.strip, text.split(","))))
    if kind is bool:
        if text.lower() not in ("true", "false", "1", "0"):
            raise ValueError("it must be true or false.")
        return text.lower() in ("true", "1")
    try:
        return kind(text) if kind in (int, float) else text
    except ValueError:
        wanted = "a whole number" if kind is int else "a number"
        raise ValueError(f"it must be {wanted}.") from None


def _written(value: Any) -> str:
    if isinstance(value, str | tuple):
        return value if isinstance(value, str) else ",".join(map(_written, value))
    return str(value).lower().removesuffix(".0")


def _differences(before: Settings, after: Settings) -> dict[str, Any]:
    return _with_pace(changed_values(before, after), after)


def _with_pace(values: dict[str, Any], settings: Settings) -> dict[str, Any]:
    """A new geometry would bring its own step size and jump rate, unless they are named."""
    pace = {"step_size": settings.step_size, "jump_rate": settings.jump_rate}
    return values | pace if "diffusion" in values else values
