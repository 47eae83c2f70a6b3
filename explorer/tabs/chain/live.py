"""The grid of live views, and the words that introduce them."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

from jumpforest.explorer.session.snapshot import RunSnapshot
from jumpforest.explorer.views.any_run.base import Actions, View
from jumpforest.explorer.views.any_run.components import ComponentsView
from jumpforest.explorer.views.any_run.fit import FitChoice, FitView
from jumpforest.explorer.views.catalogue import KEYS, VIEWS, arrange
from jumpforest.explorer.widgets.cards import CARD_STYLE, Card, CardGrid
from jumpforest.explorer.widgets.components import Lines
from jumpforest.explorer.widgets.drawing import on_resize
from jumpforest.explorer.widgets.style import Theme, plots_in


class LiveViews:
    """`refresh` asks for a new frame, and `follow` acts on a link in the introduction."""

    def __init__(
        self, actions: Actions, refresh: Callable[[], None], follow: Callable[[str], None]
    ) -> None:
        self._actions, self._refresh = actions._replace(point_at=self._point_at), refresh
        self.options, self.is_editable = FitChoice(), False
        self.proposal: Any = None
        """For the Fit view to draw."""
        self._theme, self._turns = Theme(), count()
        self._keys: Sequence[str] = ()
        self.views: dict[str, View[Any]] = {}
        self.cards: dict[str, Card] = {}
        styles = CARD_STYLE | {"padding": "6px 10px 2px", "overflow-y": "auto"}
        self.introduction = Lines(follow, sizing_mode="stretch_both", margin=0, styles=styles)
        self._grid = CardGrid((), n_columns=3)
        self._grid.add({len(VIEWS): self.introduction})
        self.layout = self._grid.layout

    def choose(self, keys: Sequence[str], *, with_introduction: bool) -> None:
        self._keys = keys
        self._grid.arrange(arrange(keys, with_introduction=with_introduction))

    def prepare(self, snapshot: RunSnapshot) -> None:
        """Build and draw the views off the page, while the browser is still busy with that."""
        self._draw(snapshot, everything=True)

    def draw(self, snapshot: RunSnapshot, *, everything: bool) -> None:
        self._draw(snapshot, everything=everything)
        self._grid.mount()

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        for view in self.views.values():
            view.fit_type(theme)

    def _draw(self, snapshot: RunSnapshot, *, everything: bool) -> None:
        # A frame of another run can come before its views are chosen.
        keys = [key for key in self._keys if VIEWS[KEYS.index(key)].needs <= snapshot.tables]
        if new := [key for key in keys if key not in self.views]:
            self._grid.add({KEYS.index(key): self._build(key) for key in new})
        if not (shown := [self.views[key] for key in keys if self.cards[key].layout.visible]):
            return
        # Where the fit is the picture, it moves in every frame, and the others give way.
        is_fit_first = keys[0] == FitView.key
        steady = [v for v in shown if (v.key == keys[0] if is_fit_first else v.in_every_frame)]
        taking_turns = [view for view in shown if view not in steady] or shown
        turn = taking_turns[next(self._turns) % len(taking_turns)]
        for view in shown:
            is_due = view in steady or view is turn or len(shown) <= 2
            if everything or view.key in new or (is_due and view.is_ready()):
                if everything:
                    view.fit_type(self._theme)
                if isinstance(view, FitView | ComponentsView):
                    view.options = self.options
                if isinstance(view, FitView):
                    view.is_editable, view.proposal = self.is_editable, self.proposal
                view.draw_and_rest(snapshot)
                self.cards[view.key].set_legend(view.legend(snapshot))

    def _build(self, key: str) -> Card:
        """Each when it is first shown, and not with the page, which can be on its way meanwhile."""
        self.views[key] = view = VIEWS[KEYS.index(key)](self._actions)
        view.fit_type(self._theme)
        for plot in plots_in(view.model):
            on_resize(plot, self._refresh)
        self.cards[key] = Card(view.title, view.model, key, is_live=True, is_strip=key == "data")
        return self.cards[key]

    def _point_at(self, component: Any) -> None:
        if isinstance(fit := self.views.get(FitView.key), FitView):
            fit.pointed = component
            if self.cards[fit.key].layout.visible:
                self._refresh()
