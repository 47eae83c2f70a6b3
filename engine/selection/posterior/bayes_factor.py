"""A p-value from the chains' own model, which allows for weights, exposure, groups and time.

If the columns say nothing, the Bayes factor of all forests against the empty one has a mean of 1.
So its inverse is a p-value, by Markov's inequality. Any one forest gives a part of that factor.
"""

import math

import numpy as np

from jumpforest.engine.forest.chain.events import ChainState
from jumpforest.engine.forest.evidence.models.base import NO_SLOTS
from jumpforest.engine.forest.evidence.objective import EvidenceObjective
from jumpforest.engine.forest.features.trees import Forest
from jumpforest.engine.forest.screening.screen import Screen
from jumpforest.engine.selection.posterior.draws import Posterior

_N_FORESTS = 4


def bayes_p(posterior: Posterior, screen: Screen) -> float:
    settings, draws = posterior.settings, posterior.draws
    # Needless trees lower a forest's part, so the smallest forests have the largest.
    held = sorted((state for state in draws if state.trees), key=lambda state: len(state.trees))
    if not held or not settings.use_data:
        return 1.0
    objective = EvidenceObjective(settings, screen, posterior.dataset)
    prior_odds = 1 / objective.prior.sizes.probabilities[0] - 1
    best = max(_log_odds(objective, state) for state in held[:_N_FORESTS])
    # A forest's noise was drawn to suit it, so the share of empty draws may say otherwise.
    against = max(math.exp(min(-best, 700)), (len(draws) - len(held)) / len(held))
    return min(1.0, float(prior_odds * against))


def _log_odds(objective: EvidenceObjective, state: ChainState) -> float:
    """The posterior odds of a state's forest against the empty one."""
    forest, model = Forest(objective.restore(state.trees, state.latent)), objective.model
    objective.begin_step(forest, state.weights, state.n_steps, np.random.default_rng(0))
    fit, values = objective.fit, objective.design.values
    none = np.zeros((model.n_responses, 1))
    empty = model.refitted(values, fit, fit.slots[:1], NO_SLOTS.astype(float), fit.scale, none)
    empty.mode = None
    gain = model.log_evidence(fit) - model.log_evidence(model.exact(values, empty))
    return gain + objective.prior.change([], [], forest.trees)[0]
