"""What each column of a table is, and the numeric features that it gives."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from jumpforest.engine.arrays import Bools, Floats
from jumpforest.engine.errors import DataError
from jumpforest.engine.phrases import listed, quoted
from jumpforest.engine.tables.cleaning.gaps import has_telling_gaps
from jumpforest.engine.tables.dataset import GAP
from jumpforest.engine.tables.limits import LARGEST_NUMBER
from jumpforest.engine.tables.readers.columns import IDENTIFIER_NAME, Categories, Column, Places
from jumpforest.engine.tables.readers.dates import UnsettledOrderError, read_times
from jumpforest.engine.tables.time_scales import TimeScale

MOST_INDICATORS = 50
MANY_LEVELS = "many levels"
GAPS_MARKED = "Being missing became a feature too"

_MOST_ODD_WORDS = 5
# In fewer rows than this, values can be consecutive or mostly different by chance.
_FEW_ROWS = 10
_SUBJECT_NAME = re.compile(
    "(patient|u?subj(ect)?|participant|person|individual|donor|mouse|speaker|customer|user|sample"
    "|specimen)[ _.-]?(id|no|nr|num|number|code|name)?",
    re.IGNORECASE,
)
_TOO_MANY_VALUES = "text with too many different values"
_WITH_UNIT = re.compile(
    r"[-+(]*(([$€£¥₹]|[A-Z]{3} |[A-Z]{1,2}\$) ?-?\d[\d., ]*|\d[\d.,]* ?[^\W\d_]{1,7}([/²³]\w{0,4})?"
    r"|\d[\d., ]*([$€£¥₹]|°[CF]?))\)?"
)
_WITH_UNIT_STEP = (
    "Set aside as numbers with a unit. To use them, write bare numbers, with a minus for brackets"
)
_TIME_NAME = re.compile(
    r"(.*[ _.-])?(year|yr|quarter|month|week|day|hour|minute|second|time|period|age|t)s?",
    re.IGNORECASE,
)
_DIGITS = re.compile(r"(?<![^\W\d])(?<![\d.,])\d[\d.,]*")


@dataclass(eq=False)
class Treatment:
    """What is done with the labelled rows of one column."""

    column: Column
    kind: str
    """number, date, duration, true/false, text, many levels or ordered; or why it is not used."""
    steps: list[tuple[str, str]] = field(default_factory=list)
    """Each thing that is done, with its detail."""
    categories: Categories | None = None
    problem: str = ""
    """Why the column can be neither used nor safely set aside."""
    levels: Sequence[str | None] = ()
    """For each feature that the column gives, the category that it marks, if any."""
    suspects: str = ""
    """Cells that may be outliers, or codes for a missing value."""
    reference: str | None = None
    """Of two categories, the one that gets no indicator."""
    time_scale: TimeScale | None = None

    @property
    def can_be_kept(self) -> bool:
        return self.kind in ("identifier", "free text", "with a unit")


def summarise(treatments: Iterable[Treatment]) -> list[str]:
    """A sentence for each thing done, with the columns that it was done to."""
    treated: defaultdict[str, list[str]] = defaultdict(list)
    for treatment in treatments:
        for step, detail in treatment.steps:
            treated[step].append(quoted(treatment.column.name) + (f" ({detail})" if detail else ""))
    return [f"{step}: {listed(names)}." for step, names in treated.items()]


def treat(whole: Column, rows: Bools, places: Places, is_kept: bool = False) -> Treatment:
    """A column that `is_kept` is used even if it looks like an identifier or free text."""
    column = whole if rows.all() else whole.select(rows)
    if is_kept and column.declared == "identifier":
        column = replace(column, declared="")
    if not is_kept and (column.declared == "identifier" or _is_named_as_identifier(column)):
        return _set_aside(column, "identifier", "an identifier")
    if len(column.order) > 2:
        return _as_ordered(column)
    if not column.declared and (truths := column.as_truth_values()):
        treatment = _as_numbers(truths)
        return replace(treatment, kind="true/false") if treatment.levels else treatment
    if (
        not column.declared
        and column.texts
        and (timed := _as_times(column, places.select(rows), is_kept))
    ):
        return timed
    if column.declared or not column.has_numbers:
        return _as_text(column, is_kept)
    words = column.word_rows()
    if not words.size:
        return _as_numbers(column)
    if _is_mistyped_numbers(column) and not IDENTIFIER_NAME.fullmatch(column.name):
        where = places.name(int(np.flatnonzero(rows)[words[0]]))
        problem = (
            f"Column {quoted(column.name)} holds numbers, but {where} has "
            f"{quoted(column.text(words[0]))}. Write a number there, leave the cell empty if the "
            "value is missing, or drop the column. If it holds categories, write each as a word."
        )
        return Treatment(column, "unreadable", problem=problem)
    treatment = _as_text(column, is_kept)
    treatment.steps.insert(0, ("Read as text, though some cells are numbers", ""))
    return treatment


def with_a_target(treatment: Treatment) -> Treatment:
    """Where there is a target, a category of many levels gives one feature: the level's effect."""
    if not treatment.categories or len(treatment.categories.names) <= MOST_INDICATORS:
        return treatment
    step = "Each value became its effect on the target", f"{len(treatment.categories.names):,}"
    others = [each for each in treatment.steps if "indicator" not in each[0]]
    return replace(treatment, kind=MANY_LEVELS, steps=[step, *others], levels=[None])


