"""Numbers as people write them: with a decimal point or comma, and groups of thousands."""

import re
from collections.abc import Iterable

POINT, COMMA = ".", ","


def _pattern(mark: str, other_mark: str) -> re.Pattern[str]:
    plain = rf"(?:\d+(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[-+−]?\d+)?"
    grouped = rf"[1-9]\d{{0,2}}(?:[{other_mark} '’]\d{{3}})+(?:[{mark}]\d*)?"
    return re.compile(rf"[-+−]?(?:{plain}|{grouped}|inf(?:inity)?)", re.IGNORECASE | re.ASCII)


_PATTERNS = {POINT: _pattern(POINT, COMMA), COMMA: _pattern(COMMA, POINT)}
_TO_PYTHON = {
    POINT: str.maketrans("−", "-", ", '’"),
    COMMA: str.maketrans("−,", "-.", ". '’"),
}


def read_number(text: str, mark: str) -> float | None:
    """The value of `text` if `mark` is the decimal mark, or None if it is then no number."""
    return float(text.translate(_TO_PYTHON[mark])) if _PATTERNS[mark].fullmatch(text) else None


def is_number(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in _PATTERNS.values())


def proven_marks(texts: Iterable[str]) -> set[str]:
    """The decimal marks shown by numbers that read one way only, as 0,5 does and 1,234 does not."""
    fitting = ([mark for mark in _PATTERNS if _PATTERNS[mark].fullmatch(text)] for text in texts)
    return {marks[0] for marks in fitting if len(marks) == 1}
