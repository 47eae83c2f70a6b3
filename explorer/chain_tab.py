"""The first tab: the live chain, with its settings, timeline and inspector."""

from typing import Any

import panel as pn

from jumpforest.engine.watch.snapshot import Snapshot
from jumpforest.explorer import status
from jumpforest.explorer.components import Scrubber
from jumpforest.explorer.controls import SettingsPanel, folded
from jumpforest.explorer.live import LiveViews
from jumpforest.explorer.player import Frame, Player
from jumpforest.explorer.style import Look
from jumpforest.explorer.tabs import Tab
from jumpforest.explorer.transport import Transport


class ChainTab(Tab):
    def __init__(self, player: Player) -> None:
        self._player = player
        self._drawn: Frame | None = None
        self.transport = Transport(player)
        self.settings = SettingsPanel(player)
        self._live = LiveViews(
            player,
            lambda tree: player.focus(selected=tree),
            lambda mark: player.recall(mark.step, mark.number),
        )
        self._scrubber = Scrubber(sizing_mode="stretch_width", margin=(6, 4, 0, 4))
        self._scrubber.param.watch(self._dragged, "requested")
        self.layout = pn.Column(self._live.layout, self._scrubber, sizing_mode="stretch_both")
        self.controls = pn.Column(
            *self.settings.main, folded(self.settings.sections), sizing_mode="stretch_width"
        )

    def is_stale(self, snapshot: Snapshot) -> bool:
        return self._player.frame is not self._drawn

    def is_answer(self) -> bool:
        """Whether the latest frame answers the user, and is not just the next of a moving chain."""
        frame, drawn = self._player.frame, self._drawn
        return not (frame and drawn and frame.moving and frame.n_commands == drawn.n_commands)

    def draw(self, snapshot: Snapshot) -> None:
        everything = self.is_answer()
        self._drawn = frame = self._player.take()
        snapshot = frame.snapshot if frame else snapshot
        self.transport.show()
        self._live.draw(snapshot, everything=everything)
        self._scrubber.position = [
            snapshot.now.number,
            snapshot.furthest,
            status.position(snapshot),
        ]

    def restyle(self, look: Look) -> None:
        self._live.restyle(look)
        self._drawn = None

    def notices(self) -> list[list[str]]:
        return status.chain_notices(self._player, self._drawn.snapshot if self._drawn else None)

    def press(self, key: str) -> None:
        player = self._player
        actions = {
            " ": self.transport.toggle,
            "s": player.step,
            "j": player.step_to_jump,
            "r": player.reset,
        }
        actions[key]()

    def pause(self) -> None:
        if self._player.frame and self._player.frame.moving:
            self._player.pause()

    def close(self) -> None:
        self._player.close()

    def _dragged(self, event: Any) -> None:
        if frame := self._player.frame:
            self._player.seek(min(max(int(event.new[0]), 0), frame.snapshot.furthest))
