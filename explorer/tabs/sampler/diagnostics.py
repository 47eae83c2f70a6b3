"""Whether the chains in hand have converged, and whether another run agrees with them."""

from typing import Any, NamedTuple

import panel as pn

from jumpforest.engine.runs.comparison import RunComparison
from jumpforest.engine.runs.diagnosis import Diagnosis
from jumpforest.explorer.session.background import Background
from jumpforest.explorer.session.captions import file_stem
from jumpforest.explorer.session.samplers.snapshot import SamplerSnapshot
from jumpforest.explorer.tabs.base import AppContext, Tab
from jumpforest.explorer.tabs.diagnostics.board import DiagnosisBoard
from jumpforest.explorer.tabs.sampler import words
from jumpforest.explorer.widgets.form import Field, Form
from jumpforest.explorer.widgets.style import Theme

MORE_STEPS = 10_000


class _Judged(NamedTuple):
    subject: object
    diagnosis: Diagnosis
    comparison: RunComparison | None


class RecordDiagnosticsTab(Tab):
    def __init__(self, host: AppContext) -> None:
        self._player, self._worker = host.workspace.samplers, Background[_Judged]("diagnosis")
        self._board, self._form = DiagnosisBoard(), Form(self._edited)
        self._asked: object = None
        self._drawn: object = None
        self._other = ""
        self.layout = self._board.layout
        self.controls = pn.Column(self._form, self._board.controls, sizing_mode="stretch_width")

    def is_stale(self, snapshot: SamplerSnapshot) -> bool:
        frame = self._player.take()
        assert frame
        other = self._player.projects.get(self._other)
        other = None if other is frame.project else other
        ends = [chain.last for chain in snapshot.run.chains]
        subject = None if frame.moving else (frame.project, ends, snapshot.recipe, other)
        if subject != self._asked:
            self._asked = subject

            def judge() -> _Judged:
                diagnosis = Diagnosis(snapshot.run)
                diagnosis.verdict  # noqa: B018 (its figures are cached, so the page need not wait)
                theirs = RunComparison(diagnosis, Diagnosis(other.record)) if other else None
                return _Judged(subject, diagnosis, theirs)

            self._worker.start(judge) if subject else self._worker.cancel()
        return self._drawn != (self._worker.status, self._board.status)

    def draw(self, snapshot: SamplerSnapshot) -> None:
        self._drawn = self._worker.status, self._board.status
        judged, frame = self._worker.outcome, self._player.frame
        assert frame
        if judged and judged.subject == self._asked:
            stem = file_stem(snapshot.info.name)
            self._board.show(judged.diagnosis, stem, [], judged.comparison)
        else:
            waiting = "The chains are running." if frame.moving else "Judging the draws…"
            self._board.clear(
                ["warning", self._worker.error] if self._worker.error else ["busy", waiting]
            )
        fields = []
        if snapshot.recipe and snapshot.recipe.harness:
            label = "Stop" if frame.moving else f"Run {MORE_STEPS:,} more steps"
            fields.append(Field("more", "button", label))
        if names := [
            name for name, own in self._player.projects.items() if own is not frame.project
        ]:
            options = [("no other run", ""), *((name, name) for name in names)]
            chosen = self._other if self._other in names else ""
            fields.append(Field("other", "menu", "Compare with", chosen, options))
        self._form.show({"": fields})

    def restyle(self, theme: Theme) -> None:
        self._board.restyle(theme)

    def caption(self, snapshot: SamplerSnapshot) -> str:
        return words.caption(snapshot)

    def notices(self) -> list[list[str]]:
        if (frame := self._player.frame) and frame.moving:
            return [["busy", f"At step {frame.snapshot.record.last:,}"]]
        return [["note", "To compare two runs, open both. Reset keeps the run that it replaces."]]

    def press(self, key: str) -> None:
        if key == " " and "more" in self._form.fields:
            self._edited("more", True)

    def pause(self) -> None:
        """Steps that were asked for go on."""

    def close(self) -> None:
        self._worker.close()

    def _edited(self, name: str, value: Any) -> None:
        if name == "other":
            self._other = value
        elif self._player.frame and self._player.frame.moving:
            self._player.pause()
        else:
            self._player.lengthen(MORE_STEPS)
