"""Leaves and their products as formulas, in the one form that programs can rely on."""

from collections.abc import Sequence

from jumpforest.engine.forest.features.leaves import Leaf, is_whole_column
from jumpforest.engine.tables.dataset import Dataset, Input


def formula(leaves: Sequence[Leaf], dataset: Dataset, inputs: Sequence[Input] = ()) -> str:
    """A product as a formula: z(x) is x standardised, and [..] is 1 if true, else 0.

    `inputs` names the columns in place of the data set's own.
    """
    inputs = inputs or dataset.inputs
    if is_whole_column(leaves):
        return inputs[leaves[0].column].name
    return "·".join(leaf.shape.kind.formula(leaf.operand(dataset, inputs)) for leaf in leaves)
