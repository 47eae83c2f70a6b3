"""Choosing the data: a set from the catalogue, or an uploaded table and its label column."""

from collections.abc import Callable
from typing import Any

import panel as pn
import panel_material_ui as pmui

from jumpforest.engine import Dataset
from jumpforest.engine.chain.recipe import Recipe
from jumpforest.engine.data.catalogue import CATALOGUE
from jumpforest.engine.data.tables import Table, read_table
from jumpforest.explorer.components import Lines
from jumpforest.explorer.scene import LARGEST_SEED

OWN = "own"
_LARGEST_UPLOAD = 200 * 2**20


class DataPicker:
    def __init__(
        self,
        on_named: Callable[[str], None],
        on_own: Callable[[str, Callable[[], Dataset]], None],
        on_seed: Callable[[int], None],
        on_run: Callable[[Dataset, Recipe, int], None],
    ) -> None:
        self._on_own = on_own
        self._table: Table | None = None
        self._offered: Table | None = None
        self._following = False
        self._titles = {entry.title: key for key, entry in CATALOGUE.items()}
        small = {"size": "small", "sizing_mode": "stretch_width"}
        self._choice = pmui.Select(label="Data set", options=self._titles, margin=0, **small)
        self._seed = pmui.IntInput(
            label="Seed", start=0, end=LARGEST_SEED, size="small", width=92, margin=(0, 0, 0, 8)
        )
        self._upload = pmui.FileInput(
            label="Upload a CSV",
            accept=".csv,.tsv,.txt",
            max_file_size=_LARGEST_UPLOAD,
            variant="outlined",
            margin=(6, 0, 0, 0),
            **small,
        )
        self._label = pmui.Select(
            label="Label column", visible=False, margin=(12, 0, 0, 0), **small
        )
        self._about = Lines(sizing_mode="stretch_width", margin=(6, 0, 0, 0))
        self.layout = pn.Column(
            pn.Row(self._choice, self._seed, sizing_mode="stretch_width"),
            self._about,
            self._upload,
            self._label,
            sizing_mode="stretch_width",
            margin=(14, 14, 6, 14),
        )
        self._watch(
            self._choice,
            lambda key: self._use_label(self._label.value) if key == OWN else on_named(key),
        )
        self._watch(self._seed, lambda seed: on_seed(min(max(seed or 0, 0), LARGEST_SEED)))
        self._watch(self._upload, self._read)
        self._watch(self._label, self._use_label)

    def show(self, key: str, dataset: Dataset, seed: int) -> None:
        """Follow the run. After a load that failed, this puts the menu back."""
        self._following = True
        try:
            if self._table is not self._offered and self._table:
                self._offered = table = self._table
                self._label.param.update(options=list(table.columns), value=table.suggested_label)
            own = (
                {f"Yours: {self._table.name if self._table else dataset.name}": OWN}
                if self._table or key == OWN
                else {}
            )
            self._choice.param.update(options=self._titles | own, value=key)
            self._label.visible = self._table is not None
            self._seed.value = seed
        finally:
            self._following = False
        if key == OWN:
            n_rows, n_columns = dataset.X.shape
            shape = f"{n_rows:,} rows, {n_columns:,} features and {dataset.n_classes} classes."
            self._about.lines = [["help", line] for line in (shape, *dataset.notes)]
        else:
            self._about.lines = [["help", CATALOGUE[key].summary]]

    def _watch(self, widget: Any, act: Callable[[Any], None]) -> None:
        widget.param.watch(lambda event: None if self._following else act(event.new), "value")

    def _read(self, content: bytes | None) -> None:
        if content is None:
            return
        name = str(self._upload.filename)

        def source() -> Dataset:
            self._table = read_table(content, name)
            return self._table.to_dataset(self._table.suggested_label)

        self._on_own(name, source)

    def _use_label(self, label: str) -> None:
        if table := self._table:
            self._on_own(table.name, lambda: table.to_dataset(label))
