"""Curves and importance where the truth is known: python benchmarks/selection/curves.py"""

import warnings
from collections.abc import Callable

import numpy as np
from joblib import Parallel, delayed
from reporting import print_table
from scipy.interpolate import make_smoothing_spline
from scipy.stats import gmean

from jumpforest.engine import JumpDiffusionRegressor, load_dataset

Curve = Callable[[np.ndarray], np.ndarray]

CURVES: dict[str, Curve] = {
    "One wave": lambda x: np.sin(2 * np.pi * x),
    "Three waves": lambda x: np.sin(6 * np.pi * x),
    "A wave and a spike": lambda x: np.sin(8 * x - 4) + 2 * np.exp(-30 * (4 * x - 2) ** 2),
    "A bell": lambda x: 2 * np.exp(-30 * (x - 0.5) ** 2),
    "A cubic": lambda x: 12 * (x - 0.2) * (x - 0.5) * (x - 0.9),
    "An exponential": lambda x: np.exp(2 * x) / 3,
    "A jump": lambda x: np.sin(4 * x) + 1.5 * (x > 0.6),
}
N_SEEDS, N_POINTS, NOISE = 6, 300, 0.3


def spline(x: np.ndarray, y: np.ndarray) -> Curve:
    """SciPy's own choice of the penalty is erratic, so five folds choose it."""

    def error(penalty: float) -> float:
        folds = (np.arange(len(x)) % 5 == fold for fold in range(5))
        fits = ((make_smoothing_spline(x[~out], y[~out], lam=penalty), out) for out in folds)
        return sum(np.square(fit(x[out]) - y[out]).sum() for fit, out in fits)

    return make_smoothing_spline(x, y, lam=min(np.logspace(-6, 1, 15), key=error))


def squared_errors(name: str, seed: int) -> list[float]:
    warnings.simplefilter("ignore")
    rng, truth, grid = np.random.default_rng(seed), CURVES[name], np.linspace(0.02, 0.98, 300)
    x = np.sort(rng.choice(10_000, N_POINTS, replace=False)) / 10_000
    y = truth(x) + rng.normal(0, NOISE, N_POINTS)
    ours = JumpDiffusionRegressor(random_state=seed).fit(x[:, None], y).predict(grid[:, None])
    return [np.square(own - truth(grid)).mean() for own in (ours, spline(x, y)(grid))]


def friedmans_total_effects() -> np.ndarray:
    def function(X: np.ndarray) -> np.ndarray:
        a, b, c, d, e = X.T
        return 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e

    X, other = np.random.default_rng(0).random((2, 10**6, 5))
    redrawn = (np.where(np.arange(5) == column, other, X) for column in range(5))
    totals = np.array([np.square(function(own) - function(X)).mean() for own in redrawn])
    return totals / totals.sum()


def main() -> None:
    jobs = (delayed(squared_errors)(name, seed) for name in CURVES for seed in range(N_SEEDS))
    errors = np.sqrt(np.reshape(Parallel(-1)(jobs), (len(CURVES), N_SEEDS, 2)).mean(axis=1))
    rows = [
        {
            "Curve": name,
            "RMSE": f"{ours:.3f}",
            "Spline": f"{peer:.3f}",
            "Ratio": f"{ours / peer:.2f}",
        }
        for name, (ours, peer) in zip(CURVES, errors, strict=True)
    ]
    print_table("Against the true curve", rows)
    print(f"Mean ratio of the smooth ones: {gmean(errors[:-1, 0] / errors[:-1, 1]):.2f}")
    data, truth = load_dataset("friedman"), np.append(friedmans_total_effects(), np.zeros(15))
    for seed in (0, 1):
        found = JumpDiffusionRegressor(random_state=seed).fit(data.X, data.y).feature_importances_
        print(f"Friedman 1, seed {seed}: importance within {abs(found - truth).max():.3f}.")


if __name__ == "__main__":
    main()
