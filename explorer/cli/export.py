"""`jumpforest export` and `jumpforest lessons`: pages that play with no Python and no network."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qs

import click
from tqdm import tqdm

from jumpforest.engine import DataError
from jumpforest.engine.forest.plugins.bundle import NO_PLUGINS, Plugins
from jumpforest.engine.forest.plugins.files import gather_plugins
from jumpforest.engine.runs.frames import RunRecord
from jumpforest.engine.samplers.harness import Harness
from jumpforest.engine.storage.opening import open_path
from jumpforest.engine.storage.saved import SavedRun
from jumpforest.engine.tables.readers.columns import Grid
from jumpforest.explorer.app.lessons import Lesson, read_lessons
from jumpforest.explorer.app.scene import Scene, parse_query
from jumpforest.explorer.app.standalone.page import index_page, sampler_page, standalone_page
from jumpforest.explorer.cli.output import check_outputs, tell, write
from jumpforest.explorer.session.limits import FURTHEST_STEP
from jumpforest.explorer.session.project import OWN, Opening
from jumpforest.explorer.session.samplers.project import samplers_by_key


def export_run(source: str, output: Path, steps: int | None, plugin_files: Sequence[Path]) -> None:
    plugins, lesson = gather_plugins(plugin_files), None
    check_outputs([output], [] if "=" in source else [Path(source)])
    source_run: Opening | RunRecord | Harness
    if "=" not in source:
        found, scene = open_path(source, plugins), Scene()
        if isinstance(found, Grid):
            raise DataError("The file is a table, and no run. Run it in the app, and save that.")
        source_run = Opening.of_saved(found) if isinstance(found, SavedRun) else found
        scene = replace(scene, step=FURTHEST_STEP) if isinstance(found, RunRecord) else scene
    else:
        query = source.partition("?")[2] or source
        scene, problems = parse_query(query, plugins)
        if problems:
            raise DataError(problems[0].replace(" was ignored", " cannot be used"))
        if OWN in (scene.data, scene.sampler):
            raise DataError("The link is of an uploaded file. Save the run, and export that file.")
        if scene.lesson:
            lessons = read_lessons()[0]
            if (lesson := lessons.get(scene.lesson)) is None:
                raise DataError(f"There is no such lesson. Choose from: {', '.join(lessons)}.")
            if not {"data", "sampler"} & parse_qs(query).keys():
                scene = replace(lesson.scene, theme=scene.theme)
        source_run = _source_of(scene, plugins)
    if isinstance(source_run, Opening) and source_run.warning:
        tell(f"Warning: {source_run.warning}")
    write(output, _page(scene, source_run, lesson, steps))


def export_lessons(output: Path, folder: Path | None, steps: int | None) -> None:
    lessons, problems = read_lessons(folder)
    if problems or not lessons:
        raise DataError(problems[0] if problems else f"There is no lesson in “{folder}”.")
    try:
        output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise DataError(f"Cannot make the folder “{output}”: {error.strerror}.") from error
    for name, lesson in list(lessons.items()):
        try:
            page = _page(lesson.scene, _source_of(lesson.scene), lesson, steps, is_site=True)
        except DataError as error:  # Such as a download that failed. The others are still of use.
            click.echo(f"Left out: {lesson.title}. {error}", err=True)
            del lessons[name]
        else:
            write(output / f"{name}.html", page)
    write(output / "index.html", index_page(lessons).encode())


def _source_of(scene: Scene, plugins: Plugins = NO_PLUGINS) -> Opening | Harness:
    return (
        samplers_by_key(plugins.samplers)[scene.sampler]
        if scene.sampler
        else scene.opening(plugins)
    )


def _page(
    scene: Scene,
    source: Opening | RunRecord | Harness,
    lesson: Lesson | None,
    steps: int | None,
    is_site: bool = False,
) -> bytes:
    with tqdm(bar_format="{desc}", disable=None, leave=False) as line:

        def report(progress: str) -> None:
            line.set_description_str(progress, refresh=False)
            line.update()

        if isinstance(source, Opening):
            return standalone_page(scene, source, lesson, steps, report, is_site=is_site).encode()
        return sampler_page(scene, source, lesson, steps, report, is_site=is_site).encode()
