"""Colours and type. A class or a kind of tree has one colour everywhere."""

import math
import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, takewhile
from typing import Any
from unicodedata import east_asian_width

from bokeh.model import Model
from bokeh.models import Axis, Grid, Legend, Plot, Title

# Mostly Tol's colours, which are made for colour-blind readers. Moves bring their own.
CLASS_COLOURS = (
    "#E69F00", "#56B4E9", "#B8438A", "#2E9450", "#8877DD",
    "#999933", "#CC6677", "#44AA99", "#8A8A8A", "#EE8866",
)  # fmt: skip
PRODUCT_COLOURS = ("#7462D6", "#9B8EE6")
SINGLE_COLOURS = ("#BD9A48", "#D5BC80")
CHAIN_STYLES = (
    ("●", "#4477AA", "circle"),
    ("■", "#EE6677", "square"),
    ("▲", "#228833", "triangle"),
    ("◆", "#CCBB44", "diamond"),
    ("⬢", "#66CCEE", "hex"),
    ("▼", "#AA3377", "inverted_triangle"),
    ("★", "#BBBBBB", "star"),
    ("✚", "#EE7733", "plus"),
)
"""Each chain's symbol in a legend, its colour, and its marker."""
THEMED = "themed"
GREY = "#8D939C"
ALARM = "#D55E00"
HIGHLIGHT = "#F2C200"
FONT = "Roboto, Helvetica, Arial, 'DejaVu Sans', sans-serif"
_JOINT, _LEAST_FOR_A_RULE = re.compile(r"( & | and )"), 5
_CONDITION = re.compile(r" ?[=≠<>≤≥] ?[^ =≠<>≤≥]+$")


def class_colour(label: int) -> str:
    return CLASS_COLOURS[label % len(CLASS_COLOURS)]


def chain_colour(number: int) -> str:
    return CHAIN_STYLES[number % len(CHAIN_STYLES)][1]


def percent(share: float) -> str:
    decimals = 2 if share < 0.00995 else 1 if share < 0.0995 else 0
    return f"{share:.{decimals}%}"


def shorten(text: str, length: int) -> str:
    """`text`, cut to the width of about `length` small letters.

    A rule loses whole conditions, and one condition the end of its name, so that what is left is
    still true.
    """
    widths = list(accumulate(map(_width, text[: 3 * length])))
    if not widths or widths[-1] <= length:
        return text
    if len(parts := _JOINT.split(text)) > 1 and length > _LEAST_FOR_A_RULE:
        starts = ("".join(parts[:end]) for end in range(len(parts) - 2, 0, -2))
        start = next((own for own in starts if _fits(f"{own} &…", length)), None)
        return f"{start or shorten(parts[0], length - 3)} &…"
    if (found := _CONDITION.search(text, 2)) and (room := length - len(found[0])) >= 3:
        return shorten(text[: found.start()], room) + found[0]
    return text[: max(bisect_right(widths, length - 1.3), 1)].rstrip() + "…"


