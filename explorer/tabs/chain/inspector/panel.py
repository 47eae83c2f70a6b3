"""The inspector's frame: it shows one page at a time, and builds each when first needed."""

from collections.abc import Callable
from typing import Any, cast

import panel as pn

from jumpforest.engine import Jump, Settings, Tree
from jumpforest.engine.forest.chain.events import DecidedBy
from jumpforest.engine.runs.events import RecordedJump
from jumpforest.explorer.session.history.names import Names
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.session.player import Player
from jumpforest.explorer.tabs.chain.inspector.base import InspectorPage
from jumpforest.explorer.tabs.chain.inspector.check import CheckPage, FaultPage
from jumpforest.explorer.tabs.chain.inspector.help import HelpPage
from jumpforest.explorer.tabs.chain.inspector.jump import ExamplePage, JumpPage
from jumpforest.explorer.tabs.chain.inspector.law import LawPage
from jumpforest.explorer.tabs.chain.inspector.share import PageMaker, SharePage
from jumpforest.explorer.tabs.chain.inspector.step import StepPage
from jumpforest.explorer.tabs.chain.inspector.tree import TreePage
from jumpforest.explorer.tabs.chain.inspector.why import WhyPage
from jumpforest.explorer.widgets.buttons import small_button
from jumpforest.explorer.widgets.drawing import on_resize
from jumpforest.explorer.widgets.style import Theme


class Inspector:
    def __init__(
        self, player: Player, on_toggle: Callable[[bool], None], make_page: PageMaker
    ) -> None:
        self._player, self._on_toggle = player, on_toggle
        self._builders: dict[str, Callable[[], InspectorPage]] = {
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
        self.pages: dict[str, InspectorPage] = {}
        self._theme = Theme()
        self._arrows: list[Any] = []
        self._came_from = self.showing = ""
        self._last_fault = player.fault
        self.layout = pn.Column(sizing_mode="stretch_both", margin=(10, 12, 6, 12))

    def show_jump(self, mark: RecordedJump, *, slowly: bool = False) -> None:
        self._recall_jump(mark.step, mark.number, slowly=slowly)

    def show_step(self) -> None:
        self._player.recall()
        self.open("step")

    def show_tree(self, tree: Tree) -> None:
        self._player.focus(selected=tree)
        self.open("tree")

    def open(self, kind: str, came_from: str = "") -> None:
        """Show the page of this kind, or with no kind close the inspector."""
        if kind == self.showing:
            return
        if not kind:
            self._player.forget()
        with pn.io.hold():
            if kind and kind not in self.pages:
                self._add_page(kind)
            for name, column in zip(self.pages, self.layout[1:], strict=True):
                column.visible = name == kind
            for button in self._arrows:
                button.visible = kind in ("jump", "step")
            self.showing, self._came_from = kind, came_from
            self._back.visible = bool(came_from)
            self._on_toggle(bool(kind))
        self._player.refresh()

    @property
    def proposal(self) -> Jump | None:
        """The jump that is being explained. Of a whole step: the last that was accepted."""
        step, number = self._player.recalled or (None, None)
        if step is None or self.showing not in ("jump", "step"):
            return None
        jumps = [jump for jump in step.jumps if jump.accepted][-1:]
        jumps = jumps if number is None or self.showing == "step" else [step.jumps[number]]
        return next((jump for jump in jumps if jump.basis != DecidedBy.IMPOSSIBLE), None)

    def is_animating(self) -> bool:
        return bool(self.showing) and self.pages[self.showing].is_animating()

    def draw(self, snapshot: Snapshot) -> None:
        if (fault := self._player.fault) is not self._last_fault:
            self._last_fault = fault
            self.open("fault" if fault else self.showing)
        if not self.showing:
            return
        if self.pages[self.showing].has_subject(snapshot):
            self.pages[self.showing].draw(snapshot)
        else:
            self.open("")

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        for page in self.pages.values():
            page.restyle(theme)

    def close(self) -> None:
        for page in self.pages.values():
            page.close()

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

    def _add_page(self, kind: str) -> None:
        if not self.pages:
            self._back = small_button("Back", lambda: self.open(self._came_from), icon="arrow_back")
            self._arrows = [
                small_button("Earlier", lambda: self._browse(-1), icon="chevron_left"),
                small_button("Later", lambda: self._browse(1), icon="chevron_right"),
            ]
            close = small_button("Close", lambda: self.open(""), icon="close")
            buttons = self._back, *self._arrows, pn.HSpacer(), close
            self.layout.append(pn.Row(*buttons, sizing_mode="stretch_width"))
        self.pages[kind] = page = self._builders[kind]()
        page.restyle(self._theme)
        for plot in page.plots:
            on_resize(plot, self._player.refresh)
        styles = {"min-height": "0", "overflow-y": "auto", "overflow-x": "hidden"}
        self.layout.append(pn.Column(*page.parts, sizing_mode="stretch_both", styles=styles))

    def _browse(self, by: int) -> None:
        self._player.browse(by, jumps=self.showing == "jump")
