"""Whether a user's sampler follows the density that is declared for it."""

import math
from collections import Counter
from itertools import pairwise

import numpy as np
from scipy.integrate import quad
from scipy.stats import binomtest

from jumpforest.engine.forest.plugins.draws import LogDensity, Sampler

_N_PILOT, _N_DRAWS, _N_CELLS = 300, 4000, 8
_LEVEL = 1e-6
"""For one cell. A check tests a few hundred at most."""


def density_fault(sample: Sampler, log_density: LogDensity, rng: np.random.Generator) -> str:
    """Compare the draws in a few cells, chosen from a pilot sample, with their declared mass."""
    pilot, draws = ([sample(rng) for _ in range(count)] for count in (_N_PILOT, _N_DRAWS))
    if isinstance(pilot[0], float | np.floating):
        cells = [
            (
                f"between {low:.3g} and {high:.3g}",
                sum(low <= x < high for x in draws),
                quad(lambda x: math.exp(log_density(x)), low, high, full_output=True)[0],
            )
            for low, high in pairwise(np.quantile(pilot, np.linspace(0, 1, _N_CELLS + 1)))
        ]
    else:
        counts = Counter(draws)
        masses = {value: math.exp(log_density(value)) for value in pilot}
        cells = [(f"equal to {v}", counts[v], masses[v]) for v in list(masses)[:_N_CELLS]]
        total = sum(counts[value] for value in masses)
        cells.append((f"among {len(masses)} common values", total, sum(masses.values())))
    for where, count, mass in cells:
        if mass > 1 + 1e-6 or binomtest(count, _N_DRAWS, min(mass, 1)).pvalue < _LEVEL:
            return f"{count / _N_DRAWS:.1%} of its draws are {where}, and it declares {mass:.1%}."
    return ""
