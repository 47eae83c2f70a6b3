"""How many local jumps a fit may make.

A jump's work is counted from the sizes of the table and the forest, and never timed, so a seed
gives the same fit on a slow machine as on a fast one.
"""

from jumpforest.engine.forest.evidence.models.intercepts import intercept_groups
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.tables.dataset import Dataset

MOST_JUMPS = 7_500_000
"""In all the chains together, on a table so small that its rows cost nothing."""
_CELLS_PER_JUMP = 40_000
"""Rows times trees that double the work of a jump."""
_REFITS = 6
"""A likelihood that is not normal, or random intercepts, take about so many passes over them."""
_USUAL_ROWS = 3000


def affordable_jumps(dataset: Dataset, n_trees: float) -> float:
    """A long table gets more work in all, as the square root of its rows."""
    target, n_rows = dataset.target, len(dataset.y)
    cells = n_rows * n_trees
    if not target.is_quadratic:
        cells *= _REFITS * (1 + n_trees / 100)
    if intercept_groups(dataset, Settings()) is not None:
        cells *= _REFITS
    work = len(target.response_names) * (1 + cells / _CELLS_PER_JUMP)
    return float(MOST_JUMPS * max(1, n_rows / _USUAL_ROWS) ** 0.5 / work)
