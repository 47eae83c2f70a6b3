"""What decided one proposal."""

import math
from collections.abc import Mapping

from jumpforest.engine.phrases import figure

_ROUNDING = 1e-9


def main_terms(terms: Mapping[str, float]) -> tuple[str, str]:
    """The term most in its favour, and that most against it. Empty where there is none."""
    ordered = sorted(terms, key=terms.__getitem__)
    helping = [name for name in ordered if terms[name] > _ROUNDING]
    hindering = [name for name in ordered if terms[name] < -_ROUNDING]
    return "".join(helping[-1:]), "".join(hindering[:1])


def chance_in_words(log_ratio: float) -> str:
    """Its chance of being accepted."""
    chance = math.exp(min(log_ratio, 0))
    if log_ratio >= -_ROUNDING:
        return "as a ratio of 1 or more always is"
    if chance > 0.99:
        return "at a chance of over 99%"
    if chance < 0.001:
        return "at a chance of under 1 in 1,000"
    return f"at a chance of {figure(100 * chance, 2)}%"
