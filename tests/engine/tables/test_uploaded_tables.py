import contextlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jumpforest.engine.errors import DataError
from jumpforest.engine.tables.reading import read_table

CLEAN = "size,colour,mass,kind\n1.5,red,1200,a\n-2.25,blue,30,b\n3,red,4500.5,a\n0.125,blue,7,b\n"
HEADER, *ROWS = CLEAN.splitlines()
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


def load(text, label="kind"):
    return read_table(text.encode(), "upload.csv").to_dataset(label)


def table(**columns):
    """A file with these columns, beside a plain feature and a label unless they are given."""
    n_rows = len(next(iter(columns.values())))
    usual = {"base": np.arange(n_rows) ** 2 + 0.5, "kind": ["ab"[i % 2] for i in range(n_rows)]}
    return pd.DataFrame(usual | columns, dtype=object).to_csv(index=False)


def column(data, name):
    return data.X[:, data.feature_names.index(name)].tolist()


def notes(data):
    return " ".join(data.notes)


SAVED = {
    "clean": CLEAN,
    "decimal commas": SEMICOLONS,
    "semicolons and points": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": SEMICOLONS.replace(";", "\t"),
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "title": "My study\n\n" + CLEAN,
    "title with commas": "Results, spring, final\n" + CLEAN,
    "padded titles": "My study;;;\nExported;2024;;\n" + SEMICOLONS,
    "footer": CLEAN + "\nSource: the lab\n",
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,\n \n"),
    "spaces": CLEAN.replace(",", " ,\u00a0 "),
    "quotes and spaces": CLEAN.replace(",red,", ', "red" ,'),
    "empty columns": "".join(f",{line},,\n" for line in [HEADER, *ROWS]),
    "rows end in a comma": HEADER + "\n" + "".join(f"{row},\n" for row in ROWS),
    "header ends in a comma": CLEAN.replace("kind", "kind,"),
    "row names from R": HEADER + "".join(f"\nr{i},{row}" for i, row in enumerate(ROWS)),
    "repeated header": "\n".join([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "totals": CLEAN + "Total,,5737.5,\n",
    "dashes": "\n".join([HEADER, "-,-,-,-", *ROWS]),
    "thousands": CLEAN.replace("1200", '"1,200"').replace("4500.5", '"4,500.5"'),
    "thousands with points": SEMICOLONS.replace("1200", "1.200").replace("4500", "4.500"),
    "negative in brackets": CLEAN.replace("-2.25", "(2.25)"),
    "trailing minus": SEMICOLONS.replace("-2,25", "2,25-"),
    "true minus and exponent": CLEAN.replace("-2.25", "−225E-2"),
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(text):
    parsed = read_table(text.encode(), "upload.csv")
    data = parsed.to_dataset(parsed.guess_label()[0])
    assert parsed.name == data.name == "upload.csv"
    assert parsed.columns[-4:] == ("size", "colour", "mass", "kind")
    assert data.feature_names == ("size", "colour=red", "mass")
    expected = [[1.5, 1, 1200], [-2.25, 0, 30], [3, 1, 4500.5], [0.125, 0, 7]]
    assert data.X.tolist() == expected
    assert (data.y.tolist(), data.class_names) == ([0, 1, 0, 1], ("a", "b"))


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (SAVED["title"], "above the header: line 1 (“My study”)"),
        (SAVED["dashes"], "dashes only: line 2"),
        (SAVED["footer"], "one cell only: line 7"),
        (SAVED["repeated header"], "repeat of the header: line 4"),
        ('x,kind,c\n1,a,"\n2,b,"\n3,a,u\n5,b,u\n6,b,u\n', "join lines 2 to 3"),
        ("400,410,kind\n1,7,a\n3,2,b\n", "Line 1 was taken as the header"),
        (SAVED["negative in brackets"], "read as negative in: “size”"),
        (table(x=["0,5", "1,5"]), "decimal mark"),
        (table(kind=list("aaabbc")), "one row only: “c”"),
        (table(kind=list(range(12)) * 2), "taken as amounts"),
        (table(x=["12", "15", *(f"T{i}" for i in range(6))] * 2), "some cells are numbers: “x”"),
    ],
)
def test_a_doubtful_reading_is_noted(text, note):
    assert note in notes(load(text))


REFUSED = {
    "empty": ("", "empty"),
    "blank": ("\ufeff \n\n", "empty"),
    "header only": (HEADER, "no rows"),
    "one column": ("kind\na\nb\n", "one column"),
    "one column of decimal commas": ("kind\n0,5\n1,25\n", "line 2 has 2"),
    "no header": ("\n".join(ROWS), "Line 1 looks like a sample"),
    "no header, all text": ("u,a\nv,b\nu,b\nv,a\n", "Line 1 looks like a sample"),
    "short row": (CLEAN.replace("blue,30", "30"), "line 3 has 3"),
    "long row": (CLEAN.replace("4500.5", "4500,5"), "line 4 has 5"),
    "open quote": (CLEAN.replace("1200,a", '1200,"a'), "Line 2 has a quotation mark"),
    "stray word": ("\n" + CLEAN.replace(",30,", ",thirty,"), "“mass”.*line 4 has “thirty”"),
    "mostly a word": (table(x=["ND", "ND", "ND", 1.5, 2.5]), "line 2 has “ND”"),
    "detection limits": (
        table(x=[*range(20, 40, 2), *(f"<0.{i}" for i in range(8))]),
        "has “<0.0”",
    ),
    "some with units": (table(x=[*range(20, 40, 2), *(f"{i} mg" for i in range(8))]), "has “0 mg”"),
    "two currencies": (table(x=["$1", "€2", 3, 4]), "line 2 has"),
    "ambiguous comma": ('x,kind\n"1,234",a\n5,b\n', "could be 1.234 or 1234"),
    "ambiguous point": ("x;kind\n1.234;a\n5;b\n", "could be 1.234 or 1234"),
    "one class": (table(kind=["a", "A", "a"]), "one class only"),
    "no labels": (table(kind=["", ""]), "is empty"),
    "word in a numeric label": (table(kind=[*np.linspace(0, 1, 30), "high"]), "line 32 has “high”"),
    "infinite label": (table(kind=[*np.linspace(0, 1, 30), "inf"]), "line 32 has “inf”"),
    "identifier as label": (table(kind=list("abcdef")), "6 different values"),
    "no features": ("x,kind\n1,a\n1,b\n", "No feature column.*constant"),
    "unknown label": (CLEAN.replace("kind", "sort"), "no column “kind”.*“sort”"),
}


@pytest.mark.parametrize(("text", "cause"), REFUSED.values(), ids=REFUSED)
def test_an_unusable_file_is_refused_with_its_cause(text, cause):
    with pytest.raises(DataError, match=cause):
        load(text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-32", "utf-8-sig"])
def test_windows_encodings_give_the_same_names(encoding):
    content = CLEAN.replace("red", "grün €").encode(encoding)
    data = read_table(content, "upload.csv").to_dataset("kind")
    assert data.feature_names == ("size", "colour=grün €", "mass")
    assert ("Read as windows-1252" in notes(data)) == (encoding == "cp1252")


def test_text_that_does_not_state_its_wide_encoding_is_refused_with_the_fix():
    with pytest.raises(DataError, match="CSV UTF-8"):
        read_table(CLEAN.encode("utf-16-le"), "upload.csv")


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("sample", list("uvwx"), "as an identifier"),
        ("sample_id", [17, "17b", 99, 4], "as an identifier"),
        ("PatientId", [17, 4, 99, 4], "as an identifier"),
        ("n", [3, 1, 2, *range(4, 13)], "as an identifier"),
        ("x", [2, 2, None, 2], "as constant"),
        ("x", ["u", "U", "u", "u"], "as constant"),
        ("x", ["NA", "", "", ""], "as empty"),
        ("x", [f"t{i % 15}" for i in range(20)], "as text with too many different values"),
    ],
)
def test_a_useless_column_is_set_aside(name, values, reason):
    data = load(table(**{name: values}))
    assert data.feature_names == ("base",)
    assert data.notes == (f"Set aside {reason}: “{name}”.",)


