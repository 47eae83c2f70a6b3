"""`jumpforest export` and `jumpforest lessons`: pages that play with no Python and no network."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qs

import click
from tqdm import tqdm

from jumpforest.engine import DataError
from jumpforest.engine.forest.plugins.files import gather_plugins
from jumpforest.engine.storage.saved import read_run
from jumpforest.engine.tables.files import read_file
from jumpforest.explorer.app.lessons import Lesson, read_lessons
from jumpforest.explorer.app.scene import Scene, parse_query
from jumpforest.explorer.app.standalone.page import index_page, standalone_page
from jumpforest.explorer.cli.output import check_outputs, tell, write
from jumpforest.explorer.session.project import OWN, Opening


def export_run(source: str, output: Path, steps: int | None, plugin_files: Sequence[Path]) -> None:
    plugins, lesson = gather_plugins(plugin_files), None
    check_outputs([output], [] if "=" in source else [Path(source)])
    if "=" not in source:
        scene, opening = Scene(), Opening.of_saved(read_run(read_file(source), plugins))
    else:
        query = source.partition("?")[2] or source
        scene, problems = parse_query(query, plugins)
        if problems:
            raise DataError(problems[0].replace(" was ignored", " cannot be used"))
        if scene.data == OWN:
            raise DataError("The link is of an uploaded table. Save the run, and export that file.")
        if scene.lesson:
            lessons = read_lessons()[0]
            if (lesson := lessons.get(scene.lesson)) is None:
                raise DataError(f"There is no such lesson. Choose from: {', '.join(lessons)}.")
            if "data" not in parse_qs(query):
                scene = replace(lesson.scene, theme=scene.theme)
        opening = scene.opening(plugins)
    if opening.warning:
        tell(f"Warning: {opening.warning}")
    write(output, _page(scene, opening, lesson, steps))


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
            page = _page(lesson.scene, lesson.scene.opening(), lesson, steps, is_site=True)
        except DataError as error:  # Such as a download that failed. The others are still of use.
            click.echo(f"Left out: {lesson.title}. {error}", err=True)
            del lessons[name]
        else:
            write(output / f"{name}.html", page)
    write(output / "index.html", index_page(lessons).encode())


def _page(
    scene: Scene, opening: Opening, lesson: Lesson | None, steps: int | None, is_site: bool = False
) -> bytes:
    with tqdm(bar_format="{desc}", disable=None, leave=False) as line:

        def report(progress: str) -> None:
            line.set_description_str(progress, refresh=False)
            line.update()

        return standalone_page(scene, opening, lesson, steps, report, is_site=is_site).encode()
