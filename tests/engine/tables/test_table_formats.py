import gzip
import io
import re
import sys
import tracemalloc
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

from jumpforest.engine import DataError, read_dataset
from jumpforest.engine.tables import limits
from jumpforest.engine.tables.assembly import Choices
from jumpforest.engine.tables.reading import read_table

X = np.array([[1.5, 0, 7.25], [2.5, 3, 1.125], [0.5, 1, 2], [4, 0, 8], [3, 2, 1], [9, 5, 0.5]])
NAMES = ["TP53", "BRCA1", "nan"]
LABELS = ["ALL", "AML", "ALL", "AML", "AML", "ALL"]
CODES = [0, 1, 0, 1, 1, 0]
SAMPLES = [f"s{i}" for i in range(6)]
FRAME = pd.DataFrame(X, columns=NAMES).assign(label=LABELS)
GENES = pd.DataFrame(X.T, index=pd.Index(NAMES, name="gene"), columns=SAMPLES)
GCT = "#1.2\n3\t6\n" + GENES.assign(Description="na")[["Description", *SAMPLES]].to_csv(sep="\t")
CLS = "6 2 1\n# ALL AML\n0 1 0 1 1 0\n"
ARFF = (
    "% genes\n@RELATION genes\n"
    + "".join(f"@attribute {name} numeric\n" for name in NAMES)
    + "@attribute label {ALL,AML}\n@data\n"
)


def written(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def workbook(buffer):
    with pd.ExcelWriter(buffer) as book:
        pd.DataFrame({"About": ["a study"]}).to_excel(book, sheet_name="Cover", index=False)
        FRAME.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
        book.sheets["Data"]["A1"] = "Expression, spring"


def npz(**arrays):
    return written(lambda buffer: np.savez_compressed(buffer, **arrays))


def matlab(**arrays):
    return written(lambda buffer: savemat(buffer, arrays, do_compression=True))


def load(content):
    table = read_table(content, "file")
    return table.to_dataset(table.guess_label()[0])


FILES = {
    "csv.gz": lambda: gzip.compress(FRAME.to_csv(index=False).encode()),
    "xlsx": lambda: written(workbook),
    "parquet": lambda: FRAME.to_parquet(),
    "parquet with an index": lambda: FRAME.set_axis(SAMPLES).to_parquet(),
    "npz": lambda: npz(X=X, y=CODES, feature_names=NAMES, class_names=["ALL", "AML"]),
    "npz, features in rows": lambda: npz(data=X.T, labels=LABELS, feature_names=NAMES),
    "matlab": lambda: matlab(X=X, Y=np.array(LABELS, object), feature_names=NAMES),
    "matlab, sparse": lambda: matlab(fea=sparse.csc_array(X), gnd=LABELS, feature_names=NAMES),
    "arff": lambda: (ARFF + FRAME.to_csv(index=False, header=False)).encode(),
}


@pytest.mark.parametrize("make", FILES.values(), ids=FILES)
def test_every_format_gives_the_same_data(make):
    data = load(make())
    np.testing.assert_array_equal(data.X, X)
    assert data.feature_names == tuple(NAMES)
    assert [data.class_names[code] for code in data.y] == LABELS


@pytest.mark.parametrize("make", FILES.values(), ids=FILES)
def test_a_file_that_is_cut_short_is_refused(make):
    with pytest.raises(DataError):
        load(make()[:-9])


@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm_columns_keep_their_numbers(zero_based):
    data = load(written(lambda b: dump_svmlight_file(X, CODES, b, zero_based=zero_based)))
    np.testing.assert_array_equal(data.X, X)
    assert data.feature_names == (("x0", "x1", "x2") if zero_based else ("x1", "x2", "x3"))
    assert data.y.tolist() == CODES


SHUFFLED = pd.DataFrame({"Sample": SAMPLES, "age": [3.5, 1, 4, 1, 5, 9], "type": LABELS})[::-1]
PAIRS = {
    "GCT and CLS": (GCT, CLS, False),
    "CLS with names": (GCT, "6 2 1\r\n#ALL AML\r\n" + " ".join(LABELS), False),
    "a list": (GENES.to_csv(), "\n".join(LABELS), True),
    "a list with a header": (GENES.to_csv(sep="\t"), "\n".join(["type", *LABELS, ""]), True),
    "a table in another order": (GENES.to_csv(), SHUFFLED.to_csv(index=False), True),
    "a table that names the columns": (GENES.to_csv(), SHUFFLED.to_csv(index=False), False),
    "samples in rows": (GENES.T.to_csv(), SHUFFLED.to_csv(index=False), False),
    "a row of labels": (GENES.to_csv() + ",".join(["class", *LABELS]), None, True),
}


@pytest.fixture
def read_pair(tmp_path):
    def read(table, labels, transpose=False):
        (tmp_path / "table").write_text(table)
        (tmp_path / "labels").write_text(labels or "")
        second = labels and tmp_path / "labels"
        return read_dataset(tmp_path / "table", labels=second, transpose=transpose)

    return read


@pytest.mark.parametrize("files", PAIRS.values(), ids=PAIRS)
def test_genes_in_rows_meet_their_labels(files, read_pair):
    data = read_pair(*files)
    np.testing.assert_array_equal(data.X, X)
    assert data.feature_names == tuple(NAMES)
    assert [data.class_names[code] for code in data.y] == LABELS
    assert data.origin.row_names == tuple(SAMPLES)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("table", "labels"),
    [
        (GCT, CLS),
        (GENES.T.to_csv(), "\n".join(LABELS)),
        (GENES.to_csv(), SHUFFLED.to_csv(index=False)),
        (FILES["arff"]().decode(), ""),
        (written(lambda buffer: dump_svmlight_file(X, CODES, buffer)).decode(), ""),
    ],
    ids=["GCT and CLS", "list", "table", "ARFF", "libsvm"],
)
def test_every_text_format_reads_as_windows_saves_it(table, labels, encoding, tmp_path):
    for name, text in (("table", table), ("labels", labels)):
        (tmp_path / name).write_text(text, encoding, newline="\r\n")
    data = read_dataset(tmp_path / "table", labels=tmp_path / "labels" if labels else None)
    assert (data.X.tolist(), data.y.tolist()) == (X.tolist(), CODES)


