"""Bounds a record. Steps are kept whole at both ends, and ever more sparsely toward the middle.

So the run up to any step, and the run since any step, each have evenly spaced draws. The counts of
the moves, and k, still cover every step.
"""

from dataclasses import replace

import numpy as np

from jumpforest.engine.arrays import Ints
from jumpforest.engine.runs.layout import Catalogue
from jumpforest.engine.runs.ragged import ragged_places
from jumpforest.engine.runs.record import WINDOW, ChainRecord

LARGEST_RECORD = 16 * 2**20
"""In bytes, of a run that goes on for as long as someone watches it."""
IDENTITY_BYTES = 500

_BYTES_FOR_A_JUMP = 1600
"""Of the bytes that are allowed, so that jumps and their identities take under half."""
_LEAST_RESOLUTION = 16


def size_in_bytes(record: ChainRecord) -> int:
    tables = record.steps, record.components, record.jumps, record.involved, record.curves
    n_objects = len(record.identities) + len(record.texts)
    return sum(table.nbytes for table in tables) + IDENTITY_BYTES * n_objects


def thinned(record: ChainRecord, n_bytes: float) -> ChainRecord:
    """Within `n_bytes`, unless its last steps and those that have states take more."""
    if size_in_bytes(record) <= n_bytes:
        return record
    if len(record.jumps) > (n_jumps := int(n_bytes // _BYTES_FOR_A_JUMP)):
        after = min(int(record.jumps["step"][-n_jumps - 1]), record.last - WINDOW)
        record = replace(record, jumps_after=max(after, record.jumps_after))
    resolution = 1 << len(record.steps).bit_length()
    while True:
        steps = record.kept
        distance = np.minimum(steps - record.start, record.last - steps)
        strides = 2 ** np.ceil(np.log2(np.maximum(distance / resolution, 1))).astype(np.int64)
        is_marked = np.isin(steps, [*record.changes, *record.states])
        is_kept = (steps % strides == 0) | is_marked | (steps >= record.last - WINDOW)
        record, resolution = _with_rows(record, np.flatnonzero(is_kept)), resolution // 2
        if size_in_bytes(record) <= n_bytes or resolution < _LEAST_RESOLUTION:
            return record


def _with_rows(record: ChainRecord, rows: Ints) -> ChainRecord:
    """With these rows, the jumps that it claims to have, and the objects that those refer to."""
    steps, (places, owners) = record.steps[rows], ragged_places(record.steps["end"], rows)
    steps["end"], components = _ends(owners, len(rows)), record.components[places]
    chosen = np.flatnonzero(record.jumps["step"] > record.jumps_after)
    jumps, (places, owners) = record.jumps[chosen], ragged_places(record.jumps["end"], chosen)
    jumps["end"], involved = _ends(owners, len(chosen)), record.involved[places]
    return replace(
        record,
        steps=steps,
        components=components,
        jumps=jumps,
        involved=involved,
        curves=record.curves[np.isin(record.curves["step"], steps["step"])],
        identities=_renumbered(record.identities, components["identity"], involved),
        texts=_renumbered(record.texts, jumps["basis"], jumps["obstacle"]),
    )


def _ends(owners: Ints, n_rows: int) -> Ints:
    return np.bincount(owners, minlength=n_rows).cumsum()


def _renumbered(catalogue: Catalogue, *columns: Ints) -> Catalogue:
    """The objects that `columns` refer to. The columns are given their new numbers."""
    if not catalogue:
        return catalogue
    used = np.unique(np.concatenate(columns))
    for column in columns:
        column[:] = np.searchsorted(used, column)
    return Catalogue(catalogue.objects[number] for number in used.tolist())
