"""The figures of the paper's experiments."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from jumpforest.engine.arrays import Floats
from jumpforest.engine.tables.dataset import EdgeMap

_COLOURS = {"OFW": "#e69f00", "jump diffusion": "#0072b2"}
_WINDOW = 25
_ZOOM = 100


def _figure(n_panels: int, width: float, height: float = 3.2) -> tuple[Figure, Any]:
    figure = Figure((width, height), dpi=90, layout="constrained")
    return figure, figure.subplots(1, n_panels)


def _draw_curves(axes: Any, curves: Mapping[str, Floats], title: str, label: str) -> None:
    for name, curve in curves.items():
        smooth = np.convolve(curve, np.ones(_WINDOW) / _WINDOW, mode="valid")
        axes.plot(np.arange(len(smooth)) + _WINDOW // 2, smooth, color=_COLOURS[name], label=name)
    axes.set(title=title, xlabel="step", ylabel=f"{label}, mean of {_WINDOW} steps")
    axes.legend(frameon=False)


def errors(path: Path, curves: Mapping[str, Floats], title: str) -> None:
    figure, axes = _figure(1, 6)
    _draw_curves(axes, curves, title, "0/1 loss")
    figure.savefig(path)


def sizes(path: Path, times: Floats, counts: Floats, title: str) -> None:
    figure, (whole, zoom) = _figure(2, 9)
    middle = slice(len(times) // 2, len(times) // 2 + _ZOOM)
    whole.plot(times, counts, color=_COLOURS["jump diffusion"])
    whole.axvspan(times[middle][0], times[middle][-1], color="0.85")
    whole.set(title=f"{title}: size of the forest", xlabel="time t", ylabel="trees", ylim=(0, None))
    zoom.step(times[middle], counts[middle], where="post", color=_COLOURS["jump diffusion"])
    zoom.set(title="The shaded stretch", xlabel="time t", ylabel="trees")
    figure.savefig(path)


def edges(path: Path, layout: EdgeMap, products: Sequence[tuple[int, ...]]) -> None:
    """Each arrow crosses an edge from its dark side to its bright side."""
    figure, panels = _figure(len(products), 9, 1.5)
    height, width = layout.background.shape
    for axes, columns in zip(panels, map(list, products), strict=True):
        axes.imshow(layout.background, cmap="gray", extent=(0, width, height, 0))
        arrows = *layout.centres[columns].T, *layout.normals[columns].T
        axes.quiver(*arrows, color="#ff7a00", angles="xy", pivot="middle", scale=4.5, width=0.035)
        axes.set_axis_off()
    figure.suptitle("The heaviest products of edges, on the mean face")
    figure.savefig(path)


def genes(path: Path, runs: Mapping[str, Any]) -> None:
    figure, (left, right) = _figure(2, 9)
    losses = {name: run.losses for name, run in runs.items()}
    _draw_curves(left, losses, "Leukemia: leave-one-out loss of a subset", "Brier loss")
    for name, run in runs.items():
        right.plot(run.sizes, color=_COLOURS[name])
    right.set(title="Size of the forest", xlabel="step", ylabel="genes", yscale="log")
    figure.savefig(path)
