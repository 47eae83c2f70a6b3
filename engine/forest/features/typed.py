"""A feature as a user types it: columns with * between them, or a rule as the app prints it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from jumpforest.engine.arrays import Bools
from jumpforest.engine.forest.features.conditions import selected_rows
from jumpforest.engine.forest.features.leaves import product_values
from jumpforest.engine.forest.features.rules import formula, leaf_rule, tree_name
from jumpforest.engine.forest.features.trees import Tree
from jumpforest.engine.tables.dataset import Dataset

_KEYBOARD = str.maketrans(
    {"≤": "<=", "≥": ">=", "≠": "!=", "−": "-", "·": "*", "×": "*", "₊": "+", "²": "^2", "±": "+-"}
    | dict.fromkeys("“”", "")
)
_GRAMMAR = re.compile(
    r"\d*\.?\d+(e[-+]?\d+)?|[-+*/^=<>!(){}\[\],&:\s]"
    r"|\b(and|or|xor|if|is|not|in|at|missing|z|sign|max|abs|rise|fall|contrast|days?)\b"
)


@dataclass(frozen=True, eq=False)
class TypedFeature:
    text: str
    columns: tuple[int, ...]
    dataset: Dataset
    is_rule: bool
    """Otherwise it names columns alone, and any tree on just those counts as it."""
    rows: Bools | None = None
    """Those that it selects. A rule with a hinge or a ramp has none, and is matched as spelled."""
    _known: dict[Tree, bool] = field(default_factory=dict)

    @staticmethod
    def of(text: str, dataset: Dataset, *, has_rules: bool = True) -> "TypedFeature":
        """Raises a ValueError that names what it could not read, or what no tree could be."""
        try:
            return TypedFeature(text, find_columns(text, dataset.feature_names), dataset, False)
        except ValueError:
            if not re.search(r"[=<>(\[]|\b(in|is)\b", text.translate(_KEYBOARD)):
                raise
        columns, rows = _columns_of_rule(text, dataset), selected_rows(_keyed(text), dataset)
        if not has_rules:
            names = "*".join(dataset.feature_names[column] for column in columns)
            raise ValueError(
                f"Under the paper's objective a tree has no conditions. Type its columns: {names}."
            )
        if rows is not None and rows.all() == rows.any():
            raise ValueError(f"{'Every' if rows.any() else 'No'} row has {text}, so it is no rule.")
        return TypedFeature(text, columns, dataset, True, rows)

    def matches(self, tree: Tree) -> bool:
        if not self.is_rule:
            return tree.columns == self.columns
        dataset = self.dataset
        inputs = ({dataset.inputs[c].column for c in own} for own in (tree.columns, self.columns))
        if not tree.leaves or next(inputs) != next(inputs):
            return False
        if tree not in self._known:
            self._known[tree] = self._selects_alike(tree) or self._reads_alike(tree)
        return self._known[tree]

    def _selects_alike(self, tree: Tree) -> bool:
        """Whether it has one value on the rule's rows, and one lower value on the rest."""
        if self.rows is None:
            return False
        values = product_values(tree.leaves, self.dataset.X)
        inside, outside = values[self.rows], values[~self.rows]
        return bool(np.ptp(inside) == np.ptp(outside) == 0 and inside[0] > outside[0])

    def _reads_alike(self, tree: Tree) -> bool:
        dataset = self.dataset
        leaves = " and ".join(leaf_rule(leaf, dataset) for leaf in tree.leaves)
        names = tree_name(tree, dataset), formula(tree.leaves, dataset), leaves
        return _plain(self.text) in map(_plain, names)

    def weight_in(self, state: Mapping[Tree, float]) -> float:
        return sum(weight for tree, weight in state.items() if self.matches(tree))


def find_columns(text: str, feature_names: Sequence[str]) -> tuple[int, ...]:
    """The columns that are named, with · or * between them."""
    known = {known.casefold(): column for column, known in enumerate(feature_names)}
    known |= {known: column for column, known in enumerate(feature_names)}
    text = text.strip()
    factors = [text] if text.casefold() in known else re.split("[*·×]", text)
    columns = set()
    for factor in map(str.strip, factors):
        levels = [
            own for own in feature_names if own.casefold().startswith(f"{factor.casefold()}=")
        ]
        if factor.casefold() not in known and len(levels) > 1:
            raise ValueError(f"“{factor}” has several categories. Name one, such as {levels[0]}.")
        if factor.casefold() not in known:
            factor = levels[0] if levels else factor.replace(" = ", "=")
        if factor.casefold() not in known:
            raise ValueError(f"No column is named “{factor}”.")
        columns.add(known.get(factor, known[factor.casefold()]))
    return tuple(sorted(columns))


def _columns_of_rule(text: str, dataset: Dataset) -> tuple[int, ...]:
    rest, chosen = _keyed(text), {}
    places: dict[str, list[int]] = {}
    for place, source in enumerate(dataset.inputs):
        places.setdefault(source.column, []).append(place)
    # The longest first, since "mean radius error" holds "radius".
    for name in sorted((n for n in places if _keyed(n) in rest), key=len, reverse=True):
        # Beside a column called z, a z before a bracket is still the function.
        rest, count = re.subn(_whole(name) + r"(?!\()", " ", rest)
        if count:
            chosen[name] = places[name][0]
    for name in chosen:
        marked = {dataset.inputs[place].level: place for place in places[name]}
        levels = *marked, dataset.reference_levels.get(name), *dataset.ordered_levels.get(name, ())
        for level in sorted(filter(None, levels), key=len, reverse=True):
            rest, count = re.subn(_whole(level), " ", rest)
            chosen[name] = marked.get(level, chosen[name]) if count else chosen[name]
    if unknown := _GRAMMAR.sub(" ", rest).split():
        raise ValueError(f"No column or category is named “{unknown[0]}”.")
    if not chosen:
        raise ValueError(f"“{text}” names no column.")
    return tuple(sorted(chosen.values()))


def _keyed(text: str) -> str:
    return text.translate(_KEYBOARD).casefold()


def _whole(name: str) -> str:
    return rf"(?<!\w){re.escape(_keyed(name))}(?!\w)"


def _plain(rule: str) -> list[str]:
    """Its parts, whatever their order, case and spacing."""
    parts = re.split(r"\band\b|\bif\b|[&*]", _keyed(rule).replace("==", "="))
    return sorted(re.sub(r"\s|(?<=\d)\.0+\b", "", part) for part in parts)
