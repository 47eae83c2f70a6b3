"""The lab's menus, buttons and sliders."""

from collections.abc import Callable, Mapping
from typing import Any

import panel as pn
import panel_material_ui as pmui

from jumpforest.explorer.widgets.components import Lines
from jumpforest.explorer.widgets.form import FLUSH, Field, Form

_WIDENINGS = (0.15, 0.2, 0.25, 0.35, 0.5, 0.7, 1.0, 1.4, 2.0, 3.0, 4.0)
_COMPACT: dict[str, Any] = {
    "size": "small",
    "sizing_mode": "stretch_width",
    "margin": (8, 0, 0, 0),
    "sx": {
        "& .MuiFormLabel-root": {"fontSize": "calc(13px * var(--scale))", "color": "var(--ink)"},
        "&.MuiSlider-root": {"padding": "8px 0", "marginBottom": 0},
    },
}
_SMALL = {"whiteSpace": "nowrap", "padding": "2px 10px", "height": "30px"}


def menu(
    label: str, options: Mapping[str, Any], value: Any = None, *, narrow: bool = False
) -> Field:
    """It begins on `value`, or else on its first option."""
    first = next(iter(options.values())) if value is None else value
    return Field(label, "menu", label, first, list(options.items()), narrow=narrow)


class Menus(Form):
    """A form that holds its own choices, also of the menus that it does not show at present."""

    def __init__(self, *menus: Field) -> None:
        super().__init__(self._choose, stylesheets=[FLUSH])
        self.chosen: dict[str, Any] = {}
        self.offer(*menus)

    def offer(self, *menus: Field) -> None:
        self.chosen = {each.name: each.value for each in menus} | self.chosen
        self.show({"": [each._replace(value=self.chosen[each.name]) for each in menus]})

    def _choose(self, name: str, value: Any) -> None:
        # The options may have changed while the choice was on its way.
        if any(value == own for _, own in self.fields[name].options):
            self.chosen[name] = value
        self.offer(*self.fields.values())


def side_by_side(*widgets: Any) -> pn.Row:
    for widget in widgets:
        widget.styles = {"flex": "1 1 0", "min-width": "0"}
    return pn.Row(*widgets, sizing_mode="stretch_width", styles={"gap": "8px"})


def button(label: str, act: Callable[[], None], **more: Any) -> pmui.Button:
    options = {"variant": "text", "size": "small", "margin": (0, 2), "align": "center"} | more
    return pmui.Button(label=label, on_click=lambda _: act(), sx=_SMALL, **options)


class PlayButtons:
    """Each button presses a key: space, b (back), s (step), j (the next decision) or r (reset)."""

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


class Sliders:
    """The bandwidth and the angle, which redraw at once, without a fit."""

    def __init__(self, on_angle: Callable[[float], None]) -> None:
        self._widening = pmui.DiscreteSlider(
            label="Bandwidth h",
            options={f"{widening:g} × default": widening for widening in _WIDENINGS},
            value=1.0,
            css_classes=["knob-widening"],
            **_COMPACT,
        )
        self._help = Lines(sizing_mode="stretch_width", margin=0)
        self._angle = pmui.IntSlider(
            label="Angle of θ, in degrees",
            start=0,
            end=179,
            visible=False,
            css_classes=["knob-angle"],
            **_COMPACT,
        )
        self._following = False
        self._angle.param.watch(lambda e: None if self._following else on_angle(e.new), "value")
        self.layout = pn.Column(
            self._widening, self._help, self._angle, sizing_mode="stretch_width"
        )

    @property
    def widening(self) -> float:
        """The bandwidth, as a multiple of the default."""
        return float(self._widening.value)

    def show(self, bandwidth_help: str, angle: float | None, *, follow: bool) -> None:
        """`follow` moves the slider to `angle`. It lays out every plot, so not while playing."""
        self._help.lines = [["help", bandwidth_help]]
        self._angle.visible = angle is not None
        if follow and angle is not None:
            self._following = True
            try:
                self._angle.value = round(angle) % 180
            finally:
                self._following = False
