"""The first tab, for our own chain: its settings, its inspector, and the words above its views."""

import math
from contextlib import suppress
from typing import Any

from jumpforest.engine.forest.chain.recording import FOREST_TIMES
from jumpforest.engine.forest.features.axes import input_columns
from jumpforest.engine.forest.screening.screen import product_tree
from jumpforest.engine.phrases import counted
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.session.playback import Frame
from jumpforest.explorer.session.player import Player
from jumpforest.explorer.session.project import Project
from jumpforest.explorer.tabs.chain import status
from jumpforest.explorer.tabs.chain.controls import SettingsPanel
from jumpforest.explorer.tabs.chain.inspector.panel import Inspector
from jumpforest.explorer.tabs.chain.live import LiveViews
from jumpforest.explorer.tabs.chain.playing import PageActions, PlayingTab
from jumpforest.explorer.views.any_run.base import Actions
from jumpforest.explorer.views.catalogue import KEYS


class ChainTab(PlayingTab):
    inspector: Inspector

    def __init__(self, player: Player, page: PageActions) -> None:
        self._player, self._page = player, page
        self.settings = SettingsPanel(player, page.choose_fit)
        self.inspector = inspector = Inspector(player, page.make_room, page.make_page)
        actions = Actions.none()._replace(
            inspect_jump=inspector.show_jump,
            inspect_tree=inspector.show_tree,
            toggle_pin=player.toggle_pin,
            zoom=lambda steps: player.focus(zoom=steps),
            edit_point=page.edit_point,
        )
        buttons = {
            "Run again": page.run_again,
            "Slow motion": inspector.show_step,
            "Why?": lambda: inspector.open("why"),
            "Check": lambda: inspector.open("check"),
            "Exact law": lambda: inspector.open("law"),
            "Export": lambda: inspector.open("share"),
            "Present": page.present,
        }
        live = LiveViews(actions, player.refresh, self._follow_link)
        super().__init__(player, live, self._edited, buttons)

    def follow(self, snapshot: Snapshot) -> None:
        is_offered = {
            "Exact law": FOREST_TIMES in snapshot.now.numbers,
            "Run again": snapshot.record.start > 0,
        }
        sections = self.settings.sections(snapshot, self.views, self.live.options)
        self._show(sections, {name for name, is_so in is_offered.items() if not is_so})

    def point_at(self, snapshot: Snapshot, feature: str, page: str) -> None:
        with suppress(ValueError):  # No such column: the heaviest tree is shown, as usual.
            typed = snapshot.typed(feature)
            held = list(filter(typed.matches, snapshot.now.components))
            self._player.focus(selected=held[0] if held else product_tree(typed.columns))
        if page == "step":
            self.inspector.show_step()
        elif page == "jump" and snapshot.latest:
            self.inspector.show_jump(snapshot.latest[0], slowly=True)

    def notices(self) -> list[list[str]]:
        snapshot = self._drawn.snapshot if self._drawn else None
        errors = self.settings.breakpoints.errors.values()
        lines = [["error", f"A breakpoint is ignored. {error}"] for error in errors]
        n_columns = len(input_columns(snapshot.dataset)) if snapshot else math.inf
        if (asked := max(self.live.options.columns, default=-1) + 1) > n_columns:
            size = counted(int(n_columns), "column")
            lines.append(["error", f"The link's fit={asked} was ignored: the table has {size}."])
        return lines + status.chain_notices(self._player, snapshot)

    def _position(self, snapshot: Snapshot) -> str:
        return status.position(snapshot)

    def _tell_views(self, frame: Frame[Project, Snapshot], *, everything: bool) -> None:
        self.live.proposal = self.inspector.proposal
        if everything:
            self.live.introduction.lines = status.introduction(frame.snapshot)
            self.live.is_editable = frame.project.is_editable

    def _edited(self, name: str, value: Any) -> None:
        if (key := name.removeprefix("view_")) in KEYS:
            self._page.choose_views(self._with_view(key, value))
        else:
            self.settings.edit(name, value)

    def _follow_link(self, link: str) -> None:
        if link == "help":
            self.inspector.open("help")
        else:
            self._page.go_on(link)
