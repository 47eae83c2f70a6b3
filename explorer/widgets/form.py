"""A whole panel of sliders, menus and switches, as one component.

A Material widget is a React tree of its own: ten of them delay the first picture, and each change
to one makes the browser lay out every plot.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import param

from jumpforest.explorer.widgets.components import Component, asset, script

FLUSH = ":host { --inset: 0 }"
"""A style sheet for a form with no margin at its sides."""
IN_A_ROW = """
.fields:not([hidden]) { display: flex; flex-wrap: wrap; gap: 2px 28px; padding: 5px 8px 0 }
.field { flex: 1 1 170px; max-width: calc(360px * var(--scale)) }
"""


class Field(NamedTuple):
    name: str
    kind: Literal["slider", "menu", "choice", "switch", "text", "button"]
    label: str
    value: Any = None
    options: Sequence[tuple[str, Any]] = ()
    """The label and value of each stop or choice. `value` must be among them."""
    help: str = ""
    reason: str = ""
    """Why the field has no effect at present. It is then disabled, and shows this for its help."""
    error: str = ""
    placeholder: str = ""
    narrow: bool = False
    """Whether it shares its row with another."""
    explanation: str = ""
    """In plain words, behind a question mark."""
    waits: bool = False
    """Whether a slider sends only the stop at which it comes to rest."""


class Form(Component):
    content = param.String(default='{"n_edits": 0, "sections": []}')
    _esm = script("form.js")
    _stylesheets = [*Component._stylesheets, asset("form.css")]  # noqa: RUF012 (Panel's convention)

    def __init__(self, on_edit: Callable[[str, Any], None], **params: Any) -> None:
        super().__init__(**{"sizing_mode": "stretch_width", "margin": 0} | params)
        self._on_edit, self._n_edits = on_edit, 0
        self.fields: dict[str, Field] = {}

    def show(self, sections: Mapping[str, Sequence[Field]]) -> None:
        """Show values that reflect every edit so far. A section with a title can be folded."""
        self.fields = {field.name: field for fields in sections.values() for field in fields}
        listed = [(title, [f._asdict() for f in fields]) for title, fields in sections.items()]
        self.content = json.dumps({"n_edits": self._n_edits, "sections": listed})

    def edit(self, name: str, value: Any) -> None:
        """Act on an edit by the user."""
        if field := self.fields.get(name):
            # JavaScript sends 1.0 as 1, so the option's own value is used.
            self._on_edit(name, next((own for _, own in field.options if own == value), value))

    def _handle_msg(self, message: dict[str, Any]) -> None:
        self._n_edits = message["n_edits"]
        self.edit(message["name"], message["value"])
