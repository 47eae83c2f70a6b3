"""The arrays that the kernels of a sweep share. Place 0 of a forest is the intercept's."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.evidence.design import TOO_FEW_ROWS
from jumpforest.engine.forest.features.trees import MAX_LEAVES

Records = NDArray[np.void]
Record = Any

SHIFT, CHANGE, ADD, DROP, BIRTH, DEATH, REWEIGH, MERGE, SPLIT = range(9)
REVERSES = SHIFT, CHANGE, DROP, ADD, DEATH, BIRTH, REWEIGH, SPLIT, MERGE
SPARE_SLOTS = 2
"""The most features that one jump makes."""

OBSTACLES = (
    "",
    "the forest is empty",
    "the forest is full",
    "the leaf has no threshold",
    "no such leaf exists",
    "the tree would be too large or too small",
    "these leaves cannot be multiplied",
    "the tree is already in the forest",
    TOO_FEW_ROWS,
    "the coefficients' scale would be too large",
    "its fit is too close to singular",
    "its reverse is off, so it could not be undone",
    "no tree has all its columns but one",
)
EMPTY, FULL, NO_THRESHOLD, NO_LEAF, WRONG_SIZE, NOT_ALLOWED, PRESENT = range(1, 8)
CONSTANT, TOO_LARGE, SINGULAR, IRREVERSIBLE, NO_PARTNER = range(8, 13)

JUMP = np.dtype(
    [
        ("move", "i8"),
        ("place", "i8"),  # Of the tree that it takes out, or 0.
        ("serial", "i8"),  # Of that tree.
        ("n_leaves", "i8"),  # Of the tree that it puts in, or 0.
        ("leaves", "i8", (MAX_LEAVES,)),
        ("variance", "f8"),  # Of that tree's coefficient or, in a split, of the other's.
        ("other_place", "i8"),  # Of the second tree that a merge takes out, or 0.
        ("other_serial", "i8"),
        ("n_other_leaves", "i8"),  # Of the second tree that a split puts in, or 0.
        ("other_leaves", "i8", (MAX_LEAVES,)),
        ("scale", "f8"),  # The mean variance afterwards.
        ("sparsity", "f8"),  # The sparse prior's factor afterwards.
        ("obstacle", "i8"),
        ("is_screened", "?"),
        ("accepted", "?"),
        *((term, "f8") for term in ("error", "penalty", "prior", "odds", "jacobian", "reference")),
        ("log_uniform", "f8"),
    ],
    align=True,
)
"""One proposal and its decision. Its terms are those of `chain.events.Terms`."""

STATUS = np.dtype(
    [
        *(
            (name, "i8")
            for name in ("n_trees", "n_leaves", "n_used", "n_free", "n_serials", "side")
        ),
        *((name, "f8") for name in ("scale", "sparsity", "log_evidence", "unexplained", "power")),
    ],
    align=True,
)

# With `np.record`, fields are attributes in Python too, so the kernels also run without numba.
JUMP, STATUS = np.dtype((np.record, JUMP)), np.dtype((np.record, STATUS))


class Leaves(NamedTuple):
    """The vocabulary. The first five are its `definitions`."""

    ranks: Ints
    codes: Floats
    whole: Ints
    real: Floats
    knots: Floats
    variables: Ints
    """For each variable and one past the last: its first cell, and its first knot."""
    totals: Floats
    """Running sums of the cells' odds, within each variable."""
    cell_of_knot: Ints
    """The cell of the first form at each threshold. Those of the other forms follow it."""
    related: Ints
    """For each variable, 1 + each close one, signed as their correlation, and last their count."""
    opposites: Ints
    """For each cell of conditions or ramps, the cell of 1 less those. For any other, −1."""
    n_forms: int
    least_rows: int


class JumpLaw(NamedTuple):
    """The prior, and how moves are chosen."""

    log_sizes: Floats
    size_totals: Floats
    family_odds: Floats
    subsets: Floats
    move_odds: Floats
    """They sum to 1."""
    log_decay: float
    most_trees: int
    typical_scale: float
    largest_scale: float
    is_greedy: bool


class Trees(NamedTuple):
    leaves: Ints
    sizes: Ints
    serials: Ints
    """Rising in the order of the chain's forest, which a change of weight does not disturb."""
    uses: Ints
    """How many leaves each variable has in the forest."""
    by_size: Ints
    free_slots: Ints
    stages: Records
    """Room for the jumps of one tree that make up a merge or a split."""


class Factors(NamedTuple):
    """The fit. The first seven have two sides: the present state's, and room for a proposal's."""

    slots: Ints
    variances: Floats
    roots: Floats
    """For each response, the Cholesky factor L of the penalised Hessian."""
    modes: Floats
    whitened: Floats
    """Lᵀ times the mode."""
    origins: Floats
    """The coefficients about which the log likelihood is expanded."""
    rows: Floats
    """Residuals and curvatures there, in single precision. Empty for a normal likelihood."""
    normal_rows: Floats
    """Those of a normal likelihood, in double precision, which never change in a sweep."""
    signs: Floats
    handle: int
    products: Floats
    """For each response, the new feature times the others, itself, and the residuals."""
    work: Floats
    weighted: Floats
    normal_weighted: Floats
    share: float
    n_rows: int
