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
from jumpforest.explorer.app.upload.reader import Reader
from jumpforest.explorer.widgets.buttons import SMALL
from jumpforest.explorer.widgets.components import Lines, TextTable

_TASKS = {"As the values suggest": "auto", "A class": "classification", "A number": "regression"}
_ROLES = {
    "group": ("Keep rows together by", "Nothing: rows are independent"),
    "time": ("Order in time by", "No order"),
    "weight": ("Weight", "All alike"),
    "exposure": ("Exposure", "None"),
}
"""Each menu's label, and its option of no column."""


class PreviewDialog:
    """It is shown once: a dialog that is opened again loses the widgets inside it."""

    def __init__(self, reader: Reader, on_use: Callable[[Dataset], None]) -> None:
        self._reader, self._on_use = reader, on_use
        self._drawn: object = None
        self._following = False
        self._labels: dict[str, str] = {}
        self._options: dict[str, dict[str, str | None]] = {}
        wide = {"sizing_mode": "stretch_width"}
        self._summary = Lines(margin=(10, 0, 8, 0), css_classes=["preview"], **wide)
        self._label = pmui.Select(label="Label column", margin=0, **SMALL)
        self._task = pmui.Select(label="Predict", options=_TASKS, value="auto", margin=0, **SMALL)
        self._likelihood = pmui.Select(
            label="Likelihood", options=[*reader.likelihoods], margin=0, **SMALL
        )
        self._roles = {
            role: pmui.Select(label=label, margin=0, **SMALL) for role, (label, _) in _ROLES.items()
        }
        self._search = pmui.TextInput(label="Find a column", margin=0, **SMALL)
        self._transpose = pmui.Checkbox(label="Features in rows", size="small", margin=0, width=150)
        labels = UploadButton("Add a file of labels", reader.add_labels, reader.refuse)
        self._columns = TextTable(
            margin=(8, 0), styles={"height": "30vh"}, css_classes=["columns"], **wide
        )
        first, last = (
            (self._label, self._task, self._likelihood),
            (self._transpose, labels, self._search),
        )
        rows = first, self._roles.values(), last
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
        self._watch(self._label, "value", lambda option: reader.choose_label(self._labels[option]))
        self._watch(self._task, "value", reader.choose_task)
        self._watch(
            self._likelihood,
            "value",
            lambda name: reader.choose(likelihood=reader.likelihoods[name]),
        )
        for role, menu in self._roles.items():
            self._watch(menu, "value", partial(self._choose_role, role))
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
                    self._labels = listing.label_options(draft, search)
                    _offer(self._label, self._labels, draft.label)
                    chosen = draft.modelling.columns | {"group": draft.group_in_use}
                    for role, (_, nothing) in _ROLES.items():
                        self._options[role] = listing.role_options(draft, search, nothing)
                        _offer(self._roles[role], self._options[role], chosen.get(role))
                    law = draft.modelling.likelihood
                    self._likelihood.value = getattr(law, "name", law)
                    self._task.value = draft.task
                    self._transpose.value = draft.table.is_transposed
                    self._columns.rows = listing.column_rows(draft, search)
        finally:
            self._following = False

    def _choose_role(self, role: str, option: str) -> None:
        if role == "group":
            self._reader.choose_group(self._options[role][option])
        else:
            self._reader.choose(**{role: self._options[role][option]})

    def _watch(self, widget: Any, name: str, act: Callable[[Any], None]) -> None:
        widget.param.watch(lambda event: None if self._following else act(event.new), name)

    def _accept(self) -> None:
        draft = self._reader.draft
        if draft and draft.preview.dataset and not self._reader.is_busy:
            self.close()
            self._on_use(draft.preview.dataset)


def _offer(menu: pmui.Select, options: Mapping[str, str | None], chosen: str | None) -> None:
    value = next(text for text, name in options.items() if name == chosen)
    menu.param.update(options=list(options), value=value)
