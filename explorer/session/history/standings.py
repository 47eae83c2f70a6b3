"""Which trees are shown. Ranks change only for a clear lead, so that nothing flickers."""

from dataclasses import dataclass, field

from jumpforest.engine.forest.features.trees import Tree
from jumpforest.engine.runs.events import Draw

N_RANKED = 8

_MEMORY_STEPS = 40
_FADED = 0.02
_LEAD_TO_PASS = 1.3
_LEAD_FOR_CORNER = 2.5
_STEPS_BETWEEN_CORNERS = 50


@dataclass(frozen=True, slots=True)
class Standings:
    ranking: tuple[Tree, ...] = ()
    """The heaviest living trees."""
    bands: tuple[Tree, ...] = ()
    """The trees that have lately been heaviest, living or not."""
    corners: tuple[Tree, ...] = ()
    """Three trees for the ternary plot. One that dies keeps its corner for a while."""
    corners_since: int = 0
    smoothed: dict[Tree, float] = field(default_factory=dict)

    def then(self, moment: Draw) -> "Standings":
        smoothed, living = {}, []
        for tree in dict.fromkeys((*self.ranking, *moment.heaviest, *self.corners, *self.bands)):
            weight = moment.weight_of(tree)
            if weight is not None:
                living.append(tree)
            # A newcomer starts below its weight, so that one lucky step does not promote it.
            earlier = self.smoothed.get(tree, (weight or 0.0) / _LEAD_TO_PASS)
            smoothed[tree] = earlier + ((weight or 0.0) - earlier) / _MEMORY_STEPS
        ranking = _ranked(living, smoothed)

        lately = dict.fromkeys((*self.bands, *ranking))
        bands = _ranked([t for t in lately if t in ranking or smoothed[t] > _FADED], smoothed)

        corners = self._corners_among(ranking, smoothed, moment)
        since = self.corners_since
        if len(self.corners) == 3 and _columns(corners) != _columns(self.corners):
            since = moment.number
        return Standings(ranking, bands, corners, since, smoothed)

    def _corners_among(
        self, ranking: tuple[Tree, ...], smoothed: dict[Tree, float], moment: Draw
    ) -> tuple[Tree, ...]:
        challengers = [tree for tree in ranking if tree not in self.corners]
        if len(self.corners) < 3 or not challengers:
            return (*self.corners, *challengers)[:3]
        corners = list(self.corners)
        dead = [place for place, tree in enumerate(corners) if moment.weight_of(tree) is None]
        for place in dead[::-1]:  # A rule whose threshold has moved is the same feature.
            if heirs := [tree for tree in challengers if tree.columns == corners[place].columns]:
                corners[place] = heirs[0]
                challengers.remove(heirs[0])
                dead.remove(place)
        is_due = moment.number - self.corners_since >= _STEPS_BETWEEN_CORNERS
        weakest = min(range(3), key=lambda place: smoothed[corners[place]])
        least = _LEAD_FOR_CORNER * smoothed[corners[weakest]]
        if len(dead) > 1:  # With one living corner the point cannot move.
            for place, tree in zip(dead, challengers, strict=False):
                corners[place] = tree
        elif is_due and challengers and smoothed[challengers[0]] > least:
            corners[weakest] = challengers[0]
        return tuple(corners)


def _columns(trees: tuple[Tree, ...]) -> list[tuple[int, ...]]:
    return [tree.columns for tree in trees]


def _ranked(trees: list[Tree], scores: dict[Tree, float]) -> tuple[Tree, ...]:
    """An insertion sort from the old order, in which passing takes a clear lead."""
    ranked: list[Tree] = []
    for tree in trees:
        place, needed = len(ranked), scores[tree] / _LEAD_TO_PASS
        place = next((p for p, other in enumerate(ranked) if scores[other] < needed), place)
        ranked.insert(place, tree)
    return tuple(ranked[:N_RANKED])
