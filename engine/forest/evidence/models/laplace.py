"""Laplace's approximation to the evidence, for classes, counts, amounts and a user's likelihood."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import entr

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.evidence.models import intercepts, linear, modes, variances
from jumpforest.engine.forest.evidence.models.base import NO_SLOTS, EvidenceModel, Expansion, Fit
from jumpforest.engine.forest.evidence.models.row_likelihood import RowLikelihood
from jumpforest.engine.forest.evidence.rules.vocabulary import Vocabulary
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.tables.dataset import Dataset

_NO_MODE = 20 * modes.TOLERANCE
_DISPERSION_SPREAD = 3.0
"""The standard deviation of its logarithm's normal prior, which is centred on 0."""


class LaplaceModel(EvidenceModel):
    """More than two classes are each set against the rest, on the same forest.

    K such regressions hold the information of K − 1, so their joint evidence is raised to the
    power (K − 1)/K.
    """

    is_quadratic, largest_scale = False, 300.0

    def __init__(self, dataset: Dataset, vocabulary: Vocabulary, settings: Settings) -> None:
        super().__init__(dataset, vocabulary, settings)
        target = self.target.of_rows(vocabulary.order)
        self.typical_scale, self._rows = target.typical_scale, None
        signs: Floats = np.ones((1, len(target.y)))
        if target.class_names:
            present = np.unique(target.y)
            target = replace(
                target, y=np.searchsorted(present, target.y), class_names=tuple(map(str, present))
            )
            signs = 2 * target.responses() - 1
            self.n_responses, self.share = len(signs), (len(present) - 1) / len(signs)
            shares = (signs > 0) @ self.row_weights / self.n_rows
            self._null_loss = self.n_rows * float(entr(shares).sum() + entr(1 - shares).sum())
        if self.intercepts or not target.class_names:
            self._rows = RowLikelihood(target, self.row_weights, self.intercepts)
            self.handle = self._rows.handle
        self.signs = (signs * self.row_weights).astype(np.float32)
        self._scored_signs = np.ascontiguousarray(self.signs[:, : self.n_scored])
        self._is_tall = self.n_scored < len(target.y)

    def start(
        self,
        values: Floats,
        slots: Ints,
        weights: Floats,
        latent: dict[str, Any],
        rng: np.random.Generator,
    ) -> Fit:
        self._variances = {name: latent.get(name, 1.0) for name in self._variance_names()}
        self._use(self._variances)
        origin = latent.get("coefficients", np.zeros((len(self.signs), len(slots))))
        fit = self._expanded(values, slots, weights, latent["scale"], origin)
        distance = linear.squared_distance(fit.roots, fit.coefficients, origin)
        if distance > _NO_MODE * len(self.signs):  # As at the first step, or after new settings.
            fit.mode = None
            fit = self.exact(values, fit)
        for name in self._variances:
            fit = self._draw_variance(name, values, fit, rng)
        return fit

    def finish(self, values: Floats, fit: Fit, rng: np.random.Generator) -> dict[str, Any]:
        """The mode, and the shifts from it to a draw of the coefficients."""
        shifts = rng.standard_normal(fit.coefficients.shape)
        for root, shift in zip(fit.roots, shifts, strict=True):
            linear.back_substitute(root, shift)
        return {"coefficients": fit.expansion.origin, "shifts": shifts} | self._variances

    def refitted(
        self, values: Floats, fit: Fit, slots: Ints, weights: Floats, scale: float, origin: Floats
    ) -> Fit:
        return self._expanded(values, slots, weights, scale, origin)

    def log_evidence(self, fit: Fit) -> float:
        return self.share * (fit.expansion.height + fit.gain - fit.occam)

    def residuals(self, values: Floats, fit: Fit) -> Floats:
        if fit.rows is None and self._is_tall:  # The scored rows are fitted on their own.
            roots = np.tril(fit.roots) * math.sqrt(self.n_scored / len(self.row_weights))
            fit.rows = self._find_mode(values, fit, self._scored_signs, roots)[1]
        elif fit.rows is None:
            fit.mode, fit.rows = self._find_mode(values, fit, self.signs, fit.roots)
        return fit.rows

    def exact(self, values: Floats, fit: Fit) -> Fit:
        """The fit on an expansion about its own mode."""
        mode = fit.mode
        for _ in range(modes.MOST_EXPANSIONS):
            if mode is None:
                mode = self._find_mode(values, fit, self.signs, fit.roots)[0]
            fit = self._expanded(values, fit.slots, fit.weights, fit.scale, mode)
            # An old Hessian can make the search stop early, which the new one shows.
            distance = linear.squared_distance(fit.roots, fit.coefficients, mode)
            if not distance > 10 * modes.TOLERANCE * len(self.signs):
                break
            mode = None
        return fit

    def unexplained_share(self, fit: Fit) -> float:
        """For a count or an amount, one less the pseudo-R² of Cox and Snell."""
        height = fit.expansion.height + fit.gain
        if self.target.class_names:
            return -height / self._null_loss
        values, weights = np.ones((1, len(self.row_weights)), np.float32), np.zeros(0)
        null = self._expanded(values, fit.slots[:1], weights, fit.scale, np.zeros((1, 1)))
        return math.exp(min(2 * (null.expansion.height + null.gain - height) / self.n_rows, 0))

    def _variance_names(self) -> list[str]:
        names = ["dispersion"] if self.target.has_dispersion else []
        return [*names, "group_variance"] if self.intercepts else names

    def _use(self, chosen: dict[str, float]) -> None:
        if self._rows:
            self._rows.target = replace(self._rows.target, dispersion=chosen.get("dispersion", 1.0))
            self._rows.begin(chosen.get("group_variance", 1.0))

    def _draw_variance(self, name: str, values: Floats, fit: Fit, rng: np.random.Generator) -> Fit:
        """A Metropolis step of one variance, with coefficients and intercepts integrated out."""
        start = math.log(self._variances[name])
        fits = {start: fit}

        def evaluate(at: float) -> tuple[float, variances.Guide]:
            if at not in fits:
                self._use(self._variances | {name: math.exp(at)})
                other = self._expanded(
                    values, fit.slots, fit.weights, fit.scale, fit.expansion.origin
                )
                other.mode = None
                fits[at] = self.exact(values, other)
            guide = self._dispersion_guide if name == "dispersion" else self._group_guide
            constant, height = guide(values, fits[at])
            return self.log_evidence(fits[at]) + constant, height

        end = variances.step(start, evaluate, rng)
        if end != start:
            self._variances[name] = math.exp(end)
        self._use(self._variances)
        fit = fits[end]
        return self._expanded(values, fit.slots, fit.weights, fit.scale, fit.expansion.origin)

    def _dispersion_guide(self, values: Floats, fit: Fit) -> tuple[float, variances.Guide]:
        """What the log posterior has beside the log evidence, and a guide that keeps the scores."""
        assert self._rows
        target, weights = self._rows.target, self.row_weights
        scores = np.empty(len(weights), np.float32)
        linear.predict(values, fit.slots, fit.expansion.origin[0], scores)
        full = self._rows.full_scores(0, scores)
        n_fitted, rows = float(len(fit.slots)), fit.expansion.rows[0]
        if self.intercepts:
            n_fitted += self.intercepts.totals(rows[1]) @ rows[linear.PIVOT, : len(self.intercepts)]

        def constant(at: float) -> float:
            normalisers = replace(target, dispersion=math.exp(at)).log_normalisers()
            return float(weights @ normalisers) - (at / _DISPERSION_SPREAD) ** 2 / 2

        def height(at: float) -> float:
            losses, _, curvatures = replace(target, dispersion=math.exp(at)).loss_terms(
                target.y, full
            )
            occam = n_fitted * math.log(weights @ curvatures) / 2
            return constant(at) - float(weights @ losses) - occam

        return constant(math.log(target.dispersion)), height

    def _group_guide(self, values: Floats, fit: Fit) -> tuple[float, variances.Guide]:
        assert self._rows
        assert self.intercepts
        groups, variance = self.intercepts, self._rows.group_variance
        totals = [groups.totals(own[1]) for own in fit.expansion.rows]
        pairs = zip(self._rows.modes, totals, strict=True)
        slopes = [modes * own + groups.pull(modes, variance) for modes, own in pairs]

        def height(at: float) -> float:
            total = intercepts.log_prior(at)
            for own, curvatures in zip(slopes, totals, strict=True):
                modes, occam = groups.solve(own, curvatures, math.exp(at))
                total += self.share * (float(own @ modes) / 2 - occam)
            return total

        return intercepts.log_prior(math.log(variance)), height

    def _expanded(
        self, values: Floats, slots: Ints, weights: Floats, scale: float, origin: Floats
    ) -> Fit:
        rows, height = modes.expand(
            values, slots, self.signs, self.handle, self.n_row_parts, origin
        )
        moments = linear.all_moments(values, slots, rows)
        fit = Fit(values, Expansion(rows, origin, height), moments, slots, NO_SLOTS, weights, scale)
        fit.mode, fit.rows = origin, None if self._is_tall else rows
        return fit

    def _find_mode(
        self, values: Floats, fit: Fit, signs: Floats, roots: Floats
    ) -> tuple[Floats, Floats]:
        likelihood, prior = (signs, self.handle, self.n_row_parts), fit.prior_variances
        return modes.find_mode(values, fit.slots, *likelihood, prior, roots, fit.coefficients)
