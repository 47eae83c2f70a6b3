"""What may make a result from a table misleading, a sentence or two each."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from jumpforest.engine.arrays import Bools, Floats
from jumpforest.engine.phrases import figure, listed, quoted
from jumpforest.engine.tables.cleaning.treatments import Treatment
from jumpforest.engine.tables.dataset import Dataset

_LEAST_MISS = 0.1
"""In standard deviations of the target. Where the fit is exact, a smaller miss is rounding."""


def table_warnings(
    leaks: Sequence[str],
    repeating: Sequence[Treatment],
    suspects: Mapping[str, str],
    is_labelled: Bools,
) -> Iterator[str]:
    if leaks:
        yield (
            f"The label can be told almost without fail from: {listed(map(quoted, leaks))}. "
            "Drop any such column that was made from the label, or is known only after it. If one "
            "names patients or the like, group by it."
        )
    if repeating:
        counts = {each.column.name: each.column.count_values() for each in repeating}
        found = (f"{quoted(c)} ({n:,} values in {rows:,} rows)" for c, (n, rows) in counts.items())
        yield (
            f"These may name subjects, and their values repeat: {listed(found)}. If rows that "
            "share one are related, the error will look too low unless you name it as the group."
        )
    if suspects:
        found = (f"{quoted(name)} ({cells})" for name, cells in suspects.items())
        yield (
            f"Used as they are, though far from the rest of their column: {listed(found)}. "
            "If such a cell is a mistake or a code for a missing value, leave it empty."
        )
    if 2 * is_labelled.sum() < len(is_labelled):
        yield (
            f"Only {is_labelled.sum():,} of {len(is_labelled):,} rows have a label, and the others "
            "are left out. If a label stands for the rows below it too, write it in each."
        )


def outlier_warning(dataset: Dataset, scores: Floats) -> str:
    """It names the rows whose targets are wildly far from their `scores`, if there are any."""
    target = dataset.target
    nearer = target.winsorised(scores)
    is_wild = np.abs(nearer.linked - target.linked) > _LEAST_MISS * nearer.linked.std()
    if not is_wild.any():
        return ""
    found = (
        f"{figure(dataset.y[row], 6)} on {dataset.row_name(row)}"
        for row in np.flatnonzero(is_wild).tolist()
    )
    return (
        f"Far from any value that the columns suggest for {target.name}: "
        f"{listed(found)}{'' if dataset.origin else ' (counting from 0)'}. So few rows hardly "
        "sway the fit, but they count in its errors. Correct any that is a mistake."
    )
