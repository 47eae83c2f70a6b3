"""The base class of the inspector's pages, and the parts that they are made of."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import panel as pn
from bokeh.models import Plot

from jumpforest.engine import Jump, Settings, Step
from jumpforest.explorer.session.history.names import Names
from jumpforest.explorer.widgets.components import Lines
from jumpforest.explorer.widgets.drawing import pane
from jumpforest.explorer.widgets.style import Theme

ShowExample = Callable[[Jump, str, Names, Settings, str], None]
"""Opens a jump that is no part of the run, with a heading and perhaps the fault that it shows."""
Recalled = Callable[[], tuple[Step, int | None] | None]
"""Gives the step to explain, and the number of a jump within it."""


class InspectorPage(ABC):
    parts: tuple[Any, ...]
    """What the page shows, from top to bottom."""
    plots: tuple[Plot, ...]
    theme = Theme()

    @abstractmethod
    def draw(self, snapshot: Any) -> None: ...

    def has_subject(self, snapshot: Any) -> bool:
        """False once what the page explains has left the run. The inspector then closes."""
        return True

    def is_animating(self) -> bool:
        return False

    def restyle(self, theme: Theme) -> None:
        self.theme = theme
        for plot in self.plots:
            theme.apply(plot)

    def close(self) -> None:  # noqa: B027 (most pages hold no thread)
        pass


class TextPage(InspectorPage):
    """Words and links, which are drawn again when `state` changes."""

    def __init__(self) -> None:
        self.text = paragraphs("report", self.follow)
        self.parts, self.plots = (self.text,), ()
        self._drawn: object = None

    @abstractmethod
    def lines(self, snapshot: Any) -> list[list[str]]: ...

    def follow(self, link: str) -> None:
        pass

    def state(self) -> object:
        return None

    def is_animating(self) -> bool:
        return self._drawn != self.state()

    def draw(self, snapshot: Any) -> None:
        self._drawn = self.state()
        self.text.lines = self.lines(snapshot)


def paragraphs(name: str, on_link: Callable[[str], None] | None = None) -> Lines:
    return Lines(on_link, sizing_mode="stretch_width", margin=(2, 0), css_classes=[name])


def plot_pane(plot: Plot, share: float, least: int) -> pn.Column:
    """A plot of `least` pixels or more, which takes `share` parts of the height left by text."""
    styles = {"flex": f"{share} 1 0", "min-height": f"{least}px", "max-height": f"{2 * least}px"}
    return pn.Column(pane(plot), sizing_mode="stretch_both", styles=styles)