def test_a_matrix_without_labels_gets_advice(read_pair):
    with pytest.raises(DataError, match=r"file of labels\. If the features are in rows"):
        read_pair("gene,s1,s2\nTP53,1.5,2\nMYC,3,4.5\nKRAS,0.5,7\n", None)


@pytest.mark.parametrize("first", ["000", "12345678901234567"])
def test_identifiers_keep_their_digits(first, read_pair):
    codes = tuple(f"{first}{row}" for row in (3, 1, 4, 0, 5, 2))
    frame = FRAME.assign(patient_id=codes)
    for content in (frame.to_csv(index=False).encode(), frame.to_parquet()):
        assert read_table(content, "file").to_dataset("label").origin.row_names == codes
    labels = pd.DataFrame({"id": map(int, codes), "type": LABELS})[::-1].to_csv(index=False)
    data = read_pair(GENES.set_axis(codes, axis=1).to_csv(), labels)
    assert (data.origin.row_names, data.y.tolist()) == (codes, CODES)


def test_samples_without_a_partner_are_listed(read_pair):
    data = read_pair(GENES.to_csv(), SHUFFLED.replace("s2", "s9").to_csv(index=False))
    assert data.origin.row_names == ("s0", "s1", "s3", "s4", "s5")
    assert "Labelled, but not in the table: “s9”." in data.notes
    assert "Left out, with no label: column 4." in data.notes


@pytest.mark.parametrize(
    ("table", "labels", "cause"),
    [
        (GENES.to_csv(), CLS, "6 labels, but the table has 3 rows.*transpose"),
        (GCT, CLS.replace("1 0\n", "1\n"), "states 6 samples"),
        (GCT.replace("3\t6", "4\t6"), CLS, "states 4 genes"),
        (GCT, SHUFFLED.replace("s2", "s1").to_csv(index=False), "“s1” twice"),
        (GCT, SHUFFLED.assign(Sample=list("uvwxyz")).to_csv(index=False), "No sample"),
    ],
)
def test_labels_that_do_not_fit_are_refused(table, labels, cause, read_pair):
    with pytest.raises(DataError, match=cause):
        read_pair(table, labels)


