"""Whether several chains agree, judged from their record."""

from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd

from jumpforest.engine.runs.frames import RunRecord
from jumpforest.engine.runs.layout import ACCEPTED, PROPOSED, UNRESOLVED
from jumpforest.engine.runs.quantities import LARGEST_RHAT, LEAST_ESS, Quantity
from jumpforest.engine.runs.record import ChainRecord, ragged_places

N_FEATURES = 8

_LEAST_AGREEMENT = 0.5


class Diagnosis:
    """The chains have the same kept steps, and the first half of those is their warm-up."""

    advice = "Run longer"

    def __init__(self, record: RunRecord) -> None:
        chains, layout = record.chains, record.chains[0].layout
        self.record, self.steps = record, chains[0].kept
        self.warm_up = warm_up = int(self.steps[len(self.steps) // 2 - 1])
        weights = [_mean_weights(chain, warm_up) for chain in chains]
        pooled = sum(weights, Counter[object]())
        features = tuple(feature for feature, _ in pooled.most_common(N_FEATURES))
        self.feature_names = [layout.label(feature) for feature in features]
        pairs = combinations(weights, 2)
        self.agreement = float(np.mean([_overlap(*pair) for pair in pairs]))
        """The mean weight that two chains give to the same features, averaged over the pairs."""

        paths = np.array([chain.weights_of(features, 0) for chain in chains])
        self.occupations = np.isfinite(paths[..., self.steps > warm_up]).mean(axis=2)
        measured = [
            Quantity(name, np.array([chain.steps["numbers"][name] for chain in chains]))
            for name in layout.numbers.names or ()
        ]
        self.tracked = measured[1:]
        self.quantities = [
            *measured[:1],
            Quantity("|F|", np.array([chain.steps["k"] for chain in chains], dtype=float)),
            *(
                Quantity(f"P({name})", np.nan_to_num(paths[:, place]))
                for place, name in enumerate(self.feature_names)
            ),
            *self.tracked,
        ]

        self.moves = [move.label for move in layout.moves]
        counts = np.array([chain.counts(warm_up) for chain in chains])
        self.proposed, accepted = counts[:, PROPOSED], counts[:, ACCEPTED]
        self.acceptance = accepted / np.where(self.proposed > 0, self.proposed, np.nan)
        self.unresolved = counts[:, UNRESOLVED].sum(axis=1) / accepted.sum(axis=1).clip(1)
        """For each chain, the share of its accepted jumps whose ratio was still uncertain."""

    @property
    def unexplored(self) -> str:
        """Why the chains have seen too little for R-hat or an ESS to mean anything, if so."""
        if all(quantity.is_constant for quantity in self.quantities):
            return "the chains never moved"
        return ""

    @property
    def converged(self) -> bool:
        is_flagged = any(q.has_high_rhat or q.has_low_ess for q in self.quantities)
        return not (is_flagged or self.unexplored) and self.agreement >= _LEAST_AGREEMENT

    @property
    def worst(self) -> Quantity:
        """That with the highest R-hat if any is high, or else with the fewest effective draws."""
        varying = [q for q in self.quantities if not q.is_constant] or self.quantities
        return max(varying, key=lambda q: (q.rhat if q.has_high_rhat else 0, -np.nan_to_num(q.ess)))

    @property
    def verdict(self) -> str:
        if self.unexplored:
            return f"Not converged: {self.unexplored}."
        if self.converged:
            return (
                f"No sign of trouble: every R-hat is at most {LARGEST_RHAT}, and every ESS at "
                f"least {LEAST_ESS}. Chains can still all miss the same thing."
            )
        n_apart = sum(quantity.has_high_rhat for quantity in self.quantities)
        n_few = sum(quantity.has_low_ess for quantity in self.quantities)
        return (
            f"Not converged: of {len(self.quantities)} quantities, {n_apart} have an R-hat above "
            f"{LARGEST_RHAT} and {n_few} an ESS below {LEAST_ESS}. The chains share "
            f"{self.agreement:.0%} of their weight, and the worst is {self.worst.name}. "
            f"{self.advice}."
        )

    @property
    def table(self) -> pd.DataFrame:
        rows = [(q.name, q.kept.mean(), q.rhat, q.ess, q.is_stuck) for q in self.quantities]
        return pd.DataFrame(rows, columns=["quantity", "mean", "rhat", "ess", "stuck"])

    def __repr__(self) -> str:
        return f"{self.verdict}\n{self.table.round(3).to_string(index=False)}"


def _mean_weights(chain: ChainRecord, after: int) -> Counter[object]:
    rows = np.flatnonzero(chain.kept > after)
    own = chain.components[ragged_places(chain.steps["end"], rows)[0]]
    if not chain.identities:
        return Counter()
    totals = np.bincount(own["identity"], own["weight"], len(chain.identities)) / len(rows)
    return Counter(dict(zip(chain.identities, totals.tolist(), strict=True)))


def _overlap(first: Counter[object], second: Counter[object]) -> float:
    """The weight that is missing is that of the empty state, on which chains can agree too."""
    return (first & second).total() + 1 - max(first.total(), second.total())
