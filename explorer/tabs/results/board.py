"""The cards of a result."""

from itertools import pairwise
from typing import Any

import panel as pn
from bokeh.models import Spacer

from jumpforest.engine import Dataset
from jumpforest.engine.fitting.ranking import Ranking
from jumpforest.engine.results.result import Result
from jumpforest.explorer.tabs.results import plots, tables
from jumpforest.explorer.widgets.cards import Card
from jumpforest.explorer.widgets.components import Lines, TextTable
from jumpforest.explorer.widgets.style import Theme

_GRID = {"display": "grid", "gap": "8px", "flex": "1 1 0", "min-height": "0"}
_NO_RANKING = "Press “Select features”, on the left. The ranking appears here first."
_NO_FOLDS = "Appears after the cross-validation."


class TableCard:
    def __init__(self, title: str, name: str, frame: dict[str, str]) -> None:
        self._title = title
        self._heading = Lines(sizing_mode="stretch_width", margin=(-5, 6, 2, 6))
        self.table = TextTable(
            sizing_mode="stretch_both",
            margin=(0, 2),
            styles={"min-height": "0", "flex": "1 1 0"},
            css_classes=[name],
        )
        self.layout = pn.Column(self._heading, self.table, sizing_mode="stretch_both", styles=frame)

    def show(self, rows: tables.Rows, remark: str = "") -> None:
        self._heading.lines, self.table.rows = [["heading", self._title], ["help", remark]], rows


class Board:
    def __init__(self) -> None:
        self._theme = Theme()
        self._figures: list[Any] = []
        self._errors = Card("Cross-validated error", Spacer())
        self._predictions = Card("Observed and predicted", Spacer())
        self._plane = Card("Rows on the best features", Spacer())
        self._plots = self._errors, self._predictions, self._plane
        frame = dict(self._errors.layout.styles)
        self._ranking = TableCard("Ranked features", "ranking", frame)
        self._interactions = TableCard("Interactions", "interactions", frame)
        self._confusion = TableCard("Confusion matrix", "confusion", frame)
        self._confusion.table.fills = True
        tabular = self._ranking, self._interactions, self._confusion
        self._cards: list[Card | TableCard] = [*tabular, *self._plots]
        self.layout = pn.Column(*(card.layout for card in self._cards), sizing_mode="stretch_both")
        self._bottom: list[Card | TableCard] = []
        for card in self._plots:
            card.header.param.watch(self._arrange, "enlarged")
        self.show(None, None, None)

    def show(self, dataset: Dataset | None, ranking: Ranking | None, result: Result | None) -> None:
        """The ranking is known long before the folds have judged it."""
        is_numeric = bool(dataset and dataset.is_numeric)
        self._bottom = [self._predictions if is_numeric else self._confusion, self._plane]
        if dataset and ranking:
            self._ranking.show(
                tables.ranking_rows(ranking, dataset), tables.measures(ranking, dataset)
            )
        else:
            self._ranking.show(tables.message(_NO_RANKING))
        if ranking and ranking.objective_kind.has_posterior:
            self._interactions.show(tables.interaction_rows(ranking), tables.INTERACTIONS)
            self._bottom.insert(0, self._interactions)
        rows = tables.confusion_rows(result) if result else tables.message(_NO_FOLDS)
        self._confusion.show(rows, tables.CONFUSION)

        drawn = plots.plots_of(result) if result else {}
        self._figures = [figure for figure, _ in drawn.values()]
        self.restyle(self._theme)
        for card, name in zip(self._plots, ("errors", "predictions", "plane"), strict=True):
            figure, keys = drawn.get(name) or (Spacer(), [["", "", _NO_FOLDS]])
            card.set_legend(keys)
            card.show(figure)
        self._arrange()

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        for figure in self._figures:
            theme.apply(figure)

    def _arrange(self, *_: Any) -> None:
        """On a grid of twelve columns and five rows."""
        areas: dict[Card | TableCard, str] = {self._ranking: "1/1/4/8", self._errors: "1/8/4/13"}
        edges = (1, 8, 13) if len(self._bottom) == 2 else (1, 4, 8, 13)
        for card, (left, right) in zip(self._bottom, pairwise(edges), strict=True):
            areas[card] = f"4/{left}/6/{right}"
        for plot in self._plots:
            if plot.header.enlarged and plot in areas:
                areas = {plot: "1/1/6/13"}
        for card in self._cards:
            card.layout.visible = card in areas
            card.layout.styles = card.layout.styles | {"grid-area": areas.get(card, "auto")}
        self.layout.styles = _GRID | {
            "grid-template": "repeat(5, minmax(0, 1fr)) / repeat(12, minmax(0, 1fr))"
        }
