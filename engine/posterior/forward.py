"""A greedy pass for a linear model: each feature is the best addition to those before it."""

import math
import time
import warnings
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular
from sklearn.exceptions import ConvergenceWarning

from jumpforest.engine.arrays import Bools, Floats, Ints, kernel
from jumpforest.engine.chain.occupation import LeafSet
from jumpforest.engine.features.forms import (
    MOST_SHAPED_LEAVES,
    Kind,
    ProductForm,
    forms_of,
    kind_of,
)
from jumpforest.engine.features.rows import capped_rows
from jumpforest.engine.features.scores import standardised
from jumpforest.engine.features.table import FeatureTable

PENALTY = 10.0
"""On the coefficients of standardised features."""

_MOST_ROWS = 10_000
_SHORTLIST = 150
_FORMS_PER_PRODUCT = 3
_GROWTH_BETWEEN_FITS = 0.1
_SAME_FEATURE = 1 - 1e-4
_SECOND_FORM = 5.0
"""The gain, in nats, that another form of a product already chosen must bring."""
_DISPERSION_PRIOR = 10.0
"""Added to both sums of the dispersion, which is noise when few rows are in doubt."""
_REDUNDANT = -1e6


def select_forward(
    table: FeatureTable, log_priors: Mapping[LeafSet, float], count: int, deadline: float = math.inf
) -> list[ProductForm]:
    """Up to `count` features among all forms of the given products, best first.

    A feature's merit is its log prior plus its gain in a logistic log likelihood, by the score
    test. So the data decide where they can, and the prior decides where they cannot.
    """
    rows = capped_rows(table.labels, _MOST_ROWS)
    candidates = _Candidates(table, rows, log_priors)
    model = _Logistic(table.labels[rows])
    chosen: list[ProductForm] = []
    while len(chosen) < count:
        is_late = time.monotonic() >= deadline
        n_new = count if is_late else 1 + int(_GROWTH_BETWEEN_FITS * len(chosen))
        features, priors = candidates.shortlist(model, set(chosen), _SHORTLIST + n_new)
        if not features:
            break
        values = candidates.standardised(features)
        picks = model.best_additions(values, priors, min(n_new, count - len(chosen)))
        chosen += [features[pick] for pick in picks]
        if len(chosen) < count:
            model.add(values[picks])
    return chosen


class _Logistic:
    """A penalised logistic regression that grows."""

    def __init__(self, labels: Ints) -> None:
        from sklearn.linear_model import LogisticRegression  # Slow to import.

        self._labels = np.unique(labels, return_inverse=True)[1]
        self._targets = np.eye(self._labels.max() + 1)[self._labels]
        self._model: Any = LogisticRegression(warm_start=True, tol=3e-4)
        # scikit-learn 1.10 replaces C by its inverse, alpha.
        strength = {"alpha": PENALTY} if hasattr(self._model, "alpha") else {"C": 1 / PENALTY}
        self._model.set_params(**strength)
        self._design = np.ones((1, len(labels)), dtype=np.float32)
        self._linearise(np.tile(self._targets.mean(axis=0), (len(labels), 1)))

    def add(self, values: Floats) -> None:
        self._design = np.concatenate([self._design, values])
        if hasattr(self._model, "coef_"):
            self._model.coef_ = np.pad(self._model.coef_, ((0, 0), (0, len(values))))
        inputs = np.ascontiguousarray(self._design[1:].T)
        # A rough fit serves, and the next one starts from it.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self._linearise(self._model.fit(inputs, self._labels).predict_proba(inputs))

    def best_additions(self, values: Floats, log_priors: Floats, count: int) -> list[int]:
        """Rows of `values`, each chosen given the design and the rows chosen before it."""
        weighted = values * self.curvatures
        information = (self._design * self.curvatures) @ self._design.T
        ridge = PENALTY * np.eye(len(information))
        ridge[0, 0] = 1e-6
        root = np.linalg.cholesky(information + ridge)
        explained = solve_triangular(root, self._design @ weighted.T, lower=True)
        remaining = weighted @ values.T - explained.T @ explained + PENALTY * np.eye(len(values))
        slopes = (values @ self.residuals.T).astype(np.float64)

        n_rows = values.shape[1]
        is_copy = np.abs(self._design @ values.T).max(axis=0) > _SAME_FEATURE * n_rows
        log_priors = log_priors + _REDUNDANT * (is_copy | ~values.any(axis=1))
        picks: list[int] = []
        for _ in range(min(count, len(values))):
            spreads = np.maximum(remaining.diagonal(), PENALTY)
            pick = int(np.argmax(np.square(slopes).sum(axis=1) / (2 * spreads) + log_priors))
            picks.append(pick)
            shares = remaining[pick] / spreads[pick]
            slopes -= np.outer(shares, slopes[pick])
            remaining -= np.outer(shares, remaining[pick])
            log_priors += _REDUNDANT * (np.abs(values @ values[pick]) > _SAME_FEATURE * n_rows)
            log_priors[pick] = -np.inf
        return picks

    def _linearise(self, probabilities: Floats) -> None:
        """Residuals, shape (n_classes − 1, n_rows), and one curvature a row for all classes."""
        n_classes = probabilities.shape[1]
        contrasts = np.linalg.svd(np.eye(n_classes) - 1 / n_classes)[0][:, :-1]
        self.residuals = ((self._targets - probabilities) @ contrasts).T.astype(
            np.float32, order="C"
        )
        curvatures = (probabilities * (1 - probabilities)).sum(axis=1) / (n_classes - 1)
        self.curvatures = np.maximum(curvatures, 1e-4).astype(np.float32)
        # Once many rows are fitted well, noise gains less than the likelihood supposes.
        observed = float(np.square(self.residuals).sum()) / (n_classes - 1)
        expected = float(curvatures.sum())
        self.dispersion = min(1.0, (observed + _DISPERSION_PRIOR) / (expected + _DISPERSION_PRIOR))


