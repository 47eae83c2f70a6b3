"""Peers, error measures and tables that the density benchmarks share."""

import numpy as np
from scipy.linalg import subspace_angles
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KNeighborsClassifier


def bic_mixture(X, seed):
    """The Gaussian mixture of least BIC, looking until five larger ones in a row fail to help."""
    fits, scores = [], []
    while len(fits) < 6 or np.argmin(scores) >= len(fits) - 5:
        fits.append(GaussianMixture(len(fits) + 1, random_state=seed).fit(X))
        scores.append(fits[-1].bic(X))
    return fits[np.argmin(scores)]


def l1_error(model, example, n_draws=10_000):
    """∫|p − q| = 2·E_p[(1 − q/p)₊], by Monte Carlo. Its standard error is at most 0.01."""
    draws = example.draw(n_draws, seed=12345)
    ratios = np.exp(model.score_samples(draws) - example.score_samples(draws))
    return 2 * np.maximum(1 - ratios, 0).mean()


def plane_error(components, example):
    """The largest principal angle to the example's structured plane, in degrees."""
    return np.degrees(subspace_angles(components.T, example.rotation[:2].T).max())


def neighbour_accuracy(reducer, X, y, X_test, y_test):
    """15-NN accuracy in per cent, after a fitted reducer."""
    neighbours = KNeighborsClassifier(15).fit(reducer.transform(X), y)
    return 100 * neighbours.score(reducer.transform(X_test), y_test)


def print_table(title, columns, rows, digits=2):
    """A Markdown table. `rows` maps each row's name to its cells."""
    print(f"\n{title}\n\n| | {' | '.join(map(str, columns))} |\n|{'---|' * (len(columns) + 1)}")
    for name, cells in rows.items():
        texts = [cell if isinstance(cell, str) else f"{cell:.{digits}f}" for cell in cells]
        print(f"| {name} | {' | '.join(texts)} |".replace(" -", " −"), flush=True)


def verdict(target, measured, met):
    print(f"{'met' if met else 'MISSED'}: {target}: {measured}", flush=True)
