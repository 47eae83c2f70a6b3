"""Telling a file's format, and reading it into a grid with that format's library."""

import bz2
import gzip
import io
import lzma
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from typing import Any

from jumpforest.engine.errors import DataError
from jumpforest.engine.phrases import install_command, listed, quoted
from jumpforest.engine.tables.files import RUN_HEADER
from jumpforest.engine.tables.limits import check_shape, check_size, decompress, zip_members
from jumpforest.engine.tables.readers.arff import read_arff
from jumpforest.engine.tables.readers.columns import Grid
from jumpforest.engine.tables.readers.delimited import decode, parse_delimited
from jumpforest.engine.tables.readers.genomics import read_gct, with_plink_codes
from jumpforest.engine.tables.readers.matrices import from_frame, read_libsvm, read_matlab, read_npz
from jumpforest.engine.tables.readers.workbooks import read_xlsx

_COMPRESSED = {gzip: rb"\x1f\x8b", bz2: rb"BZh\d1AY&SY", lzma: rb"\xfd7zXZ"}
_ARFF = re.compile(r"(\s|%[^\n]*\n)*+@relation\b", re.IGNORECASE)
_GCT = re.compile(r'"?#1\.[23]"?[\t ]*\n')
_NUMBER = r"[-+]?(?:[\d.]++(?:e[-+]?\d++)?|inf(?:inity)?|nan)"
_LIBSVM = re.compile(
    rf"(\s|#[^\n]*\n|{_NUMBER}[ \t]*(?=[#\n]))*+"  # Comments, and rows whose values are all 0.
    rf"{_NUMBER}(,{_NUMBER})*[ \t]+(qid:\d+[ \t]+)?\d+:{_NUMBER}(?![^\s#])",
    re.IGNORECASE,
)
_AS_CSV = "Save the table as CSV"
_OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook. Save it as .xlsx or CSV",
    rb"\x89HDF": f"an HDF5 file. {_AS_CSV} or Parquet",
    rb"MATLAB 7.3": "a MATLAB 7.3 file. Save it again with save(..., '-v7')",
    rb"%PDF": f"a PDF document. {_AS_CSV}",
    rb"\x93NUMPY": "one NumPy array. Save it with its labels, by numpy.savez(file, X=X, y=y)",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|BM....\0\0\0\0": (
        "an image, not a table. Give a table of measurements, with a row for each sample"
    ),
    rb"ARROW1\0|FEA1\0": f"a Feather (Arrow) file. {_AS_CSV} or Parquet",
    rb"\(\xb5/\xfd|7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ]": (
        "a Zstandard, 7z, RAR or tar archive. Unpack it first"
    ),
    rb"X\n\0\0\0|RDX[23]\n": "R's own format (.rds or .RData). Save the table with write.csv",
    rb"\$FL[23]@": f"an SPSS file. {_AS_CSV}",
    rb"<stata_dta>|[qrs][\x01\x02]\x01\0": f"a Stata file. {_AS_CSV}",
    rb"\0{12}\xc2\xea\x81|HEADER RECORD\*{7}": f"a SAS file. {_AS_CSV}",
    rb"SQLite format 3\0": f"an SQLite database. {_AS_CSV}",
    rb"\x80[\x02-\x05]": f"a Python pickle, which is not safe to load. {_AS_CSV} or Parquet",
    rb"l\x1b\x01": "a PLINK .bed file. Convert it with plink --recode A, and open the .raw file",
    rb"##fileformat=VCF": "a VCF file. Convert it with plink --recode A, and open the .raw file",
    rb'\s*(\[\s*)?{\s*"|\s*\[\s*\[': f"JSON. {_AS_CSV}",
    rb"(?i)\s*<(\?xml|!doctype|html|table|svg)[ >]": f"XML or a web page. {_AS_CSV}",
}


def unpacked(content: bytes) -> bytes:
    check_size(len(content))
    for library, signature in _COMPRESSED.items():
        if re.match(signature, content):
            with _reading(library.__name__):
                return decompress(library, content)
    return content


