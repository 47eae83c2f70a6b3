"""Small components that change often, or show users' text.

They set `textContent` only, so no name can become markup, and they force no layout of the plots.
"""

from collections.abc import Callable
from importlib.resources import files
from typing import Any

import param
from panel.custom import JSComponent

_FOLDERS = {"js": "scripts/", "css": "styles/", "html": "pages/"}


def asset(name: str) -> str:
    folder = _FOLDERS.get(name.rpartition(".")[2], "")
    return files("jumpforest.assets").joinpath(folder + name).read_text(encoding="utf-8")


def script(*names: str) -> str:
    return "".join(map(asset, ("dom.js", *names)))


class Component(JSComponent):  # type: ignore[misc]
    _stylesheets = [asset("components.css")]  # noqa: RUF012 (Panel's convention)

    def _get_properties(self, doc: Any) -> dict[str, Any]:
        """The scripts are plain JavaScript. Without a bundle's name, each copy is transpiled."""
        return {**super()._get_properties(doc), "bundle": type(self).__name__}


class Lines(Component):
    """Lines of text, each a kind (a class in the style sheet) and a text.

    After those may come a label and a value for each link. A click gives the value to `on_link`.
    """

    lines = param.List()
    _esm = script("lines.js")

    def __init__(self, on_link: Callable[[str], None] | None = None, /, **params: Any) -> None:
        super().__init__(**params)
        self._on_link = on_link

    def _handle_msg(self, value: str) -> None:
        if self._on_link and any(value in line[3::2] for line in self.lines):
            self._on_link(value)


class TextTable(Component):
    """Rows of cells, the first being the heading. A cell is a dict with its `text` and `kind`."""

    rows = param.List()
    fills = param.Boolean(doc="Whether the rows share the height between them.")
    toggled = param.List(doc="A checkbox's name and state, and a stamp that makes each click new.")
    _esm = asset("table.js")
    _stylesheets = [*Component._stylesheets, asset("table.css")]  # noqa: RUF012 (Panel's convention)


class CardHeader(Component):
    """A view's title and legend, with buttons to explain it, to save it and to enlarge it."""

    title = param.String()
    keys = param.List()
    enlarged = param.Boolean()
    target = param.String(doc="The id of the Bokeh model that is saved.")
    explanation = param.String()
    is_live = param.Boolean(doc="Whether it follows the timeline, and so can be saved as a video.")
    is_strip = param.Boolean(doc="Whether the legend goes beside the title.")
    _esm = script("pictures.js", "card_header.js")


class Scrubber(Component):
    """The run's timeline, which can be dragged to any step, between buttons and a status."""

    position = param.List(default=[0, 0, ""], doc="The step, the furthest step and the status.")
    buttons = param.List(doc="Their labels.")
    clicked = param.List(doc="A button's label, and a count that makes each click new.")
    requested = param.List(doc="The step dragged to, and a count that makes each request new.")
    is_main = param.Boolean(default=True, doc="Whether videos are recorded along this one.")
    _esm = script("scrubber.js")
