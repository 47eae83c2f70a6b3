"""Puts a recorded run, or a lesson with the outcome of its button, into one file of HTML."""

import gzip
import json
import re
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import asdict, replace
from importlib.resources import files
from typing import Any

from jinja2 import Environment

from jumpforest.engine import DataError
from jumpforest.engine.forest.features.typed import TypedFeature
from jumpforest.engine.forest.screening.screen import product_tree
from jumpforest.engine.runs.diagnosis import Diagnosis
from jumpforest.engine.runs.draws import LEAST_DRAWS
from jumpforest.engine.runs.frames import RunRecord
from jumpforest.engine.samplers.check import SamplerCheck
from jumpforest.engine.samplers.harness import Harness
from jumpforest.engine.samplers.live import LiveRun
from jumpforest.explorer.app.lessons import Lesson
from jumpforest.explorer.app.scene import Scene
from jumpforest.explorer.app.shell import page_colours
from jumpforest.explorer.app.standalone.forest import ForestRecorder
from jumpforest.explorer.app.standalone.recording import SLOW_EVERY, STAGE, Report
from jumpforest.explorer.app.standalone.sampler import SamplerRecorder
from jumpforest.explorer.session.history.run import Run
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.session.limits import affordable_run
from jumpforest.explorer.session.player import changed
from jumpforest.explorer.session.project import ANOTHER_DRAW, Opening
from jumpforest.explorer.session.samplers.snapshot import SamplerSnapshot
from jumpforest.explorer.session.snapshot import Focus
from jumpforest.explorer.widgets.components import asset
from jumpforest.explorer.widgets.glossary import TERMS, without_gestures
from jumpforest.explorer.widgets.style import Theme

USUAL_STEPS = 2000
_LESSON_SECONDS, _MOST_LESSON_STEPS = 30, 4000
_COMPONENTS = "lines", "scrubber", "card_header"


def lesson_steps(scene: Scene) -> int:
    return int(min(_LESSON_SECONDS * scene.speed, _MOST_LESSON_STEPS))


def page_of_run(
    snapshot: Snapshot | SamplerSnapshot, scene: Scene, lesson: Lesson | None, report: Report
) -> str:
    """Of what is on screen. A lesson keeps its button only while it is on the run it began with."""
    if isinstance(snapshot, SamplerSnapshot):
        lesson = lesson and replace(lesson, change="", then="")
        scene = replace(scene, step=snapshot.record.last)
        return sampler_page(scene, snapshot.run, lesson, snapshot.furthest or None, report)
    opening = Opening(snapshot.dataset, snapshot.recipe, snapshot.now.number)
    opening, n_steps = opening._replace(past=snapshot.run.past), snapshot.furthest or None
    if lesson and (own := lesson.scene.opening())[:2] == opening[:2]:
        scene = replace(lesson.scene, theme=scene.theme, surface=scene.surface, fit=scene.fit)
        n_steps = max(snapshot.furthest, own.step or lesson_steps(scene))
    elif lesson:
        lesson = replace(lesson, change="", then="")
    return standalone_page(scene, opening, lesson, n_steps, report)


