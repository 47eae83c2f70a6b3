"""One frame's new data as a single string, which `frame.js` spreads over the sources.

Bokeh would validate and serialise every value in Python, and send every array as two websocket
messages of its own. That costs more than all the drawing.
"""

import json
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
import param
from bokeh.model import Model
from bokeh.models import ColumnDataSource
from panel.custom import JSComponent


class FrameRecord:
    def __init__(self) -> None:
        self._entries: list[str] = []

    def add(self, model: Model, values: dict[str, Any]) -> None:
        self._entries.append(_ENCODER.encode([model.id, values]))

    def as_json(self) -> str:
        """A list of [a model's id, its new properties or, for a source, its new columns]."""
        return f"[{','.join(self._entries)}]"


_open_record: ContextVar[FrameRecord | None] = ContextVar("record", default=None)


@contextmanager
def recording(record: FrameRecord | None = None) -> Iterator[FrameRecord]:
    """Gather what `set_columns` and `set_params` set. The caller must send the record."""
    token = _open_record.set(record := record or FrameRecord())
    try:
        yield record
    finally:
        _open_record.reset(token)


def set_columns(source: ColumnDataSource, columns: dict[str, Any]) -> None:
    """Replace some columns: through the open record if there is one, or else through Bokeh."""
    record = _open_record.get()
    if record is not None and source.document is not None:
        try:
            record.add(source, columns)
        except ValueError:  # An image, or a NaN in a list, which only Bokeh's format holds.
            pass
        else:
            # This sends no event, and keeps the document up to date for a new client.
            dict.update(source.data, columns)
            return
    source.data = {**source.data, **columns}


def set_params(component: JSComponent, **values: Any) -> None:
    """Set parameters that change in every frame, and are set in no other way."""
    record = _open_record.get()
    if record is None or not component._models:
        component.param.update(values)
        return
    with param.discard_events(component):
        component.param.update(values)
    for model, _ in component._models.values():
        record.add(model.data, values)


def _encoded(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, np.ndarray) or value.ndim != 1:
        raise ValueError("A record holds numbers, text, lists and vectors.")
    return {"float32": b64encode(value.astype("<f4").tobytes()).decode()}


_ENCODER = json.JSONEncoder(default=_encoded, allow_nan=False, separators=(",", ":"))
