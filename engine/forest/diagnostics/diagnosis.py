"""R-hat, effective sample sizes, ranks and agreement, from a finished ensemble."""

import io
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.chain.occupation import LeafSet
from jumpforest.engine.forest.diagnostics.ensemble import Ensemble
from jumpforest.engine.forest.diagnostics.export import to_netcdf
from jumpforest.engine.forest.objectives.kinds import objective_of
from jumpforest.engine.tables.phrases import install_command

N_FEATURES = 8
LARGEST_RHAT = 1.1
LEAST_ESS = 100
"""With fewer effective draws, a mean is uncertain by over a tenth of the spread."""

_RANK_BINS = 10
_MOST_LAGS = 60
_LEAST_AGREEMENT = 0.5
_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class Quantity:
    """One number's path in every chain, shape (n_chains, n_draws), warm-up included."""

    name: str
    values: Floats

    @cached_property
    def kept(self) -> Floats:
        """After the warm-up. A path that moves only by rounding errors is made constant."""
        kept = self.values[:, self.values.shape[1] // 2 :]
        noise = _ROUNDING * np.abs(kept).max()
        if np.ptp(kept) <= noise:
            return np.full_like(kept, kept[0, 0])
        return np.where(np.ptp(kept, axis=1, keepdims=True) <= noise, kept[:, :1], kept)

    @property
    def is_stuck(self) -> bool:
        """Some chain never moved. ArviZ would count each of its draws as effective."""
        return bool((np.ptp(self.kept, axis=1) == 0).any())

    @cached_property
    def rhat(self) -> float:
        if (np.ptp(self.kept, axis=1) == 0).all():
            return np.inf if np.ptp(self.kept) else np.nan
        with np.errstate(invalid="ignore", divide="ignore"):  # Folding can leave a constant.
            return float(array_stats.rhat(self.kept))

    @cached_property
    def ess(self) -> float:
        return np.nan if self.is_stuck else float(array_stats.ess(self.kept))

    @property
    def is_constant(self) -> bool:
        """All chains hold one value, as |F| does with the jumps off. That is no fault."""
        return not np.ptp(self.kept)

    @property
    def has_high_rhat(self) -> bool:
        return self.rhat > LARGEST_RHAT

    @property
    def has_low_ess(self) -> bool:
        return not (self.is_constant or self.ess >= LEAST_ESS)

    def rank_shares(self) -> Floats:
        """Each chain's share of its draws in each tenth of the pooled ranks: flat if they agree."""
        kept = self.kept
        # Ties are broken at random, or a count such as |F| would never look flat.
        order = np.lexsort((np.random.default_rng(0).random(kept.size), kept.ravel()))
        bins = (order.argsort() * _RANK_BINS // kept.size).reshape(kept.shape)
        return np.array([np.bincount(row, minlength=_RANK_BINS) / len(row) for row in bins])

    def autocorrelations(self) -> Floats:
        """By lag, in draws. A chain that never moved is perfectly correlated."""
        n_lags = min(_MOST_LAGS, self.kept.shape[1])
        return np.array(
            [
                array_stats.autocorr(row)[:n_lags] if np.ptp(row) else np.ones(n_lags)
                for row in self.kept
            ]
        )


class Diagnosis:
    """What `diagnose` returns, and the Diagnostics tab shows."""

    def __init__(self, ensemble: Ensemble) -> None:
        self.ensemble = ensemble
        records, names = ensemble.records, ensemble.dataset.feature_names
        stats = [chain.occupation for chain in ensemble.chains]
        weights = [dict(zip(a.features, a.mean_weights.tolist(), strict=True)) for a in stats]
        presence = [dict(zip(a.features, a.occupations.tolist(), strict=True)) for a in stats]
        pooled: Counter[LeafSet] = Counter()
        for chain_weights in weights:
            pooled.update(chain_weights)

        self.features = [feature for feature, _ in pooled.most_common(N_FEATURES)]
        self.feature_names = ["·".join(names[c] for c in feature) for feature in self.features]
        self.mean_weights, self.occupations = (
            np.array([[measure.get(f, 0.0) for f in self.features] for measure in by_chain])
            for by_chain in (weights, presence)
        )
        self.agreement = float(np.mean([_overlap(*pair) for pair in combinations(weights, 2)]))
        """The mean weight that two chains give to the same features, averaged over the pairs."""

        self.steps = ensemble.thinning * np.arange(1, 2 * ensemble.n_warm_draws + 1)
        self.quantities = [
            Quantity("loss", np.array([record.losses for record in records])),
            Quantity("|F|", np.array([record.sizes for record in records], dtype=float)),
        ]
        for feature, name in zip(self.features, self.feature_names, strict=True):
            shares = [[draw.get(feature, 0.0) for draw in record.weights] for record in records]
            self.quantities.append(Quantity(f"P({name})", np.array(shares)))

        paths = np.array([record.tracked for record in records])
        self.tracked = [Quantity(name, paths[:, :, n]) for n, name in enumerate(records[0].track)]
        self.quantities += self.tracked

        self.moves = moves = ensemble.recipe.variants()
        self.proposed = np.array([record.tally.by_move(moves) for record in records])
        accepted = np.array([record.tally.by_move(moves, accepted_only=True) for record in records])
        self.acceptance = accepted / np.where(self.proposed > 0, self.proposed, np.nan)
        self.unresolved = np.array([r.tally.unresolved_share_of_accepted for r in records])
        """For each chain, the share of its accepted jumps whose verdict was still uncertain."""

    @property
    def unexplored(self) -> str:
        """Why the chains have seen too little for R-hat or an ESS to mean anything, if so."""
        settings, records = self.ensemble.recipe.settings, self.ensemble.records
        if all(quantity.is_constant for quantity in self.quantities):
            reason = "the chains never moved"
        elif not settings.has_jumps:
            reason = "jumps are off, so the figures are of one forest's weights alone"
        elif n_still := sum(not record.n_new_forests for record in records):
            reason = f"{n_still} of the {len(records)} chains kept one forest after the warm-up"
        else:
            return ""
        return f"{reason}. Raise {'jump_rate, or sigma' if settings.has_jumps else 'jump_rate'}"

    @property
    def seconds(self) -> pd.Series:
        """The processor's time after the warm-up in each move, and in the diffusion."""
        totals = sum((record.seconds_by_move for record in self.ensemble.records), Counter[str]())
        return pd.Series(dict(totals.most_common()), name="seconds", dtype=float)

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
            f"Run longer, or raise {objective_of(self.ensemble.recipe.settings).mixing_knobs}."
        )

    @property
    def table(self) -> pd.DataFrame:
        rows = [(q.name, q.kept.mean(), q.rhat, q.ess, q.is_stuck) for q in self.quantities]
        return pd.DataFrame(rows, columns=["quantity", "mean", "rhat", "ess", "stuck"])

    @property
    def jumps(self) -> pd.DataFrame:
        rows = [
            (seed, label, self.proposed[chain, place], self.acceptance[chain, place])
            for chain, seed in enumerate(self.ensemble.seeds)
            for place, label in enumerate(self.moves.values())
        ]
        return pd.DataFrame(rows, columns=["seed", "move", "proposed", "acceptance"])

    def to_netcdf(self) -> bytes:
        """The file that ArviZ opens."""
        return to_netcdf(
            self.ensemble,
            [q.values for q in self.quantities if q not in self.tracked],
            self.feature_names,
        )

    def to_arviz(self) -> Any:
        """The draws as the `xarray.DataTree` that ArviZ's functions take."""
        if not find_spec("xarray"):
            raise ImportError(f"This needs ArviZ. Run: {install_command('arviz')}")
        import xarray

        with xarray.open_datatree(io.BytesIO(self.to_netcdf()), engine="h5netcdf") as tree:
            return tree.load()

    def __repr__(self) -> str:
        return f"{self.verdict}\n{self.table.round(3).to_string(index=False)}"


def _overlap(first: dict[LeafSet, float], second: dict[LeafSet, float]) -> float:
    """The weight that is missing is that of the empty forest, on which chains can agree too."""
    shared = sum(min(weight, second.get(feature, 0.0)) for feature, weight in first.items())
    return shared + 1 - max(sum(first.values()), sum(second.values()))
