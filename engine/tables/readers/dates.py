"""Columns of dates and durations. A typed column comes here as the text that it prints as."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from jumpforest.engine.arrays import Floats
from jumpforest.engine.errors import DataError
from jumpforest.engine.phrases import quoted
from jumpforest.engine.tables.readers.columns import Column, Places
from jumpforest.engine.tables.time_scales import DAY, TimeScale

# pandas would also take “May”, “1.2.10” and “3 m” for times, so a cell must have a known form.
_YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)\b,?(.*)")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(st|nd|rd|th|\.)?"
_DATE_FORMS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d\d?[-/.] ?\d\d?[-/.] ?\d{4}",
    r"(\d\d?[-/]\d\d?[-/]|\d\d\.\d\d\.)\d\d",
    rf"([a-z]+,? )?({_DAY}[- /]?{_MONTH}|{_MONTH}[- ]{_DAY}\b),?[- /]?(\d\d)?\d\d",
)
_DATE = re.compile(rf"({'|'.join(_DATE_FORMS)})(,?[ T]\d\d?:\d\d.*)?", re.IGNORECASE)
_QUARTER = re.compile(r"(\d{4})[- ]?Q([1-4])")
_PERIOD = re.compile(rf"(?i)[12]\d{{3}}[-/](0[1-9]|1[0-2])|{_QUARTER.pattern}|{_MONTH}[- ]\d{{4}}")
_DURATION = re.compile(r"-?(\d+ days?,? \+?)?\d+(:[0-5]\d){1,2}(\.\d+)?|-?\d+(\.\d+)? days?")
_FIRST_YEAR = 1930
"""Of the century that a year of two digits lies in, as in Excel."""
_MOST_EXAMINED = 100


class UnsettledOrderError(DataError):
    """Nothing shows which number of a date is its day."""


def read_times(
    column: Column, places: Places, scale: TimeScale | None = None
) -> tuple[Column, TimeScale] | None:
    """The column with its dates or durations as numbers, or None if it holds neither.

    New rows are read on the `scale` of the training rows.
    """
    rows = column.word_rows()
    picks, used = pd.factorize(rows if column.codes is None else column.codes[rows])
    texts = pd.Series([column.texts[code] for code in used], dtype=object)
    found = scale or _likely_scale(texts, np.isfinite(column.numbers).sum())
    if found is None:
        return None
    seconds = np.full(len(column.numbers), np.nan)
    if found.kind == "date":
        found = found._replace(is_day_first=_is_day_first(column.name, texts, found.is_day_first))
        seconds[rows] = _dates(texts, bool(found.is_day_first))[picks]
    else:
        seconds[rows] = _durations(texts)[picks]
    is_wrong = ~np.isnan(column.numbers)
    is_wrong[rows] = np.isnan(seconds[rows])
    if is_wrong.any():
        row, example = int(is_wrong.argmax()), "2024-01-31" if found.kind == "date" else "1:30:00"
        raise DataError(
            f"Column {quoted(column.name)} holds {found.kind}s, but {places.name(row)} has "
            f"{quoted(column.text(row))}. Write one such as {example} there, or leave the cell "
            "empty if the value is missing."
        )
    scale = scale or found._replace(has_whole_days=not (seconds[rows] % DAY).any())
    return replace(column, numbers=scale.numbers(seconds)), scale


def _likely_scale(texts: pd.Series, n_numbers: int) -> TimeScale | None:
    """Most cells must be dates. The other forms may be codes, such as 2019-20, unless all fit."""
    first = texts[:_MOST_EXAMINED]
    if 2 * first.str.fullmatch(_DATE).sum() > len(first) and n_numbers < len(texts):
        return TimeScale("date", False)
    if n_numbers or texts.empty:
        return None
    if all(map(_PERIOD.fullmatch, texts)):
        return TimeScale("date", False)
    return TimeScale("duration", False) if all(map(_DURATION.fullmatch, texts)) else None


def _is_day_first(name: str, texts: pd.Series, known: bool | None) -> bool | None:
    """A number over 12 is a day. A date that is at odds with most of those is then refused."""
    dates = list(filter(None, map(_YEAR_LAST.fullmatch, texts)))
    firsts, seconds = (sum(int(date[part]) > 12 for date in dates) for part in (1, 2))
    leading, years = ({date[part] for date in dates} for part in (1, 3))
    # In 23-06-30 the 23 may be the year, if it changes less than the 30 does.
    if firsts and known is None and len(leading) < len(years) and max(map(int, years)) <= 31:
        raise _unsettled(name, dates[0][0], "year")
    if firsts or seconds:
        return firsts >= seconds
    doubtful = [date[0] for date in dates if int(date[1]) != int(date[2])]
    if doubtful and known is None:
        raise _unsettled(name, doubtful[0], "month")
    return known


def _unsettled(name: str, date: str, other: str) -> DataError:
    return UnsettledOrderError(
        f"{quoted(date)} could have its day or its {other} first, and no other date of "
        f"{quoted(name)} settles it. Write the dates as in 2024-01-31."
    )


def _dates(texts: pd.Series, is_day_first: bool) -> Floats:
    """Seconds since 1970 began, in UTC. NaN for what is no date."""

    def year_first(text: str) -> str:
        if quarter := _QUARTER.fullmatch(text.upper()):
            return f"{quarter[1]}-{3 * int(quarter[2]) - 2}-1"
        if not (date := _YEAR_LAST.fullmatch(text)):
            return text
        day, month = date.group(1, 2) if is_day_first else date.group(2, 1)
        year = date[3] if len(date[3]) == 4 else _FIRST_YEAR + (int(date[3]) - _FIRST_YEAR) % 100
        return f"{year}-{month}-{day}{date[4]}" if int(month) <= 12 else ""

    def seconds(own: pd.Series, form: str) -> pd.Series:
        dates = pd.to_datetime(own, format=form, errors="coerce", utc=True).dt.tz_localize(None)
        return (dates - np.datetime64(0, "s")).dt.total_seconds()

    texts = texts.where(texts.str.fullmatch(_DATE) | texts.str.fullmatch(_PERIOD), "").map(
        year_first
    )
    found = seconds(texts, "ISO8601")
    # The slow parser is for names of months, and PM. It would mend a month of 13.
    worded = [row for row in found.index[found.isna()] if re.search("[A-SU-Za-z]", texts[row])]
    return np.asarray(found.fillna(seconds(texts[worded], "mixed")), dtype=np.float64)


def _durations(texts: pd.Series) -> Floats:
    """In seconds. 1:30 is an hour and a half."""
    known = texts.where(texts.str.fullmatch(_DURATION), "")
    full = known.str.replace(r"^[^:]*:\d\d(?=\.|$)", r"\g<0>:00", regex=True)
    return np.asarray(pd.to_timedelta(full, errors="coerce").dt.total_seconds(), dtype=np.float64)
