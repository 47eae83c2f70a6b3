"""The tables of one chain's record as they stand in a saved file, and back."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from jumpforest.engine.runs.layout import Catalogue, Layout, MoveInfo
from jumpforest.engine.runs.record import ChainRecord
from jumpforest.engine.storage.archive import are_within, require

_TABLES = "steps", "components", "jumps", "involved", "sizes"


def write_chain_record(record: ChainRecord) -> dict[str, Any]:
    """Without its identities and its states, which only their sampler can write."""
    return {name: getattr(record, name) for name in _TABLES} | {
        "texts": record.texts.objects[:],
        "parameters": record.layout.parameters,
        "moves": record.layout.moves,
        "terms": record.layout.terms,
        "jumps_after": record.jumps_after,
        "changes": record.changes,
    }


def read_chain_record(
    written: dict[str, Any], identities: Iterable[Any] = (), **layout: Any
) -> ChainRecord:
    """`layout` is the part of it that no file holds."""
    record = ChainRecord(
        Layout(
            written["steps"].dtype["numbers"],
            tuple(map(str, written["parameters"])),
            tuple(MoveInfo(*map(str, move)) for move in written["moves"]),
            tuple(map(str, written["terms"])),
            **layout,
        ),
        **{name: written[name] for name in _TABLES},
        identities=Catalogue(identities),
        texts=Catalogue(map(str, written["texts"])),
        jumps_after=int(written["jumps_after"]),
        changes=tuple(map(int, written["changes"])),
    )
    _check(record)
    return record


def _check(record: ChainRecord) -> None:
    layout, steps, jumps = record.layout, record.steps, record.jumps
    require((steps.dtype, jumps.dtype) == (layout.step_row, layout.jump_row))
    require(record.components.dtype == layout.component_row and record.start >= 0)
    require(bool((np.diff(record.kept) > 0).all() and (np.diff(jumps["step"]) >= 0).all()))
    for rows, entries in ((steps, record.components), (jumps, record.involved)):
        require(are_within(0, math.inf, np.diff(rows["end"], prepend=0, append=len(entries))))
    for numbers, things in (
        (record.involved, record.identities),
        (jumps["basis"], record.texts),
        (jumps["obstacle"], record.texts),
        (jumps["move"], layout.moves),
    ):
        require(are_within(0, len(things) - 1, numbers))
    require(are_within(0, 2**24, record.sizes) and record.sizes.dtype.kind == "i")
