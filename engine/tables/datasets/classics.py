"""Small problems for teaching reversible jumps. Their fits can be drawn in a plane."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from sklearn import datasets

from jumpforest.engine.arrays import Floats
from jumpforest.engine.errors import DataError
from jumpforest.engine.tables.dataset import Dataset

_DISASTERS = (
    "4541043406334026335453144155342522342132211113001011003103220111010100021000110233112111123300"
    "014000100000100101"
)
_PLANE = ("x", "y"), ("orange", "blue")
_EDITED = ", edited"

Edit = tuple[int, tuple[float, ...]]
"""A row's number, and its new values, or none to remove it. A new number adds a row."""


def load_coal() -> Dataset:
    """British colliery explosions that killed ten or more, by year (Jarrett, Biometrika, 1979)."""
    counts = np.array(list(_DISASTERS), dtype=np.float64)
    years = 1851.0 + np.arange(len(counts))[:, np.newaxis]
    return Dataset("Coal", years, counts, ("year",), (), target_kind="poisson")


def make_curve(n_rows: int = 150, seed: int = 0) -> Dataset:
    """A wave up to 4, a corner at 6 and a jump at 8, with noise of 0.3."""
    rng = np.random.default_rng(seed)
    x = np.sort(rng.uniform(0, 10, n_rows)).round(2)
    truth = 1.5 * np.sin(np.pi * x / 2) * (x < 4) + np.maximum(x - 6, 0) - 3 * (x > 8)
    return Dataset("Curve", x[:, np.newaxis], truth + rng.normal(0, 0.3, n_rows), ("x",), ())


def make_circle(n_rows: int = 240, seed: int = 0) -> Dataset:
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (n_rows, 2))
    return _in_the_plane("Circle", X, np.hypot(*X.T) + rng.normal(0, 0.1, n_rows) < 1.3)


def make_moons(n_rows: int = 200, seed: int = 0) -> Dataset:
    return _in_the_plane("Moons", *datasets.make_moons(n_rows, noise=0.18, random_state=seed))


def make_spiral(n_rows: int = 300, seed: int = 0) -> Dataset:
    rng, arms = np.random.default_rng(seed), np.arange(n_rows) % 2
    radii = np.sqrt(rng.uniform(0.01, 1, n_rows))
    turned = 3 * radii * np.exp(1j * np.pi * (2.5 * radii + arms))
    X = np.column_stack([turned.real, turned.imag]) + rng.normal(0, 0.15, (n_rows, 2))
    return _in_the_plane("Spiral", X, arms)


def _in_the_plane(name: str, X: Floats, labels: np.ndarray) -> Dataset:
    return Dataset(name, X.round(3), labels.astype(np.int64), *_PLANE)


def is_editable(dataset: Dataset) -> bool:
    """Whether a table, such as that of a saved run, is one of these problems."""
    columns: dict[str, tuple[str, ...]] = {"Coal": ("year",), "Curve": ("x",)}
    columns |= dict.fromkeys(("Circle", "Moons", "Spiral"), _PLANE[0])
    name = dataset.name.removesuffix(_EDITED)
    return dataset.origin is None and columns.get(name) == dataset.feature_names


def point_at(dataset: Dataset, across: float, up: float, label: float) -> tuple[float, ...]:
    """The row at a place in the picture of a problem. `label` is its class, if it has one."""
    if not dataset.is_numeric:
        return round(across, 2), round(up, 2), float(label)
    if dataset.target.takes_exposure:
        return float(round(across)), float(max(round(up), 0))
    return round(across, 2), round(up, 2)


def with_edit(
    n_rows: int, edits: Iterable[Edit], place: int | None, values: tuple[float, ...]
) -> tuple[Edit, ...]:
    """Add an edit of the row at `place` in the edited table, or a new row if that is None."""
    own = dict(edits)
    row = max(n_rows - 1, *own, 0) + 1 if place is None else _rows_left(n_rows, own)[place]
    own[row] = values
    return tuple(edit for edit in sorted(own.items()) if edit[1] or edit[0] < n_rows)


def _rows_left(n_rows: int, edits: dict[int, tuple[float, ...]]) -> list[int]:
    return [row for row in sorted({*range(n_rows), *edits}) if edits.get(row, True)]


def with_edits(dataset: Dataset, edits: Iterable[Edit]) -> Dataset:
    if not (own := dict(edits)):
        return dataset
    table = np.column_stack([dataset.X, dataset.y])
    if any(len(values) not in (0, table.shape[1]) for values in own.values()):
        raise DataError(f"A point of “{dataset.name}” has {table.shape[1]} numbers.")
    rows = _rows_left(len(table), own)
    if len(rows) < 10:
        raise DataError("At least ten points must be left.")
    table = np.array([own[row] if row in own else table[row] for row in rows])
    X, y = table[:, :-1].copy(), table[:, -1].astype(dataset.y.dtype)
    return replace(dataset, name=dataset.name.removesuffix(_EDITED) + _EDITED, X=X, y=y)