def test_measurements_that_resemble_identifiers_are_kept():
    data = load(table(acid=[3, 9, 4, 20], ID1=[5, 1, 8, 2], id=[0.5, 0.1, 0.7, 0.2]))
    assert data.feature_names == ("base", "acid", "ID1", "id")


def test_missing_and_infinite_numbers_are_filled_in():
    data = load(table(x=[1, "", 2, "n/a", 9, "-"], z=[1, "-inf", 3, "Inf", 2, 2]))
    assert column(data, "x") == [1, 2, 2, 2, 9, 2]
    assert column(data, "z") == [1, 1, 3, 3, 2, 2]
    assert "median: “x” (3 of 6)" in notes(data)
    assert "largest value: “z” (2 of 6)" in notes(data)


def test_a_sign_on_every_number_is_ignored():
    data = load(table(share=["5%", "12.5 %", "", "7%"]))
    assert column(data, "share") == [5, 12.5, 7, 7]
    assert "ignored in: “share”" in notes(data)


def test_none_is_a_category_and_a_gap_has_its_own_indicator():
    data = load(table(pain=["None", "mild", "", "Mild", "mild", "NA"]))
    assert column(data, "pain=None") == [1, 0, 0, 0, 0, 0]
    assert column(data, "pain=mild") == [0, 1, 0, 1, 1, 0]
    assert column(data, "pain is missing") == [0, 0, 1, 0, 0, 1]


