"""One step of dP = −∇E_err dt + σ dW + dZ on the simplex of a fixed forest."""

import math

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.features.trees import Forest
from jumpforest.engine.forest.objectives.base import Diffusion
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.forest.subsets.coupling import draw_positions
from jumpforest.engine.forest.subsets.losses.base import Loss

# The Wright–Fisher noise pulls P toward uniform by n/(M + n) a step, so M stays above 10n.
_POPULATION_PER_TREE = 10
_LARGEST_POPULATION = 10**15
_LEAST_KEPT = 0.1


def longest_step(settings: Settings, n_trees: int) -> float:
    """The largest α whose noise leaves the weights their shape."""
    if settings.diffusion != "fisher" or settings.temperature == 0:
        return math.inf
    return 1 / (_POPULATION_PER_TREE * n_trees * settings.temperature)


def diffuse(
    forest: Forest,
    weights: Floats,
    step_size: float,
    settings: Settings,
    loss: Loss,
    rng: np.random.Generator,
) -> Diffusion:
    """Score subsets drawn from `weights`, and move the weights by one step."""
    n_subsets = 1 if settings.diffusion == "printed" else settings.subsets_per_step
    subsets = draw_positions(weights, rng.random((n_subsets, settings.subset_size)))
    losses = loss(forest.leaves, subsets[np.newaxis], rng)[0]
    if settings.diffusion == "fisher":
        drifted = weights - step_size * natural_gradient(subsets, losses, len(forest))
        drifted = np.maximum(drifted, _LEAST_KEPT * weights)
        drifted /= drifted.sum()
        end = _wright_fisher(drifted, step_size * settings.temperature, rng)
        drift, noise, reflection = drifted - weights, end - drifted, None
    else:
        if settings.diffusion == "printed":
            gradient, volatility = _printed_gradient(subsets, weights), math.sqrt(settings.sigma)
        else:
            # Dividing by no less than α bounds each kick, and changes nothing as α → 0.
            gradient = natural_gradient(subsets, losses, len(forest))
            gradient, volatility = gradient / np.maximum(weights, step_size), settings.sigma
        drift = -step_size * _centred(gradient)
        noise = volatility * math.sqrt(step_size) * _centred(rng.standard_normal(len(forest)))
        free = weights + drift + noise
        end = project_on_simplex(free)
        reflection = end - free if free.min() < 0 else None
    return Diffusion(forest, weights, subsets, losses, drift, noise, reflection, end)


def natural_gradient(subsets: Ints, losses: Floats, n_trees: int) -> Floats:
    """An unbiased estimate of P(δ)·(∇E(δ) − Σ P∇E), from (9) with the mean loss as baseline."""
    n_subsets, subset_size = subsets.shape
    advantages = (losses - losses.sum() / n_subsets) / (n_subsets - 1)
    totals = np.bincount(subsets.ravel(), advantages.repeat(subset_size), minlength=n_trees)
    return np.asarray(totals, dtype=np.float64)


def project_on_simplex(point: Floats) -> Floats:
    """π_F: the nearest point of the simplex."""
    shifted = point - point.max()  # The largest weight survives rounding, however far the point.
    descending = np.sort(shifted)[::-1]
    levels = (descending.cumsum() - 1) / np.arange(1, len(point) + 1)
    nearest: Floats = np.maximum(shifted - levels.max(), 0)
    return nearest


def _printed_gradient(subsets: Ints, weights: Floats) -> Floats:
    """C(ω, ·)/P of (14), which lacks the factor g(ω)."""
    counts = np.bincount(subsets.ravel(), minlength=len(weights))
    return np.divide(counts, weights, out=np.zeros_like(weights), where=counts > 0)


def _wright_fisher(weights: Floats, heat: float, rng: np.random.Generator) -> Floats:
    """Noise of variance 2αT·P(1 − P) that is exactly reversible for the uniform law."""
    if heat * _LARGEST_POPULATION < 1:
        return weights
    masses = rng.standard_gamma(rng.multinomial(round(1 / heat), weights) + 1.0)
    resampled: Floats = masses / masses.sum()
    return resampled


def _centred(vector: Floats) -> Floats:
    return vector - float(vector.sum()) / len(vector)
