"""The grid of live views, and the words that introduce them."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

from jumpforest.engine import Tree
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.session.player import Player
from jumpforest.explorer.tabs.chain.inspector.panel import Inspector
from jumpforest.explorer.views.any_run.base import Actions, View
from jumpforest.explorer.views.any_run.fit import FitChoice, FitView
from jumpforest.explorer.views.catalogue import PAPERS_VIEWS, VIEWS, arrange
from jumpforest.explorer.widgets.cards import CARD_STYLE, Card, CardGrid
from jumpforest.explorer.widgets.components import Lines
from jumpforest.explorer.widgets.drawing import on_resize
from jumpforest.explorer.widgets.style import Theme, plots_in

_WHAT_RUNS = "A random search for columns and products that predict the {target}."
_REWARDED = "These products grow by a reward that ignores the labels."


class LiveViews:
    def __init__(
        self,
        player: Player,
        inspector: Inspector,
        open_lesson: Callable[[str], None],
        edit_point: Callable[[int | None, tuple[float, ...]], None],
    ) -> None:
        def zoom(steps: tuple[int, int] | None) -> None:
            player.focus(zoom=steps)

        def follow(link: str) -> None:
            inspector.open("help") if link == "help" else open_lesson(link)

        def point_at(tree: Tree | None) -> None:
            self._fit.pointed = tree
            if self._cards[self._views.index(self._fit)].layout.visible:
                player.refresh()

        self._player, self._inspector = player, inspector
        self.fit_options = FitChoice()
        self._actions = Actions(
            inspector.show_jump, inspector.show_tree, player.toggle_pin, zoom, point_at, edit_point
        )
        self._theme, self._turns = Theme(), count()
        self._views: list[View[Any]] = []
        self._cards: list[Card] = []
        styles = CARD_STYLE | {"padding": "6px 10px 2px", "overflow-y": "auto"}
        self.introduction = Lines(follow, sizing_mode="stretch_both", margin=0, styles=styles)
        self._grid = CardGrid((), n_columns=3)
        self.layout = self._grid.layout
        self.choose(PAPERS_VIEWS, with_introduction=True)

    def choose(self, keys: Sequence[str], *, with_introduction: bool) -> None:
        self._is_fit_first = keys[0] == FitView.key
        self._grid.arrange(arrange(keys, with_introduction=with_introduction))

    def prepare(self, snapshot: Snapshot) -> None:
        """Build and draw the views off the page, while the browser is still busy with that."""
        self._draw(snapshot, everything=True)

    def draw(self, snapshot: Snapshot, *, everything: bool) -> None:
        self._draw(snapshot, everything=everything)
        self._grid.mount()

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        for view in self._views:
            view.fit_type(theme)

    def _draw(self, snapshot: Snapshot, *, everything: bool) -> None:
        if not self._views:
            self._build()
        shown = [v for v, card in zip(self._views, self._cards, strict=True) if card.layout.visible]
        # Where the fit is the picture, it moves in every frame, and the others give way.
        steady = [v for v in shown if (v is self._fit if self._is_fit_first else v.in_every_frame)]
        taking_turns = [view for view in shown if view not in steady] or shown
        turn, n_shown = taking_turns[next(self._turns) % len(taking_turns)], len(shown)
        if everything:
            self.introduction.lines = introduction(snapshot)
            frame = self._player.frame
            self._fit.options = self.fit_options
            self._fit.is_editable = bool(frame and frame.project.is_editable)
        self._fit.proposal = self._inspector.proposal
        for view, card in zip(self._views, self._cards, strict=True):
            is_due = view in steady or view is turn or n_shown <= 2
            if card.layout.visible and (everything or (is_due and view.is_ready())):
                if everything:
                    view.fit_type(self._theme)
                view.draw(snapshot)
                card.set_legend(view.legend(snapshot))

    def _build(self) -> None:
        """Not with the page, which can be on its way to the browser meanwhile."""
        self._views = [view(self._actions) for view in VIEWS]
        self._fit = next(view for view in self._views if isinstance(view, FitView))
        for view in self._views:
            view.fit_type(self._theme)
            for plot in plots_in(view.model):
                on_resize(plot, self._player.refresh)
        self._cards = [
            Card(view.title, view.model, view.key, is_live=True, is_strip=view.key == "data")
            for view in self._views
        ]
        self._grid.fill(self._cards, [self.introduction])


def introduction(snapshot: Snapshot) -> list[list[str]]:
    settings = snapshot.settings
    what = _WHAT_RUNS.format(target=snapshot.dataset.target.noun)
    lines = [["plain", what, "First lesson", "0-start", "Help", "help"]]
    if "information_weight" not in settings.unused and settings.information_weight > 0:
        lines.append(["note", _REWARDED, "See why.", "10-labels"])
    return lines