def shorten_apart(texts: Sequence[str], length: int) -> list[str]:
    """As `shorten`, but texts that would look alike show the part in which they differ."""
    shorts = [shorten(text, length) for text in texts]
    for short in set(shorts):
        places = [place for place, own in enumerate(shorts) if own == short]
        rules = [_JOINT.split(texts[place])[::2] for place in places]
        n_same = sum(1 for _ in takewhile(lambda c: len(set(c)) == 1, zip(*rules, strict=False)))
        if len(set(map(tuple, rules))) > 1 and 0 < n_same < min(map(len, rules)):
            rests = shorten_apart([" & ".join(rule[n_same:]) for rule in rules], length - 3)
            for place, rest in zip(places, rests, strict=True):
                shorts[place] = f"…& {rest}"
        elif len(alike := {texts[place] for place in places}) > 1:
            head = short[: length // 3].rstrip("…")
            n_shared = sum(
                1 for _ in takewhile(lambda c: len(set(c)) == 1, zip(*alike, strict=False))
            )
            skipped = max(n_shared - 1, len(head) + 1)
            tails = shorten_apart(
                [texts[place][skipped:] for place in places], max(length - len(head) - 1, 3)
            )
            for place, tail in zip(places, tails, strict=True):
                shorts[place] = f"{head}…{tail}"
    return shorts


def wrap(text: str, length: int, n_lines: int) -> str:
    """`text` in at most `n_lines`, broken after spaces and dots, and shortened to fit."""
    lines = [""]
    for word in re.findall(r"[^ ·]*[ ·]?", text):
        longer = (lines[-1] + word).rstrip()
        if lines[-1] and len(lines) < n_lines and shorten(longer, length) != longer:
            lines.append("")
        lines[-1] += word
    return "\n".join(shorten(line.rstrip(), length) for line in lines if line)


def wrap_whole(rule: str, length: int) -> list[str]:
    """Lines that hold all of a rule. They break between its parts, if those are short enough."""
    pieces = re.split(r"(?<=·)|(?<= )(?=(?:and|if|xor|or) )", rule)
    for pattern in (r"(?<= )", ""):
        pieces = [
            part
            for piece in pieces
            for part in ([piece] if _fits(piece, length) else re.split(pattern, piece))
        ]
    lines = [""]
    for piece in pieces:
        if not _fits(lines[-1] + piece, length):
            lines.append("")
        lines[-1] += piece
    return [line.rstrip() for line in lines if line]


def _fits(text: str, length: int) -> bool:
    return sum(map(_width, text.rstrip())) <= length


def _width(letter: str) -> float:
    """In Roboto, where 1 is about half the size of the type."""
    if east_asian_width(letter) in "WF" or letter in "mwMW%←→↑↓↖↗↘↙":
        return 1.75
    return 0.6 if letter in "iljtfr .,·()" else 1.25 if letter.isupper() else 1.07


def plots_in(root: Model) -> list[Plot]:
    """The plots of nested rows and columns. `Model.select` would search every property."""
    if isinstance(root, Plot):
        return [root]
    return [plot for child in getattr(root, "children", ()) for plot in plots_in(child)]


@dataclass(frozen=True)
class Theme:
    """Light or dark, and the size of type."""

    dark: bool = False
    scale: float = 1.0

    @property
    def colours(self) -> dict[str, str]:
        if self.dark:
            return {"ink": "#E8EAED", "muted": "#A9AFB8", "faint": "#353B44", "paper": "#1D2127"}
        return {"ink": "#1F2630", "muted": "#5C6470", "faint": "#E4E7EC", "paper": "#FFFFFF"}

    def type_size(self, pixels: float, room: float = math.inf) -> str:
        """The size for type of `pixels` at the usual scale, in lines that are `room` apart."""
        return f"{min(pixels * self.scale, room / 1.08):.1f}px"

    def apply(self, root: Model) -> None:
        """Restyle every plot and every `themed` glyph under `root`."""
        for plot in plots_in(root):
            glyphs = (getattr(renderer, "glyph", None) for renderer in plot.renderers)
            sides = *plot.left, *plot.right, *plot.above, *plot.below, *plot.center
            for model in (plot, plot.title, *sides, *glyphs):
                if isinstance(model, Model):
                    model.update(**self._properties(model))

    def _properties(self, model: Model) -> dict[str, Any]:
        colours = self.colours
        if isinstance(model, Axis):
            return {
                "axis_line_color": colours["muted"],
                "major_tick_line_color": colours["muted"],
                "minor_tick_line_color": None,
                "major_tick_in": 0,
                "major_tick_out": 3,
                "major_label_standoff": 3,
                "axis_label_standoff": 2,
                **self._text("major_label_", "muted", 11),
                **self._text("axis_label_", "ink", 12),
            }
        if isinstance(model, Grid):
            return {"grid_line_color": colours["faint"]}
        if isinstance(model, Plot):
            paper = colours["paper"]
            return {
                "background_fill_color": paper,
                "border_fill_color": paper,
                "outline_line_color": None,
            }
        if isinstance(model, Legend):
            frame = {"background_fill_color": colours["paper"], "border_line_color": None}
            return frame | self._text("label_", "ink", 11)
        if isinstance(model, Title):
            return self._text("", "ink", 12)
        roles = model.tags[1] if model.tags[:1] == [THEMED] else {}
        return {
            name: colours[role] if isinstance(role, str) else self.type_size(role)
            for name, role in roles.items()
        }

    def _text(self, prefix: str, role: str, pixels: float) -> dict[str, Any]:
        return {
            f"{prefix}text_color": self.colours[role],
            f"{prefix}text_font": FONT,
            f"{prefix}text_font_size": self.type_size(pixels),
            f"{prefix}text_font_style": "normal",
        }
