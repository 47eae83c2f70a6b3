"""Excel workbooks. A sheet is parsed as TSV text, since it has the same titles and gaps."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

import python_calamine as calamine

from jumpforest.engine.errors import DataError
from jumpforest.engine.phrases import listed, quoted
from jumpforest.engine.tables import limits
from jumpforest.engine.tables.readers.columns import Grid
from jumpforest.engine.tables.readers.delimited import parse_delimited
from jumpforest.engine.tables.readers.numerals import POINT

_LEAST_CELL_BYTES = len('<c t="s"><v>0</v></c>')


def read_xlsx(content: bytes) -> Grid:
    """The fullest visible sheet."""
    _check_shared_texts(ZipFile(io.BytesIO(content)))
    book = calamine.load_workbook(io.BytesIO(content))
    wanted = calamine.SheetTypeEnum.WorkSheet, calamine.SheetVisibleEnum.Visible
    titles = [each.name for each in book.sheets_metadata if (each.typ, each.visible) == wanted]
    sheets = {title: _sheet_text(_load(book, title)) for title in titles}
    filled = [title for title, text in sheets.items() if text.strip()]
    if not filled:
        raise DataError("The workbook has no visible sheet with a value in it.")
    title = max(filled, key=lambda title: len(sheets[title]))
    notes = []
    if others := [quoted(other) for other in filled if other != title]:
        notes.append(f"Read the fullest sheet, {quoted(title)}, and not {listed(others)}.")
    return parse_delimited(sheets[title], notes, "\t", POINT)


def _check_shared_texts(archive: ZipFile) -> None:
    """A workbook stores a text once, but calamine copies it into every cell that shows it."""

    def elements(member: str, tag: str) -> Iterator[Element]:
        for name in archive.namelist():
            if member in name.lower() and name.lower().endswith(".xml"):
                for _, element in iterparse(archive.open(name)):
                    if element.tag.rpartition("}")[2] == tag:
                        yield element
                        element.clear()

    lengths = [len("".join(text.itertext())) for text in elements("sharedstrings", "si")]
    most_cells = sum(member.file_size for member in archive.infolist()) // _LEAST_CELL_BYTES
    if max(lengths, default=0) * most_cells > limits.LARGEST_UNPACKED:
        size = 0
        for row in elements("worksheets/", "row"):
            places = (cell.findtext("{*}v") for cell in row if cell.get("t") == "s")
            size += sum(lengths[int(place)] for place in places if place)
            limits.check_size(size)


def _load(book: calamine.CalamineWorkbook, title: str) -> calamine.CalamineSheet:
    try:
        return book.get_sheet_by_name(title, load_merged_cells=True)
    except calamine.CalamineError as error:
        if "Cell limit" not in str(error):
            raise
        raise DataError(
            f"The sheet {quoted(title)} spans more than 100,000,000 cells, which is the limit. "
            "Delete any value that lies far below the table, or far to its right."
        ) from error


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    return cell.value if isinstance(cell, calamine.CellError) else " ".join(str(cell).split())


def _unmerged_rows(sheet: calamine.CalamineSheet) -> Iterator[list[str]]:
    """Rows of texts, in which a merged cell gives its value to each cell that it covers.

    A title or a heading over several columns stays one cell. It is told from data by having no
    row above that fills its columns one by one, or no other value in its own row.
    """
    margin = sheet.start[1] if sheet.start else 0  # calamine leaves out the empty first columns.
    starting = defaultdict(list)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        starting[top].append((bottom, left, right + 1))
    spans: list[tuple[int, int, int, str]] = []
    named: set[int] = set()
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for number, cells in enumerate(rows):
        if cells.count("") == len(cells):
            yield []
            continue
        texts = [""] * margin + list(map(_cell_text, cells))
        own = {place for place, text in enumerate(texts) if text}
        for bottom, start, stop in starting.get(number, ()):
            if start in own:
                is_data = len(own) > 1 and named.issuperset(range(start, stop))
                spans.append((bottom, start, stop if is_data else start + 1, texts[start]))
        spans = [span for span in spans if span[0] >= number]
        for _, start, stop, text in spans if own else ():
            texts[start:stop] = [text] * (stop - start)
        named = max(named, own, key=len)
        yield texts


def _sheet_text(sheet: calamine.CalamineSheet) -> str:
    rows, width, size = [], 0, 0
    for texts in _unmerged_rows(sheet):
        line = io.StringIO()
        while texts and not texts[-1]:
            texts.pop()
        csv.writer(line, delimiter="\t", lineterminator="").writerow(texts)
        rows.append((line.getvalue(), len(texts)))
        width, size = max(width, len(texts)), size + line.tell()
        limits.check_shape(len(rows), width)
        limits.check_size(size)
    return "\n".join(text + "\t" * (width - count) if count else "" for text, count in rows)
