"""The base class of the live views, and the layers that their timelines share."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from bokeh.models import LayoutDOM, Line, Plot, Range1d, VSpan

from jumpforest.engine.runs.events import RecordedJump
from jumpforest.explorer.session.snapshot import RunSnapshot
from jumpforest.explorer.widgets.cards import Key
from jumpforest.explorer.widgets.drawing import Layer, frame_size, outer_size, text, themed
from jumpforest.explorer.widgets.style import GREY, Theme

_WIDTH_FOR_TYPE, _HEIGHT_FOR_TYPE = 294, 185
"""The pixels that a view needs for type of the usual size."""
_LEAST_SCALE, _LARGE_VIEW_SCALE = 0.8, 1.25


Shown = TypeVar("Shown", bound=RunSnapshot)


class Actions(NamedTuple):
    """What a click or a drag in a view can ask for."""

    inspect_jump: Callable[[RecordedJump], None]
    inspect_tree: Callable[[Any], None]
    toggle_pin: Callable[[Any], None]
    zoom: Callable[[tuple[int, int] | None], None]
    point_at: Callable[[Any], None]
    edit_point: Callable[[int | None, tuple[float, ...]], None]
    """Given a row, or None for a new one, and its values, or none to remove it."""

    @staticmethod
    def none() -> "Actions":
        return Actions(*[lambda *_: None] * len(Actions._fields))


class View(ABC, Generic[Shown]):
    """A card of the Chain tab. To add one, subclass this and list it in `catalogue.VIEWS`."""

    key: str
    """Its name in links, and in the glossary."""
    title: str
    needs: ClassVar[frozenset[str]] = frozenset({"forest"})
    """The tables that it reads. It is shown only if the snapshot has them."""
    in_every_frame = False
    """While the chain plays, the views that are not drawn in every frame take turns."""
    share_of_time = 1.0
    """While the chain plays, a costly view waits until its last drawing took only this share."""
    theme = Theme()
    is_interactive = True
    """Whether to hint at what a click or a drag would do."""

    def __init__(self, actions: Actions) -> None:
        self.actions, self._due = actions, 0.0
        self.model = self.build()

    def fit_type(self, theme: Theme) -> None:
        """Take a theme, with type as large as the view has room for."""
        width, height = outer_size(self.model)
        room = math.floor(20 * min(width / _WIDTH_FOR_TYPE, height / _HEIGHT_FOR_TYPE)) / 20
        largest = theme.scale * (_LARGE_VIEW_SCALE if room >= 2 else 1)
        theme = replace(theme, scale=min(largest, max(room, _LEAST_SCALE)))
        if theme != vars(self).get("theme"):
            self.theme = theme
            theme.apply(self.model)

    def is_ready(self) -> bool:
        return time.monotonic() >= self._due

    def draw_and_rest(self, snapshot: Shown) -> None:
        began = time.monotonic()
        self.draw(snapshot)
        self._due = began + (time.monotonic() - began) / self.share_of_time

    @abstractmethod
    def build(self) -> LayoutDOM:
        """Make the plots and their empty layers."""

    @abstractmethod
    def draw(self, snapshot: Shown) -> None: ...

    @abstractmethod
    def legend(self, snapshot: Shown) -> Sequence[Key]: ...


def run_lines(plot: Plot, column: str, name: str) -> tuple[Layer, Layer]:
    """A quantity against the step: dashed for the run that a rewind replaced, and solid."""
    dashed = Line(x="step", y=column, line_color=GREY, line_dash="dashed", line_width=1.5)
    solid = themed(Line(x="step", y=column, line_width=1.8), line_color="ink")
    columns = f"step {column}"
    return Layer(plot, columns, dashed, name=f"ghost {name}"), Layer(
        plot, columns, solid, name=name
    )


class ChangeMarks:
    """A dotted line at each step where a setting changed, named by its symbol."""

    def __init__(self, plot: Plot, name: str | None = None, *, named: bool = True) -> None:
        self._plot = plot
        line = themed(VSpan(line_dash="dotted", line_width=1.5), line_color="ink")
        self._label = label = text(text_baseline="top", x_offset=3, text_font_style="bold")
        glyphs = (line, label) if named else (line,)
        self._layer = Layer(plot, "x y text", *glyphs, name=name)
        if named:
            plot.extra_y_ranges["height"] = Range1d(0, 1)
            self._layer.renderers[1].y_range_name = "height"

    def draw(self, snapshot: RunSnapshot, origin: int = 0) -> None:
        start, end = self._plot.x_range.start, self._plot.x_range.end
        rows, next_x = [], float("inf")
        letter = (end - start) * self._letter_pixels() / frame_size(self._plot)[0]
        for step, names in reversed(snapshot.changes):
            x = step - origin
            if start <= x <= end:
                symbol = snapshot.symbol(names)
                has_room = next_x - x > letter * (len(symbol) + 1)
                rows.append((x, 1, symbol if has_room else ""))
                next_x = x if has_room else next_x
        self._layer.put_rows(rows)

    def _letter_pixels(self) -> float:
        size = self._label.text_font_size  # Text, once a theme has been applied.
        return 0.62 * (float(size.removesuffix("px")) if isinstance(size, str) else 11)
