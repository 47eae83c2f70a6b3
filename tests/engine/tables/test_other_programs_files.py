"""Files as R, PLINK, pandas, Weka, MATLAB and Excel write them."""

import bz2
import gzip
import io
import lzma
import pickle
import zipfile
from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook
from PIL import Image
from scipy import sparse
from scipy.io import savemat

from jumpforest.engine import DataError, read_dataset
from jumpforest.engine.tables import limits
from jumpforest.engine.tables.reading import read_table

SIZES = [1.5, -2.25, 3, 1e-5, 1e5, 7]
KINDS = list("ababba")
FRAME = pd.DataFrame({"size": SIZES, "kind": KINDS})


@pytest.fixture
def read(tmp_path):
    def read(table, labels=None, **options):
        for name, content in (("table", table), ("labels", labels or "")):
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_dataset(tmp_path / "table", labels=labels and tmp_path / "labels", **options)

    return read


def written(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def labels_of(data):
    return [data.class_names[code] for code in data.y]


def notes(data):
    return " ".join(data.notes)


def lines(header, row):
    rows = zip([2, 3, 5, 8, 9, 14], SIZES, KINDS, strict=True)
    return "\n".join([header, *(row.format(n=n, size=size, kind=kind) for n, size, kind in rows)])


FILTERED = FRAME.set_axis([2, 3, 5, 8, 9, 14])
SAME = {
    "write.table": lines('"size" "kind"', '"{n}" {size} "{kind}"'),
    "write.table, no quotes": lines("size kind", "{n} {size} {kind}"),
    "write.table, no row names": lines('"size" "kind"', '{size} "{kind}"'),
    "write.table, decimal comma": lines('"size" "kind"', '"{n}" {size} "{kind}"').replace(".", ","),
    "aligned": lines("     size kind", "{n:2} {size:9}    {kind} "),
    "write.csv": lines('"","size","kind"', '"{n}",{size},"{kind}"'),
    "write.csv, resampled": lines('"","size","kind"', '"{n}",{size},"{kind}"').replace(
        '"9"', '"8.1"'
    ),
    "to_csv": FILTERED.to_csv(),
    "to_csv twice": pd.read_csv(io.StringIO(FILTERED.to_csv())).to_csv(),
    "comment of the same width": "# made by hand, in May\n" + FRAME.to_csv(index=False),
    "bz2": bz2.compress(FRAME.to_csv().encode()),
    "xz": lzma.compress(FRAME.to_csv().encode()),
    "comment like GCT's version": "#1.2 results\n" + FRAME.to_csv(index=False),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_row_numbers_and_spaces_change_nothing(content, read):
    data = read(content)
    assert (data.feature_names, data.X[:, 0].tolist()) == (("size",), SIZES)
    assert (labels_of(data), data.groups, data.warnings) == (KINDS, None, ())


def test_row_numbers_name_the_rows(read):
    assert read(SAME["to_csv"]).origin.row_names == ("2", "3", "5", "8", "9", "14")


@pytest.mark.parametrize("separator", " \t")
def test_r_escapes_a_quotation_mark_with_a_backslash(separator, read):
    row = separator.join(['"{n}"', "{size}", r'"a, \"{kind}\" b"'])
    assert read(lines(f'"size"{separator}"kind"', row)).class_names == ('a, "a" b', 'a, "b" b')


@pytest.mark.parametrize("separator", ",;\t ")
@pytest.mark.parametrize("text", ["u;v", "u|v|w", "u, v", "Stage 1 of 2", "1,234 u", "1:2 3:4"])
def test_a_separator_inside_text_is_text(separator, text, read):
    frame = FRAME.assign(**{f"note {text}": [text, text + "!"] * 3})[
        ["size", f"note {text}", "kind"]
    ]
    data = read(frame.to_csv(sep=separator, index=False), target="kind")
    assert data.feature_names == ("size", f"note {text}=" + text + "!")
    assert (data.X[:, 0].tolist(), labels_of(data)) == (SIZES, KINDS)


def test_a_list_in_a_text_column_is_no_decimal_comma(read):
    tags = ["1,2", "red", "blue", "red", "1,234", "green"]
    frame = FRAME.assign(size=[1.125, 2.375, 3.625, 4.875, 5.125, 6.375], tags=tags)
    assert read(frame.to_csv(index=False), target="kind", drop="tags").X[0, 0] == 1.125


@pytest.mark.parametrize("style", ["{:E}", "{:+.6e}", "{:+}", "{:.3e}"])
@pytest.mark.parametrize("layout", ["libsvm", "semicolons"])
def test_any_way_to_write_a_number_reads_alike(style, layout, read):
    pairs = [(style.format(size), style.format(row % 2)) for row, size in enumerate(SIZES)]
    libsvm = "\n".join(f"{label} 1:{size}" for size, label in pairs)
    data = read(libsvm if layout == "libsvm" else "\n".join(["x;y", *map(";".join, pairs)]))
    assert (data.X[:, 0].tolist(), labels_of(data)) == (SIZES, list("010101"))


@pytest.mark.parametrize("separator", " \t")
def test_plinks_codes_and_identifiers_are_understood(separator, read):
    rows = ["FID IID PAT MAT SEX PHENOTYPE rs1_A"]
    for row, phenotype in enumerate([1, 2, -9, 0, *[1, 2] * 10]):
        rows.append(
            f"{7 * (row // 2)} {3 * row} {5 * row} 0 {row % 3} {phenotype} {row % 3 or 'NA'}"
        )
    data = read("\n".join(rows).replace(" ", separator))
    assert (data.feature_names[:2], labels_of(data)) == (("SEX", "rs1_A"), list("12" * 11))
    assert (data.origin.row_heading, data.origin.group) == ("IID", "FID")
    assert np.isnan(data.unfilled[0, :2]).all()


SERIES = FILTERED.kind.rename("label")
MEASURES = FILTERED[["size"]].assign(count=[3, 2, 9, 5, 8, 0])[["count", "size"]]
LABEL_FILES = {
    "in order": (False, SERIES.to_csv()),
    "by row number": (True, SERIES[::-1].to_csv()),
    "unnamed": (True, SERIES.rename(None).to_csv()),
    "write.csv": (False, lines('"","x"', '"{n}","{kind}"')),
    "write.table": (False, lines('"x"', '"{n}" "{kind}"')),
}


@pytest.mark.parametrize(("index", "labels"), LABEL_FILES.values(), ids=LABEL_FILES)
def test_a_saved_series_labels_every_row(index, labels, read):
    data = read(MEASURES.to_csv(index=index), labels)
    assert (data.X[:, 1].tolist(), labels_of(data)) == (SIZES, KINDS)


def test_row_numbers_from_0_are_not_matched_with_identifiers_from_1(read):
    table = FRAME.assign(id=range(1, 7))[["id", "size"]].to_csv(index=False)
    assert labels_of(read(table, (FRAME.kind == "b").astype(int).rename(None).to_csv())) == list(
        "010110"
    )


@pytest.mark.parametrize("header", [[], ["tumour type"]])
@pytest.mark.parametrize(
    "names", [("Tumour, early", "Tumour, late"), ("a;b", "c"), ("No 1", "No 2")]
)
def test_a_list_of_labels_may_hold_separators(header, names, read):
    labels = [names[kind == "b"] for kind in KINDS]
    assert labels_of(read(MEASURES.to_csv(), "\n".join(header + labels))) == labels


def test_a_table_of_labels_without_a_header_loses_no_sample(read):
    table = MEASURES.set_axis([f"s{n}" for n in MEASURES.index]).to_csv()
    with pytest.raises(DataError, match="Line 1 looks like a sample"):
        read(table, lines("", "s{n},{kind}").strip())


@pytest.mark.parametrize(
    "values", [("AA", "Aa", "aa"), ("B/B", "B/b", "b/b"), ("AaBb", "aaBb", "aabb")]
)
def test_genotypes_keep_their_case(values, read):
    data = read(FRAME.assign(g=values * 2).to_csv(index=False), target="kind")
    assert data.feature_names[1:] == tuple(f"g={value}" for value in sorted(values))


def test_two_alleles_keep_their_case_and_are_recognised_in_new_rows(read):
    assert read(FRAME.assign(g=list("AAAaaa")).to_csv(), target="kind").feature_names[1] == "g=a"
    table = read_table(b"g,zip,colour\na,2139,RED\nA,7,\n", "new.csv")
    assert list(table.column("g").as_levels(["A", "a"])) == ["a", "A"]
    assert list(table.column("zip").as_levels(["02139"])) == ["02139", "7"]
    assert list(table.column("colour").as_levels(["red"])) == ["red", ""]


def arff(attribute, values, row="{size},{value},{kind}", space=" "):
    header = ["@relation my table", "@attribute size integer", f"@attribute v {attribute}"]
    header += ["@attribute 'the class' {a, b} % two of them", "@data"]
    cells = zip(SIZES, values * 6, KINDS, strict=False)
    rows = [row.format(size=size, value=value, kind=kind) for size, value, kind in cells]
    return "\n".join([line.replace(" ", space, 2) for line in header] + rows)


DECLARED = {
    "numbers": ["10", "20", "70"],
    "mixed": ["2", "3", "5more"],
    "codes": ["02139", "10001", "94105"],
}


@pytest.mark.parametrize("values", DECLARED.values(), ids=DECLARED)
@pytest.mark.parametrize("kind", ["nominal", "string", "category", "str"])
def test_declared_types_hold(values, kind, read):
    if kind in ("nominal", "string"):
        content = arff("string" if kind == "string" else "{" + ",".join(values) + "}", values)
    else:
        content = FRAME.assign(v=pd.Series(values * 2, dtype=kind))[
            ["size", "v", "kind"]
        ].to_parquet()
    data = read(content)
    assert data.feature_names[1:] == tuple(f"v={value}" for value in values)
    assert data.X[:3].tolist() == np.column_stack([SIZES[:3], np.eye(3)]).tolist()


def test_declared_categories_may_be_integers_or_look_alike(read):
    frame = FRAME.assign(v=pd.Categorical([1, 2, 10] * 2), w=pd.Categorical(["x", "X", "NA"] * 2))
    data = read(frame.to_parquet(), target="kind")
    assert set(data.feature_names) == {"size", "v=1", "v=2", "v=10", "w=x", "w=X", "w=NA"}
    assert read(frame.to_parquet(), target="v").class_names == ("1", "2", "10")


def test_measurements_stored_as_text_are_read_with_a_note(read):
    frame = pd.DataFrame({"x": [f"{row}.5" for row in range(12)], "kind": KINDS * 2})
    data = read(frame.to_parquet())
    assert data.X[:, 0].tolist() == [row + 0.5 for row in range(12)]
    assert "Stored as text" in notes(data)


ARFFS = {
    "date": arff('date "yyyy-MM-dd HH:mm"', ["'2020-01-31 10:00'"]),
    "tabs": arff("real", ["1"], "{size}\t{value}\t{kind}", "\t"),
    "weights": arff("real", ["1"], "{size}, {value}, {kind}, {{0.5}}"),
    "sparse weights": arff("real", ["1"], "{{0 {size}, 2 {kind}}}, {{2}}"),
    "comments": arff("string", ["'50%, {1}'"], "{size},{value},{kind} % it's checked"),
}


@pytest.mark.parametrize("name", ARFFS)
def test_all_of_arff_is_read(name, read):
    data = read(ARFFS[name])
    assert (data.X.tolist(), labels_of(data)) == ([[size] for size in SIZES], KINDS)
    assert ("Row weights were ignored, on 6 rows" in notes(data)) == ("weights" in name)


GCT = "#1.2\n2\t6\nName\tDescription\ts1\ts2\ts3\ts4\ts5\ts6\n"
GCT += (
    'g1\t"heat shock" protein\t' + "\t".join(map(str, SIZES)) + '\n"g2"\t5" end\t4\t1\t5\t9\t2\t6\n'
)


@pytest.mark.parametrize("transpose", [False, True])
def test_gct_has_no_quoting_and_is_transposed_once(transpose, read):
    data = read(GCT, "\n".join(KINDS), transpose=transpose)
    assert (data.feature_names, data.X[:, 0].tolist()) == (("g1", "g2"), SIZES)


def test_annotations_of_samples_are_no_features(read):
    _, _, header, *genes = GCT.splitlines()
    about = ["age\tna\t61\t47\t55\t39\t70\t52", "tissue\tna\t" + "\t".join(KINDS)]
    data = read("\n".join(["#1.3", "2\t6\t1\t2", header, *about, *genes]), target="tissue")
    assert (data.feature_names, labels_of(data)) == (("g1", "g2"), KINDS)


def test_no_gene_becomes_the_target_unasked(read):
    with pytest.raises(DataError, match="file of labels"):
        read(GCT)


@pytest.mark.parametrize(
    ("marks", "first", "is_noted"),
    [
        ("1 1 1 0 0 0", "WT", True),
        ("0 0 0 1 1 1", "MUT", False),
        ("2 2 2 1 1 1", "MUT", True),
        ("WT WT WT MUT MUT MUT", "WT", False),
        ("1.0 1 1 0 0.0 0", "WT", True),
    ],
)
def test_cls_says_where_tools_differ(marks, first, is_noted, read):
    data = read(GCT, f"6 2 1\n# MUT WT\n{marks}\n")
    assert labels_of(data)[:3] == [first] * 3
    assert ("GSEA" in notes(data)) == is_noted


def test_a_numeric_cls_file_gives_a_numeric_target(read):
    data = read(GCT, "#numeric\n#dose\n0.5 1 2\n4 8 16\n")
    assert (data.origin.label, data.y.tolist()) == ("dose", [0.5, 1, 2, 4, 8, 16])


CODES = np.array([kind == "b" for kind in KINDS], float)


@pytest.mark.parametrize(
    ("y", "names"),
    [
        (CODES + 1, "ab"),
        (CODES + 1, "abc"),
        (CODES, "ab"),
        (2 * CODES - 1, "ab"),
        (sparse.csc_array(CODES[:, None] + 1), "ab"),
        (sparse.csc_array(np.column_stack([1 - CODES, CODES])), "ab"),
        (np.vstack([1 - CODES, CODES]), "ab"),
    ],
    ids=[
        "from 1",
        "a class absent",
        "from 0",
        "signs",
        "sparse",
        "sparse indicators",
        "indicators",
    ],
)
def test_matlabs_labels_get_their_names(y, names, read):
    arrays = {"X": MEASURES.to_numpy(), "Y": y, "classNames": np.array(list(names), object)}
    assert labels_of(read(written(lambda buffer: savemat(buffer, arrays)))) == KINDS


def sheet(rows, *merged):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    return written(book.save)


def test_a_merged_label_holds_for_every_row_under_a_merged_title(read):
    rows = [["Study"], ["kind", "Measured", None], [None, "size", "count"]]
    rows += [["ab"[row // 3], size, row % 4] for row, size in enumerate(SIZES)]
    data = read(sheet(rows, "A1:C1", "A2:A3", "B2:C2", "A4:A6", "A7:A9"), target="kind")
    assert (data.feature_names, labels_of(data)) == (("size", "count"), list("aaabbb"))


def test_a_merged_label_holds_for_every_column_of_samples(read):
    rows = [["gene", *"uvwxyz"], ["class", *"aaabbb"], ["g1", *SIZES], ["g2", 4, 1, 5, 9, 2, 6]]
    assert labels_of(read(sheet(rows, "B2:D2", "E2:G2"), transpose=True)) == list("aaabbb")


def test_merged_cells_and_lines_keep_their_places_beside_an_empty_margin(read):
    rows = [[], [None, None, "kind", "size"]]
    rows += [[None, None, "ab"[row // 3], size] for row, size in enumerate(SIZES)]
    data = read(sheet(rows, "C3:C5", "C6:C8"), target="kind")
    assert (labels_of(data), data.row_name(0)) == (list("aaabbb"), "line 3")


def test_a_workbooks_cells_are_read_as_the_sheet_shows_them():
    values = [7, 2.5, True, "#DIV/0!", "=1+1", date(2024, 1, 31), datetime(2024, 1, 31, 8, 30)]
    rows = [["kind", "value", 2020], *(["a", value, 1] for value in values)]
    table = read_table(sheet(rows), "file")
    shown = ["7", "2.5", "True", "#DIV/0!", "", "2024-01-31", "2024-01-31 08:30:00"]
    assert (table.columns, table.column("value").cells()) == (("kind", "value", "2020"), shown)


STRICT = "http://purl.oclc.org/ooxml"


def strict_workbook(rows, texts):
    """As Excel saves Strict Open XML, with other namespaces and with dates in ISO's form."""
    main, links = f'xmlns="{STRICT}/spreadsheetml/main"', f"{STRICT}/officeDocument/relationships"

    def relations(**targets):
        each = (
            f'<Relationship Id="{k}" Type="{links}/{k}" Target="{v}"/>' for k, v in targets.items()
        )
        space = "http://schemas.openxmlformats.org/package/2006/relationships"
        return f'<Relationships xmlns="{space}">{"".join(each)}</Relationships>'

    cells = ("".join(f'<c t="{kind}"><v>{value}</v></c>' for kind, value in row) for row in rows)
    body = "".join(f"<row>{row}</row>" for row in cells)
    shared = "".join(f"<si><t>{text}</t></si>" for text in texts)
    members = {
        "_rels/.rels": relations(officeDocument="xl/workbook.xml"),
        "xl/workbook.xml": f'<workbook {main} xmlns:r="{links}" conformance="strict">'
        '<sheets><sheet name="Data" sheetId="1" r:id="worksheet"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": relations(
            worksheet="worksheets/sheet1.xml", sharedStrings="sharedStrings.xml"
        ),
        "xl/worksheets/sheet1.xml": f"<worksheet {main}><sheetData>{body}</sheetData></worksheet>",
        "xl/sharedStrings.xml": f"<sst {main}>{shared}</sst>",
    }
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def test_a_strict_open_xml_workbook_is_read():
    rows = [
        [("s", 0), ("s", 1)],
        [("n", 1.5), ("d", "2024-01-31")],
        [("n", 2), ("d", "2024-02-01")],
    ]
    table = read_table(strict_workbook(rows, ["size", "day"]), "file")
    cells = {name: table.column(name).cells() for name in table.columns}
    assert cells == {"size": ["1.5", "2"], "day": ["2024-01-31", "2024-02-01"]}


def test_a_long_text_counts_once_for_each_cell_before_the_workbook_is_loaded(monkeypatch):
    monkeypatch.setattr(limits, "LARGEST_UNPACKED", 2**20)
    texts, header, long = ["note", "size", "x" * 30_000], [("s", 0), ("s", 1)], [("s", 2), ("n", 1)]
    assert read_table(strict_workbook([header, *[long] * 3], texts), "file").n_rows == 3
    monkeypatch.delattr("python_calamine.load_workbook")
    with pytest.raises(DataError, match="which is the limit"):
        read_table(strict_workbook([header, *[long] * 40], texts), "file")


def test_a_hidden_sheet_is_passed_over_and_a_far_cell_is_named():
    book = Workbook()
    book.create_sheet("Far")["A1"], book["Far"]["XFD1048576"] = 1, 2
    with pytest.raises(DataError, match=r"“Far” spans more than .* which is the limit"):
        read_table(written(book.save), "file")
    book["Far"].sheet_state = "hidden"
    with pytest.raises(DataError, match="no visible sheet with a value"):
        read_table(written(book.save), "file")


def test_labels_that_are_written_once_for_each_block_draw_a_warning(read):
    data = read(FRAME.assign(kind=["a", "", "", "b", "", ""]).to_csv(), target="kind")
    assert "Only 2 of 6 rows have a label" in data.warnings[0]


def image(kind):
    return written(lambda buffer: Image.new("L", (4, 4)).save(buffer, kind))


REFUSED = {
    **{kind: (image(kind), "an image") for kind in ("png", "jpeg", "gif", "tiff", "bmp")},
    "Feather": (written(FRAME.to_feather), "Feather"),
    "Stata": (written(FRAME.to_stata), "Stata"),
    "pickle": (pickle.dumps(FRAME), "pickle"),
    "JSON": (FRAME.to_json(orient="records"), "JSON"),
    "HTML": (FRAME.to_html(), "web page"),
    "rds": (gzip.compress(b"X\n\0\0\0\3\0\4"), "R's own format"),
    "bed": (b"\x6c\x1b\x01\xff\0", "--recode A"),
    "unknown": (bytes(range(256)), "binary"),
    "multi-label libsvm": ("1,2 1:0.5\n2 1:1\n", "several labels"),
    "relational ARFF": (arff("relational", ["1"]), "“v” is relational"),
    "undeclared value": (arff("{u}", ["u", "5%"]).replace("5%", "'5%'"), "5% not found.*line 7"),
}


@pytest.mark.parametrize(("content", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_file_that_is_not_read_is_called_what_it_is(content, cause, read):
    with pytest.raises(DataError, match=cause):
        read(content)


@pytest.mark.parametrize("name", ["BMI", "PAR1", "BZh", "RIFF", "X", "<5 years", "[Na]"])
def test_a_header_is_not_taken_for_another_format(name, read):
    assert read(FRAME.set_axis([name, "kind"], axis=1).to_csv(index=False)).feature_names == (name,)
