"""What has been gathered from a run up to a step. Replaying the steps gathers the same."""

from dataclasses import dataclass, field, replace

from jumpforest.engine.forest.analysis.exact_law import ForestOccupation, forest_number
from jumpforest.engine.forest.analysis.history.draws import Sample
from jumpforest.engine.forest.analysis.history.steps import JumpSummary, StepSummary, Tally
from jumpforest.engine.forest.analysis.history.trace import Trace
from jumpforest.engine.forest.features.trees import Tree
from jumpforest.explorer.session.history.standings import Standings

_N_LATEST = 2


@dataclass
class Summary:
    standings: Standings
    trace: Trace = field(default_factory=Trace)
    tally: Tally = field(default_factory=Tally)
    """Verdicts since the settings last changed."""
    settled_at: int = 0
    """The number of steps before that change."""
    births: dict[Tree, JumpSummary] = field(default_factory=dict)
    """The jump that made each living tree, but for those that were there from the start."""
    latest: tuple[JumpSummary, ...] = ()
    """The last accepted jumps, newest first."""
    visits: ForestOccupation | None = None
    """Since the settings last changed, on a problem of three columns."""
    earlier_visits: ForestOccupation | None = None
    """Those that ended with that change."""
    sample: Sample = field(default_factory=Sample)
    """Since the warm-up ended, and the settings last changed."""

    def record(self, moment: StepSummary) -> None:
        self.standings = self.standings.then(moment)
        self.trace = self.trace.then(moment)
        if self.visits:
            self.visits = self.visits.then(forest_number(moment.trees), moment.step_size)
        for mark in moment.marks:
            self.tally.add(mark.move, mark.accepted, mark.basis)
            if mark.accepted:
                self.latest = (mark, *self.latest)[:_N_LATEST]
                for tree in mark.removed:
                    self.births.pop(tree, None)
                self.births.update(dict.fromkeys(mark.added, mark))

    def settings_changed(self, n_steps: int) -> None:
        self.tally, self.sample, self.settled_at = Tally(), Sample(), n_steps
        self.earlier_visits, self.visits = self.visits, self.visits and ForestOccupation()

    def copy(self) -> "Summary":
        return replace(self, tally=Tally(self.tally.counts.copy()), births=dict(self.births))
