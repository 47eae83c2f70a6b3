"""Products of leaves as rules for people and as formulas for programs, in the table's units."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jumpforest.engine.forest.features.leaves import Feature, Leaf, is_whole_column
from jumpforest.engine.forest.features.shapes import Clause
from jumpforest.engine.forest.features.trees import Tree
from jumpforest.engine.tables.dataset import GAP, Dataset, Input
from jumpforest.engine.tables.readers.columns import unique_names


def named(features: Sequence[Feature], dataset: Dataset) -> tuple[Feature, ...]:
    """The features, each with a rule and a formula of its own."""
    names = unique_names(rule(feature.factors, dataset) for feature in features)
    formulas = unique_names(formula(feature.factors, dataset) for feature in features)
    return tuple(
        replace(feature, name=name, formula=text)
        for feature, name, text in zip(features, names, formulas, strict=True)
    )


def formula(leaves: Sequence[Leaf], dataset: Dataset, inputs: Sequence[Input] = ()) -> str:
    """A product as a formula: z(x) is x standardised, and [..] is 1 if true, else 0.

    `inputs` names the columns in place of the data set's own.
    """
    inputs = inputs or dataset.inputs
    if is_whole_column(leaves):
        return inputs[leaves[0].column].name
    return "·".join(leaf.shape.kind.formula(leaf.operand(dataset, inputs)) for leaf in leaves)


def leaf_rule(leaf: Leaf, dataset: Dataset) -> str:
    """One leaf as it reads inside a product, such as ``calls > 3`` or ``z(age)``."""
    return _product_rule([leaf], dataset)


def tree_name(tree: Tree, dataset: Dataset) -> str:
    """Such as ``X1·X5``, or ``plan = yes and calls > 3``."""
    return rule(tree.leaves, dataset) if tree.leaves else tree.name(dataset.feature_names)


def rule(leaves: Sequence[Leaf], dataset: Dataset) -> str:
    """A product of leaves, such as ``plan = yes and calls > 3`` or ``z(age) if sex = f``.

    All that the leaves say of one input column is said once.
    """
    if is_whole_column(leaves) and dataset.inputs[leaves[0].column].level is None:
        return dataset.inputs[leaves[0].column].name
    return _product_rule(leaves, dataset)


def _product_rule(leaves: Sequence[Leaf], dataset: Dataset) -> str:
    conditions: defaultdict[object, list[Leaf]] = defaultdict(list)
    signs: defaultdict[object, list[Leaf]] = defaultdict(list)
    factors = []
    for leaf in leaves:
        kind, operand = leaf.shape.kind, leaf.operand(dataset)
        variable = operand.source.column, operand.source.level is None  # A number's gaps are apart.
        match kind.role(operand):
            case "condition":
                conditions[variable].append(leaf)
            case "parity":
                signs[variable].append(leaf)
            case "factor":
                factors.append(kind.factor(operand))

    if signs:
        # A product of signs is +1 where an even number are −1. That is the xor of an odd number
        # of conditions, so of an even number the last is negated.
        negated = [False] * (len(signs) - 1) + [len(signs) % 2 == 0]
        parts = zip(signs.values(), negated, strict=True)
        parity = " xor ".join(_discrete(own, dataset, negate) for own, negate in parts)
        is_bare = len(signs) > 1 and not factors and not conditions
        factors.append(parity if is_bare else f"sign({parity})")
    is_alone = sum(map(len, conditions.values())) == 1
    # The categories come first, since they say whom the rule is about.
    in_order = sorted(conditions.values(), key=lambda c: dataset.inputs[c[0].column].level is None)
    clauses = [text for own in in_order for text in _clauses(own, dataset, is_alone)]
    return " if ".join(filter(None, ["·".join(factors), " and ".join(clauses)]))


def _clauses(leaves: Sequence[Leaf], dataset: Dataset, is_alone: bool) -> list[str]:
    """The conditions on one input column."""
    column = leaves[0].column
    name, level = dataset.inputs[column]
    if dataset.levels(column) or level is not None or name in dataset.ordered_levels:
        return [_discrete(leaves, dataset)]
    operand = leaves[0].operand(dataset)
    clauses = [leaf.shape.kind.clause(leaf.operand(dataset)) for leaf in leaves]
    low = max((clause.low for clause in clauses if clause.low), default=None)
    high = min((clause.high for clause in clauses if clause.high is not None), default=None)
    others = [
        Clause(either=either).text(operand, is_alone=is_alone)
        for either in dict.fromkeys(clause.either for clause in clauses if clause.either)
    ]
    return [*filter(None, [Clause(low, high).text(operand)]), *others]


def _discrete(leaves: Sequence[Leaf], dataset: Dataset, negate: bool = False) -> str:
    """The values of a discrete column, or the categories, at which the product is positive."""
    source = dataset.inputs[leaves[0].column]
    levels: list[str | None]
    order = dataset.ordered_levels.get(source.column) if source.level is None else None
    if order:
        levels, cells = list(order), [np.arange(len(order), dtype=float)] * len(leaves)
    elif source.level is None:
        numbers = np.array(dataset.levels(leaves[0].column))
        levels = list(map(leaves[0].operand(dataset).level_text, numbers))
        cells = [numbers] * len(leaves)
    else:
        marked = [dataset.inputs[leaf.column].level for leaf in leaves]
        # None stands for all the categories that no leaf mentions.
        levels = [*dict.fromkeys(marked), dataset.reference_levels.get(source.column)]
        cells = [np.array([level == own for level in levels], dtype=float) for own in marked]
    factors = [
        leaf.shape.apply((own - leaf.centre) / leaf.scale)
        for leaf, own in zip(leaves, cells, strict=True)
    ]
    holds = (np.prod(factors, axis=0) > 0.5) != negate
    inside = [level for level, is_in in zip(levels, holds, strict=True) if is_in]
    outside = [level for level in levels if level not in inside]
    if order and len(inside) > 1 and outside and np.count_nonzero(np.diff(holds)) == 1:
        return f"{source.column} {f'≤ {inside[-1]}' if holds[0] else f'≥ {inside[0]}'}"
    is_negative = None in inside or (None not in outside and len(outside) < len(inside))
    return _membership(source.column, outside if is_negative else inside, is_negative)


def _membership(name: str, levels: Sequence[str | None], is_negative: bool) -> str:
    negation = "not " if is_negative else ""
    if list(levels) == [GAP]:
        return f"{name} is {negation}missing"
    if len(levels) == 1:
        return f"{name} {'≠' if is_negative else '='} {levels[0]}"
    return f"{name} {negation}in {{{', '.join(level or 'missing' for level in levels)}}}"
