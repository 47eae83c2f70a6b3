"""The kinds of leaf. Each says here what it computes, and how it reads as a formula and as a rule.

A kind is a function of a column's code, (x − centre)/scale, and of one number, its `level`. It is
saved as its key in `KINDS`, so a key never changes.
"""

from abc import ABC, abstractmethod
from decimal import Decimal
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from jumpforest.engine.arrays import Bools, Floats
from jumpforest.engine.tables.dataset import Input
from jumpforest.engine.tables.time_scales import TimeScale

_SAME_LEVEL = 1e-4

Role = Literal["factor", "condition", "parity"]
"""How a rule joins a leaf to the others: by "·", by "and", or by "xor"."""


class Operand(NamedTuple):
    """A leaf's numbers, with what must be known of its column to put it in words."""

    source: Input
    column_levels: tuple[float, ...]
    """The values of the column, if it has at most three."""
    centre: float
    scale: float
    level: float
    time_scale: TimeScale | None = None

    def text(self, number: float) -> str:
        """A value of the column."""
        return self.time_scale.text(number) if self.time_scale else all_digits(number)

    def level_text(self, number: float) -> str:
        """A value that was computed, without its rounding errors."""
        return self.text(number) if self.time_scale else f"{number:.12g}"

    def bound(self, sign: str, number: float) -> tuple[str, str]:
        return self.time_scale.bound(sign, number) if self.time_scale else (sign, self.text(number))

    def minus(self, number: float) -> str:
        """The column less a value, in a formula."""
        if self.time_scale:
            return f"{self.symbol}-({self.text(number)})"
        return f"{self.symbol}{'-' if number >= 0 else '+'}{all_digits(abs(number))}"

    @property
    def width(self) -> str:
        """The `scale`, which is a difference between values."""
        return self.time_scale.length(self.scale) if self.time_scale else all_digits(self.scale)

    @property
    def symbol(self) -> str:
        """The column as a number in a formula."""
        return self.source.name if self.source.level is None else f"[{self.source.name}]"

    @property
    def value(self) -> float:
        """The `level`, in the column's own units."""
        return self.centre + self.scale * self.level

    @property
    def is_zero_one(self) -> bool:
        return self.column_levels == (0, 1)

    @property
    def is_contrast(self) -> bool:
        """Whether the few values of the column are coded as −1, 0 or 1, and not as z(x)."""
        codes = [(level - self.centre) / self.scale for level in self.column_levels]
        return bool(codes) and all(min(abs(code), abs(abs(code) - 1)) < 1e-5 for code in codes)


class Clause(NamedTuple):
    """A condition on a column of many values: bounds, which a rule can merge, or else text."""

    low: tuple[float, bool] | None = None
    """A lower bound, and whether it is strict."""
    high: float | None = None
    either: tuple[str, ...] = ()
    """Comparisons of which one must hold."""

    def text(self, x: Operand, *, is_alone: bool = False) -> str:
        if self.either:
            text = " or ".join(self.either)
            return text if is_alone or len(self.either) == 1 else f"({text})"
        name = x.source.name
        upper = "" if self.high is None else f" ≤ {x.bound('≤', self.high)[1]}"
        if not self.low:
            return upper and name + upper
        sign, bound = x.bound(">" if self.low[1] else "≥", self.low[0])
        if upper:
            return f"{bound} {'<' if sign == '>' else '≤'} {name}{upper}"
        return f"{name} {sign} {bound}"


def all_digits(number: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(number) + 0.0).removesuffix(".0")


class LeafKind(ABC):
    is_whole_column: ClassVar[bool] = False
    """Whether such a leaf, when it is alone, stands for the column itself."""
    is_bounded: ClassVar[bool] = False
    """Whether a model should then take the leaf's values, and not the column's."""

    @abstractmethod
    def values(self, codes: Floats, level: float) -> Floats: ...

    @abstractmethod
    def formula(self, x: Operand) -> str:
        """For programs: z(x) is x standardised, and [..] is 1 if true, else 0."""

    def role(self, x: Operand) -> Role:
        return "factor"

    def factor(self, x: Operand) -> str:
        """For people, in the role of a factor."""
        return self.formula(x)

    def clause(self, x: Operand) -> Clause:
        """For people, in the role of a condition. On a discrete column its values are listed."""
        raise NotImplementedError


