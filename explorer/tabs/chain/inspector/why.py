"""Why a feature was found, or never was: every proposal of it, and what became of each."""

from collections.abc import Callable
from typing import Any, NamedTuple

from jumpforest.engine import Jump
from jumpforest.engine.forest.analysis.feature_history import (
    FeatureEvent,
    FeatureHistory,
    trial_jump,
)
from jumpforest.engine.forest.features.typed import TypedFeature
from jumpforest.engine.phrases import counted
from jumpforest.explorer.session.background import Background
from jumpforest.explorer.session.history.run import Run
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.tabs.chain.inspector.base import ShowExample, TextPage
from jumpforest.explorer.tabs.chain.inspector.sentences import decision, wording
from jumpforest.explorer.views.knobs import KNOBS
from jumpforest.explorer.widgets.form import FLUSH, Field, Form

_MOST_LINKS = 12
_STEPS_BETWEEN_REPORTS = 200
_REMEDIES = {
    "error": "sigma",
    "size": "expected_trees",
    "information": "information_weight",
    "noise_penalty": "max_pairs",
    "odds": "jump_rate",
}
"""The setting to change, by the term that refuses a proposal."""


class FeatureReport(NamedTuple):
    snapshot: Snapshot
    history: FeatureHistory
    trial: Jump | None
    """What would happen if it were proposed at the snapshot's step. None if it is held then,
    or if the chain's state cannot be had."""


class WhyPage(TextPage):
    def __init__(self, go_to_jump: Callable[[int, int], None], show_example: ShowExample) -> None:
        super().__init__()
        self._go_to_jump, self._show_example = go_to_jump, show_example
        self.worker: Background[FeatureReport] = Background("why")
        self.form = Form(self._typed, stylesheets=[FLUSH])
        self.parts = self.form, self.text
        self._name = self._error = ""
        self._asked: object = None

    def state(self) -> object:
        return self.worker.status, self._name, self._asked

    def lines(self, snapshot: Snapshot) -> list[list[str]]:
        if self._asked != (asked := (self._name, snapshot.dataset, snapshot.recipe)):
            self._asked = asked
            self._ask(snapshot)
        example = "*".join(snapshot.dataset.feature_names[:2])
        field = Field("feature", "text", "Why was this feature found, or not?", self._name)
        help_line = "Type columns with * between them, or a rule as it is shown. Press Enter."
        self.form.show(
            {"": [field._replace(placeholder=example, help=help_line, error=self._error)]}
        )
        if self.worker.is_busy:
            return [["busy", self.worker.progress]] if self.worker.progress else []
        if self.worker.error:
            return [["error", self.worker.error]]
        return _report_lines(report, snapshot) if (report := self.worker.outcome) else []

    def follow(self, link: str) -> None:
        report = self.worker.outcome
        if link == "again":
            self._asked = None
        elif link != "trial":
            self._go_to_jump(*map(int, link.split()))
        elif report and report.trial:
            then = report.snapshot
            heading = f"If it were proposed after step {then.now.number:,}"
            self._show_example(report.trial, heading, then.names, then.settings, "")

    def close(self) -> None:
        self.worker.close()

    def _typed(self, _: str, name: Any) -> None:
        self._name, self._asked = str(name).strip(), None

    def _ask(self, snapshot: Snapshot) -> None:
        self._error = ""
        try:
            feature = snapshot.typed(self._name) if self._name else None
        except ValueError as error:
            self._error, feature = str(error), None
        self.worker.start(lambda: self._replay(snapshot, feature) if feature else None)

    def _replay(self, snapshot: Snapshot, feature: TypedFeature) -> FeatureReport:
        """Steps that the record has thinned out are taken again, where they can be."""
        run = Run(snapshot.dataset, snapshot.recipe, past=snapshot.run.past)
        run.driver.interrupt = self.worker.interrupt
        run.seek(0)
        history = FeatureHistory(feature, run.record.draw(-1).components)
        while run.n_steps < run.furthest:
            if run.n_steps % _STEPS_BETWEEN_REPORTS == 0:
                self.worker.progress = f"Reading step {run.n_steps:,} of {run.furthest:,}…"
            self.worker.interrupt()
            run.advance()
            history.add(run.record)
        is_held, trial = history.is_among(snapshot.now.components), None
        if not is_held and (chain := run.driver.chain_at(snapshot.now.number)):
            trial = trial_jump(chain, feature.columns)
        return FeatureReport(snapshot, history, trial)