class _Candidates:
    """Every form of every product, scored from sums over the cells of its discrete leaves."""

    def __init__(self, table: FeatureTable, rows: Ints, log_priors: Mapping[LeafSet, float]):
        used = sorted({column for columns in log_priors for column in columns})
        self._places = {column: place for place, column in enumerate(used)}
        self._codes = table.columns[np.ix_(np.array(used), rows)]
        kinds = {column: kind_of(table, column) for column in used}
        by_kinds: dict[tuple[Kind, ...], list[LeafSet]] = defaultdict(list)
        for columns in log_priors:
            is_shaped = 1 < len(columns) <= MOST_SHAPED_LEAVES
            by_kinds[tuple(kinds[c] if is_shaped else Kind.REAL for c in columns)].append(columns)
        self._groups = [
            (
                signature,
                products,
                np.array([[self._places[column] for column in columns] for columns in products]),
                np.array([log_priors[columns] for columns in products]),
            )
            for signature, products in by_kinds.items()
        ]

    def shortlist(
        self, model: _Logistic, taken: set[ProductForm], count: int
    ) -> tuple[list[ProductForm], Floats]:
        """The features that gain most if overlap with the design is ignored, with log priors."""
        found, used = [], {feature.columns for feature in taken}
        total = model.curvatures.sum(dtype=np.float64)
        for signature, products, leaves, log_priors in self._groups:
            forms, cells = forms_of(signature)
            is_discrete = np.array([kind is not Kind.REAL for kind in signature])
            sums = cell_sums(self._codes, leaves, is_discrete, model.curvatures, model.residuals)
            squares = sums[:, 0] @ np.square(cells).T
            spreads = squares - np.square(sums[:, 1] @ cells.T) / total
            gains = sum(np.square(sums[:, c] @ cells.T) for c in range(2, sums.shape[1]))
            is_used = np.array([columns in used for columns in products])
            priors = model.dispersion * (log_priors - math.log(len(forms)) - _SECOND_FORM * is_used)
            merits = gains / (2 * np.maximum(spreads, 0) + 1e-3 * squares + 1) + priors[:, None]
            best_forms = np.argsort(-merits, axis=1, kind="stable")[:, :_FORMS_PER_PRODUCT]
            best = np.take_along_axis(merits, best_forms, axis=1)
            for place in np.argsort(-best.ravel(), kind="stable")[: count + len(taken)].tolist():
                row, rank = divmod(place, best.shape[1])
                feature = ProductForm(products[row], forms[best_forms[row, rank]])
                if feature not in taken:
                    found.append((float(best[row, rank]), feature, float(priors[row])))
        found = sorted(found, key=lambda entry: -entry[0])[:count]
        return [feature for _, feature, _ in found], np.array([prior for *_, prior in found])

    def standardised(self, features: list[ProductForm]) -> Floats:
        """Shape (n_features, n_rows). A constant feature becomes 0."""
        values = np.array([f.values(lambda c: self._codes[self._places[c]]) for f in features])
        return standardised(values)


@kernel
def cell_sums(
    codes: Floats, leaves: Ints, is_discrete: Bools, curvatures: Floats, residuals: Floats
) -> Floats:
    """Σ w·v², Σ w·v and each Σ r·v over the rows of a cell: (n_products, 2 + len(r), n_cells).

    The cell is given by a product's discrete leaves, and v is the product of the others.
    """
    n_rows, n_cells = codes.shape[1], 3 ** is_discrete.sum()
    sums = np.zeros((len(leaves), 2 + len(residuals), n_cells))
    cells, values = np.empty(n_rows, dtype=np.uint32), np.empty(n_rows, dtype=np.float32)
    weighted = np.empty(n_rows, dtype=np.float32)
    for number in range(len(leaves)):
        cells[:], values[:] = 0, 1
        for place in range(len(is_discrete)):
            column = codes[leaves[number, place]]
            if is_discrete[place]:
                for row in range(n_rows):
                    cells[row] = 3 * cells[row] + np.int32(column[row] + 1)
            else:
                for row in range(n_rows):
                    values[row] *= column[row]
        for row in range(n_rows):
            weighted[row] = curvatures[row] * values[row]
        _add_by_cell(curvatures, values, cells, sums[number, 1])
        if is_discrete.all():
            sums[number, 0] = sums[number, 1]
        else:
            _add_by_cell(weighted, values, cells, sums[number, 0])
        for contrast in range(len(residuals)):
            _add_by_cell(residuals[contrast], values, cells, sums[number, 2 + contrast])
    return sums


@kernel
def _add_by_cell(first: Floats, second: Floats, cells: Ints, sums: Floats) -> None:
    if len(sums) == 1:
        total = np.float32(0)
        for row in range(len(cells)):
            total += first[row] * second[row]
        sums[0] = total
    else:
        for row in range(len(cells)):
            sums[cells[row]] += first[row] * second[row]
