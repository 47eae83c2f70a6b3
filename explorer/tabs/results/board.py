"""The cards of a result."""

from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as pmui
from bokeh.events import Tap
from bokeh.models import Spacer

from jumpforest.engine import Dataset
from jumpforest.engine.selection.fitting.ranking import Ranking
from jumpforest.engine.selection.results.result import Result
from jumpforest.engine.selection.results.rows import account_of
from jumpforest.explorer.tabs.results import plots, tables
from jumpforest.explorer.widgets.cards import Card
from jumpforest.explorer.widgets.components import Lines, TextTable
from jumpforest.explorer.widgets.style import Theme

_GRID = {"display": "grid", "gap": "8px", "flex": "1 1 0", "min-height": "0", "overflow-y": "auto"}
_MOST_COLUMNS = 500
_LEADING = {"The most important": ""}
_IN_THE_HEADER = {"position": "absolute", "top": "0", "right": "84px", "z-index": "1"}
_NO_RANKING = "Press “Select features”, on the left. The ranking appears here first."
_NO_ROW = "Click a point to see what makes its prediction."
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
        self._figures: dict[str, Any] = {}
        self._errors = Card("Cross-validated error", Spacer())
        self._predictions = Card("Observed and predicted", Spacer())
        self._plane = Card("Rows on the best features", Spacer())
        self._effects = Card("Effects", Spacer())
        self._result: Result | None = None
        self.column = pmui.Select(
            options=_LEADING,
            value="",
            size="small",
            variant="standard",
            margin=0,
            width=180,
            styles=_IN_THE_HEADER,
            sx={"&::before": {"display": "none"}, "fontSize": 13},
        )
        self.column.param.watch(self._show_effect, "value")
        self._effects.layout.append(self.column)
        self._plots = {
            "effects": self._effects,
            "errors": self._errors,
            "predictions": self._predictions,
            "plane": self._plane,
        }
        frame = dict(self._errors.layout.styles)
        self._ranking = TableCard("Ranked features", "ranking", frame)
        self._interactions = TableCard("Interactions", "interactions", frame)
        self._confusion = TableCard("Confusion matrix", "confusion", frame)
        self._confusion.table.fills = True
        self._importance = TableCard("Importance", "importance", frame)
        self._account = TableCard("One row", "account", frame)
        tabular = (
            self._importance,
            self._ranking,
            self._account,
            self._interactions,
            self._confusion,
        )
        self._cards: list[Card | TableCard] = [*tabular, *self._plots.values()]
        self.layout = pn.Column(*(card.layout for card in self._cards), sizing_mode="stretch_both")
        self._lines: list[list[Card | TableCard]] = []
        for card in self._plots.values():
            card.header.param.watch(self._arrange, "enlarged")
        self.show(None, None, None)

    def show(self, dataset: Dataset | None, ranking: Ranking | None, result: Result | None) -> None:
        """The ranking is known long before the folds have judged it."""
        self._result, names = None, [*result.importances().index] if result else []
        self.column.param.update(
            options=_LEADING | {str(name): name for name in names[:_MOST_COLUMNS]}, value=""
        )
        self._result = result
        is_numeric = bool(dataset and dataset.is_numeric)
        clicked, last = (
            (self._predictions, self._plane) if is_numeric else (self._plane, self._confusion)
        )
        self._lines = [[self._ranking, self._errors], [clicked, self._account], [last]]
        if result:
            self._lines.insert(0, [self._importance, self._effects])
            self._importance.show(tables.importance_rows(result), tables.IMPORTANCE)
        self._account.show(tables.message(_NO_ROW if result else _NO_FOLDS))
        if dataset and ranking:
            self._ranking.show(
                tables.ranking_rows(ranking, dataset), tables.measures(ranking, dataset)
            )
        else:
            self._ranking.show(tables.message(_NO_RANKING))
        if ranking and ranking.objective_kind.has_posterior:
            self._interactions.show(tables.interaction_rows(ranking), tables.INTERACTIONS)
            self._lines[-1].append(self._interactions)
        rows = tables.confusion_rows(result) if result else tables.message(_NO_FOLDS)
        self._confusion.show(rows, tables.CONFUSION)

        drawn = plots.plots_of(result) if result else {}
        self._figures = {name: figure for name, (figure, _) in drawn.items()}
        self.restyle(self._theme)
        for name, card in self._plots.items():
            figure, keys = drawn.get(name) or (Spacer(), [["", "", _NO_FOLDS]])
            if result and name in drawn and card in (self._plane, self._predictions):
                figure.on_event(Tap, partial(self._explain, result, figure))
            card.set_legend(keys)
            card.show(figure)
        self._arrange()

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        for figure in self._figures.values():
            theme.apply(figure)

    def _show_effect(self, *_: Any) -> None:
        if self._result:
            self._figures["effects"] = figure = plots.effects_plot(self._result, self.column.value)
            self._theme.apply(figure)
            self._effects.show(figure)

    def _explain(self, result: Result, plot: Any, event: Tap) -> None:
        if event.x is not None and event.y is not None:
            account = account_of(result, plots.row_at(result, plot, event.x, event.y))
            self._account.show(tables.account_rows(account), tables.account_remark(account))

    def _arrange(self, *_: Any) -> None:
        """On a grid of twelve columns, which scrolls."""
        areas: dict[Card | TableCard, str] = {}
        for line, cards in enumerate(self._lines, 1):
            middle = 13 if len(cards) == 1 else 5 if self._importance in cards else 8
            areas |= dict(
                zip(cards, (f"{line}/1/auto/{middle}", f"{line}/{middle}/auto/13"), strict=False)
            )
        heights = " ".join(
            f"minmax({200 if self._importance in cards else 270}px, 1fr)" for cards in self._lines
        )
        for plot in self._plots.values():
            if plot.header.enlarged and plot in areas:
                areas, heights = {plot: "1/1/auto/13"}, "minmax(0, 1fr)"
        for card in self._cards:
            card.layout.visible = card in areas
            card.layout.styles = card.layout.styles | {"grid-area": areas.get(card, "auto")}
        self.layout.styles = _GRID | {"grid-template": f"{heights} / repeat(12, minmax(0, 1fr))"}
