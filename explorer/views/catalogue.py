"""The list of the views, and where the chosen ones go."""

from collections.abc import Sequence
from typing import Any

from jumpforest.engine import Dataset, Settings
from jumpforest.engine.forest.features.axes import input_columns
from jumpforest.engine.forest.objectives.kinds import objective_of
from jumpforest.explorer.session.snapshot import RunSnapshot
from jumpforest.explorer.views.any_run.base import View
from jumpforest.explorer.views.any_run.cardinality import CardinalityView
from jumpforest.explorer.views.any_run.components import ComponentsView
from jumpforest.explorer.views.any_run.fit import FitView
from jumpforest.explorer.views.any_run.jumps import JumpsView
from jumpforest.explorer.views.any_run.rates import RatesView
from jumpforest.explorer.views.forest.data import DataView
from jumpforest.explorer.views.forest.forest import ForestView
from jumpforest.explorer.views.forest.marginals import MarginalsView
from jumpforest.explorer.views.forest.simplex import SimplexView
from jumpforest.explorer.views.forest.weights import WeightsView
from jumpforest.explorer.widgets.cards import Arrangement

VIEWS: list[type[View[Any]]] = [
    SimplexView,
    JumpsView,
    ForestView,
    CardinalityView,
    WeightsView,
    MarginalsView,
    DataView,
    FitView,
    ComponentsView,
    RatesView,
]
KEYS = [view.key for view in VIEWS]
PAPERS_VIEWS = "simplex", "jumps", "forest", "cardinality", "weights", "marginals", "data"
SAMPLERS_VIEWS = "fit", "cardinality", "components", "jumps", "rates"
STRIP_PIXELS = 92
FIT_SHARE = 1.45
"""The height of the row that the Fit leads, against the other row's."""
_COLUMNS = 60
"""So that a row can have from one to five equal cards."""


def usual_views(dataset: Dataset, settings: Settings, *, is_presented: bool) -> tuple[str, ...]:
    """A presentation's large type leaves no room for the strip of data."""
    if len(input_columns(dataset)) <= 2:
        return "fit", "forest", "simplex", "jumps", "cardinality"
    keys = PAPERS_VIEWS[:-1] if is_presented else PAPERS_VIEWS
    if objective_of(settings).has_posterior:
        return tuple("fit" if key == "weights" else key for key in keys)
    return keys


def drawable(keys: Sequence[str], snapshot: RunSnapshot) -> tuple[str, ...]:
    """Those of the views whose tables the snapshot has."""
    return tuple(key for key in keys if VIEWS[KEYS.index(key)].needs <= snapshot.tables)


def arrange(keys: Sequence[str], *, with_introduction: bool = False) -> Arrangement:
    """Of up to three views the first gets most room. Unless it is first, the data is a strip."""
    numbers = [KEYS.index(key) for key in dict.fromkeys(keys)]
    strip = [n for n in numbers[1:] if VIEWS[n] is DataView]
    first, *rest = main = [n for n in numbers if n not in strip]
    # A third row would be too low to read, so more views make the two rows longer.
    n_columns = -(-len(main) // 2)
    rows = [row for row in (main[:n_columns], main[n_columns:]) if row]
    cells = [[number for number in row for _ in range(_COLUMNS // len(row))] for row in rows]
    heights = []
    if len(main) <= 3:
        width = 30 if set(keys) <= set(SAMPLERS_VIEWS) else 36  # Each of these needs a wide axis.
        cells = [[first] * width + [other] * (_COLUMNS - width) for other in rest or [first]]
    elif VIEWS[first] is FitView and len(main) <= 5 and not set(keys) <= set(SAMPLERS_VIEWS):
        below = [other for other in rest[1:] for _ in range(_COLUMNS // len(rest[1:]))]
        cells, heights = [[first] * 40 + [rest[0]] * 20, below], [f"minmax(0, {FIT_SHARE}fr)"]
    if strip:
        top = [len(VIEWS) if with_introduction else strip[0]] * 20 + strip * 40
        return Arrangement([top, *cells], [f"calc({STRIP_PIXELS}px * var(--scale))", *heights])
    if with_introduction:
        return Arrangement([[len(VIEWS)] * _COLUMNS, *cells], ["auto", *heights])
    return Arrangement(cells, heights)