def _other_format(content: bytes) -> str | None:
    found = (what for start, what in _OTHER_FORMATS.items() if re.match(start, content, re.DOTALL))
    return next(found, None)


def is_text(content: bytes) -> bool:
    return not any(re.match(s, content, re.DOTALL) for s in (*_BINARY_FORMATS, *_OTHER_FORMATS))


def read_grid(content: bytes) -> Grid:
    """The format is told from the content, so a wrong or missing extension does no harm."""
    content = unpacked(content)
    if advice := _other_format(content):
        raise DataError(f"The file is {advice}.")
    found = (each for signature, each in _BINARY_FORMATS.items() if re.match(signature, content))
    name, read = next(found, ("text", _read_text))
    with _reading(name):
        return read(content)


def _read_zip(content: bytes) -> Grid:
    members = zip_members(content)
    if RUN_HEADER in members:
        raise DataError("The file is a saved run, not a table. Open it with jumpforest serve.")
    if "xl/workbook.bin" in members or "content.xml" in members:
        raise DataError("The file is an .xlsb or OpenDocument file. Save it as .xlsx or CSV.")
    if any(member.startswith("xl/") for member in members):
        return read_xlsx(content)
    if any(member.endswith(".npy") for member in members):
        return read_npz(content)
    raise DataError("The file is a zip archive. Unpack it, and save the table as CSV or .xlsx.")


def _read_text(content: bytes) -> Grid:
    notes: list[str] = []
    text = decode(content, notes)
    for signature, name, read in (
        (_ARFF, "ARFF", lambda text: read_arff(_optional("arff", "liac-arff", "ARFF files"), text)),
        (_GCT, "GCT", read_gct),
        (_LIBSVM, "libsvm", read_libsvm),
    ):
        if signature.match(text, endpos=2**20):
            with _reading(name):
                grid = read(text)
            return replace(grid, notes=(*notes, *grid.notes))
    return with_plink_codes(parse_delimited(text, notes))


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except DataError:
        raise
    except Exception as error:  # Each library has errors of its own for a damaged file.
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise DataError(
            f"The file cannot be read as {name}, and may be damaged or cut short: {cause}"
        ) from error


def _optional(module: str, package: str, files: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        command = install_command(package)
        raise DataError(f"Reading {files} needs a library. Run: {command}") from error


def _read_parquet(content: bytes) -> Grid:
    parquet = _optional("pyarrow.parquet", "pyarrow", "Parquet files")
    about = parquet.read_metadata(io.BytesIO(content))
    groups = [about.row_group(number) for number in range(about.num_row_groups)]
    check_shape(about.num_rows, about.num_columns)
    check_size(sum(group.total_byte_size for group in groups))
    schema = about.schema.to_arrow_schema()
    if nested := [quoted(field.name) for field in schema if field.type.num_fields]:
        raise DataError(f"Give each value a column of its own. These hold lists: {listed(nested)}.")
    # As a dictionary, a long text that fills many rows is held once.
    file = parquet.ParquetFile(io.BytesIO(content), read_dictionary=schema.names)
    frame = file.read(use_threads=False).to_pandas(use_threads=False)
    is_named = any(frame.index.names) or frame.index.dtype.kind not in "iu"
    frame = frame.reset_index(allow_duplicates=True) if is_named else frame
    categories = {field.name for field in schema if str(field.type).startswith("dictionary")}
    # Parquet itself keeps only categories of text. pandas notes the others.
    noted = (schema.pandas_metadata or {}).get("columns", [])
    categories |= {column["name"] for column in noted if column["pandas_type"] == "categorical"}
    # Text was read as a dictionary only to save memory, and is no category for that.
    plain = {n: object for n, t in frame.dtypes.items() if t == "category" and n not in categories}
    return from_frame(frame.astype(plain).rename(columns=str), categories)


_BINARY_FORMATS = {
    rb"PK\x03\x04": ("xlsx, npz or zip", _read_zip),
    rb"PAR1[\x00-\x1f](?<![\t\n\r])": ("Parquet", _read_parquet),
    rb"MATLAB 5\.0": ("MATLAB", read_matlab),
}
