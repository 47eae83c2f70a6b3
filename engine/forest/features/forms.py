"""The forms that a product can take.

The chain says which columns belong together. One plain product of 0/1 columns is only an AND,
though: a rule may need a negated leaf, and parity needs signs. So each leaf of a selected
product gets a shape, and the product is that of the shapes.
"""

from collections.abc import Callable, Sequence
from enum import Enum
from functools import cache, reduce
from itertools import product
from typing import NamedTuple

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.features.leaves import PLAIN, Leaf, Shape
from jumpforest.engine.forest.features.table import FeatureTable

MOST_SHAPED_LEAVES = 4
LEVELS = np.array([-1.0, 0.0, 1.0])
"""The codes that a discrete column can have."""


class Kind(Enum):
    REAL = "real"
    INDICATOR = "0/1"
    SIGN = "±1"
    TERNARY = "−1/0/1"


_CONTRASTS = {
    Kind.REAL: [PLAIN],
    Kind.INDICATOR: [Shape("sign")],
    Kind.SIGN: [PLAIN],
    Kind.TERNARY: [PLAIN, Shape("bend")],
}
_CONDITIONS = {
    Kind.REAL: [PLAIN],
    Kind.INDICATOR: [PLAIN, Shape("is", 0)],
    Kind.SIGN: [Shape("is", 1), Shape("is", -1)],
    Kind.TERNARY: [Shape(rule, level) for rule in ("is", "is not") for level in (1, 0, -1)],
}


class ProductForm(NamedTuple):
    """A candidate for a feature: a product of shaped columns of a chain's coded table."""

    columns: tuple[int, ...]
    shapes: tuple[Shape, ...]

    @staticmethod
    def plain(columns: tuple[int, ...]) -> "ProductForm":
        return ProductForm(columns, (PLAIN,) * len(columns))

    def values(self, codes: Callable[[int], Floats]) -> Floats:
        """`codes` gives a coded column."""
        factors = (shape.apply(codes(c)) for c, shape in zip(*self, strict=True))
        return reduce(np.multiply, factors)

    def leaves(self, table: FeatureTable) -> tuple[Leaf, ...]:
        """The same product, in the units of the table before it was coded."""
        return tuple(map(table.leaf, *self))


def kind_of(table: FeatureTable, column: int) -> Kind:
    if not table.is_discrete[column]:
        return Kind.REAL
    if table.is_indicator[column]:
        return Kind.INDICATOR
    return Kind.TERNARY if table.is_ternary[column] else Kind.SIGN


@cache
def forms_of(kinds: tuple[Kind, ...]) -> tuple[list[tuple[Shape, ...]], Floats]:
    """The forms of a product, the plain one first, and their values in each cell of its leaves.

    A form is a product of contrasts or a conjunction of conditions. A real leaf counts as 1.
    """
    forms = [(PLAIN,) * len(kinds)]
    if len(kinds) > 1:
        for family in (_CONTRASTS, _CONDITIONS):
            forms += product(*(family[kind] for kind in kinds))
    forms = list(dict.fromkeys(forms))
    cells = np.ones((len(forms), 1))
    for kind, shapes in zip(kinds, zip(*forms, strict=True), strict=True):
        if kind is not Kind.REAL:
            at_levels = {shape: shape.apply(LEVELS) for shape in set(shapes)}
            factors = np.array([at_levels[shape] for shape in shapes])
            cells = (cells[:, :, np.newaxis] * factors[:, np.newaxis]).reshape(len(forms), -1)
    return forms, cells


def form_values(forms: Sequence[ProductForm], table: FeatureTable, rows: Ints | slice) -> Floats:
    """The forms on some `rows` of the table that they were found in, shape (n_rows, n_forms)."""
    values = [form.values(lambda column: table.columns[column][rows]) for form in forms]
    return np.column_stack(values).astype(np.float64)
