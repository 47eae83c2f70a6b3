"""Play, pause, step, next jump, reset and speed."""

import math
from typing import Any

import panel as pn
import param

from jumpforest.explorer.session.playback import Playback
from jumpforest.explorer.widgets.components import Component, script
from jumpforest.explorer.widgets.form import Field, Form

_SPEEDS = (1, 2, 5, 10, 20, 30, 60, 120, 250, 500, math.inf)
_ON_DARK = ":host { --ink: #fff; --accent: #9B8EE6; --scale: 1 }"


class TransportButtons(Component):
    state = param.List(default=[False, 0], doc="Whether it plays, after how many presses.")
    _esm = script("transport.js")

    def __init__(self, player: Playback[Any, Any]) -> None:
        super().__init__(margin=(0, 6), align="center")
        self._player, self._n_presses = player, 0

    def show(self) -> None:
        player = self._player
        if player.n_done == player.n_submitted:
            state = [player.playing, self._n_presses]
            if state != self.state:
                self.state = state

    def _handle_msg(self, message: dict[str, Any]) -> None:
        player, self._n_presses = self._player, message["n_presses"]
        actions = {"play": player.play, "pause": player.pause, "step": player.step}
        (actions | {"jump": player.step_to_jump, "reset": player.reset})[message["key"]]()


class Transport:
    def __init__(self, player: Playback[Any, Any]) -> None:
        self._player, self._speeds = player, set(_SPEEDS)
        self.buttons = TransportButtons(player)
        self.speed = Form(
            lambda _, speed: self.set_speed(float(speed)),
            sizing_mode=None,
            width=178,
            align="center",
            stylesheets=[_ON_DARK],
        )
        self.set_speed(player.speed)
        self.layout = pn.Row(self.buttons, self.speed, align="center")

    def toggle(self) -> None:
        (self._player.pause if self._player.playing else self._player.play)()

    def set_speed(self, speed: float) -> None:
        self._player.speed = speed
        self._speeds.add(speed)
        # As text, since JSON has no infinity.
        options = [
            ("full" if stop == math.inf else f"{stop:g} steps/s", str(float(stop)))
            for stop in sorted(self._speeds)
        ]
        self.speed.show({"": [Field("speed", "slider", "Speed", str(float(speed)), options)]})