class Plain(LeafKind):
    """The code."""

    is_whole_column = True

    def values(self, codes: Floats, level: float) -> Floats:
        return codes

    def formula(self, x: Operand) -> str:
        if not x.is_contrast:
            return f"z({x.symbol})"
        if (x.centre, x.scale) == (0, 1):
            return x.symbol
        if len(x.column_levels) == 2:
            return f"[{x.symbol}={x.level_text(x.centre + x.scale)}]"
        shifted = f"({x.minus(float(f'{x.centre:.12g}'))})" if x.centre else x.symbol
        return shifted if x.scale == 1 else f"({shifted}/{x.scale:.12g})"

    def role(self, x: Operand) -> Role:
        return "condition" if x.is_contrast and x.centre == x.column_levels[0] else "factor"


class Clipped(LeafKind):
    """The code, clipped to ±level."""

    is_whole_column = is_bounded = True

    def values(self, codes: Floats, level: float) -> Floats:
        return np.clip(codes, -level, level)

    def formula(self, x: Operand) -> str:
        return f"z({x.symbol})"


class Square(LeafKind):
    """The square of the code, which is first clipped to ±level."""

    def values(self, codes: Floats, level: float) -> Floats:
        return np.square(np.clip(codes, -level, level))

    def formula(self, x: Operand) -> str:
        return f"z({x.symbol})²"


class Sign(LeafKind):
    """2·code − 1, for a code of 0 or 1."""

    def values(self, codes: Floats, level: float) -> Floats:
        return 2 * codes - 1

    def formula(self, x: Operand) -> str:
        indicator = (
            x.symbol if x.is_zero_one else f"[{x.symbol}={x.level_text(x.centre + x.scale)}]"
        )
        return f"(2*{indicator}-1)"

    def role(self, x: Operand) -> Role:
        return "factor" if x.column_levels == (-1, 1) else "parity"

    def factor(self, x: Operand) -> str:
        return x.source.name


class Bend(LeafKind):
    """2 where the code is `level`, and elsewhere −1."""

    def values(self, codes: Floats, level: float) -> Floats:
        return 3 * Equality().values(codes, level) - 1

    def formula(self, x: Operand) -> str:
        return f"(3*[{x.symbol}={x.level_text(x.value)}]-1)"

    def factor(self, x: Operand) -> str:
        return f"contrast({x.source.name} = {x.level_text(x.value)})"


class Hinge(LeafKind):
    """max(code − level, 0) or, if it is not rising, max(level − code, 0)."""

    def __init__(self, is_rising: bool) -> None:
        self.is_rising = is_rising

    def values(self, codes: Floats, level: float) -> Floats:
        return np.asarray(np.maximum(codes - level if self.is_rising else level - codes, 0))

    def formula(self, x: Operand) -> str:
        return self._written(x, "max({},0)", minus="-", space="")

    def factor(self, x: Operand) -> str:
        return self._written(x, "({})₊", minus="−", space=" ")

    def _written(self, x: Operand, template: str, minus: str, space: str) -> str:
        knot = all_digits(abs(x.value))
        if x.time_scale:
            terms = [x.symbol, minus, x.text(x.value) if space else f"({x.text(x.value)})"]
            terms = terms if self.is_rising else terms[::-1]
        elif not x.value:
            terms = [x.symbol if self.is_rising else minus + x.symbol]
        elif self.is_rising:
            terms = [x.symbol, minus if x.value > 0 else "+", knot]
        else:
            terms = [knot if x.value > 0 else minus + knot, minus, x.symbol]
        text = template.format(space.join(terms))
        return text if x.scale == 1 else f"({text}/{x.scale:.12g})"


