"""Lessons: each is a TOML file in `assets/lessons`, shown in a strip above the views."""

import math
import sys
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any

import panel as pn
import panel_material_ui as pmui

from jumpforest.explorer.app.scene import Scene, parse_query
from jumpforest.explorer.session.workspace import Workspace
from jumpforest.explorer.tabs.sampler.chain import KNOB
from jumpforest.explorer.widgets.buttons import small_button
from jumpforest.explorer.widgets.components import Lines

_KINDS: dict[str, Any] = {
    "rewind": (int | None, "a whole number"),
    "place": (int | float, "a number"),
    "plays": (bool, "true or false"),
}


@dataclass(frozen=True, kw_only=True)
class Lesson:
    title: str
    link: str
    """The query of the app's address, which sets the lesson up."""
    watch: str
    formula: str = ""
    attempt: str = ""
    """One thing to try, which the button does."""
    button: str = "Try it"
    change: str = ""
    """A query of the settings, or the bandwidth, that the button changes."""
    rewind: int | None = None
    """The step that the button first goes back to."""
    then: str = ""
    """A link that the button opens afresh, in place of a change."""
    plays: bool = True
    """Whether the chain starts by itself, if the link names no step."""
    place: float = math.inf
    """In the menu. Lessons with none come last, in the order of their files."""
    previous: str = ""
    next: str = ""
    """The names of the neighbouring pages, in a lesson that has several."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            kind, words = _KINDS.get(name, (str, "text"))
            if not isinstance(value, kind):
                raise TypeError(f"{name} must be {words}.")
        for query in (self.link, self._change, self.then):
            if problems := parse_query(query)[1]:
                raise ValueError(problems[0])

    @property
    def heading(self) -> str:
        """The title, without the number of the page."""
        return self.title.partition(" (1 of ")[0]

    @property
    def scene(self) -> Scene:
        return parse_query(self.link)[0]

    @property
    def outcome(self) -> Scene:
        """The scene of `then`. It keeps the lesson's views and controls, unless it names others."""
        own, then = self.scene, parse_query(self.then)[0]
        return replace(then, views=then.views or own.views, controls=then.controls or own.controls)

    @property
    def _change(self) -> str:
        """The names of a sampler's knobs are known only beside the sampler."""
        sampler = self.scene.sampler
        return f"sampler={sampler}&{self.change}" if sampler else self.change

    @property
    def changed(self) -> Scene:
        """Its settings are those that the button changes."""
        return parse_query(self._change)[0]

    def try_on(self, workspace: Workspace) -> None:
        """Make the change that the button promises, and play."""
        change, player = self.changed, workspace.player
        if workspace.shows_sampler:
            workspace.samplers.change({n.removeprefix(KNOB): v for n, v in change.settings.items()})
        else:
            player.change(change.settings, at_step=self.rewind)
            if "bandwidth=" in self.change:
                player.set_bandwidth(change.bandwidth)
        workspace.playback.play()


def read_lessons(folder: Traversable | None = None) -> tuple[dict[str, Lesson], list[str]]:
    """The lessons by name, in the order of the menu, and what is wrong with any other file."""
    lessons, problems = dict[str, Lesson](), []
    folder = folder or files("jumpforest.assets") / "lessons"
    for file in sorted(folder.iterdir(), key=lambda file: _numbers_first(file.name)):
        if file.name.endswith(".toml"):
            try:
                lessons |= _pages(file.name.removesuffix(".toml"), file.read_text("utf-8-sig"))
            except (ValueError, TypeError) as error:
                problems.append(f"The lesson {file.name} was left out: {error}")
    return dict(sorted(lessons.items(), key=lambda pair: pair[1].place)), problems


def _numbers_first(name: str) -> tuple[int, str]:
    number = name.partition("-")[0]
    return int(number) if number.isdecimal() else sys.maxsize, name


@lru_cache(maxsize=128)
def _pages(name: str, text: str) -> dict[str, Lesson]:
    """Each of `[[pages]]` is a lesson of its own, which takes what it lacks from the file's top."""
    fields = tomllib.loads(text)
    pages = fields.pop("pages", None) or [{}]
    names = ["", name, *(f"{name}-{n}" for n in range(2, len(pages) + 1)), ""]
    lessons = {}
    for n, page in enumerate(pages, 1):
        lesson = Lesson(**fields | page | {"previous": names[n - 1], "next": names[n + 1]})
        place = f" ({n} of {len(pages)})" if len(pages) > 1 else ""
        lessons[names[n]] = replace(lesson, title=lesson.title + place)
    return lessons


class LessonStrip:
    def __init__(
        self,
        on_attempt: Callable[[], None],
        on_open: Callable[[str], None],
        on_close: Callable[[], None],
    ) -> None:
        self._on_attempt, self._on_open, self._on_close = on_attempt, on_open, on_close
        self._lesson: Lesson | None = None
        styles = {
            "background": "var(--paper)",
            "border-left": "5px solid var(--accent)",
            "border-radius": "8px",
            "flex-wrap": "wrap",
            "align-content": "flex-start",
            "min-width": "0",
            "overflow-y": "auto",
        }
        self.layout = pn.Row(
            sizing_mode="stretch_width",
            visible=False,
            margin=(0, 0, 8, 0),
            styles=styles,
            css_classes=["lesson"],
        )

    def place(self, *, is_beside: bool) -> None:
        """Above the views, or in a column of its own."""
        self.layout.margin = (0, 8, 0, 0) if is_beside else (0, 0, 8, 0)
        self.layout.styles = self.layout.styles | {"flex": "0 0 27%" if is_beside else "0 0 auto"}

    def show(self, lesson: Lesson | None) -> None:
        if lesson is self._lesson:
            return
        self._lesson, self.layout.visible = lesson, lesson is not None
        if lesson is None:
            return
        watch = [["heading", lesson.title], ["lesson", lesson.watch]]
        attempt = [["formula", lesson.formula], ["lesson", lesson.attempt]]
        turns = [
            small_button(
                label, partial(self._on_open, name), variant=variant, sizing_mode="stretch_width"
            )
            for label, name, variant in (
                ("Back", lesson.previous, "outlined"),
                ("Next", lesson.next, "contained"),
            )
            if name
        ]
        small = {"size": "small", "sizing_mode": "stretch_width", "margin": (4, 0)}
        buttons = [
            pmui.Button(
                label=lesson.button,
                visible=bool(lesson.change or lesson.then),
                on_click=lambda _: self._on_attempt(),
                **small,
            ),
            pn.Row(*turns, sizing_mode="stretch_width", margin=(4, 0, 0, 0), visible=bool(turns)),
            pmui.Button(
                label="End the lesson", variant="text", on_click=lambda _: self._on_close(), **small
            ),
        ]
        self.layout.objects = [
            Lines(
                lines=watch, margin=(0, 12, 2, 12), styles={"flex": "3 1 260px", "min-width": "0"}
            ),
            Lines(
                lines=attempt,
                margin=(6, 12, 2, 12),
                styles={"flex": "2 1 180px", "min-width": "0"},
                visible=bool(lesson.formula or lesson.attempt),
            ),
            pn.Column(*buttons, width=150, margin=(4, 12, 0, 12)),
        ]
