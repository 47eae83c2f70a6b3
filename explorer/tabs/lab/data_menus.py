"""Choosing the rows and columns that the lab works on."""

from collections.abc import Callable
from functools import partial

import panel as pn

from jumpforest.engine import Dataset
from jumpforest.engine.density.examples import EXAMPLES, in_two_dimensions
from jumpforest.engine.tables.datasets.catalogue import CATALOGUE
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.tabs.lab import datasets
from jumpforest.explorer.tabs.lab.datasets import LabTable
from jumpforest.explorer.tabs.lab.widgets import Menus, menu
from jumpforest.explorer.widgets.components import Lines
from jumpforest.explorer.widgets.style import shorten

TABLE = "The data set's columns"
FOREST = "The forest's features"

_FIRST_PAIR = {"First column": 0, "Second column": 1}
_N_COLUMNS = menu("Columns", {"All": False, "Two": True})


class DataMenus:
    def __init__(self) -> None:
        sources = {f"Example: {name}": name for name in EXAMPLES} | {TABLE: TABLE, FOREST: FOREST}
        self._source = menu("Rows", sources)
        self.menus = Menus(self._source, _N_COLUMNS)
        self._about = Lines(sizing_mode="stretch_width", margin=0, css_classes=["lab-table"])
        self.layout = pn.Column(self.menus, self._about, sizing_mode="stretch_width")
        self._dataset: Dataset | None = None
        self._rows_key: object = None
        self._shown: object = None
        self._columns: dict[str, int] = {}
        """Those of the rows last requested, once they have been read."""

    def request(
        self, snapshot: Snapshot, *, needs_pair: bool
    ) -> tuple[object, Callable[[], LabTable], tuple[int, int] | None]:
        """A key that identifies the menus' choice, a loader of its rows, and its column pair."""
        dataset, seed, chosen = snapshot.dataset, snapshot.recipe.seed, self.menus.chosen
        # The lab follows the data set. The opening scene's signs have no density to speak of.
        is_suited = dataset.name != CATALOGUE["synthetic"].title and dataset.X.shape[1] > 1
        if dataset is not self._dataset and is_suited and chosen["Rows"] in EXAMPLES:
            chosen["Rows"] = TABLE
        self._dataset = dataset
        source, is_pair = chosen["Rows"], needs_pair or chosen["Columns"]
        key: object
        if source in EXAMPLES:
            example = in_two_dimensions(EXAMPLES[source]) if is_pair else EXAMPLES[source]
            key, read = (source, is_pair), partial(datasets.from_example, example, seed)
        elif source == TABLE:
            key, read = (dataset, seed), partial(datasets.from_dataset, dataset, seed)
        else:
            key = dataset, seed, snapshot.ranking
            read = partial(datasets.from_forest, dataset, snapshot.ranking, seed)
        if key != self._rows_key:
            self._rows_key, self._columns = key, {}
            chosen.update(_FIRST_PAIR)
        first, second = (chosen[label] for label in _FIRST_PAIR)
        pair = (first, second) if is_pair and source not in EXAMPLES else None
        return (key, pair), read, pair

    def caption(self, seed: int) -> str:
        source = self.menus.chosen["Rows"]
        if source in EXAMPLES or not self._dataset:
            return f"Example: {source}, seed {seed}"
        if source == FOREST:
            return f"{self._dataset.name}, the forest's features, seed {seed}"
        return f"{self._dataset.name}, seed {seed}"

    def show(self, whole: LabTable | None, *, needs_pair: bool) -> None:
        """Offer the columns of the rows last requested, once they have been read."""
        chosen = self.menus.chosen
        if (state := (whole, self._rows_key, needs_pair, dict(chosen))) == self._shown:
            return
        self._shown = state
        self._about.lines = [["help", _shape(whole)]] if whole else []
        if whole and chosen["Rows"] not in EXAMPLES:
            names = enumerate(whole.names)
            self._columns = {f"{n + 1}. {shorten(name, 28)}": n for n, name in names}
        menus = [self._source] if needs_pair else [self._source, _N_COLUMNS]
        if self._columns and (needs_pair or chosen["Columns"]):
            menus += [menu(label, self._columns) for label in _FIRST_PAIR]
        self.menus.offer(*menus)


def _shape(table: LabTable) -> str:
    n_rows, n_columns = table.X.shape
    return " ".join((f"{n_rows:,} rows of {n_columns} columns.", *table.notes))
