"""Binary edge features of grey images: eight directions, each spread over a few cells."""

from collections.abc import Iterator

import numpy as np

from jumpforest.engine.arrays import Bools, Floats, Ints
from jumpforest.engine.tables.dataset import Dataset, EdgeMap

# The (row, column) step from the dark pixel of a pair to the bright one, clockwise from east.
_STEPS = ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))
_ARROWS = "→↘↓↙←↖↑↗"


def _dark_pixel(step: tuple[int, int]) -> tuple[int, int]:
    """Where a pair starts within its cell of 2×2 pixels."""
    return int(step[0] < 0), int(step[1] < 0)


def _edges_in_cells(padded: Floats, step: tuple[int, int], threshold: float) -> Bools:
    """Whether each cell's pair brightens along `step` by at least every change around it."""
    n_rows, n_columns = padded.shape[0] - 3, padded.shape[1] - 3
    down, right = step
    first_row, first_column = _dark_pixel(step)

    def pixels(along: int, across: int) -> Floats:
        top = 1 + first_row + along * down + across * right
        left = 1 + first_column + along * right - across * down
        return padded[top : top + n_rows, left : left + n_columns]

    dark, bright = pixels(0, 0), pixels(1, 0)
    contrast = bright - dark
    is_edge = contrast >= threshold
    for side in (-1, 1):
        is_edge &= contrast >= np.abs(dark - pixels(0, side))
        is_edge &= contrast >= np.abs(bright - pixels(1, side))
    is_edge &= contrast >= np.abs(dark - pixels(-1, 0))
    is_edge &= contrast >= np.abs(bright - pixels(2, 0))
    return is_edge


def _any_in_window(cells: Bools, spread: int) -> Bools:
    windows = np.lib.stride_tricks.sliding_window_view(cells, (spread, spread), axis=(0, 1))
    return np.asarray(windows.any(axis=(-2, -1)))


def edge_features(images: Floats | Ints, threshold: float = 4, spread: int = 3) -> Floats:
    """Edges of `images`, shape (n_images, height, width), as float32 zeros and ones.

    A feature is on if any cell in a window of `spread` × `spread` holds an edge of its
    direction, with a contrast of at least `threshold`. The 8·(height − spread)·(width − spread)
    columns run by direction, then row, then column.
    """
    # With the image index last, every slice is made of long contiguous runs.
    stacked = np.ascontiguousarray(images.transpose(1, 2, 0), dtype=np.float32)
    padded = np.pad(stacked, ((1, 1), (1, 1), (0, 0)), mode="edge")
    planes = [_any_in_window(_edges_in_cells(padded, step, threshold), spread) for step in _STEPS]
    by_image = np.ascontiguousarray(np.stack(planes).reshape(-1, len(images)).T)
    return by_image.astype(np.float32)


def _layout(
    height: int, width: int, spread: int
) -> Iterator[tuple[str, tuple[float, float], tuple[float, float]]]:
    """The name, centre and normal of each column of `edge_features`."""
    for arrow, (down, right) in zip(_ARROWS, _STEPS, strict=True):
        first_row, first_column = _dark_pixel((down, right))
        length = float(np.hypot(down, right))
        for row, column in np.ndindex(height - spread, width - spread):
            x = column + first_column + (right + spread) / 2
            y = row + first_row + (down + spread) / 2
            name = f"{arrow}{row + spread // 2},{column + spread // 2}"
            yield name, (x, y), (right / length, down / length)


def edge_dataset(
    name: str,
    images: Floats | Ints,
    y: Ints,
    class_names: tuple[str, ...],
    *,
    background: Floats,
    spread: int = 3,
) -> Dataset:
    """A data set of the edges of `images`, to be drawn on `background` (in any grey scale)."""
    X = edge_features(images, spread=spread)
    height, width = images.shape[1:]
    names, centres, normals = zip(*_layout(height, width, spread), strict=True)
    stretched = (background - background.min()) / (np.ptp(background) or 1.0)
    notes = [
        f"Each {height}×{width} image became {len(names):,} edge features. A name gives the "
        "direction from dark to bright, then the row and column."
    ]
    if n_constant := int(np.sum(X.min(axis=0) == X.max(axis=0))):
        notes.append(f"Edges that are the same in every image are kept: {n_constant:,}.")
    pixels = ((images - images.min()) * (255 / (np.ptp(images) or 1))).astype(np.uint8)
    edges = EdgeMap(stretched, np.array(centres), np.array(normals), pixels)
    return Dataset(name, X, y, names, class_names, tuple(notes), edges=edges)
