"""The row of buttons that plays a recorded search."""

from collections.abc import Callable
from typing import Any

import panel as pn
import panel_material_ui as pmui

_SMALL = {"whiteSpace": "nowrap", "padding": "2px 10px", "height": "30px"}


def button(label: str, act: Callable[[], None], **more: Any) -> pmui.Button:
    options = {"variant": "text", "size": "small", "margin": (0, 2), "align": "center"} | more
    return pmui.Button(label=label, on_click=lambda _: act(), sx=_SMALL, **options)


class PlayButtons:
    """Each button presses a key: space, b (back), s (step), j (the next verdict) or r (reset)."""

    def __init__(self, press: Callable[[str], None]) -> None:
        self._play = button(
            "Play", lambda: press(" "), icon="play_arrow", variant="contained", width=88
        )
        self.layout = pn.Row(
            self._play,
            button("Back", lambda: press("b"), icon="undo"),
            button("Step", lambda: press("s"), icon="redo"),
            button("Skip", lambda: press("j"), icon="skip_next"),
            button("Reset", lambda: press("r"), icon="replay"),
            align="center",
        )

    def show(self, *, playing: bool) -> None:
        label, icon = ("Pause", "pause") if playing else ("Play", "play_arrow")
        if self._play.label != label:
            self._play.param.update(label=label, icon=icon)
