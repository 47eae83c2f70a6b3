"""Whether a sampler is right: the report of `check_sampler`, with its pictures."""

from typing import Any

import panel as pn

from jumpforest.engine.samplers.check import SamplerCheck
from jumpforest.engine.samplers.harness import USE_DATA, Values
from jumpforest.engine.samplers.report import CheckReport
from jumpforest.explorer.session.background import Background
from jumpforest.explorer.session.samplers.project import SamplerProject
from jumpforest.explorer.session.samplers.snapshot import SamplerSnapshot
from jumpforest.explorer.tabs.base import AppContext, Tab
from jumpforest.explorer.tabs.sampler import words
from jumpforest.explorer.tabs.sampler.chain import KNOB, knob_fields
from jumpforest.explorer.tabs.sampler.check_plots import DriftBars, FlowPoints
from jumpforest.explorer.widgets.cards import CARD_STYLE, Arrangement, Card, CardGrid
from jumpforest.explorer.widgets.components import Lines
from jumpforest.explorer.widgets.drawing import on_resize
from jumpforest.explorer.widgets.form import Field, Form
from jumpforest.explorer.widgets.style import Theme

_ABOUT = (
    "Each trial starts from an exact draw, and applies one kernel. A right kernel changes nothing "
    "on average. This does not depend on the run, nor on whether that has converged."
)


class CheckTab(Tab):
    def __init__(self, host: AppContext) -> None:
        self._player, self._worker = host.workspace.samplers, Background[None]("check")
        self._asked: object = None
        self._drawn: object = None
        self._chosen: int | None = None
        self._theme, self._n_edits = Theme(), 0
        self._flows, self._drifts = FlowPoints(), DriftBars()
        self._cards = [
            Card("Births against deaths", self._flows.plot),
            Card("Drift", self._drifts.plot),
        ]
        on_resize(self._drifts.plot, self._touch)
        styles = CARD_STYLE | {"padding": "8px 14px", "overflow-y": "auto"}
        self._text = Lines(
            sizing_mode="stretch_both", margin=0, styles=styles, css_classes=["report"]
        )
        self._grid = CardGrid(self._cards, n_columns=2)
        self._grid.add({2: self._text})
        self._form = Form(self._edited)
        self.layout, self.controls = (
            self._grid.layout,
            pn.Column(self._form, sizing_mode="stretch_width"),
        )

    def is_stale(self, snapshot: SamplerSnapshot) -> bool:
        project, values = self._subject()
        if self._asked != (project, values):
            self._asked, self._chosen = (project, values), None
            if self._report is None:
                self._start()
            else:
                self._worker.cancel()
        return self._drawn != (self._worker.status, self._n_edits, self._asked)

    def draw(self, snapshot: SamplerSnapshot) -> None:
        self._drawn = self._worker.status, self._n_edits, self._asked
        report, is_busy = self._report, self._worker.is_busy
        fields = [field for field in knob_fields(snapshot) if field.name != USE_DATA]
        fields.append(Field("run", "button", "Cancel" if is_busy else "Check again"))
        lines = [["heading", f"{snapshot.info.name}: is it right?"]]
        if report is None or is_busy:
            state = (
                ["error", self._worker.error] if self._worker.error else ["note", "Not checked."]
            )
            lines.append(["busy", self._worker.progress or "Checking…"] if is_busy else state)
            self._grid.arrange(Arrangement([[2]]))
        else:
            lines += _report_lines(report)
            fields += self._draw_pictures(report)
        self._text.lines = [*lines, ["help", _ABOUT]]
        self._form.show({"": fields})
        self._grid.mount()

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        self._touch()

    def caption(self, snapshot: SamplerSnapshot) -> str:
        return words.caption(snapshot)

    def notices(self) -> list[list[str]]:
        return [["note", "Space checks again, from another seed."]]

    def press(self, key: str) -> None:
        if key == " ":
            self._start()

    def pause(self) -> None:
        if self._worker.is_busy:
            self._asked = None
            self._worker.cancel()

    def close(self) -> None:
        self._worker.close()

    def _subject(self) -> tuple[SamplerProject, Values]:
        assert self._player.frame
        project, recipe = self._player.frame.project, self._player.frame.snapshot.recipe
        values = recipe.changes[-1][1] if recipe else {}
        return project, {name: value for name, value in values.items() if name != USE_DATA}

    @property
    def _report(self) -> CheckReport | None:
        """That of the sampler and the knobs on screen. No other is ever shown."""
        project, values = self._subject()
        return project.check[1] if project.check and project.check[0] == values else None

    def _start(self) -> None:
        (project, values), worker = self._subject(), self._worker
        if not ((recipe := project.record.source) and recipe.harness):
            return
        check = SamplerCheck(recipe.harness, values, seed=recipe.seed + project.n_checks)

        def show(title: str, n_done: int, n_planned: int) -> None:
            worker.progress = f"{title}: {n_done / n_planned:.0%} of the trials"
            worker.interrupt()

        def compute() -> None:
            project.check = values, check.run(None, show)
            project.n_checks += 1

        worker.start(compute)

    def _draw_pictures(self, report: CheckReport) -> list[Field]:
        if not (tests := report.tests):
            self._grid.arrange(Arrangement([[2]]))
            return []
        usual = max(
            range(len(tests)), key=lambda n: (not tests[n].passed, len(tests[n].flows.sizes))
        )
        test = tests[chosen := usual if self._chosen is None else min(self._chosen, len(tests) - 1)]
        has_flows = len(test.flows.sizes) > 0
        self._grid.arrange(Arrangement([[2, 0], [2, 1]] if has_flows else [[2, 1]]))
        pictures: list[FlowPoints | DriftBars] = [self._flows, self._drifts]
        for picture, card in zip(pictures, self._cards, strict=True):
            self._theme.apply(picture.plot)
            card.set_legend(
                [("", "", f"{test.kernel}, with {test.law}"), *picture.draw(test, self._theme)]
            )
        names = [f"{own.kernel}, with {own.law}{'' if own.passed else ': failed'}" for own in tests]
        return [Field("test", "menu", "Pictures of", chosen, [(n, i) for i, n in enumerate(names)])]

    def _touch(self) -> None:
        self._n_edits += 1

    def _edited(self, name: str, value: Any) -> None:
        self._touch()
        if name == "test":
            self._chosen = value
        elif name != "run":
            self._player.change({name.removeprefix(KNOB): value})
        elif self._worker.is_busy:
            self._worker.cancel()
        else:
            self._start()


def _report_lines(report: CheckReport) -> list[list[str]]:
    lines = [["verdict passed" if report.passed else "verdict error", report.verdict]]
    for failure in report.failures:
        lines.append(["verdict", f"{failure.kernel}: {failure.problem}"])
        # The chart of text is drawn beside this.
        details = failure.details if failure.term == "code" else failure.details.rpartition("\n")[2]
        lines += [["code", details]] if details else []
    return lines + [["note", note] for note in report.notes]
