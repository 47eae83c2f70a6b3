"""The local moves: blind edits of a tree or two, made by a compiled sweep after the others.

These classes only describe them. `evidence.local` proposes and judges them.
"""

from typing import ClassVar, NoReturn

from jumpforest.engine.forest.evidence.local import layout
from jumpforest.engine.forest.moves.base import MoveType
from jumpforest.engine.forest.settings import Settings


class LocalMove(MoveType):
    is_local = True
    number: ClassVar[int]
    """Its number in `layout`."""
    needs_products = False

    @classmethod
    def obstacle(cls, settings: Settings) -> str:
        if cls.needs_products and settings.max_leaves == 1:
            return "Trees are capped at one leaf: see Energy"
        return "" if settings.local_ratio else "local jumps are off"

    def propose(self, *_: object) -> NoReturn:
        raise TypeError("A local move is proposed by a sweep.")


class ShiftThreshold(LocalMove):
    name, noun, reverse, number, order = "local_shift", "shift", "local_shift", layout.SHIFT, 10
    colour, marker, symbol, formula = "#B8860B", "circle", "●", "x > t → x > t′"
    odds = {"evidence": 0.15}


class ChangeLeaf(LocalMove):
    name, noun, reverse, number = "local_change", "change of leaf", "local_change", layout.CHANGE
    colour, marker, symbol, formula, order = "#D55E00", "circle", "●", "A·a → A·b", 11
    odds = {"evidence": 0.3}


class AddLeaf(LocalMove):
    name, noun, reverse, number, order = "local_add", "added leaf", "local_drop", layout.ADD, 12
    colour, marker, symbol, formula = "#009E73", "triangle", "▲", "A → A·a"
    odds = {"evidence": 0.1}
    needs_products = True


class DropLeaf(LocalMove):
    name, noun, reverse, number, order = "local_drop", "dropped leaf", "local_add", layout.DROP, 13
    colour, marker, symbol, formula = "#A0522D", "inverted_triangle", "▼", "A·a → A"
    odds = AddLeaf.odds
    needs_products = True


class BlindBirth(LocalMove):
    name, noun, reverse, number = "local_birth", "blind birth", "local_death", layout.BIRTH
    colour, marker, symbol, formula, order = "#56B4E9", "diamond", "◆", "F → F ∪ {A}", 14
    odds = {"evidence": 0.2}


class BlindDeath(LocalMove):
    name, noun, reverse, number = "local_death", "blind death", "local_birth", layout.DEATH
    colour, marker, symbol, formula, order = "#E0457B", "square", "■", "F → F ∖ {A}", 15
    odds = BlindBirth.odds


class Reweigh(LocalMove):
    name, noun, reverse, number = "local_reweigh", "reweighing", "local_reweigh", layout.REWEIGH
    colour, marker, symbol, formula, order = "#8D939C", "circle", "●", "P(A) → P′(A)", 16
    odds = {"evidence": 0.03}


class BlindMerge(LocalMove):
    name, noun, reverse, number = "local_merge", "blind merge", "local_split", layout.MERGE
    colour, marker, symbol, formula, order = "#8877DD", "plus", "✚", "A, A·¬b → A·b", 17
    odds = {"evidence": 0.02}
    needs_products = True


class BlindSplit(LocalMove):
    name, noun, reverse, number = "local_split", "blind split", "local_merge", layout.SPLIT
    colour, marker, symbol, formula, order = "#999933", "star", "★", "A·b → A, A·¬b", 18
    odds = BlindMerge.odds
    needs_products = True
