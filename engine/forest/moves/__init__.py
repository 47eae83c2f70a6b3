"""The moves, with one file for each reversible pair. A new file here needs no other edit.

Whatever lists moves (lanes, sliders, tallies, breakpoints, links) does so from the run's own
list, `Recipe.move_types`, which adds the user's.
"""

from jumpforest.engine.forest.chain.events import AnyMove
from jumpforest.engine.forest.moves.base import MoveType
from jumpforest.engine.registry import MOVES
from jumpforest.engine.registry import move_types as move_types


def type_of(move: AnyMove) -> type[MoveType]:
    """What makes a move. For a plug-in it is the `CustomMove`, which has the same attributes."""
    kind: type[MoveType] = getattr(move, "kind", None) or next(
        kind for kind in MOVES.values() if move in kind.variants
    )
    return kind
