"""The function that the chain is fitting, along one or two columns, over the rows."""

from dataclasses import dataclass
from typing import Any

from bokeh.events import DoubleTap, Pan, PanEnd, PanStart
from bokeh.models import LayoutDOM, Scatter

from jumpforest.engine.runs.curves import Curves
from jumpforest.explorer.session.snapshot import RunSnapshot
from jumpforest.explorer.views.any_run.base import View
from jumpforest.explorer.views.any_run.fit_plots import CurveLayers, FitFrame, SurfaceLayers
from jumpforest.explorer.widgets.cards import HINT, Key
from jumpforest.explorer.widgets.drawing import Layer, stacked
from jumpforest.explorer.widgets.style import HIGHLIGHT, shorten


@dataclass(frozen=True)
class FitChoice:
    columns: tuple[int, ...] = ()
    """Places among the input columns. With none, the view follows the leading ones."""
    shows_mean: bool = False
    """Whether a surface is the mean so far, or the present fit."""
    parameter: int = 0
    shows_labels: bool = False
    """For the Components view: which parameter it draws, and whether by the sampler's own order."""


class FitView(View[RunSnapshot]):
    key, title = "fit", "Fit"
    needs = frozenset({"curves"})
    share_of_time = 0.05

    def build(self) -> LayoutDOM:
        self.options = FitChoice()
        self.pointed: Any = None
        self.proposal: Any = None
        self.is_editable = False
        self._fit: Curves | None = None
        self._keys: list[Key] = []
        self._held: int | None = None
        self._frame = frame = FitFrame()
        self._surface, self._curve = SurfaceLayers(frame.plot), CurveLayers(frame.plot)
        frame.add_points()
        ring = Scatter(size=13, fill_color=HIGHLIGHT, fill_alpha=0.7, line_color=None)
        self._dragged = Layer(frame.plot, "x y", ring)
        for kind, handler in {
            DoubleTap: self._add_or_remove,
            PanStart: self._take,
            Pan: self._drag,
            PanEnd: self._drop,
        }.items():
            frame.plot.on_event(kind, handler)
        return stacked(frame.plot)

    def draw(self, snapshot: RunSnapshot) -> None:
        if isinstance(fit := snapshot.curves(self.options.columns), str):
            self._fit, self._keys = None, [Key("", "", fit)]
            self._frame.plot.visible = False
            return
        self._fit, self._frame.plot.visible = fit, True
        self._frame.show(fit, self.theme)
        summary, draw = snapshot.fit_summary(fit), snapshot.now
        proposed = None
        if self.proposal:
            draw, proposed = fit.sides(self.proposal, draw)
        tree = self.pointed or snapshot.selected
        tree = tree if tree in draw.components and not proposed else None
        if len(fit.axes) == 1:
            self._surface.clear()
            self._keys = self._curve.draw(fit, summary, draw, proposed, tree)
        else:
            self._curve.clear()
            mean = summary if self.options.shows_mean else None
            self._keys = self._surface.draw(fit, mean, draw, proposed, tree)
        if tree:
            self._keys = [Key("━", HIGHLIGHT, f"{shorten(snapshot.name(tree), 44)}, alone")]
        elif not len(fit.points.rows):
            self._keys.append(Key("", "", "the data is not known"))

    def legend(self, snapshot: RunSnapshot) -> list[Key]:
        if not (self._fit and self._can_edit) or self.proposal:
            return self._keys
        hint = "Drag a point. Double-click adds or removes one"
        return [
            *self._keys,
            Key(HINT, "", f"{hint} (Shift: blue)" if self._fit.class_names else hint),
        ]

    @property
    def _can_edit(self) -> bool:
        return bool(self.is_editable and self._fit and self._fit.is_whole_table)

    def _add_or_remove(self, event: Any) -> None:
        if self._fit and self._can_edit and self._frame.holds(event.x, event.y):
            if (row := self._frame.row_near(event.x, event.y)) is None:
                label = int(bool(event.modifiers and event.modifiers.get("shift")))
                self.actions.edit_point(None, self._fit.point_at(event.x, event.y, label))
            else:
                self.actions.edit_point(row, ())

    def _take(self, event: Any) -> None:
        self._held = self._frame.row_near(event.x, event.y) if self._can_edit else None

    def _drag(self, event: Any) -> None:
        if self._held is not None and self._frame.holds(event.x, event.y):
            self._dragged.put([event.x], [event.y])

    def _drop(self, event: Any) -> None:
        row, self._held = self._held, None
        self._dragged.put([], [])
        if self._fit and row is not None and self._frame.holds(event.x, event.y):
            rows, _, targets = self._fit.points
            label = targets[rows == row][0]
            self.actions.edit_point(row, self._fit.point_at(event.x, event.y, label))
