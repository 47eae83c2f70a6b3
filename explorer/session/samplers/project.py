"""A sampler's run, with what the user has asked of it."""

from dataclasses import dataclass, replace
from functools import cache

from jumpforest.engine.runs.curves import StoredCurves
from jumpforest.engine.runs.frames import RunRecord
from jumpforest.engine.samplers.classics.change_points import ChangePointSampler
from jumpforest.engine.samplers.classics.mixture import MixtureSampler
from jumpforest.engine.samplers.harness import Harness, Values
from jumpforest.engine.samplers.live import LiveRun
from jumpforest.engine.samplers.report import CheckReport
from jumpforest.engine.user_code import default_name
from jumpforest.explorer.session.samplers.snapshot import RecalledDecision, SamplerSnapshot
from jumpforest.explorer.session.snapshot import Focus

CLASSICS = {"change_points": ChangePointSampler, "mixture": MixtureSampler}


@cache
def _classics() -> dict[str, Harness]:
    return {key: Harness(kind) for key, kind in CLASSICS.items()}


def samplers_by_key(own: tuple[Harness, ...]) -> dict[str, Harness]:
    """The classic samplers and a user's own, by their names in a link."""
    found = dict(_classics())
    for harness in own:
        key = default_name(harness.sampler)
        while key in found:
            key += "_"
        found[key] = harness
    return found


def with_code(record: RunRecord, samplers: dict[str, Harness]) -> RunRecord:
    """A stored run, which can go on if a sampler that is loaded has its name and its knobs."""
    if (recipe := record.source) is None or recipe.harness:
        return record
    for harness in reversed(samplers.values()):
        if harness.name == recipe.name and all(harness.allows(own) for _, own in recipe.changes):
            recipe = replace(recipe, harness=harness)
            break
    return RunRecord(record.chains, source=recipe, info=record.info)


@dataclass(eq=False)
class SamplerProject:
    key: str
    """That of its sampler, if a link can start the same run. Otherwise it names a stored run."""
    name: str
    run: LiveRun
    step: int = 0
    """Where the run is, or where a replay is taking it."""
    check: tuple[Values, CheckReport] | None = None
    """The last that was made, with the values of the knobs."""
    n_checks: int = 0

    def __post_init__(self) -> None:
        self.record = self.run.record
        """The run as it last stood, which any thread may read."""
        self._fit: tuple[object, StoredCurves | None] = None, None

    def snapshot(self, focus: Focus, recalled: RecalledDecision | None = None) -> SamplerSnapshot:
        run, self.record = self.run, self.run.record
        # The picture's range is chosen again whenever the run has doubled, so it seldom moves.
        if self._fit[0] != (key := run.furthest.bit_length()):
            has_curves = len(run.info.grid) > 0
            self._fit = key, StoredCurves(run.info, self.record.chains) if has_curves else None
        return SamplerSnapshot(
            record=run.cursor.record,
            furthest=run.furthest,
            focus=focus,
            fit=self._fit[1],
            run=self.record,
            shown=run.shown,
            info=run.info_at(run.n_steps),
            recalled=recalled,
        )

    def recall(self, number: int) -> RecalledDecision | None:
        """A proposal of the step on screen in full, if that step can be taken again."""
        decisions = self.run.recall()
        if decisions is None or number >= len(decisions):
            return None
        return RecalledDecision(decisions[number], self.run.sides(decisions[number]))

    def copy(self) -> "SamplerProject":
        return replace(self, run=LiveRun(self.record))
