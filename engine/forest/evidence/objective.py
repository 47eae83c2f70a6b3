"""The energy E(F, P) = −log evidence. At T = 1 the chain samples a posterior, exactly."""

import math
from collections.abc import Sequence
from itertools import islice, product
from typing import Any

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.errors import DataError
from jumpforest.engine.forest.evidence import diffusion
from jumpforest.engine.forest.evidence.design import CONSTANT, TOO_FEW_ROWS, Design
from jumpforest.engine.forest.evidence.models.base import NO_SLOTS, EvidenceModel, Fit
from jumpforest.engine.forest.evidence.models.laplace import LaplaceModel
from jumpforest.engine.forest.evidence.models.normal import LinearModel
from jumpforest.engine.forest.evidence.rules import scoring
from jumpforest.engine.forest.evidence.rules.base_proposal import BaseProposal
from jumpforest.engine.forest.evidence.rules.prior import RulePrior
from jumpforest.engine.forest.evidence.rules.vocabulary import Codes, vocabulary_of
from jumpforest.engine.forest.features.trees import Forest, Tree
from jumpforest.engine.forest.objectives.base import (
    Change,
    DecidedBy,
    Diffusion,
    EnergyTerm,
    Objective,
)
from jumpforest.engine.forest.screening.screen import Screen
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.tables.dataset import Dataset

_FIRST_POWER = 0.03
"""Of the evidence, at the start of the warm-up. Only the strongest features are then accepted."""
_NO_POWER = 1e-12
"""The diffusion divides by the power, so it cannot be 0."""
_SLACK = 2.0
"""A proposal goes on to the exact test if the quadratic one fails it by less than this."""
_MOST_STARTS = 81
_NEARLY = 0.01
"""So that σ = 1.41 counts as √2."""
_NO_SUBSETS = np.zeros((0, 0), dtype=np.int64)


