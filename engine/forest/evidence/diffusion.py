"""An exact step of the weights: the Wright–Fisher step, with a Metropolis test.

P drifts to P̃, counts c ~ Multinomial(M, P̃) are drawn, and P′ ~ Dirichlet(c + 1). With the counts
as an auxiliary variable, the ratio is exp(−ΔE/T)·Π (P̃′/P′)^c / (P̃/P)^c. The log of the
coefficients' scale takes a normal step within the same test.
"""

import math

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.compiling.kernels import kernel
from jumpforest.engine.forest.evidence.models.base import NO_SLOTS, EvidenceModel, Fit

_SLOWING_PER_TREE = 4
"""A step lasts α/(4|F|), so that each weight changes by the same share in any forest."""
_LEAST_KEPT = 0.1
_LARGEST_POPULATION = 10**15
_SCALE_STEP = 1.0


def step(
    model: EvidenceModel,
    fit: Fit,
    values: Floats,
    step_size: float,
    power: float,
    is_greedy: bool,
    rng: np.random.Generator,
) -> tuple[Fit, Floats]:
    """The fit after a step, and the weights after its drift. A rejected step changes neither."""
    weights = fit.weights
    n_trees = len(weights)
    scale = fit.scale * math.exp(_SCALE_STEP / math.sqrt(n_trees + 1) * rng.standard_normal())
    if scale > model.largest_scale:
        return fit, weights
    duration = step_size / (_SLOWING_PER_TREE * max(n_trees, 1)) * min(power, 1.0)
    proposed = drifted = _drifted(model, fit, duration)
    if is_noisy := n_trees > 1 and not is_greedy:
        population = min(round(power / duration), _LARGEST_POPULATION)
        counts = rng.multinomial(population, drifted)
        masses = rng.standard_gamma(counts + 1.0)
        proposed = masses / masses.sum()

    end = model.exact(values, fit.changed(values, NO_SLOTS, proposed, scale))
    log_ratio = power * (model.log_evidence(end) - model.log_evidence(fit))
    log_ratio += _log_prior(model, scale) - _log_prior(model, fit.scale)
    if is_noisy:
        log_ratio += log_proposal_ratio(
            counts, weights, drifted, proposed, _drifted(model, end, duration)
        )
    is_accepted = log_ratio > (0.0 if is_greedy else -rng.standard_exponential())
    return (end, drifted) if is_accepted else (fit, weights)


@kernel
def log_proposal_ratio(
    counts: Ints, start: Floats, drifted: Floats, end: Floats, drifted_back: Floats
) -> float:
    return float((counts * np.log(drifted_back * start / (drifted * end))).sum())


def _drifted(model: EvidenceModel, fit: Fit, duration: float) -> Floats:
    """The weights after a step down the Fisher gradient, P·(∇E − Σ P∇E)."""
    return _descend(fit.weights, model.gradient(fit), duration)


@kernel
def _descend(weights: Floats, slopes: Floats, duration: float) -> Floats:
    moved, total = np.empty(len(weights)), slopes.sum()
    for place, weight in enumerate(weights):
        descended = weight - duration * (slopes[place] - weight * total)
        moved[place] = max(descended, _LEAST_KEPT * weight)
    moved /= moved.sum()
    return moved


def _log_prior(model: EvidenceModel, scale: float) -> float:
    """The log density of log scale, when the scale has an inverse gamma law of shape 2."""
    return -2 * math.log(scale) - model.typical_scale / scale
