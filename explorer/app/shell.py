"""The page around the views, and the colours that its components share with the plots."""

import base64
from typing import Any

import panel_material_ui as pmui
from panel.util import edit_readonly
from panel_material_ui.template.base import parse_template

from jumpforest.explorer.widgets.components import asset
from jumpforest.explorer.widgets.style import Theme

_HEADER = "#262C45"
_ACCENTS = {False: "#5B49C0", True: "#A99DF0"}
_BACKGROUNDS = {False: "#F3F4F7", True: "#14171B"}
_TEMPLATE = parse_template(asset("outline.html"))

HEADER_TABS: dict[str, Any] = {
    "size": "small",
    "align": "center",
    "margin": (0, 8),
    "sx": {
        "& .MuiToggleButton-root": {
            "color": "#C9CDE0",
            "border": 0,
            "padding": "6px 9px",
            "fontSize": "14px",
            "whiteSpace": "nowrap",
        },
        "& .Mui-selected": {
            "color": "#fff !important",
            "background": "#ffffff26 !important",
            "borderRadius": "6px",
        },
    },
}
HEADER_MENU: dict[str, Any] = {
    "variant": "text",
    "align": "center",
    "margin": 0,
    "sx": {"color": "#fff", "fontSize": "14px"},
}
_GROWS_IN_PRESENT = {"styleOverrides": {"sizeSmall": {"fontSize": "calc(12px * var(--scale, 1))"}}}


def make_page(**areas: Any) -> pmui.Page:
    icon = "data:image/svg+xml;base64," + base64.b64encode(asset("icon.svg").encode()).decode()
    themes = {
        mode: {
            "palette": {
                "primary": {"main": _ACCENTS[dark]},
                "background": {"paper": Theme(dark).colours["paper"]},
            },
            "typography": {"fontSize": 13, "button": {"textTransform": "none"}},
            "components": dict.fromkeys(("MuiButton", "MuiToggleButton"), _GROWS_IN_PRESENT),
        }
        for mode, dark in (("light", False), ("dark", True))
    }
    page = pmui.Page(
        title="jumpforest",
        favicon=icon,
        template=_TEMPLATE,
        theme_config=themes,
        busy_indicator=None,
        sidebar_width=296,
        sidebar_resizable=False,
        contextbar_width=410,
        contextbar_variant="persistent",
        contextbar_open=False,
        **areas,
    )
    # A page follows the whole server's busy flag, so any click would redraw every open tab twice.
    with edit_readonly(page):
        page.busy = False
    return page


def page_colours(theme: Theme) -> dict[str, str]:
    """The variables that the style sheets use."""
    own = {"accent": _ACCENTS[theme.dark], "background": _BACKGROUNDS[theme.dark]}
    return theme.colours | own | {"scale": str(theme.scale)}


def page_style(theme: Theme) -> dict[str, Any]:
    return {
        "& .header": {"background": _HEADER, "color": "#fff", "boxShadow": "none"},
        "& .title": {"fontSize": "21px", "fontWeight": 700, "marginRight": "18px"},
        "& .MuiToolbar-root": {
            "minHeight": "52px",
            "height": "52px",
            "margin": 0,
            "paddingLeft": "16px",
            "paddingRight": "8px",
        },
        "& [aria-label$='contextbar']": {"display": "none"},
        "@media (max-width: 1250px)": {"& .title": {"display": "none"}},
        "@media (max-width: 960px)": {"& .MuiToolbar-root": {"overflowX": "auto"}},
        "& .sidebar": {"paddingTop": "6px"},
        "& .main": {"background": _BACKGROUNDS[theme.dark], "minWidth": 0},
    }
