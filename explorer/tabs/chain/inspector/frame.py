"""The inspector's frame: it shows one page at a time, and builds each when first needed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

import panel as pn

from jumpforest.explorer.session.snapshot import RunSnapshot
from jumpforest.explorer.session.worker import Worker
from jumpforest.explorer.tabs.chain.inspector.base import InspectorPage
from jumpforest.explorer.widgets.buttons import small_button
from jumpforest.explorer.widgets.drawing import on_resize
from jumpforest.explorer.widgets.style import Theme


class InspectorFrame(ABC):
    def __init__(
        self,
        player: Worker,
        on_toggle: Callable[[bool], None],
        builders: Mapping[str, Callable[[], InspectorPage]],
    ) -> None:
        self._worker, self._on_toggle, self.builders = player, on_toggle, builders
        self.pages: dict[str, InspectorPage] = {}
        self._theme = Theme()
        self._arrows: list[Any] = []
        self._came_from = self.showing = ""
        self._last_fault = player.fault
        self.layout = pn.Column(sizing_mode="stretch_both", margin=(10, 12, 6, 12))

    @abstractmethod
    def _forget(self) -> None:
        """The inspector has closed."""

    @abstractmethod
    def _browse(self, by: int) -> None: ...

    def open(self, kind: str, came_from: str = "") -> None:
        """Show the page of this kind, or with no kind close the inspector."""
        if kind == self.showing:
            return
        if not kind:
            self._forget()
        with pn.io.hold():
            if kind and kind not in self.pages:
                self._add_page(kind)
            for name, column in zip(self.pages, self.layout[1:], strict=True):
                column.visible = name == kind
            for button in self._arrows:
                button.visible = kind in ("jump", "step")
            self.showing, self._came_from = kind, came_from
            self._back.visible = bool(came_from)
            self._on_toggle(bool(kind))
        self._worker.refresh()

    def is_animating(self) -> bool:
        return bool(self.showing) and self.pages[self.showing].is_animating()

    def draw(self, snapshot: RunSnapshot) -> None:
        if (fault := self._worker.fault) is not self._last_fault:
            self._last_fault = fault
            self.open("fault" if fault else self.showing)
        if not self.showing:
            return
        if self.pages[self.showing].has_subject(snapshot):
            self.pages[self.showing].draw(snapshot)
        else:
            self.open("")

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        for page in self.pages.values():
            page.restyle(theme)

    def close(self) -> None:
        for page in self.pages.values():
            page.close()

    def _add_page(self, kind: str) -> None:
        if not self.pages:
            self._back = small_button("Back", lambda: self.open(self._came_from), icon="arrow_back")
            self._arrows = [
                small_button("Earlier", lambda: self._browse(-1), icon="chevron_left"),
                small_button("Later", lambda: self._browse(1), icon="chevron_right"),
            ]
            close = small_button("Close", lambda: self.open(""), icon="close")
            buttons = self._back, *self._arrows, pn.HSpacer(), close
            self.layout.append(pn.Row(*buttons, sizing_mode="stretch_width"))
        self.pages[kind] = page = self.builders[kind]()
        page.restyle(self._theme)
        for plot in page.plots:
            on_resize(plot, self._worker.refresh)
        styles = {"min-height": "0", "overflow-y": "auto", "overflow-x": "hidden"}
        self.layout.append(pn.Column(*page.parts, sizing_mode="stretch_both", styles=styles))
