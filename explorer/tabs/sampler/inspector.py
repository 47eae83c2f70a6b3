"""The inspector of any sampler: one proposal, a fault in its code, or ways to export its run."""

from collections.abc import Callable

from jumpforest.engine.runs.events import RecordedJump
from jumpforest.engine.storage.exports import tables_zip
from jumpforest.explorer.session.background import Background
from jumpforest.explorer.session.captions import file_stem
from jumpforest.explorer.session.samplers.player import SamplerPlayer
from jumpforest.explorer.session.samplers.snapshot import SamplerSnapshot
from jumpforest.explorer.tabs.chain.inspector.base import InspectorPage, paragraphs, plot_pane
from jumpforest.explorer.tabs.chain.inspector.check import FaultPage
from jumpforest.explorer.tabs.chain.inspector.frame import InspectorFrame
from jumpforest.explorer.tabs.chain.inspector.help import HelpPage
from jumpforest.explorer.tabs.chain.inspector.share import ExportPage, PageMaker
from jumpforest.explorer.tabs.sampler import words
from jumpforest.explorer.views.any_run.terms import TermBars


class SamplerInspector(InspectorFrame):
    def __init__(
        self, player: SamplerPlayer, on_toggle: Callable[[bool], None], make_page: PageMaker
    ) -> None:
        self._player = player
        builders: dict[str, Callable[[], InspectorPage]] = {
            "jump": ProposalPage,
            "fault": lambda: FaultPage(player),
            "share": lambda: _RecordExportPage(player, make_page),
            "help": HelpPage,
        }
        super().__init__(player, on_toggle, builders)

    def show_jump(self, jump: RecordedJump) -> None:
        self._player.recall(jump.step, jump.number)
        self.open("jump")

    def _forget(self) -> None:
        self._player.focus(inspected=None)

    def _browse(self, by: int) -> None:
        self._player.browse(by)


class ProposalPage(InspectorPage):
    def __init__(self) -> None:
        self._summary, self._details = paragraphs("verdict"), paragraphs("details")
        self._bars = TermBars()
        self._pane = plot_pane(self._bars.plot, 1, 150)
        self.parts, self.plots = (self._summary, self._pane, self._details), (self._bars.plot,)

    def has_subject(self, snapshot: SamplerSnapshot) -> bool:
        return snapshot.inspected is not None

    def draw(self, snapshot: SamplerSnapshot) -> None:
        if not (jump := snapshot.inspected):
            return
        stored = zip(snapshot.record.layout.terms, jump.terms, strict=True)
        terms, details = {name: term for name, term in stored if term}, {}
        if snapshot.recalled:  # A term that is 0 may be the fault, so the move's own are all shown.
            terms, details = (
                dict(snapshot.recalled.decision.terms),
                {**snapshot.recalled.decision.details},
            )
        heading = f"Step {jump.step:,}: {jump.move.label}"
        self._summary.lines = [["heading", heading], ["verdict", words.outcome(jump, terms)]]
        self._pane.visible = jump.basis != "impossible"
        if self._pane.visible:
            self._bars.draw({words.label(n): term for n, term in terms.items()}, jump.log_uniform)
        lines = [["plain", f"{name}: {words.written(value)}"] for name, value in details.items()]
        self._details.lines = lines


class _RecordExportPage(ExportPage):
    _player: SamplerPlayer

    def _stem(self, snapshot: SamplerSnapshot) -> str:
        return file_stem(snapshot.info.name)

    def _closing(self, snapshot: SamplerSnapshot) -> list[list[str]]:
        return [["plain", "The Diagnostics tab exports its quantities for ArviZ."]]

    def _make_tables(self, worker: Background[bytes]) -> bytes:
        assert self._player.frame
        snapshot = self._player.frame.snapshot
        names = ("steps", "components", *sorted({"jumps", "moves"} & snapshot.tables))
        tables = {name: getattr(snapshot.run, name) for name in names}
        return tables_zip(tables, f"{words.caption(snapshot)}\nA long run keeps only some steps.")