class Ramp(LeafKind):
    """A smooth step between 0 and 1, as the code goes from −1 to 1."""

    def __init__(self, is_rising: bool) -> None:
        self.is_rising = is_rising

    def values(self, codes: Floats, level: float) -> Floats:
        inside = np.clip(codes if self.is_rising else -codes, -1, 1)
        return np.asarray(0.5 + inside * (0.75 - 0.25 * inside * inside))

    def formula(self, x: Operand) -> str:
        return f"{self._word}({x.symbol},{x.text(x.value)},{x.width})"

    def factor(self, x: Operand) -> str:
        return f"{self._word}({x.symbol} at {x.text(x.value)} ± {x.width})"

    @property
    def _word(self) -> str:
        return "rise" if self.is_rising else "fall"


class Condition(LeafKind):
    """1 where something holds and elsewhere 0 or, if it is negated, the reverse."""

    def __init__(self, is_negated: bool = False) -> None:
        self.is_negated = is_negated

    @abstractmethod
    def holds(self, codes: Floats, level: float) -> Bools: ...

    def values(self, codes: Floats, level: float) -> Floats:
        values: Floats = (self.holds(codes, level) != self.is_negated).astype(codes.dtype)
        return values

    def role(self, x: Operand) -> Role:
        return "condition"


class Equality(Condition):
    """The code is `level`."""

    def holds(self, codes: Floats, level: float) -> Bools:
        return np.asarray(np.abs(codes - level) < _SAME_LEVEL)

    def formula(self, x: Operand) -> str:
        if x.is_zero_one:
            holds_at_zero = (x.value == 1) == self.is_negated
            return f"[not {x.source.name}]" if holds_at_zero else f"[{x.source.name}]"
        return f"[{x.symbol}{'≠' if self.is_negated else '='}{x.level_text(x.value)}]"

    def clause(self, x: Operand) -> Clause:
        return Clause(
            either=(f"{x.symbol} {'≠' if self.is_negated else '='} {x.level_text(x.value)}",)
        )


class Threshold(Condition):
    """code > 0, so that x is above the centre."""

    def holds(self, codes: Floats, level: float) -> Bools:
        return codes > 0

    def formula(self, x: Operand) -> str:
        return f"[{x.symbol}{''.join(x.bound('≤' if self.is_negated else '>', x.centre))}]"

    def clause(self, x: Operand) -> Clause:
        return Clause(high=x.centre) if self.is_negated else Clause(low=(x.centre, True))


class Tails(Condition):
    """|code| > 1, so that x is further than the scale from the centre."""

    def holds(self, codes: Floats, level: float) -> Bools:
        return np.abs(codes) > 1

    def formula(self, x: Operand) -> str:
        return f"[abs({x.minus(x.centre)}){'≤' if self.is_negated else '>'}{x.width}]"

    def clause(self, x: Operand) -> Clause:
        # In decimals, or the ends would print with rounding errors.
        centre, scale = Decimal(all_digits(x.centre)), Decimal(all_digits(x.scale))
        low, high = float(centre - scale), float(centre + scale)
        if self.is_negated:
            return Clause((low, False), high)
        ends = x.bound("<", low), x.bound(">", high)
        return Clause(either=tuple(" ".join([x.symbol, *end]) for end in ends))


KINDS: dict[str, LeafKind] = {
    "plain": Plain(),
    "clipped": Clipped(),
    "square": Square(),
    "sign": Sign(),
    "bend": Bend(),
    "excess": Hinge(is_rising=True),
    "shortfall": Hinge(is_rising=False),
    "rise": Ramp(is_rising=True),
    "fall": Ramp(is_rising=False),
    "is": Equality(),
    "is not": Equality(is_negated=True),
    "above": Threshold(),
    "at most": Threshold(is_negated=True),
    "outside": Tails(),
    "within": Tails(is_negated=True),
}
