"""The inspector of our own chain: its pages, and the ways between them."""

from collections.abc import Callable
from typing import cast

from jumpforest.engine import Jump, Settings, Tree
from jumpforest.engine.forest.chain.events import DecidedBy
from jumpforest.engine.runs.events import RecordedJump
from jumpforest.explorer.session.history.names import Names
from jumpforest.explorer.session.player import Player
from jumpforest.explorer.tabs.chain.inspector.base import InspectorPage
from jumpforest.explorer.tabs.chain.inspector.check import CheckPage, FaultPage
from jumpforest.explorer.tabs.chain.inspector.frame import InspectorFrame
from jumpforest.explorer.tabs.chain.inspector.help import HelpPage
from jumpforest.explorer.tabs.chain.inspector.jump import ExamplePage, JumpPage
from jumpforest.explorer.tabs.chain.inspector.law import LawPage
from jumpforest.explorer.tabs.chain.inspector.share import PageMaker, SharePage
from jumpforest.explorer.tabs.chain.inspector.step import StepPage
from jumpforest.explorer.tabs.chain.inspector.tree import TreePage
from jumpforest.explorer.tabs.chain.inspector.why import WhyPage


class Inspector(InspectorFrame):
    def __init__(
        self, player: Player, on_toggle: Callable[[bool], None], make_page: PageMaker
    ) -> None:
        self._player = player
        builders: dict[str, Callable[[], InspectorPage]] = {
            "jump": lambda: JumpPage(lambda: player.recalled),
            "step": lambda: StepPage(lambda: player.recalled, self._watch_jump),
            "tree": TreePage,
            "law": lambda: LawPage(player.change, lambda: player.focus(checks_balance=True)),
            "why": lambda: WhyPage(self._go_to_jump, self._show_example),
            "check": lambda: CheckPage(self._show_example),
            "example": ExamplePage,
            "fault": lambda: FaultPage(player),
            "share": lambda: SharePage(player, make_page),
            "help": HelpPage,
        }
        super().__init__(player, on_toggle, builders)

    def show_jump(self, mark: RecordedJump, *, slowly: bool = False) -> None:
        self._recall_jump(mark.step, mark.number, slowly=slowly)

    def show_step(self) -> None:
        self._player.recall()
        self.open("step")

    def show_tree(self, tree: Tree) -> None:
        self._player.focus(selected=tree)
        self.open("tree")

    @property
    def proposal(self) -> Jump | None:
        """The jump that is being explained. Of a whole step: the last that was accepted."""
        step, number = self._player.recalled or (None, None)
        if step is None or self.showing not in ("jump", "step"):
            return None
        jumps = [jump for jump in step.jumps if jump.accepted][-1:]
        jumps = jumps if number is None or self.showing == "step" else [step.jumps[number]]
        return next((jump for jump in jumps if jump.basis != DecidedBy.IMPOSSIBLE), None)

    def _recall_jump(self, step: int, number: int, *, slowly: bool, came_from: str = "") -> None:
        self._player.recall(step, number)
        self.open("jump", came_from)
        cast(JumpPage, self.pages["jump"]).start(slowly=slowly)

    def _watch_jump(self, step: int, number: int) -> None:
        self._recall_jump(step, number, slowly=True)

    def _go_to_jump(self, step: int, number: int) -> None:
        self._recall_jump(step, number, slowly=False, came_from=self.showing)

    def _show_example(
        self, jump: Jump, heading: str, names: Names, settings: Settings, fault: str
    ) -> None:
        self.open("example", came_from=self.showing)
        cast(ExamplePage, self.pages["example"]).example = jump, heading, names, settings, fault

    def _forget(self) -> None:
        self._player.forget()

    def _browse(self, by: int) -> None:
        self._player.browse(by, jumps=self.showing == "jump")
