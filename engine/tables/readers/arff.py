"""Weka's ARFF. liac-arff reads most of the format, and the rest is rewritten for it."""

import re
from dataclasses import replace
from typing import Any

import pandas as pd

from jumpforest.engine.errors import DataError
from jumpforest.engine.phrases import counted, quoted
from jumpforest.engine.tables.limits import check_shape
from jumpforest.engine.tables.readers.columns import Grid
from jumpforest.engine.tables.readers.matrices import from_frame

_QUOTED = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_DATA = re.compile(r"^[ \t]*@data\b.*", re.IGNORECASE | re.MULTILINE)
_ATTRIBUTE = re.compile(rf"^ *@attribute +({_QUOTED}|[^\s{{]+) *(.*)", re.IGNORECASE | re.MULTILINE)
_COMMENT = re.compile(rf"({_QUOTED})|%.*")
_SEPARATOR = re.compile(rf"({_QUOTED})|[ \t]*,[ \t]*|[ \t]+")
_WEIGHT = re.compile(r"(?<=\S)[ \t]*+,?[ \t]*+\{[ \t]*[^\s{}]+[ \t]*\}[ \t]*$", re.MULTILINE)
# liac-arff knows no dates, and cuts the fraction off an "integer", which Weka does not.
_TYPES = {"date": "string", "integer": "numeric"}


def _attribute(found: re.Match[str]) -> str:
    name, kind = found[1], found[2].strip()
    if kind.startswith("{"):
        return f"@attribute {name} {{{_with_commas(kind[1:].removesuffix('}'))}}}"
    kind = kind.partition(" ")[0].lower()
    if kind == "relational":
        raise DataError(
            f"The ARFF attribute {quoted(name)} is relational: it holds a table for each sample. "
            "Give each value a column of its own."
        )
    return f"@attribute {name} {_TYPES.get(kind, kind)}"


def _with_commas(line: str) -> str:
    """Weka also takes tabs and spaces between values. A sparse row has its own layout."""
    line = line.strip()
    if line.startswith("{") or not re.search(r"\s", line):
        return line
    return _SEPARATOR.sub(lambda found: found[1] or ",", line)


def read_arff(arff: Any, text: str) -> Grid:
    """`arff` is the library, which is optional."""
    if "%" in text:
        text = _COMMENT.sub(lambda found: found[1] or "", text)
    header, body, *_ = *_DATA.split(text, maxsplit=1), ""
    header = _ATTRIBUTE.sub(_attribute, header.replace("\t", " "))
    header = re.sub(r"(?i)@relation\b.*", "@relation table", header, count=1)
    body, n_weighted = _WEIGHT.subn("", body) if "}" in body else (body, 0)
    check_shape(body.count("\n"), len(_ATTRIBUTE.findall(header)))
    lines = [*f"{header}@data".split("\n"), *map(_with_commas, body.split("\n")[1:])]
    try:
        parsed = arff.load(lines)
    except arff.ArffException as error:
        cause = getattr(error, "message", "").replace("%d", str(error.line))[:200]
        raise DataError(
            f"The ARFF file does not follow its format, or is cut short: {cause}"
        ) from error
    kinds = dict(parsed["attributes"])
    nominal = {name for name, kind in kinds.items() if isinstance(kind, list)}
    grid = from_frame(pd.DataFrame(parsed["data"], columns=list(kinds)), nominal)
    if not n_weighted:
        return grid
    note = f"Row weights were ignored, on {counted(n_weighted, 'row')}."
    return replace(grid, notes=(*grid.notes, note))
