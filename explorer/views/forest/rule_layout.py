"""Where rules go in the Forest, in pixels, so that none is cut."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from jumpforest.engine import Tree
from jumpforest.explorer.widgets.style import Theme, wrap_whole

_PADDING, _MOST_SPARE = 7, 16
_LINES_FOR_TWO_JUMPS = 17
_wrapped = lru_cache(maxsize=512)(wrap_whole)


class Place(NamedTuple):
    tree: Tree
    top: float
    height: float
    lines: list[str]


class RuleLayout:
    def __init__(self, size: tuple[int, int], theme: Theme, has_pictures: bool) -> None:
        self.width, self.height = size
        self.font = theme.type_size(11.5)
        self.line = 1.18 * float(self.font[:-2])
        self.picture = 2 * self.line * has_pictures
        self.names_left = 8 + 1.8 * self.line
        self.names_right = self.width - 3.7 * self.line - self.picture
        self._length = max(int((self.names_right - self.names_left - 8) / (0.445 * self.line)), 8)

    def places(
        self, weights: Mapping[Tree, float], latest: Sequence[Tree], name: Callable[[Tree], str]
    ) -> tuple[list[Place], list[Place]]:
        """Of the heaviest trees that fit, in their given order, and of the latest beneath them."""
        lines = {tree: _wrapped(name(tree), self._length) for tree in (*weights, *latest)}
        heights = {
            tree: max(self.line * len(own), 0.8 * self.picture) + _PADDING
            for tree, own in lines.items()
        }
        room, recent = float(self.height), list[Place]()
        for tree in reversed(latest[: 1 + (self.height > _LINES_FOR_TWO_JUMPS * self.line)]):
            recent.insert(0, Place(tree, room - heights[tree], heights[tree], lines[tree]))
            room -= heights[tree] + self.line + 2
        room = room if latest else 0.8 * room
        shown = sorted(weights, key=weights.__getitem__, reverse=True)
        while len(shown) > 1 and sum(map(heights.__getitem__, shown)) > room:
            shown.pop()
        if shown and heights[shown[0]] > room:
            room, recent = self.height, []
        spare = min((room - sum(map(heights.__getitem__, shown))) / max(len(shown), 1), _MOST_SPARE)
        top, heaviest = 0.0, []
        for tree in (tree for tree in weights if tree in shown):
            heaviest.append(Place(tree, top, heights[tree] + max(spare, 0), lines[tree]))
            top += heaviest[-1].height
        return heaviest, recent
