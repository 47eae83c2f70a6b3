"""The page's own components: its tie to the browser, and its notices."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

import param

from jumpforest.explorer.session.store import KEPT_MINUTES
from jumpforest.explorer.widgets.components import Component, asset

LEAVING_COOKIE = "jumpforest-leaving-"
"""A page that unloads sets this, with its work's name, so its reload is not taken for a second tab.

Cookies are shared by all tabs and all ports of a host, which is why each work has its own.
"""


def visitor_cookie(path: str) -> str:
    """The name of the cookie that holds the visitor's secret, for an app at this path.

    A browser also sends the cookies of apps at shorter paths, which must not take its place.
    """
    return "jumpforest-visitor" + quote(path.rstrip("/"), safe="")


class BrowserLink(Component):
    """Keeps the address and the title up to date, reports keys, and minds the connection."""

    query = param.String()
    title = param.String()
    caption = param.String(doc="The data and settings, for pictures that the browser saves.")
    is_unsaved = param.Boolean(doc="Whether the browser should ask before the page is left.")
    is_narrow = param.Boolean(doc="Whether the window is a phone's, with no room for a sidebar.")
    colours = param.Dict(default={}, doc="CSS variables. Drawers and dialogs lie outside the page.")
    heartbeat = param.Integer(doc="Counts up, and is -1 once another page has the work.")
    kept_minutes = param.Integer(default=KEPT_MINUTES)
    cookie = param.String(doc="The name of the visitor's cookie.")
    leaving_cookie = param.String(default=LEAVING_COOKIE)
    visitor = param.String(doc="The value of that cookie, which the browser makes up.")
    _esm = "".join(map(asset, ("bokeh_shortcuts.js", "connection.js", "browser_link.js")))

    def __init__(self, on_key: Callable[[str], None], **params: Any) -> None:
        super().__init__(**params)
        self._on_key = on_key

    def _handle_msg(self, key: str) -> None:
        """A message, since quick changes of a parameter would be merged into one."""
        self._on_key(key)


class Notices(Component):
    """(kind, text) lines. A warning or an error can be dismissed, until it next comes up."""

    lines = param.List()
    _esm = asset("notices.js")
    _stylesheets = [*Component._stylesheets, asset("notices.css")]  # noqa: RUF012 (Panel's way)

    def __init__(self) -> None:
        super().__init__(
            sizing_mode="stretch_width",
            margin=(2, 6, 0, 6),
            styles={"min-height": "20px"},
            css_classes=["notices"],
        )
        self._offered: list[list[str]] = []
        self._dismissed: set[str] = set()

    def show(self, lines: list[list[str]]) -> None:
        """A note is a hint, and shows only while there is nothing else to say."""
        self._offered = lines
        self._dismissed &= {_gist(text) for _, text in lines}
        kept = [line for line in lines if _gist(line[1]) not in self._dismissed]
        self.lines = [line for line in kept if line[0] != "note"] or kept[:1]

    def _handle_msg(self, text: object) -> None:
        self._dismissed.add(_gist(str(text)))
        self.show(self._offered)


def _gist(text: str) -> str:
    """A notice stays the same notice while its figures change."""
    return re.sub(r"\d[\d.,]*(e-?\d+)?", "", text)