def test_labels_that_differ_only_in_spelling_are_one_class():
    data = load(table(kind=["Type é", "type  É", "Type é", "Typee\u0301.", "+", "-", "+", "-"]))
    assert data.class_names == ("+", "-", "Type é")
    assert data.y.tolist() == [2, 2, 2, 2, 0, 1, 0, 1]
    assert "“Type é” = “type É”" in notes(data)


def test_numeric_labels_are_sorted_as_numbers():
    data = load(table(kind=["10", "2", "2.0", "10"]))
    assert (data.class_names, data.y.tolist()) == (("2", "10"), [1, 0, 0, 1])


def test_rows_without_a_label_are_left_out_and_listed():
    data = load(table(kind=["a", "", "b", "NA", "a", "b"], x=[1, "total", 5, 0, 2, 7]))
    assert column(data, "x") == [1, 5, 2, 7]
    assert "no label (“NA” counts as none): lines 3, 5" in notes(data)


def test_blank_and_repeated_names_become_unique():
    data = load("x,x,x (2),,kind\n1,2,3,4,a\n5,6,7,8,b\n")
    assert data.feature_names == ("x", "x (3)", "x (2)", "column 4")
    assert "became: “x (3)”, “column 4”" in notes(data)


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Class,x,sex\n0,1.5,f\n1,2.5,m\n0,3.5,m\n1,4.5,f\n", "Class"),
        ("sex,x,sick\nf,1.5,0\nm,2.5,1\nm,3.5,0\nf,4.5,1\n", "sick"),
        ("tissue,dose,x\nu,0,1.5\nv,1,2.5\nu,1,3.5\nv,0,4.5\n", "tissue"),
    ],
)
def test_the_suggested_label(text, label):
    assert read_table(text.encode(), "upload.csv").guess_label()[0] == label


@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), (";", ","), ("\t", ".")])
def test_numbers_read_back_exactly(separator, decimal):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((30, 8)) * 10.0 ** rng.integers(-12, 12, (30, 8))
    frame = pd.DataFrame(X).assign(kind=["a", "b"] * 15)
    np.testing.assert_array_equal(load(frame.to_csv(sep=separator, decimal=decimal)).X, X)


PIECES = [",", ",", ";", "\t", "\n", "\n", '"', " ", "a", "b", "1", "2.5", "NA", "inf", "%", "-"]


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12), st.integers(0, len(CLEAN)), st.booleans())
def test_a_damaged_file_gives_a_sound_dataset_or_a_data_error(pieces, position, keep_rest):
    text = CLEAN[:position] + "".join(pieces) + CLEAN[position:] * keep_rest
    with contextlib.suppress(DataError):
        parsed = read_table(text.encode(), "upload.csv")
        data = parsed.to_dataset(parsed.guess_label()[0])
        assert len(set(data.feature_names)) == data.X.shape[1]
        assert np.all(np.ptp(data.X, axis=0) > 0)


def test_a_decomposed_accent_gives_the_usual_name():
    assert "colour=grün" in load(CLEAN.replace("red", "gru\u0308n")).feature_names
