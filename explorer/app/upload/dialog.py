"""The preview of an uploaded table, where the user picks the label and drops columns."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import chain
from typing import Any

import panel as pn
import panel_material_ui as pmui

from jumpforest.engine import Dataset
from jumpforest.explorer.app.upload import listing
from jumpforest.explorer.app.upload.button import UploadButton
from jumpforest.explorer.app.upload.reader import Draft, Reader
from jumpforest.explorer.widgets.buttons import SMALL
from jumpforest.explorer.widgets.components import Lines, TextTable

_TASKS = {"As the values suggest": "auto", "A class": "classification", "A number": "regression"}
_MENUS = {
    "target": "Label column",
    "task": "Predict",
    "likelihood": "Likelihood",
    "group": "Keep rows together by",
    "time": "Order in time by",
    "weight": "Weight",
    "exposure": "Exposure",
}
_NO_COLUMN = {
    "group": "Nothing: rows are independent",
    "time": "No order",
    "weight": "All alike",
    "exposure": "None",
}


class PreviewDialog:
    """It is shown once: a dialog that is opened again loses the widgets inside it."""

    def __init__(self, reader: Reader, on_use: Callable[[Dataset], None]) -> None:
        self._reader, self._on_use = reader, on_use
        self._drawn: object = None
        self._following = False
        self._options: dict[str, Mapping[str, Any]] = {}
        """For each menu, what its texts stand for."""
        wide = {"sizing_mode": "stretch_width"}
        self._summary = Lines(margin=(10, 0, 8, 0), css_classes=["preview"], **wide)
        self._menus = {
            name: pmui.Select(label=label, margin=0, **SMALL) for name, label in _MENUS.items()
        }
        self._search = pmui.TextInput(label="Find a column", margin=0, **SMALL)
        self._transpose = pmui.Checkbox(label="Features in rows", size="small", margin=0, width=150)
        labels = UploadButton("Add a file of labels", reader.add_labels, reader.refuse)
        self._columns = TextTable(
            margin=(8, 0), styles={"height": "30vh"}, css_classes=["columns"], **wide
        )
        menus = list(self._menus.values())
        rows = menus[:3], menus[3:], [self._transpose, labels, self._search]
        for control in chain(*rows):
            control.param.update(align="center", styles={"flex": "1 1 0", "min-width": "0"})
        self._choices = pn.Column(
            *(pn.Row(*row, styles={"gap": "12px"}, margin=(10, 0, 2, 0), **wide) for row in rows),
            self._columns,
            **wide,
        )
        self._use = pmui.Button(label="Use this table", size="small", margin=(4, 0, 4, 8))
        close = pmui.Button(label="Close", variant="text", size="small", margin=(4, 0))
        self.layout = pmui.Dialog(
            self._summary,
            self._choices,
            pn.Row(pn.HSpacer(), close, self._use, **wide),
            open=True,
            width_option="md",
            margin=0,
            sx={"& .MuiDialog-paper": {"backgroundImage": "none"}},
            **wide,
        )
        close.on_click(lambda _: self.close())
        self._use.on_click(lambda _: self._accept())
        for name, menu in self._menus.items():
            self._watch(menu, "value", partial(self._choose, name))
        self._watch(self._transpose, "value", reader.transpose)
        self._watch(self._columns, "toggled", lambda box: reader.use_column(str(box[0]), box[1]))

    def close(self) -> None:
        self.layout.open = False

    def poll(self) -> None:
        """Follow the reader."""
        reader = self._reader
        is_busy, draft, search = reader.is_busy, reader.draft, self._search.value_input or ""
        state = is_busy, reader.n_done, draft, search
        if state == self._drawn:
            return
        self._drawn, self._following = state, True
        try:
            with pn.io.hold():
                lines = listing.summary(draft) if draft else []
                if is_busy and not draft:
                    lines = [["busy", "Reading the file…"]]
                elif reader.error:
                    lines.insert(1, ["error", reader.error])
                self._summary.lines = lines
                self._choices.visible = self._use.visible = draft is not None
                self._use.disabled = is_busy or not (draft and draft.preview.dataset)
                if draft and not is_busy:
                    self._offer(draft, search)
                    self._transpose.value = draft.table.is_transposed
                    self._columns.rows = listing.column_rows(draft, search)
        finally:
            self._following = False

    def _offer(self, draft: Draft, search: str) -> None:
        others = {name: name for name in draft.on_offer(search) if name != draft.choices.target}
        self._options = {role: {nothing: None} | others for role, nothing in _NO_COLUMN.items()}
        self._options["target"] = listing.label_options(draft, search)
        self._options |= {"task": _TASKS, "likelihood": self._reader.likelihoods}
        chosen = draft.choices._asdict() | draft.roles
        for name, options in self._options.items():
            text = next(text for text, value in options.items() if value == chosen[name])
            self._menus[name].param.update(options=list(options), value=text)

    def _choose(self, name: str, text: str) -> None:
        self._reader.choose(name, self._options[name][text])

    def _watch(self, widget: Any, name: str, act: Callable[[Any], None]) -> None:
        widget.param.watch(lambda event: None if self._following else act(event.new), name)

    def _accept(self) -> None:
        draft = self._reader.draft
        if draft and draft.preview.dataset and not self._reader.is_busy:
            self.close()
            self._on_use(draft.preview.dataset)
