"""The selectors that people use today. Each gives columns, best first."""

from collections.abc import Callable

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import f_classif
from sklearn.linear_model import RidgeClassifierCV
from sklearn.preprocessing import scale
from sklearn.svm import LinearSVC, l1_min_c

from jumpforest.engine.arrays import Floats, Ints

Peer = Callable[[Floats, Ints, int, int], Ints]
"""From rows, labels, the number wanted and a seed."""

_MOST_STEPWISE_WORK = 1e9


class InfeasibleError(Exception):
    """The peer would take far too long on this table."""


def _descending(scores: Floats) -> Ints:
    return np.argsort(-np.nan_to_num(scores), kind="stable")


def f_test(X: Floats, y: Ints, count: int, seed: int) -> Ints:
    return _descending(f_classif(X, y)[0])


def random_forest(X: Floats, y: Ints, count: int, seed: int) -> Ints:
    return _descending(
        RandomForestClassifier(500, random_state=seed).fit(X, y).feature_importances_
    )


def svm_rfe(X: Floats, y: Ints, count: int, seed: int) -> Ints:
    """A fifth of the remaining columns go at each round, and one at a time from `count` on."""
    X, kept, dropped = scale(X), np.arange(X.shape[1]), []
    while len(kept) > max(1, count // 4):
        model = LinearSVC(C=0.1, tol=1e-3, random_state=seed).fit(X[:, kept], y)
        kept = kept[_descending(np.square(model.coef_).sum(axis=0))]
        n_kept = max(count, len(kept) * 4 // 5) if len(kept) > count else len(kept) - 1
        kept, dropped = kept[:n_kept], [*kept[n_kept:], *dropped]
    return np.array([*kept, *dropped])


def lasso(X: Floats, y: Ints, count: int, seed: int) -> Ints:
    """An L1 linear SVM, loosened until it uses enough columns."""
    X = scale(X)
    for strength in l1_min_c(X, y) * 1.5 ** np.arange(1, 25):
        model = LinearSVC(penalty="l1", C=strength, tol=1e-3, random_state=seed).fit(X, y)
        sizes = np.abs(model.coef_).sum(axis=0)
        if np.count_nonzero(sizes) >= count:
            break
    return _descending(sizes)


def forward_backward(X: Floats, y: Ints, count: int, seed: int) -> Ints:
    """Stepwise on a ridge classifier's leave-one-out error: half as many again, then back."""
    if X.size * count**2 > _MOST_STEPWISE_WORK or X.shape[1] * count > 6000:
        raise InfeasibleError
    X = scale(X)

    def merit(columns: list[int]) -> float:
        return float(RidgeClassifierCV(alphas=[1.0]).fit(X[:, columns], y).best_score_)

    kept: list[int] = []
    while len(kept) < min(X.shape[1], count * 3 // 2):
        kept.append(max(set(range(X.shape[1])) - set(kept), key=lambda c: merit([*kept, c])))
    while len(kept) > count:
        kept.remove(max(kept, key=lambda c: merit([other for other in kept if other != c])))
    return np.array(kept)


def boruta(X: Floats, y: Ints, count: int, seed: int) -> Ints:
    """By Boruta's rank, and within a rank by mean importance."""
    from boruta import BorutaPy

    forest = RandomForestClassifier(max_depth=7)
    fitted = BorutaPy(forest, n_estimators=100, max_iter=30, random_state=seed).fit(X, y)
    importance = np.nanmean(fitted.importance_history_, axis=0)
    return np.lexsort((-importance, fitted.ranking_))


def relief(X: Floats, y: Ints, count: int, seed: int) -> Ints:
    from fast_select import ReliefF

    fitted = ReliefF(count, n_neighbors=10, backend="cpu", n_jobs=1).fit(X, y)
    return _descending(fitted.feature_importances_)


PEERS: dict[str, Peer] = {
    "F-test": f_test,
    "forest": random_forest,
    "SVM-RFE": svm_rfe,
    "L1": lasso,
    "stepwise": forward_backward,
    "Boruta": boruta,
    "ReliefF": relief,
}