class EvidenceObjective(Objective):
    """Within a step it holds the exact fit of the chain's state, which moves may ask about."""

    prior: RulePrior
    _last_weights: Floats | None
    _last_fit: Fit

    def __init__(self, settings: Settings, screen: Screen, dataset: Dataset) -> None:
        super().__init__(settings, screen)
        self._X = dataset.X
        self.vocabulary = vocabulary = vocabulary_of(dataset, settings)
        self.prior = RulePrior(settings, vocabulary)
        model = LinearModel if dataset.target.is_quadratic else LaplaceModel
        self.model: EvidenceModel = model(dataset, vocabulary, settings)
        self.base_proposal = vocabulary.shared(
            (BaseProposal, settings.screen_interactions),
            lambda: BaseProposal(vocabulary, screen if settings.screen_interactions else None),
        )
        self.design = Design(vocabulary)
        self.latent = {"scale": self.model.typical_scale}
        self._scoring = (*vocabulary.definitions, vocabulary.masks, vocabulary.terms)

    def first_trees(self) -> list[Tree]:
        return []

    def restore(self, trees: tuple[Tree, ...], latent: dict[str, Any]) -> tuple[Tree, ...]:
        codes_of, snapped = self.vocabulary.codes_of, self.vocabulary.snapped
        # In a state of format 2, a threshold may be another number between the same two values.
        coded = [codes_of(tree) or codes_of(snapped(tree, self._X)) for tree in trees]
        if not all(coded):
            raise DataError("The state holds a tree that this data set does not give.")
        trees = tuple(map(self.vocabulary.tree, coded))
        return super().restore(trees, {"scale": self.model.typical_scale} | latent)

    def within_prior(self, forest: Forest, weights: Floats) -> tuple[Forest, Floats]:
        large = [p for p, tree in enumerate(forest.trees) if tree.size > self.prior.max_leaves]
        if not large:
            return forest, weights
        places, latent = np.add(large, 1), self.latent
        kept = {
            n: np.delete(latent[n], places, 1) for n in ("coefficients", "shifts") if n in latent
        }
        self.latent, weights = latent | kept, np.delete(weights, large)
        return forest.without(large), weights / weights.sum()

    def begin_step(
        self, forest: Forest, weights: Floats, n_steps: int, rng: np.random.Generator
    ) -> None:
        settings = self.settings
        steps_left = max(settings.warm_up_steps - n_steps, 0)
        warm_up = _FIRST_POWER ** (steps_left / max(settings.warm_up_steps, 1))
        self.power = warm_up / (settings.temperature or 1.0) if settings.use_data else _NO_POWER
        """Of the evidence in the chain's law: 1/T, and less during the warm-up."""
        self.model.is_warming_up = steps_left > 0
        # The draws of the noise's law are exact only when the evidence has its full power.
        self.model.is_tempered = not math.isclose(self.power, 1, rel_tol=_NEARLY)
        self._trees = forest.trees
        slots = np.append(0, self.design.slots(forest.trees))
        coefficients = self.latent.get("coefficients")
        if CONSTANT in slots or not (weights > 0).all():
            raise DataError(
                "The state holds a tree of too few rows, or a weight that is not positive."
            )
        if coefficients is not None and coefficients.shape != (self.model.n_responses, len(slots)):
            raise DataError("The state's coefficients do not match its trees.")
        self._hold(self.model.start(self.design.values, slots, weights, self.latent, rng))

    def diffuse(
        self, forest: Forest, weights: Floats, step_size: float, rng: np.random.Generator
    ) -> Diffusion:
        model, values, fit = self.model, self.design.values, self.fit
        is_greedy = self.settings.temperature == 0
        end, drifted = diffusion.step(model, fit, values, step_size, self.power, is_greedy, rng)
        self._hold(end)
        self._undiffused = fit
        loss = np.array([model.unexplained_share(end)])
        after = end.weights
        parts = drifted - weights, after - drifted, None, after
        return Diffusion(forest, weights, _NO_SUBSETS, loss, *parts, accepted=end is not fit)

    def undo_diffusion(self) -> None:
        self._hold(self._undiffused)

    def end_step(self, rng: np.random.Generator) -> None:
        self.latent = {"scale": self.fit.scale} | self.model.finish(
            self.design.values, self.fit, rng
        )

    def take_up(
        self, trees: Sequence[Tree], slots: Ints, weights: Floats, scale: float, origin: Floats
    ) -> None:
        """Hold the state that a sweep has reached, whose features are in `slots` already."""
        self.design.assign(trees, slots[1:])
        self._hold(self.model.refitted(self.design.values, self.fit, slots, weights, scale, origin))

    def fit_of(self, added: tuple[Tree, ...], weights: Floats) -> Fit | None:
        """The fit of a `Change` from the present state. None if it adds a tree of too few rows."""
        if weights is self._last_weights:  # A move has asked about it already.
            return self._last_fit
        slots = [self.design.slot(tree) for tree in added]
        if CONSTANT in slots:
            return None
        new = np.array(slots) if slots else NO_SLOTS
        fit = self.fit.changed(self.design.values, new, weights, self.fit.scale)
        self._last_weights, self._last_fit = weights, fit
        return fit

    def best_tree(self, columns: Sequence[int], weights: Floats) -> Tree | None:
        """The rule on these columns that would add most, found by changing one leaf at a time."""
        vocabulary = self.vocabulary
        choices = [
            [n for leaf, n in vocabulary.typical_codes.items() if leaf.column == c] for c in columns
        ]
        if len(columns) > self.prior.max_leaves or not all(choices):
            return None

        def log_posterior(chosen: Codes) -> float:
            if not vocabulary.can_multiply(codes := tuple(sorted(chosen))):
                return -math.inf
            self.design.keep_only((*self._trees, tree := vocabulary.tree(codes)))
            fit = None if tree in self._trees else self.fit_of((tree,), weights.copy())
            if fit is None:
                return -math.inf
            return self.model.log_evidence(fit) + self.prior.log_probability(codes)

        found = []
        for start in islice(product(*({own[0], own[1], own[-1]} for own in choices)), _MOST_STARTS):
            for place in [*range(len(start))] * 2:
                trials = ((*start[:place], code, *start[place + 1 :]) for code in choices[place])
                start = max(trials, key=log_posterior)
            found.append(start)
        best = max(found, key=log_posterior)
        return vocabulary.tree(tuple(sorted(best))) if log_posterior(best) > -math.inf else None

    def draw_cell(
        self, fit: Fit, base: Codes, uniform: float, asked: int, *, or_none: bool = False
    ) -> tuple[int, float, float]:
        """Draw a cell by what base·leaf would add to `fit`, for the cell's typical leaf.

        It comes with its probability, and that of the cell `asked`. See `scoring.draw_leaf`.
        """
        log_sizes = self.prior.log_sizes
        return scoring.draw_leaf(
            np.array(base) if base else NO_SLOTS,
            self.model.residuals(self.design.values, fit),
            self.vocabulary.n_scored,
            self.power * self.model.share,
            log_sizes[len(base) + 1],
            log_sizes[len(base)] if or_none else -math.inf,
            uniform,
            asked,
            *self._scoring,
        )

    def energy_term(
        self,
        forest: Forest,
        weights: Floats,
        change: Change,
        margin: float,
        log_uniform: float,
        rng: np.random.Generator,
    ) -> EnergyTerm:
        """Unless the noise is normal, by delayed acceptance: a quadratic test comes first.

        Passing the first test is then part of the proposal, so the chance that the reverse would
        pass it enters the ratio, as a penalty. The law stays exact (Christen and Fox, 2005).
        """
        self.design.keep_only((*forest.trees, *change.added))
        model, power = self.model, self.power
        fit = self.fit_of(change.added, change.weights)
        if fit is None or not math.isfinite(gain := model.log_evidence(fit) - self._log_evidence):
            return EnergyTerm(DecidedBy.IMPOSSIBLE, obstacle=TOO_FEW_ROWS)
        self._proposed = fit
        if model.is_quadratic:
            return EnergyTerm(DecidedBy.EXACT, power * gain)
        if power * gain + margin + _SLACK < 0:
            return EnergyTerm(DecidedBy.SCREENED, power * gain)

        values = self.design.values
        self._proposed = fit = model.exact(values, fit)
        log_evidence = model.log_evidence(fit)
        if not math.isfinite(value := power * (log_evidence - self._log_evidence)):
            return EnergyTerm(DecidedBy.IMPOSSIBLE, obstacle="its fit is too close to singular")
        if value + margin <= 0:
            return EnergyTerm(DecidedBy.EXACT, value)
        removed = list(change.removed)
        earlier = np.concatenate([np.delete(weights, removed), [0] * len(change.added)])
        earlier = np.append(earlier, weights[removed])
        back = fit.changed(values, self.fit.slots[1:][removed], earlier, fit.scale)
        reverse = power * (model.log_evidence(back) - log_evidence) - (margin + log_uniform)
        return EnergyTerm(DecidedBy.EXACT, value, penalty=max(0.0, -(reverse + _SLACK)))

    def accept(self) -> None:
        self._hold(self._proposed)

    def _hold(self, fit: Fit) -> None:
        self.fit, self._log_evidence = fit, self.model.log_evidence(fit)
        self._last_weights = None