def sampler_page(
    scene: Scene,
    source: RunRecord | Harness,
    lesson: Lesson | None,
    n_steps: int | None,
    report: Report,
    *,
    is_site: bool = False,
) -> str:
    """Of a stored run, or of the run that the scene gives a sampler."""
    usual = lesson_steps(scene) if lesson else USUAL_STEPS

    def recorded(own: Scene, start: int, length: int | None) -> dict[str, Any]:
        is_stored = isinstance(source, RunRecord)
        run = (
            LiveRun(source)
            if isinstance(source, RunRecord)
            else LiveRun.start(own.sampler_recipe(source))
        )
        length = length or (run.furthest if is_stored else own.step) or usual
        while run.has_code and run.furthest < length:
            report(f"Taking step {run.furthest:,} of {length:,}…")
            run.hurry(length)
        length = min(length, run.furthest)
        verdict = _verdict(own.tab, run, report)
        return SamplerRecorder(own, run).record(length, min(start, length), report) | verdict

    runs = [recorded(scene, scene.step, n_steps)]
    if lesson and lesson.then:
        runs.append(
            recorded(replace(lesson.outcome, theme=scene.theme), lesson.outcome.step, n_steps)
        )
    elif lesson and lesson.change:
        length = n_steps or scene.step + usual
        at = min(scene.step, length // 2) or length // 3
        runs.append(recorded(replace(scene, changes=((at, lesson.changed.settings),)), at, length))
    if lesson and "note" in runs[0]:  # The lesson is about that verdict.
        lesson = replace(lesson, attempt=runs[0].pop("note"))
    name = source.info.name if isinstance(source, RunRecord) else source.name
    return _page(name, runs, scene, lesson, is_site)


def standalone_page(
    scene: Scene,
    opening: Opening,
    lesson: Lesson | None,
    n_steps: int | None,
    report: Report,
    *,
    is_site: bool = False,
) -> str:
    """Without `n_steps` it ends at the run's last step, or after a usual length if that is 0."""
    usual = lesson_steps(scene) if lesson else USUAL_STEPS
    length = n_steps or opening.run.n_steps or usual
    run = _run_of(opening)
    start = min(opening.step, length)
    runs = [ForestRecorder(scene, run, _focus(scene, run)).record(length, start, report)]
    if run.is_another_draw:
        runs[0]["note"] = ANOTHER_DRAW
    elif lesson and scene.tab != "chain":
        runs[0]["note"] = "This page's words are about another tab, which only the live app has."
    if lesson and (lesson.then or lesson.change):
        runs.append(_outcome(scene, run, lesson, n_steps or max(length, usual), report))
    return _page(opening.dataset.name, runs, scene, lesson, is_site)


def _page(
    name: str, runs: list[dict[str, Any]], scene: Scene, lesson: Lesson | None, is_site: bool
) -> str:
    content = {
        "runs": runs,
        "lesson": lesson and _for_a_recording(lesson),
        "speed": min(scene.speed, 1000),
        "opens_jump": scene.inspect == "jump",
        "opening_move": scene.tree if scene.sampler else "",
        "slow_every": SLOW_EVERY,
        "terms": TERMS,
        "is_site": is_site,
    }
    packed = gzip.compress(json.dumps(content, separators=(",", ":")).encode(), mtime=0)
    return _render(
        "standalone.html",
        scene,
        title=lesson.title if lesson else name,
        stage=STAGE,
        bokeh=files("bokeh").joinpath("server/static/js/bokeh.min.js").read_text("utf-8"),
        shared=asset("dom.js") + asset("pictures.js"),
        components={
            name: asset(f"{name}.js").replace("export function", "return function")
            for name in _COMPONENTS
        },
        player=asset("standalone.js"),
        content=b64encode(packed).decode(),
    )


def _verdict(tab: str, run: LiveRun, report: Report) -> dict[str, str]:
    """A recording has no tabs, so it quotes what the one that its scene opens would say."""
    if tab == "diagnostics" and run.furthest >= LEAST_DRAWS:
        return {"note": f"Diagnostics says: {Diagnosis(run.record).verdict}"}
    if tab == "check" and run.recipe and run.recipe.harness:
        check = SamplerCheck(run.recipe.harness, run.recipe.changes[-1][1], run.recipe.seed)
        found = check.run(None, lambda title, *_: report(f"Checking {title}…"))
        return {
            "note": " ".join(["Check says:", found.verdict, *(f.problem for f in found.failures)])
        }
    return {}


def _for_a_recording(lesson: Lesson) -> dict[str, Any]:
    texts = {name: without_gestures(getattr(lesson, name)) for name in ("watch", "attempt")}
    return asdict(lesson) | texts | {"place": None}


def index_page(lessons: Mapping[str, Lesson]) -> str:
    firsts = {name: lesson for name, lesson in lessons.items() if not lesson.previous}
    return _render("standalone_index.html", Scene(), title="Lessons", lessons=firsts)


def _run_of(opening: Opening) -> Run:
    """A run whose first steps were not stored is run again from its seed."""
    past = opening.past
    if past is None or not past.record.start:
        return Run(opening.dataset, opening.recipe, past=past)
    run = Run(opening.dataset, affordable_run(opening.run._replace(past=None)).recipe)
    run.expected = opening.run
    return run


def _outcome(scene: Scene, run: Run, lesson: Lesson, length: int, report: Report) -> dict[str, Any]:
    if lesson.then:
        other = replace(lesson.outcome, theme=scene.theme)
        opening = other.opening()
        run = Run(opening.dataset, opening.recipe)
        return ForestRecorder(other, run, _focus(other, run)).record(
            opening.step or length, opening.step, report
        )
    change = lesson.changed
    at = min(length // 3 if lesson.rewind is None else lesson.rewind, run.furthest)
    if lesson.rewind is None:  # Then the first run is no rival, and leaves no dashed line.
        run = Run(run.dataset, run.recipe)
    run.seek(at)
    run.change(changed(run.settings, change.settings))
    focus = _focus(scene, run)
    if "bandwidth=" in lesson.change:
        focus = replace(focus, bandwidth=change.bandwidth)
    return ForestRecorder(scene, run, focus).record(length, at, report)


def _focus(scene: Scene, run: Run) -> Focus:
    try:
        columns = TypedFeature.of(scene.tree, run.dataset).columns if scene.tree else ()
    except ValueError as error:
        raise DataError(f"The link's tree cannot be selected. {error}") from None
    return Focus(scene.bandwidth, selected=product_tree(columns) if columns else None)


def _render(template: str, scene: Scene, **values: Any) -> str:
    fonts = files("panel_material_ui").joinpath("dist").iterdir()
    weights = {
        font.name.split("-")[2]: b64encode(font.read_bytes()).decode()
        for font in fonts
        if re.fullmatch(r"roboto-latin-[47]00-normal.*\.woff2", font.name)
    }
    shared = {"colours": page_colours(Theme(scene.theme == "dark")), "fonts": weights}
    style = asset("components.css").replace(":host", "body") + asset("standalone.css")
    return (
        Environment(autoescape=True)
        .from_string(asset(template))
        .render(style=style, **shared, **values)
    )
