"""The diagnosis of our own chains, which also knows their settings and their times."""

import json
from collections import Counter

import numpy as np
import pandas as pd

from jumpforest.engine.forest.diagnostics.ensemble import Ensemble
from jumpforest.engine.forest.objectives.kinds import objective_of
from jumpforest.engine.phrases import figure
from jumpforest.engine.runs.diagnosis import Diagnosis
from jumpforest.engine.runs.export import to_netcdf


class ChainDiagnosis(Diagnosis):
    """What `diagnose` returns, and the Diagnostics tab shows."""

    def __init__(self, ensemble: Ensemble, warm_up: float = 0.5) -> None:
        super().__init__(ensemble.record, warm_up)
        self.ensemble = ensemble

    @property
    def advice(self) -> str:
        return f"Run longer, or raise {objective_of(self.ensemble.recipe.settings).mixing_knobs}"

    @property
    def verdict(self) -> str:
        settings = self.ensemble.recipe.settings
        if not settings.use_data:
            return f"{super().verdict} The data is off, so their law is the prior."
        if objective_of(settings).has_posterior and not settings.is_posterior:
            return (
                f"{super().verdict} Their law is no posterior, since T is "
                f"{figure(settings.temperature, 2)} and not 1. For that, set σ to √2."
            )
        return super().verdict

    @property
    def unexplored(self) -> str:
        chains, has_jumps = self.ensemble.chains, self.ensemble.recipe.settings.has_jumps
        if super().unexplored:
            reason = super().unexplored
        elif not has_jumps:
            reason = "jumps are off, so the figures are of one forest's weights alone"
        elif n_still := sum(not chain.has_changed_forest for chain in chains):
            reason = f"{n_still} of the {len(chains)} chains kept one forest after the warm-up"
        else:
            return ""
        return f"{reason}. Raise {'jump_rate, or sigma' if has_jumps else 'jump_rate'}"

    @property
    def seconds(self) -> pd.Series:
        """The processor's time after the warm-up in each move, and in the diffusion."""
        totals = sum((chain.seconds for chain in self.ensemble.chains), Counter[str]())
        return pd.Series(dict(totals.most_common()), name="seconds", dtype=float)

    @property
    def jumps(self) -> pd.DataFrame:
        rows = [
            (seed, label, self.proposed[chain, place], self.acceptance[chain, place])
            for chain, seed in enumerate(self.ensemble.seeds)
            for place, label in enumerate(self.moves)
        ]
        return pd.DataFrame(rows, columns=["seed", "move", "proposed", "acceptance"])

    def to_netcdf(self) -> bytes:
        """It has `loss`, `n_trees` and `weight`, with the settings and the seeds as JSON."""
        ensemble, recipe = self.ensemble, self.ensemble.recipe
        loss, size, *weights = (q.values for q in self.quantities if q not in self.tracked)
        by_feature = np.reshape(weights, (len(weights), *loss.shape)).transpose(1, 2, 0)
        attributes = {
            "data": ensemble.dataset.name,
            "settings": json.dumps(recipe.settings.as_dict()),
            "seeds": json.dumps(ensemble.seeds),
            "plugins": json.dumps(recipe.plugins.names),
            "steps_per_draw": ensemble.thinning,
        }
        if recipe.classifier is not None:
            attributes["classifier"] = repr(recipe.classifier)
        variables = {"loss": loss, "n_trees": size, "weight": by_feature}
        return to_netcdf(variables, self._n_warm, attributes, self.feature_names)
