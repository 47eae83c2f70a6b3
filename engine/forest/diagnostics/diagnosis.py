"""The diagnosis of our own chains, which also knows their settings and their times."""

import io
from collections import Counter
from importlib.util import find_spec
from typing import Any

import pandas as pd

from jumpforest.engine.forest.diagnostics.ensemble import Ensemble
from jumpforest.engine.forest.diagnostics.export import to_netcdf
from jumpforest.engine.forest.objectives.kinds import objective_of
from jumpforest.engine.runs.diagnosis import Diagnosis
from jumpforest.engine.tables.phrases import install_command


class ChainDiagnosis(Diagnosis):
    """What `diagnose` returns, and the Diagnostics tab shows."""

    def __init__(self, ensemble: Ensemble) -> None:
        super().__init__(ensemble.record)
        self.ensemble = ensemble
        self.advice = f"Run longer, or raise {objective_of(ensemble.recipe.settings).mixing_knobs}"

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
