"""Excel workbooks. A sheet is parsed as TSV text, since it has the same titles and gaps."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from jumpforest.engine.tables.limits import check_shape, check_size
from jumpforest.engine.tables.phrases import listed, quoted
from jumpforest.engine.tables.readers.columns import Grid
from jumpforest.engine.tables.readers.delimited import parse_delimited
from jumpforest.engine.tables.readers.numerals import POINT

_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")


def read_xlsx(content: bytes) -> Grid:
    """The fullest visible sheet."""
    from openpyxl import load_workbook

    book = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    sheets = {s.title: _sheet_text(s) for s in book.worksheets if s.sheet_state == "visible"}
    filled = [title for title, text in sheets.items() if text.strip()]
    title = max(sheets, key=lambda title: len(sheets[title]))
    notes = []
    if others := [quoted(other) for other in filled if other != title]:
        notes.append(f"Read the fullest sheet, {quoted(title)}, and not {listed(others)}.")
    return parse_delimited(sheets[title], notes, "\t", POINT)


def _merged_ranges(sheet: Any) -> dict[int, list[tuple[int, int, int]]]:
    """By its first row, each merged range's last row, and the start and stop of its columns."""
    from openpyxl.utils import range_boundaries

    # openpyxl lists them only for a sheet that it holds whole, at many times the memory.
    with sheet._get_source() as source:
        references = _MERGED.findall(source.read())
    ranges = defaultdict(list)
    for left, top, right, bottom in (range_boundaries(each.decode()) for each in references):
        ranges[top].append((bottom, left - 1, right))
    return ranges


def _unmerged_rows(sheet: Any) -> Iterator[list[str]]:
    """Rows of texts, in which a merged cell gives its value to each cell that it covers.

    A title or a heading over several columns stays one cell. It is told from data by having no
    row above that fills its columns one by one, or no other value in its own row.
    """
    starting, spans, named = _merged_ranges(sheet), [], set[int]()
    for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
        texts = ["" if cell is None else " ".join(str(cell).split()) for cell in cells]
        own = {place for place, text in enumerate(texts) if text}
        for bottom, start, stop in starting.get(number, ()):
            if start in own:
                is_data = len(own) > 1 and named.issuperset(range(start, stop))
                spans.append((bottom, start, stop if is_data else start + 1, texts[start]))
        spans = [span for span in spans if span[0] >= number]
        for _, start, stop, text in spans if own else ():
            texts += [""] * (stop - len(texts))
            texts[start:stop] = [text] * (stop - start)
        named = max(named, own, key=len)
        yield texts


def _sheet_text(sheet: Any) -> str:
    sheet.reset_dimensions()  # Some programs state them wrongly.
    rows, width, size = [], 0, 0
    for texts in _unmerged_rows(sheet):
        line = io.StringIO()
        while texts and not texts[-1]:
            texts.pop()
        csv.writer(line, delimiter="\t", lineterminator="").writerow(texts)
        rows.append((line.getvalue(), len(texts)))
        width, size = max(width, len(texts)), size + line.tell()
        check_shape(len(rows), width)
        check_size(size)
    return "\n".join(text + "\t" * (width - count) if count else "" for text, count in rows)
