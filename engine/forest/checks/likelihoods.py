"""Whether the three methods of a user's likelihood describe one law, which Laplace's method suits.

Under the law that `draw` follows, the slope of the log density has mean 0, and its square has the
mean of the curvature (Bartlett's identities). A wrong term in the score breaks one of the two.
"""

from typing import NoReturn

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.errors import PluginError
from jumpforest.engine.forest.plugins.likelihoods import CustomLikelihood

_N_DRAWS, _NUDGE, _MOST_ERRORS = 20_000, 1e-3, 5.0


def check_likelihood(law: CustomLikelihood, score: float, rng: np.random.Generator) -> None:
    """Raise a PluginError that names the first fault at this score."""

    def fail(term: str, problem: str) -> NoReturn:
        raise PluginError(law.name, f"At the score {score:.3g}, {problem}.", term)

    scores, seed = np.full(_N_DRAWS, score), int(rng.integers(2**63))
    y, again = (law._values("draw", scores, np.random.default_rng(seed)) for _ in range(2))
    if not np.array_equal(y, again):
        fail("draws", "`draw` gives NaN, or has a source of chance of its own")
    below, at, above = (law._values("log_density", y, scores + w * _NUDGE) for w in (-1, 0, 1))
    if not np.isfinite([below, at, above]).all():
        fail("density", "`log_density` is not finite at values that `draw` gives")
    slopes, curvatures = (above - below) / (2 * _NUDGE), (2 * at - below - above) / _NUDGE**2
    if curvatures.min() < -1e-3 * np.abs(curvatures).mean() - 1e-6:
        worst = y[curvatures.argmin()]
        fail("density", f"`log_density` is not concave in the score at y = {worst:.3g}")
    if _is_not_zero(slopes):
        fail("density", f"the slope of `log_density` over the draws is {slopes.mean():.3g}, not 0")
    if _is_not_zero(np.square(slopes) - curvatures):
        ratio = np.square(slopes).mean() / curvatures.mean()
        fail("density", f"the draws vary {ratio:.3g} times as much as `log_density` says")
    if _is_not_zero(y - (means := law._values("mean", scores))):
        fail("mean", f"`mean` gives {means[0]:.4g}, but the draws average {y.mean():.4g}")


def _is_not_zero(values: Floats) -> bool:
    return not abs(values.mean()) <= _MOST_ERRORS * values.std() / len(values) ** 0.5 + 1e-6
