"""Cards: a plot under its title and legend, in a grid that can give one card all the room."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import panel as pn
from bokeh.models import LayoutDOM

from jumpforest.explorer.widgets.components import CardHeader, Lines
from jumpforest.explorer.widgets.drawing import pane
from jumpforest.explorer.widgets.glossary import EXPLANATIONS

CARD_STYLE = {
    "background": "var(--paper)",
    "border": "1px solid var(--faint)",
    "border-radius": "8px",
    "padding": "5px 4px 3px",
    "box-sizing": "border-box",
    "overflow": "hidden",
    "min-width": "0",
    "min-height": "0",
    "height": "auto",
    "align-self": "stretch",
}
HINT = "?"
"""The symbol of a key that says what a click would do. Saved pictures leave such keys out."""
_HEADER_PIXELS, _STRIP_HEADER_PIXELS = 41, 20
_FILLING = {"min-height": "0", "flex": "1 1 0"}
_BODY = _FILLING | {"container-type": "size"}
_GRID = """
:host {{ display: grid !important; gap: 8px; grid-template: {template}; }}
@media (max-width: 700px) {{
  :host {{ grid-template: none; grid-auto-rows: 280px; overflow-y: auto; }}
  :host > * {{ grid-area: auto !important; }}
}}
"""


class Key(NamedTuple):
    """An entry of a legend. With no colour, the symbol is drawn like the text."""

    symbol: str
    colour: str
    text: str


class Card:
    def __init__(self, title: str, model: LayoutDOM, key: str = "", **header: Any) -> None:
        """`key`, or else the title, finds its explanation."""
        header |= {"title": title, "explanation": EXPLANATIONS.get(key or title, "")}
        # The header appears after the plot, which would then be laid out and painted again.
        height = _STRIP_HEADER_PIXELS if header.get("is_strip") else _HEADER_PIXELS
        header["styles"] = {"height": f"calc({height}px * var(--scale))"}
        self.header = CardHeader(target=model.id, sizing_mode="stretch_width", margin=0, **header)
        self._body = pn.Column(pane(model), sizing_mode="stretch_both", styles=_BODY)
        self.layout = pn.Column(
            self.header, self._body, sizing_mode="stretch_both", styles=CARD_STYLE
        )

    def show(self, model: LayoutDOM) -> None:
        """Replace the plot."""
        self.header.target = model.id
        self._body.objects = [pane(model)]

    def set_legend(self, keys: Sequence[Sequence[str]]) -> None:
        if (listed := [list(key) for key in keys]) != self.header.keys:
            self.header.keys = listed


class Arrangement(NamedTuple):
    """The number of the card in each cell, row by row. A card may fill several cells."""

    cells: Sequence[Sequence[int]]
    heights: Sequence[str] = ()
    """Of the first rows. The others share what is left."""

    @staticmethod
    def in_rows(n_cards: int, n_columns: int) -> "Arrangement":
        starts = range(0, n_cards, n_columns)
        return Arrangement([[min(s + c, n_cards - 1) for c in range(n_columns)] for s in starts])

    @property
    def shown(self) -> set[int]:
        return {number for row in self.cells for number in row}

    @property
    def template(self) -> str:
        """For CSS's grid-template, with areas named c0, c1 and so on."""
        heights = [*self.heights, *["minmax(0, 1fr)"] * len(self.cells)]
        # The grid has a gap after each column, so equal neighbours are joined into a wider one.
        columns = [(own, len(list(same))) for own, same in groupby(zip(*self.cells, strict=True))]
        cells = zip(*(own for own, _ in columns), strict=True)
        areas = (" ".join(f"c{number}" for number in row) for row in cells)
        rows = " ".join(f'"{row}" {height}' for row, height in zip(areas, heights, strict=False))
        return f"{rows} / {' '.join(f'minmax(0, {width}fr)' for _, width in columns)}"


class CardGrid:
    def __init__(self, cards: Sequence[Card], n_columns: int) -> None:
        self._arrangement = Arrangement.in_rows(len(cards) or 1, n_columns)
        self._grid = pn.Column(sizing_mode="stretch_both", styles=_FILLING)
        waiting = Lines(lines=[["waiting", "Drawing the views…"]], sizing_mode="stretch_width")
        # The grid's own `display` would override `visible`, so a plain column holds it.
        self.layout = pn.Column(waiting, sizing_mode="stretch_both", styles=_FILLING)
        self._cards: dict[int, Card] = {}
        self._parts: dict[int, Any] = {}
        self.add(dict(enumerate(cards)))

    def add(self, parts: Mapping[int, Any]) -> None:
        """Cards, or other things that take a cell, by their numbers in an arrangement."""
        for number, part in parts.items():
            if isinstance(part, Card):
                self._cards[number] = part
                part.header.param.watch(self._update, "enlarged")
            self._parts[number] = layout = part.layout if isinstance(part, Card) else part
            layout.styles = layout.styles | {"grid-area": f"c{number}"}
        self._update()

    def arrange(self, arrangement: Arrangement) -> None:
        if arrangement != self._arrangement:
            self._arrangement = arrangement
            for card in self._cards.values():
                card.header.enlarged = False
            self._update()

    def mount(self) -> None:
        """Add all the cards at once, after the page has loaded.

        Each component that appears makes the browser lay out every plot again.
        """
        if self._grid not in self.layout:
            self.layout.objects = [self._grid]

    def _update(self, *_: Any) -> None:
        enlarged = [number for number, card in self._cards.items() if card.header.enlarged]
        arrangement = Arrangement([enlarged]) if enlarged else self._arrangement
        with pn.io.hold():
            for number, part in self._parts.items():
                part.visible = number in arrangement.shown
            # The browser builds even a hidden plot, so each is added when it is first shown.
            shown = [part for part in self._parts.values() if part.visible]
            if new := [part for part in shown if part not in self._grid.objects]:
                self._grid.extend(new)
            self._grid.stylesheets = [_GRID.format(template=arrangement.template)]
