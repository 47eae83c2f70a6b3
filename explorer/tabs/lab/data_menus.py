"""Choosing the rows and columns that the lab works on."""

from collections.abc import Callable
from functools import partial

import panel as pn

from jumpforest.engine import Dataset
from jumpforest.engine.density.examples import EXAMPLES, in_two_dimensions
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.tabs.lab import datasets
from jumpforest.explorer.tabs.lab.datasets import LabTable
from jumpforest.explorer.tabs.lab.widgets import menu
from jumpforest.explorer.widgets.components import Lines
from jumpforest.explorer.widgets.style import shorten

TABLE = "The data set's columns"
FOREST = "The forest's features"

_FIRST_PAIR = 0, 1


class DataMenus:
    def __init__(self, *, has_own_table: bool) -> None:
        sources = {f"Example: {name}": name for name in EXAMPLES} | {TABLE: TABLE, FOREST: FOREST}
        self._source = menu("Rows", sources, TABLE if has_own_table else None)
        self._n_columns = menu("Columns", {"All": False, "Two": True})
        self._pair = [menu(f"{place} column", {"": ""}) for place in ("First", "Second")]
        self._pair_menus = pn.Column(*self._pair, sizing_mode="stretch_width", visible=False)
        self._about = Lines(sizing_mode="stretch_width", margin=0, css_classes=["lab-table"])
        self.layout = pn.Column(
            self._source,
            self._n_columns,
            self._pair_menus,
            self._about,
            sizing_mode="stretch_width",
        )
        self._dataset: Dataset | None = None
        self._rows_key: object = None
        self._listed_key: object = None
        """The rows whose columns the pair's menus list."""

    def request(
        self, snapshot: Snapshot, *, needs_pair: bool
    ) -> tuple[object, Callable[[], LabTable], tuple[int, int] | None]:
        """A key that identifies the menus' choice, a loader of its rows, and its column pair."""
        dataset, seed = snapshot.dataset, snapshot.recipe.seed
        # Whoever opens another data set wants to see it.
        if self._dataset not in (None, dataset) and self._source.value in EXAMPLES:
            self._source.value = TABLE
        self._dataset = dataset
        source, is_pair = self._source.value, needs_pair or self._n_columns.value
        if source in EXAMPLES:
            self._rows_key = None
            example = in_two_dimensions(EXAMPLES[source]) if is_pair else EXAMPLES[source]
            return (source, is_pair), partial(datasets.from_example, example, seed), None
        if source == TABLE:
            self._rows_key, read = (dataset, seed), partial(datasets.from_dataset, dataset, seed)
        else:
            self._rows_key = dataset, seed, snapshot.ranking
            read = partial(datasets.from_forest, dataset, snapshot.ranking, seed)
        first, second = (each.values.index(each.value) for each in self._pair)
        chosen = (first, second) if self._listed_key == self._rows_key else _FIRST_PAIR
        pair = chosen if is_pair else None
        return (self._rows_key, pair), read, pair

    def caption(self, seed: int) -> str:
        source = self._source.value
        if source in EXAMPLES or not self._dataset:
            return f"Example: {source}, seed {seed}"
        return (
            self._dataset.name
            + ", the forest's features" * bool(source == FOREST)
            + f", seed {seed}"
        )

    def show(self, whole: LabTable | None, *, needs_pair: bool) -> None:
        """Offer the columns of the rows last requested, once they have been read."""
        self._n_columns.visible = not needs_pair
        is_pair = needs_pair or self._n_columns.value
        if whole is None:
            self._about.lines = []
            self._pair_menus.visible &= self._listed_key == self._rows_key
            return
        if self._rows_key and self._listed_key != self._rows_key:
            self._listed_key = self._rows_key
            options = [f"{n + 1}. {shorten(name, 28)}" for n, name in enumerate(whole.names)]
            for widget, column in zip(self._pair, _FIRST_PAIR, strict=True):
                widget.param.update(options=options, value=options[column])
        self._pair_menus.visible = bool(is_pair and self._rows_key)
        n_rows, n_columns = whole.X.shape
        shape = f"{n_rows:,} rows of {n_columns} columns."
        self._about.lines = [["help", " ".join((shape, *whole.notes))]]
