"""The paper's objective weighs plain products. A forward pass picks among all their forms."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from jumpforest.engine.arrays import Bools, Floats, Ints
from jumpforest.engine.compiling.kernels import inner_kernel, kernel
from jumpforest.engine.forest.chain.occupation import LeafSet
from jumpforest.engine.forest.features.forms import (
    MOST_SHAPED_LEAVES,
    Kind,
    ProductForm,
    forms_of,
    kind_of,
)
from jumpforest.engine.forest.features.rows import capped_rows
from jumpforest.engine.forest.features.scores import standardised
from jumpforest.engine.forest.features.table import FeatureTable
from jumpforest.engine.selection.short_list.forward import Offer, select_forward
from jumpforest.engine.tables.targets.base import Target
from jumpforest.engine.tables.targets.regression import Regression, Responses

PENALTY = 10.0
"""On the coefficients of standardised features."""

_MOST_ROWS = 10_000
_SHORTLIST = 150
_FORMS_PER_PRODUCT = 3
_GROWTH = 0.1
"""Of the list, between two fits."""
_SECOND_FORM = 5.0
"""The gain, in nats, that another form of a product already chosen must bring."""
_DISPERSION_PRIOR = 5.0
"""Added to both sums of the dispersion, which is noise when few rows are in doubt."""
_LEAST_CURVATURE = 5e-5


def select_forms(
    table: FeatureTable,
    target: Target,
    log_priors: Mapping[LeafSet, float],
    count: int,
    deadline: float = math.inf,
) -> list[ProductForm]:
    """Up to `count` features among all forms of the given products, best first."""
    rows = capped_rows(table.labels, _MOST_ROWS)
    present, labels = np.unique(table.labels[rows], return_inverse=True)
    target = replace(target, y=labels, class_names=tuple(target.class_names[k] for k in present))
    responses = Responses(target.responses(), np.ones(len(rows)), target, PENALTY)
    offer = _Candidates(table, rows, log_priors).offer
    return select_forward(responses, offer, count, growth=_GROWTH, deadline=deadline)[0]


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

    def offer(self, fit: Regression, chosen: list[ProductForm], n_new: int) -> Offer[ProductForm]:
        """The features that gain most if their overlap with the fit's features is ignored."""
        taken, count = set(chosen), _SHORTLIST + n_new
        found, used = [], {feature.columns for feature in taken}
        residuals = fit.residuals.astype(np.float32)
        # One curvature a row serves all the classes here.
        curvatures = np.maximum(fit.curvatures.mean(axis=0), _LEAST_CURVATURE).astype(np.float32)
        total = curvatures.sum(dtype=np.float64)
        # Once many rows are fitted well, noise gains less than the likelihood supposes.
        observed = np.square(fit.residuals).mean(axis=0).sum()
        dispersion = min(1.0, (observed + _DISPERSION_PRIOR) / (total + _DISPERSION_PRIOR))
        for signature, products, leaves, log_priors in self._groups:
            forms, cells = forms_of(signature)
            is_discrete = np.array([kind is not Kind.REAL for kind in signature])
            sums = cell_sums(self._codes, leaves, is_discrete, curvatures, residuals)
            squares = sums[:, 0] @ np.square(cells).T
            spreads = squares - np.square(sums[:, 1] @ cells.T) / total
            gains = sum(np.square(sums[:, c] @ cells.T) for c in range(2, sums.shape[1]))
            is_used = np.array([columns in used for columns in products])
            priors = dispersion * (log_priors - math.log(len(forms)) - _SECOND_FORM * is_used)
            merits = gains / (2 * np.maximum(spreads, 0) + 1e-3 * squares + 0.5) + priors[:, None]
            best_forms = np.argsort(-merits, axis=1, kind="stable")[:, :_FORMS_PER_PRODUCT]
            best = np.take_along_axis(merits, best_forms, axis=1)
            for place in np.argsort(-best.ravel(), kind="stable")[: count + len(taken)].tolist():
                row, rank = divmod(place, best.shape[1])
                feature = ProductForm(products[row], forms[best_forms[row, rank]])
                if feature not in taken:
                    found.append((float(best[row, rank]), feature, float(priors[row])))
        found = sorted(found, key=lambda entry: -entry[0])[:count]
        features = [feature for _, feature, _ in found]
        values = [f.values(lambda c: self._codes[self._places[c]]) for f in features]
        scaled = standardised(np.reshape(values, (len(features), len(curvatures))))
        return Offer(features, scaled, np.array([prior for *_, prior in found]))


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


@inner_kernel
def _add_by_cell(first: Floats, second: Floats, cells: Ints, sums: Floats) -> None:
    if len(sums) == 1:
        total = np.float32(0)
        for row in range(len(cells)):
            total += first[row] * second[row]
        sums[0] = total
    else:
        for row in range(len(cells)):
            sums[cells[row]] += first[row] * second[row]