def _report_lines(report: FeatureReport, now: Snapshot) -> list[list[str]]:
    snapshot, history, trial = report
    feature, is_first = history.feature, history.is_among(history.first_trees)
    columns = "·".join(snapshot.dataset.feature_names[column] for column in feature.columns)
    name, n_entries = feature.text if feature.is_rule else columns, len(history.of_kind("entered"))
    refused, changes = history.of_kind("refused"), history.of_kind("entered", "left")
    n_proposed = len(refused) + n_entries
    proposed = f"proposed {counted(n_proposed, 'time')}" if n_proposed else "never proposed"
    held = "never held"
    if is_first:
        held = "removed in the first step" if history.n_steps else "is still held"
    if history.n_steps_held:
        held = f"held for {history.n_steps_held:,} of them"
    elif n_entries:
        held = f"{counted(n_entries, 'time')} accepted and removed within a step"
    first = "It was in the first forest. " if is_first else ""
    if is_first and (start := snapshot.record.start):
        first = f"It was in the forest at step {start:,}. "
    steps = counted(history.n_steps, "step")
    if history.n_steps < snapshot.furthest:
        steps = f"the {steps} whose proposals are known"
    summary = [
        "verdict",
        f"{first}In {steps} it was {proposed}, and {held}.",
    ]
    if (now.furthest, now.now.number) != (snapshot.furthest, snapshot.now.number):
        summary += ["Bring this up to date.", "again"]
    lines = [["heading", name], summary]
    for cause, count in history.refusals:
        label, _, low = wording(cause, snapshot.settings)
        why = f"mainly on {label}: {low}" if cause else "before any term of the ratio counted"
        lines.append(["plain", f"Refused {counted(count, 'time')} {why}."])
    if trial:
        lines.append(["plain", _advice(history, snapshot)])
    if refused:
        nearest = sorted(sorted(refused, key=lambda event: -event.log_ratio)[:_MOST_LINKS])
        lines.append(["plain", "It came nearest at steps", *_links(nearest, "")])
    if changes:
        shown = (
            changes
            if len(changes) <= 2 * _MOST_LINKS
            else changes[:_MOST_LINKS] + changes[-_MOST_LINKS:]
        )
        which = "It" if shown is changes else f"Of {len(changes):,} changes, the first and last: it"
        lines.append(["plain", which, *_links(shown, "{kind} at ")])
    if trial:
        which = "the best rule on its columns" if feature.is_rule else "it"
        sentence = decision(trial, snapshot.name, snapshot.settings, "would be")
        lines.append(["term", f"If {which} were proposed after step {snapshot.now.number:,}"])
        link = [] if trial.obstacle else ["See its terms.", "trial"]
        lines.append(["plain", sentence, *link])
    return lines


def _advice(history: FeatureHistory, snapshot: Snapshot) -> str:
    """Which setting would give the feature a better chance."""
    settings = snapshot.settings
    adding = next(move for move in snapshot.moves if move.name in ("birth", "rebirth"))
    off = [name for name in (adding.name, adding.reverse) if not settings.odds_by_move[name]]
    if off:
        return f"The move that adds a tree needs itself and its reverse. Raise p_{off[0]} from 0."
    if settings.has_jumps and snapshot.furthest <= settings.first_jump_step:
        return f"Jumps begin at step {settings.first_jump_step:,}, so play on."
    if len(history.feature.columns) > settings.max_leaves:
        name = "max_leaves"
    elif not settings.jump_rate:
        name = "jump_rate"
    elif history.refusals:
        name = _REMEDIES.get(history.refusals[0][0] or "odds", "")
    else:
        name = "expected_trees" if history.events else "jump_rate"
    if not name:
        return f"To see it more often, weaken the energy “{history.refusals[0][0]}”."
    name = "jump_rate" if name in settings.unused else name
    way = "lower" if name == "information_weight" else "raise"
    effect = "" if name in ("jump_rate", "max_pairs") else " That changes the chain's law."
    return f"To see it more often, {way} “{KNOBS[name].label}” ({name}).{effect}"


def _links(events: list[FeatureEvent], prefix: str) -> list[str]:
    pairs = ((f"{prefix.format(kind=e.kind)}{e.step:,}", f"{e.step} {e.number}") for e in events)
    return [part for pair in pairs for part in pair]
