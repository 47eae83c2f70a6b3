"""What a user's energies add to the log acceptance ratio."""

import math
from collections.abc import Sequence

from jumpforest.engine.errors import PluginError, call_for_number
from jumpforest.engine.forest.plugins.custom import CustomEnergy, State
from jumpforest.engine.forest.plugins.states import describe

_LEAVING_THE_FORBIDDEN = 1e6
"""In place of infinity, from which no other term could be told apart."""


def energy_terms(
    energies: Sequence[CustomEnergy], before: State, after: State
) -> tuple[tuple[str, float], ...]:
    """−ΔU of each energy, by name. It is −∞ into a forbidden state, and 0 between two."""
    terms = []
    for energy in energies:
        old, new = value_of(energy, before), value_of(energy, after)
        temperature = energy.settings.temperature
        if math.inf in (old, new):
            term = 0.0 if old == new else min(old - new, _LEAVING_THE_FORBIDDEN)
        elif energy.tempered:
            term = (old - new) / (temperature or 1.0)
        else:
            term = old - new if temperature else 0.0  # A finite prior vanishes beside E/T.
        terms.append((energy.name, term))
    return tuple(terms)


def value_of(energy: CustomEnergy, state: State) -> float:
    try:
        return call_for_number(energy.name, energy.value, dict(state), infinity=math.inf)
    except PluginError as error:
        error.proposal = f"It was asked about {describe(state, energy.dataset)}."
        raise
