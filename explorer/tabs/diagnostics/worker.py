"""Runs the chains of the diagnostics on a thread of their own."""

from jumpforest.engine import Dataset
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.forest.diagnostics.diagnosis import ChainDiagnosis
from jumpforest.engine.forest.diagnostics.ensemble import Ensemble
from jumpforest.explorer.session.worker import Worker


class EnsembleWorker(Worker):
    """Each job ends the ensemble under way, so one that a job has interrupted is never used."""

    def __init__(self) -> None:
        self.ensemble: Ensemble | None = None
        """The chains, while they run."""
        self._diagnosis: ChainDiagnosis | None = None
        super().__init__("diagnostics")

    def diagnosis_of(self, dataset: Dataset, recipe: Recipe) -> ChainDiagnosis | None:
        """The last diagnosis that was finished, if it is of this data and these settings."""
        found = self._diagnosis
        is_same = found and (found.ensemble.dataset, found.ensemble.recipe) == (dataset, recipe)
        return found if is_same else None

    def start(self, dataset: Dataset, recipe: Recipe, n_chains: int, n_steps: int) -> None:
        def job() -> None:
            self.ensemble = Ensemble(dataset, recipe, n_chains, n_steps, self.interrupt)

        self.submit(job)

    def cancel(self) -> None:
        self.submit(self.failed)

    def failed(self) -> None:
        self.ensemble = None

    def patience(self) -> float | None:
        return 0 if self.ensemble else None

    def work(self) -> None:
        assert self.ensemble
        with self.turn:
            self.ensemble.advance()
        if self.ensemble.is_finished:
            self._diagnosis, self.ensemble = ChainDiagnosis(self.ensemble), None