def _set_aside(column: Column, kind: str, reason: str = "") -> Treatment:
    return Treatment(column, kind, [(f"Set aside as {reason or kind}", "")])


def is_numbering(column: Column) -> bool:
    """Whether it holds consecutive whole numbers, in any order, and is not named as a time."""
    if _TIME_NAME.fullmatch(column.name):
        return False
    known = column.numbers[np.isfinite(column.numbers)]
    if known.size < _FEW_ROWS or known.max() != known.min() + known.size - 1:
        return False
    return bool(np.all(known == np.floor(known)) and len(np.unique(known)) == known.size)


def _is_named_as_identifier(column: Column) -> bool:
    """Whether it is named like `id`, or like `patient` with too many values for a category."""
    is_id, is_subject = (name.fullmatch(column.name) for name in (IDENTIFIER_NAME, _SUBJECT_NAME))
    if not (is_id or is_subject) or np.any(column.numbers > np.floor(column.numbers)):
        return False
    return column.has_numbers if is_id else column.count_values()[0] >= _FEW_ROWS


def _is_mistyped_numbers(column: Column) -> bool:
    """Whether it is a column of numbers with a few words among them, and not one of text."""
    assert column.codes is not None
    known, words = column.numbers[~np.isnan(column.numbers)], column.codes[column.word_rows()]
    # Numbers with a mark or a unit, such as <0.05 and 12 mg, count as one word for each form.
    n_different_words = len({_DIGITS.sub("0", column.texts[word]) for word in np.unique(words)})
    is_numeric = known.size >= words.size or len(np.unique(known)) > n_different_words
    return is_numeric and n_different_words <= _MOST_ODD_WORDS


def _as_numbers(column: Column) -> Treatment:
    values = column.numbers
    finite = values[np.isfinite(values)]
    if not finite.size or finite.min() == finite.max():
        return _set_aside(column, "constant" if finite.size else "empty")
    if (largest := np.abs(finite).max()) > LARGEST_NUMBER:
        problem = (
            f"Column {quoted(column.name)} holds a number of size {largest:g}, too large to "
            "square. Leave the cell empty if it marks a missing value, or rescale the column."
        )
        return Treatment(column, "unreadable", problem=problem)
    counts = {
        "Infinite values became the column's smallest or largest value": np.isinf(values).sum(),
        "Missing values became the column's median": np.isnan(values).sum(),
    }
    steps = [(step, f"{count:,} of {values.size:,}") for step, count in counts.items() if count]
    if is_marked := has_telling_gaps(values):
        steps.append((GAPS_MARKED, ""))
    return Treatment(column, "number", steps, levels=[None, GAP] if is_marked else [None])


