"""The function that the chain is fitting, along one or two columns, over the rows."""

import time
from dataclasses import dataclass
from typing import Any

from bokeh.events import DoubleTap, Pan, PanEnd, PanStart
from bokeh.models import LayoutDOM, Scatter

from jumpforest.engine import Jump, Tree
from jumpforest.engine.forest.analysis.live_fit import LiveFit, leading_columns
from jumpforest.engine.forest.features.axes import input_columns
from jumpforest.engine.tables.datasets.classics import point_at
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.views.base import View
from jumpforest.explorer.views.fit_plots import CurveLayers, FitFrame, SurfaceLayers
from jumpforest.explorer.widgets.cards import HINT, Key
from jumpforest.explorer.widgets.drawing import Layer, stacked
from jumpforest.explorer.widgets.style import HIGHLIGHT, shorten

_SHARE_OF_TIME = 0.05
"""While the chain plays, the view waits until its last drawing took no more than this."""
_FOLLOW_EVERY = 8
"""Draws. The leading columns are chosen from so many, and would flicker with one."""


@dataclass(frozen=True)
class FitChoice:
    columns: tuple[int, ...] = ()
    """Places among the input columns. With none, the view follows the leading ones."""
    shows_mean: bool = False
    """Whether a surface is the mean so far, or the present fit."""


class FitView(View):
    key, title = "fit", "Fit"

    def build(self) -> LayoutDOM:
        self.options = FitChoice()
        self.pointed: Tree | None = None
        self.proposal: Jump | None = None
        self.is_editable = False
        self._fit: LiveFit | None = None
        self._keys: list[Key] = []
        self._held: int | None = None
        self._due = 0.0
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

    def is_ready(self) -> bool:
        return time.monotonic() >= self._due

    def draw(self, snapshot: Snapshot) -> None:
        began = time.monotonic()
        self._fit = fit = snapshot.fit_along(self._columns(snapshot))
        self._frame.show(fit, self.theme)
        summary, draw = fit.summary(snapshot.summary.sample), snapshot.draw
        proposed = None
        if self.proposal:
            draw, proposed = fit.sides(self.proposal, draw.latent.get("scale", 1.0))
        tree = self.pointed or snapshot.selected
        tree = tree if tree in draw.trees and not proposed else None
        if len(fit.axes) == 1:
            self._surface.clear()
            self._keys = self._curve.draw(fit, summary, draw, proposed, tree)
        else:
            self._curve.clear()
            mean = summary if self.options.shows_mean else None
            self._keys = self._surface.draw(fit, mean, draw, proposed, tree)
        if tree:
            self._keys = [Key("━", HIGHLIGHT, f"{shorten(snapshot.name(tree), 44)}, alone")]
        self._due = began + (time.monotonic() - began) / _SHARE_OF_TIME

    def legend(self, snapshot: Snapshot) -> list[Key]:
        is_plane = self._fit is not None and len(self._fit.axes) == 2
        hint = "Drag a point. Double-click adds or removes one" + " (Shift: blue)" * is_plane
        return self._keys + [Key(HINT, "", hint)] * (self._can_edit and not self.proposal)

    def _columns(self, snapshot: Snapshot) -> tuple[str, ...]:
        names = input_columns(snapshot.dataset)
        if chosen := [names[place] for place in self.options.columns if place < len(names)]:
            return tuple(dict.fromkeys(chosen))[:2]
        draws = snapshot.summary.sample.draws
        spaced = draws[:: max(len(draws) // _FOLLOW_EVERY, 1)]
        return leading_columns(snapshot.dataset, spaced or [snapshot.draw])

    @property
    def _can_edit(self) -> bool:
        fit = self._fit
        shown = [axis.name for axis in fit.axes] if fit else []
        return bool(self.is_editable and fit and shown == input_columns(fit.dataset))

    def _add_or_remove(self, event: Any) -> None:
        if self._fit and self._can_edit and self._frame.holds(event.x, event.y):
            if (row := self._frame.row_near(event.x, event.y)) is None:
                label = int(bool(event.modifiers and event.modifiers.get("shift")))
                self.actions.edit_point(None, point_at(self._fit.dataset, event.x, event.y, label))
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
            dataset = self._fit.dataset
            self.actions.edit_point(row, point_at(dataset, event.x, event.y, dataset.y[row]))
