"""What is known of a run beside its chains."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from jumpforest.engine.arrays import Floats

MOST_CURVES, CURVE_POINTS = 1024, 200
"""Of a long chain, so many curves are stored, each at so many points."""


@dataclass(frozen=True, eq=False)
class RunInfo:
    """An array that is empty is not known."""

    name: str = "Run"
    notes: tuple[str, ...] = ()
    """How its file was read."""
    is_ensemble: bool = False
    """Whether the chains are walkers that move together."""
    rates: Mapping[str, float] = field(default_factory=dict)
    """Shares of proposals that were accepted, where only those are known."""
    size_prior: Floats = field(default_factory=lambda: np.zeros(0))
    published: Floats = field(default_factory=lambda: np.zeros(0))
    """Someone else's figures for p(k). NaN where there is none."""
    grid: Floats = field(default_factory=lambda: np.zeros(0))
    """The places of a stored curve."""
    observed: Floats = field(default_factory=lambda: np.zeros((2, 0)))
    """The places and the values of the data. An event has the value NaN."""
    labels: tuple[str, str] = "x", "curve"