def _as_times(column: Column, places: Places, is_kept: bool) -> Treatment | None:
    try:
        times = read_times(column, places)
    except UnsettledOrderError as error:
        treatment = _as_text(column, is_kept)
        treatment.steps.insert(0, ("Not read as dates", str(error).removesuffix(".")))
        return treatment
    except DataError as error:
        return Treatment(column, "unreadable", problem=f"{error} Or drop the column.")
    if times is None:
        return None
    treatment, scale = _as_numbers(times[0]), times[1]
    if not treatment.levels:
        return treatment
    order = {None: "", True: "day first", False: "month first"}[scale.is_day_first]
    steps = [(f"Read as {scale.kind}s, and counted in {scale.unit}", order), *treatment.steps]
    return replace(treatment, kind=scale.kind, steps=steps, time_scale=scale)


def _as_ordered(column: Column) -> Treatment:
    treatment = _as_numbers(Column(column.name, ordinal_places(column, column.order)))
    if not treatment.levels:
        return treatment
    steps = [("Ordered levels became their places, from 0", listed(column.order)), *treatment.steps]
    return replace(treatment, column=column, kind="ordered", steps=steps)


def ordinal_places(column: Column, order: Sequence[str]) -> Floats:
    """NaN for a gap, and for a level that `order` lacks."""
    cells = column.as_levels(order)
    places = [order.index(cell) if cell in order else np.nan for cell in cells.categories]
    return np.asarray(np.array(places, dtype=np.float64)[cells.codes])


def unit_example(column: Column) -> str:
    """An example cell if most are numbers with a unit or a currency, and otherwise nothing."""
    texts = column.texts[:1000]
    found = [text for text in texts if _WITH_UNIT.fullmatch(text)]
    n_forms = len({_DIGITS.sub("0", text) for text in found})
    return found[0] if len(found) > 0.8 * len(texts) and n_forms <= 2 * _MOST_ODD_WORDS else ""


def _as_text(column: Column, is_kept: bool) -> Treatment:
    (n_values, n_known), n_rows = column.count_values(), len(column.numbers)
    if not n_known:
        return _set_aside(column, "empty")
    is_named = IDENTIFIER_NAME.fullmatch(column.name)
    has_many = not (is_kept or is_named) and n_values > min(_FEW_ROWS, n_rows - 1)
    if has_many and (example := unit_example(column)):
        return Treatment(column, "with a unit", [(_WITH_UNIT_STEP, f"as in {quoted(example)}")])
    if not is_kept and (n_values == n_rows or is_named):
        return _set_aside(column, "identifier", "an identifier")
    if n_values == 1 and n_known == n_rows:
        return _set_aside(column, "constant")
    if not is_kept and n_values > max(_FEW_ROWS, n_known // 2):
        return _set_aside(column, "free text", _TOO_MANY_VALUES)
    categories = column.categories()
    counts = zip((GAP, *categories.names), np.bincount(categories.codes + 1), strict=True)
    sizes = Counter({name: count for name, count in counts if count})
    commonest = dict(sizes.most_common(MOST_INDICATORS))
    steps = [("Text became indicators of its values", "")]
    if len(commonest) < len(sizes):
        steps.append(
            (f"Only the {MOST_INDICATORS} commonest values got an indicator", f"of {n_values:,}")
        )
    if categories.merged:
        steps.append(("Spellings were taken as one value", listed(categories.merged)))
    if n_known < n_rows:
        gaps = f"{n_rows - n_known:,} of {n_rows:,}"
        steps.append(("Missing text is a value of its own", gaps))
    levels = sorted(commonest)
    # Two categories need only one indicator, so the first is the reference and gets none.
    reference = levels.pop(0) if len(levels) == 2 else None
    return Treatment(column, "text", steps, categories, levels=levels, reference=reference)
