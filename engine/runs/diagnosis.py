"""Whether chains have converged, judged from their record alone."""

import math
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from jumpforest.engine.phrases import counted, figure, listed
from jumpforest.engine.runs import export
from jumpforest.engine.runs.aligned import CATALOGUE_DRAWS, AlignedChains
from jumpforest.engine.runs.quantities import LARGEST_RHAT, LEAST_ESS, Quantity
from jumpforest.engine.runs.ragged import Ragged
from jumpforest.engine.runs.relabelling import relabel
from jumpforest.engine.runs.sizes import round_trips

_LEAST_AGREEMENT = 0.5


class Diagnosis(AlignedChains):
    @property
    def unexplored(self) -> str:
        """Why the chains have seen too little for R-hat or an ESS to mean anything, if so."""
        if all(quantity.is_constant for quantity in self.quantities):
            return "the chains never moved"
        return ""

    @property
    def grade(self) -> str:
        """ "converged", "nearly converged", "not converged", or of one chain "undecided"."""
        is_far_off = any(quantity.is_far_off for quantity in self.quantities)
        if is_far_off or self.unexplored or self.agreement < _LEAST_AGREEMENT:
            return "not converged"
        if len(self.record.chains) == 1:
            return "undecided"
        is_flagged = any(q.has_high_rhat or q.has_low_ess for q in self.quantities)
        return "nearly converged" if is_flagged else "converged"

    @property
    def converged(self) -> bool:
        return self.grade == "converged"

    @property
    def worst(self) -> Quantity:
        """That with the highest R-hat if any is high, or else with the fewest effective draws."""
        varying = [q for q in self.quantities if not q.is_constant] or self.quantities
        return max(varying, key=lambda q: (q.rhat if q.has_high_rhat else 0, -np.nan_to_num(q.ess)))

    @property
    def advice(self) -> str:
        worst = self.worst
        if worst.has_chains_apart:
            return (
                "Each chain mixes by itself, so they sit in different modes, which a longer run "
                "seldom cures. Add tempering, or a move between the modes"
            )
        if worst.is_stuck:
            return "It never moved in some chain. Look for a move that is never accepted"
        least = min(quantity.ess for quantity in self.quantities if quantity.ess > 0)
        advice = f"Run at least {max(2, math.ceil(LEAST_ESS / least))} times as long"
        if self.size.ess <= 2 * least:  # k is among the slowest.
            share = np.mean(np.diff(self.size.kept) != 0)
            changes = f"{self.size.name} changes in {figure(100 * share, 2)}% of the draws"
            return f"{advice}, or propose better jumps: {changes}"
        return advice

    @property
    def verdict(self) -> str:
        if self.unexplored:
            return f"Not converged: {self.unexplored}."
        worst, grade = self.worst, self.grade
        if grade == "converged":
            return (
                f"Converged: all {len(self.quantities)} quantities meet the limits of "
                f"{LARGEST_RHAT} for R-hat and {LEAST_ESS} for the ESS. Chains can still all miss "
                "the same thing, and a wrong sampler converges too."
            )
        ess = "no effective draws" if worst.is_stuck else f"an ESS of {worst.ess:,.0f}"
        rhat = "an infinite R-hat" if worst.rhat > 99 else f"an R-hat of {worst.rhat:.3f}"
        figures = f"{worst.name}, with {rhat} and {ess}"
        if grade == "undecided":
            return (
                f"Undecided: one chain cannot show what it has missed. Its halves agree, and the "
                f"worst quantity is {figures}. Run several chains from different starts."
            )
        shared = ""
        if self.agreement < 1:
            shared = f"the chains share {self.agreement:.0%} of their weight, and "
        return (
            f"{grade.capitalize()}: {shared}the worst quantity is {figures}, where at most "
            f"{LARGEST_RHAT} and at least {LEAST_ESS} are wanted. {self.advice}."
        )

    @property
    def notes(self) -> list[str]:
        """What the verdict rests on, and what it leaves out."""
        chains, name = self.record.chains, self.size.name
        lengths = sorted({chain.last - self._after for chain in chains})
        length = f"{lengths[0]:,}" + (f" to {lengths[-1]:,}" if len(lengths) > 1 else "")
        noun = "walker" if self.record.info.is_ensemble else "chain"
        since = f" since the change at step {self._after:,}" if chains[0].changes else ""
        notes = [
            f"{counted(len(chains), noun)} of {length} draws{since}. "
            f"The first {self._warm_share:.0%} of each is left out as warm-up."
        ]
        if len(self.steps) < lengths[-1]:
            notes.append(f"R-hat and the ESS use {len(self.steps):,} evenly spaced draws of each.")
        if self.record.info.is_ensemble:
            notes.append(
                "Walkers are not independent chains, so the errors follow the whole ensemble. "
                "Compare with a second run to see what all of them may have missed."
            )
        if self.size.is_constant:
            notes.append(f"{name} was always {self.size.kept[0, 0]:.0f}: no other was visited.")
        else:
            low, high, n_trips = round_trips(self._sizes)
            notes.append(f"{name} made {counted(n_trips, 'round trip')} between {low} and {high}.")
        if self._unusable:
            notes.append(f"Not followed, since it is sometimes NaN: {listed(self._unusable)}.")
        return notes

    @property
    def table(self) -> pd.DataFrame:
        rows = [(q.name, q.kept.mean(), q.rhat, q.ess, q.is_stuck) for q in self.quantities]
        return pd.DataFrame(rows, columns=["quantity", "mean", "rhat", "ess", "stuck"])

    @property
    def sizes(self) -> pd.DataFrame:
        """By k, from the least that was visited: its `probability`, `error`, and each chain's."""
        law = self.size_law
        own = {f"chain_{number}": shares for number, shares in enumerate(law.by_chain)}
        frame = pd.DataFrame({"probability": law.probability, "error": law.error} | own)
        return frame.rename_axis("k").iloc[np.flatnonzero(law.probability)[0] :]

    @property
    def transitions(self) -> pd.DataFrame:
        """How often each k, by row, was followed by each k, by column."""
        before = np.concatenate([sizes[:-1] for sizes in self._sizes])
        after = np.concatenate([sizes[1:] for sizes in self._sizes])
        return pd.crosstab(before, after, rownames=["from"], colnames=["to"])

    @cached_property
    def catalogue(self) -> pd.DataFrame:
        """The components that keep coming back: the `probability` of each, and its parameters."""
        if not self.has_places:
            shares = self.occupations.mean(axis=0)
            return pd.DataFrame({"probability": shares, self.layout.noun: self.feature_names})
        most = -(-CATALOGUE_DRAWS // len(self.record.chains))
        entries = relabel(Ragged.joined(self.kept_draws(most)))
        columns = {"probability": entries.probability}
        for place, name in enumerate(self.layout.parameters):
            columns[name] = entries.centres[:, place]
            columns[f"{name}_spread"] = entries.spreads[:, place]
        return pd.DataFrame(columns)

    def to_netcdf(self) -> bytes:
        """The file that ArviZ opens. It has the quantities that are known at every draw."""
        paths = {q.name: q.values for q in self.quantities if q.steps is self.steps}
        return export.to_netcdf(paths, self._n_warm, {"run": self.record.info.name})

    def to_arviz(self) -> Any:
        """The draws as the `xarray.DataTree` that ArviZ's functions take."""
        return export.to_arviz(self.to_netcdf())

    def __repr__(self) -> str:
        table = self.table.to_string(index=False, float_format=lambda x: figure(x, 4))
        sizes = self.sizes.query("probability >= 0.001")[["probability", "error"]]
        law = sizes.reset_index().round(3).to_string(index=False)
        return "\n\n".join(["\n".join([self.verdict, *self.notes]), table, law])
