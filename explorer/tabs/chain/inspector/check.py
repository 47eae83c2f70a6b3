"""The report of `jumpforest check`, and the page that shows a failure in a user's code."""

from jumpforest.engine.forest.checks.check import Checker
from jumpforest.engine.samplers.report import CheckReport
from jumpforest.explorer.session.background import Background
from jumpforest.explorer.session.history.names import Names
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.session.snapshot import RunSnapshot
from jumpforest.explorer.session.worker import Worker
from jumpforest.explorer.tabs.chain.inspector.base import ShowExample, TextPage


class CheckPage(TextPage):
    def __init__(self, show_example: ShowExample) -> None:
        super().__init__()
        self._show_example = show_example
        self.worker: Background[CheckReport] = Background("check")
        self._asked: object = None

    def state(self) -> object:
        return self.worker.status

    def lines(self, snapshot: Snapshot) -> list[list[str]]:
        dataset, settings, plugins = snapshot.dataset, snapshot.settings, snapshot.recipe.plugins
        # A plug-in that cannot run here is checked where it can, and never passed over.
        runs_here = plugins.under(settings.objective).names == plugins.names
        if self._asked != (dataset, settings, plugins):
            self._asked, checker = (dataset, settings, plugins), Checker(plugins)
            checker.interrupt = self.worker.interrupt
            self.worker.start(
                lambda: checker.run(*((dataset, settings) if runs_here else (None, None)))
            )
        subject = "plug-ins" if plugins else "built-in moves"
        lines = [["heading", f"A check of the {subject}, on {dataset.name}"]]
        if not runs_here:
            why = "Not all of them run under this objective, so the run on screen lacks some."
            lines = [["heading", "A check of the plug-ins, on bundled tables"], ["warning", why]]
        report = self.worker.outcome
        if self.worker.is_busy:
            return [*lines, ["busy", "Checking. This takes some seconds."]]
        if report is None:
            return [*lines, ["error", self.worker.error]]
        lines.append(["verdict" if report.passed else "error", report.verdict])
        for number, failure in enumerate(report.failures):
            link = ["Inspect the counterexample.", str(number)] if failure.example else []
            lines.append(["verdict", failure.headline, *link])
            if failure.details:
                lines.append(["code", failure.details])
        return lines + [["note", note] for note in report.notes]

    def follow(self, link: str) -> None:
        report = self.worker.outcome
        if report is not None and (example := (failure := report.failures[int(link)]).example):
            heading = f"A counterexample on {example.dataset.name}: {failure.name} ({failure.term})"
            self._show_example(
                example.jump, heading, Names(example.dataset), example.settings, failure.problem
            )

    def close(self) -> None:
        self.worker.close()


class FaultPage(TextPage):
    def __init__(self, player: Worker) -> None:
        super().__init__()
        self._player = player

    def has_subject(self, snapshot: RunSnapshot) -> bool:
        return self._player.fault is not None

    def lines(self, snapshot: RunSnapshot) -> list[list[str]]:
        if (fault := self._player.fault) is None:
            return []
        kept = "The run is kept as it was before that step. You can rewind it, or save it."
        parts = ["error", fault.headline], ["plain", fault.proposal], ["code", fault.trace]
        return [["heading", "Paused by a plug-in"], *(p for p in parts if p[1]), ["note", kept]]
