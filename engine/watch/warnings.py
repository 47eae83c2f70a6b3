"""Signs that a chain is not working, each with the setting that would mend it."""

from collections.abc import Sequence
from typing import NamedTuple

from jumpforest.engine.chain.settings import Settings
from jumpforest.engine.watch.moments import Moment
from jumpforest.engine.watch.summary import Summary

_ODDS = {"bud": "p_b", "cut": "p_c", "suppression": "p_s", "rebirth": "p_r"}


class ChainWarning(NamedTuple):
    fault: str
    text: str


def find_warnings(
    settings: Settings, window: Sequence[Moment], summary: Summary
) -> list[ChainWarning]:
    warnings = [
        ChainWarning(
            "irreversible",
            f"No {move} can be accepted while its reverse is off. Raise {_ODDS[reverse]}.",
        )
        for move, reverse in settings.blocked_moves()
    ]
    if window[-1].shortened:
        text = (
            f"Steps are shortened to α = {window[-1].step_size:.2g}, or the noise would flatten "
            f"the weights of {len(window[-1].trees):,} trees. A lower σ allows longer steps."
        )
        warnings.append(ChainWarning("shortened", text))
    return warnings