@pytest.mark.parametrize(
    ("module", "name", "package"),
    [
        ("pyarrow.parquet", "parquet", "pyarrow"),
        ("arff", "arff", "liac-arff"),
    ],
)
def test_a_missing_reader_names_its_install_command(module, name, package, monkeypatch):
    content = FILES[name]()
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(DataError, match=f"{re.escape(sys.executable)}.? -m pip install {package}$"):
        load(content)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (npz(X=X, y=np.array(LABELS, object)), "Python objects"),
        (npz(X=X, y=CODES[:4]), "has 4 labels"),
        (npz(a=X, b=X), "needs a matrix named X"),
        (b"MATLAB 7.3 MAT-file", "-v7"),
        (b"\xd0\xcf\x11\xe0", "Excel"),
        (b"x,kind\n1e200,a\n2,b\n", "too large"),
    ],
)
def test_an_unusable_file_names_its_cause(content, cause):
    with pytest.raises(DataError, match=cause):
        load(content)


def zip_bomb(buffer):
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(2**26))


BOMBS = {
    "gzip": lambda: gzip.compress(bytes(2**26)),
    "xlsx": lambda: written(zip_bomb),
    "npz": lambda: npz(X=np.zeros((2**13, 2**10))),
    "matlab": lambda: matlab(X=np.zeros((2**13, 2**10))),
    "parquet": lambda: pd.DataFrame(np.zeros((2**17, 16))).to_parquet(),
    "libsvm": lambda: "".join(f"{i % 2} {i}:1\n" for i in range(4000)).encode(),
    "sparse arff": lambda: (
        "@relation r\n"
        + "".join(f"@attribute a{i} real\n" for i in range(2000))
        + "@data\n"
        + "{}\n" * 4000
    ).encode(),
    "csv": lambda: b"a,b,c,d\n" + b"1,2,3,4\n" * 260_000,
}


@pytest.mark.parametrize("make", BOMBS.values(), ids=BOMBS)
def test_a_file_past_the_limits_is_refused_before_it_is_unpacked(make, monkeypatch):
    content = make()
    monkeypatch.setattr(limits, "LARGEST_UNPACKED", 2**22)
    monkeypatch.setattr(limits, "MOST_CELLS", 10**6)
    tracemalloc.start()
    try:
        with pytest.raises(DataError, match="which is the limit"):
            read_table(content, "file")
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()


def test_too_many_columns_are_refused():
    with pytest.raises(DataError, match="200,000 columns"):
        load(b"a," * 200_001 + b"\n" + b"1," * 200_001)


def leaky(**columns):
    rng = np.random.default_rng(0)
    y = np.arange(120) % 3
    noise = {"noise": rng.normal(size=120), "useful": y + rng.normal(size=120)}
    frame = pd.DataFrame(noise | {name: make(y, rng) for name, make in columns.items()})
    return read_table(frame.assign(label=y).to_csv(index=False).encode(), "file")


def test_columns_that_give_the_label_away_draw_a_warning():
    table = leaky(
        code=lambda y, _: np.array(["u", "v", "w"])[y],
        bill=lambda y, rng: -10 * y + rng.random(120),
        follow_up=lambda y, rng: np.where(y == 1, np.nan, y + rng.random(120)),
    )
    assert table.preview(Choices("label")).leaks == ["code", "bill", "follow_up"]
    assert "“code”, “bill”, “follow_up”" in table.to_dataset("label").warnings[0]
    honest = table.to_dataset("LABEL", drop=["code", "bill", "follow_up"])
    assert (honest.feature_names, honest.warnings) == (("noise", "useful"), ())


def test_a_clean_split_of_a_few_rows_draws_no_warning():
    assert load(b"x,label\n1.5,a\n2,a\n3,b\n4,b\n").warnings == ()


def test_what_follows_the_first_rows_is_read_as_they_are():
    rows = [f"{i % 7};{i % 5};{'ab'[i % 2]}" for i in range(600)]
    data = load("\n".join(["x;z;label", *rows, "0,5;NA;a", "1.200;-;b"]).encode())
    assert data.X[-2:].tolist() == [[0.5, 2], [1200, 2]]
    with pytest.raises(DataError, match="line 602 has 2"):
        load("\n".join(["x;z;label", *rows, "1;a"]).encode())
