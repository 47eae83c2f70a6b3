import hashlib
import io
import threading
import time
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from jumpforest.engine.errors import DataError
from jumpforest.engine.tables.datasets import downloads as sources
from jumpforest.engine.tables.datasets.downloads import RemoteFile, cache_folder, read_remote
from jumpforest.engine.tables.datasets.edges import edge_features
from jumpforest.engine.tables.datasets.faces import TEST, TRAIN, load_faces
from jumpforest.engine.tables.datasets.leukemia import FILES, load_leukemia


def sha256(content):
    return hashlib.sha256(content).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        content = self.server.files.get(self.path[1:])
        if content is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


class FileServer(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.requests = {}, []

    def offer(self, name, content):
        self.files[name] = content
        return RemoteFile(name, f"http://127.0.0.1:{self.server_port}/{name}", sha256(content))


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path):
    path = tmp_path / "data"
    (path / "original").mkdir(parents=True)
    monkeypatch.setenv("JUMPFOREST_DATA", str(path))
    return path


@pytest.fixture
def server():
    with FileServer() as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def remote(server):
    return server.offer("table.csv", b"good")


def read(remote):
    return read_remote(remote, Path.read_bytes)


def test_a_file_is_downloaded_once(server, remote):
    assert read(remote) == read(remote) == b"good"
    assert server.requests == ["/table.csv"]


def test_a_corrupt_cache_is_replaced(server, remote):
    read(remote)
    (cache_folder() / remote.name).write_bytes(b"go")
    assert read(remote) == b"good"
    assert len(server.requests) == 2


def test_a_download_with_the_wrong_checksum_is_not_kept(server, remote):
    server.files[remote.name] = b"other"
    with pytest.raises(DataError, match="wrong checksum"):
        read(remote)
    assert not list(cache_folder().iterdir())


def test_a_file_that_is_gone_is_reported(server, remote):
    server.files.clear()
    with pytest.raises(DataError, match="answered 404"):
        read(remote)


def test_offline_the_error_says_what_to_put_where(server, remote, folder):
    server.shutdown()
    server.server_close()
    with pytest.raises(DataError, match=r"table\.csv is missing.*cannot be reached") as caught:
        read(remote)
    assert remote.url in str(caught.value)
    assert f"{folder} (JUMPFOREST_DATA)" in str(caught.value)


def test_a_silent_server_times_out(server, remote, monkeypatch):
    server.shutdown()
    monkeypatch.setattr(sources, "TIMEOUT_SECONDS", (0.1, 0.1))
    start = time.monotonic()
    with pytest.raises(DataError, match="cannot be reached"):
        read(remote)
    assert time.monotonic() - start < 5


def test_a_cache_that_cannot_be_written_is_reported(remote):
    cache_folder().write_text("a file in the way")
    with pytest.raises(DataError, match="JUMPFOREST_CACHE"):
        read(remote)


@pytest.mark.parametrize("place", [".", "original"])
def test_the_users_copy_comes_first_and_is_never_changed(server, remote, folder, place):
    path = folder / place / remote.name
    path.write_bytes(b"good")
    assert read(remote) == b"good"
    path.write_bytes(b"edited")
    with pytest.raises(DataError, match=r"wrong checksum\. Replace"):
        read(remote)
    assert path.read_bytes() == b"edited"
    assert not server.requests


@pytest.fixture
def study(server):
    head = "Gene Description,Gene Accession Number"
    genes = ["Alpha (one),A_at", "Alpha (two),B_at", "Small ratio,C_at", "Small range,D_at"]

    def table(patients, values):
        rows = zip([head, *genes], [patients, *values], strict=True)
        return "\n".join(",".join(row) for row in rows).encode()

    train = table("3,call,1,call", ["1000,P,-5,A", "100,P,99999,P", "900,P,4500,P", "20,A,520,P"])
    return (
        server.offer("train.csv", train),
        server.offer("other.csv", table("2,call", ["100,P", "1000,P", "1000,P", "30,A"])),
        server.offer("actual.csv", b"patient,cancer\n1,AML\n2,ALL\n3,ALL\n"),
    )


def test_leukemia_is_joined_by_patient_and_filtered(study):
    data = load_leukemia(study)
    np.testing.assert_allclose(10**data.X, [[20, 16_000], [100, 1000], [1000, 100]])
    assert data.feature_names == ("Alpha (A_at)", "Alpha (B_at)")
    assert [data.class_names[label] for label in data.y] == ["AML", "ALL", "ALL"]


def test_leukemia_is_downloaded_once_and_then_read_offline(server, study):
    first = load_leukemia(study)
    assert sorted(server.requests) == ["/actual.csv", "/other.csv", "/train.csv"]
    server.files.clear()
    np.testing.assert_array_equal(load_leukemia(study).X, first.X)


def test_a_first_download_of_the_real_leukemia_files_gives_the_papers_table(server, data_folder):
    originals = [data_folder / "original" / file.name for file in FILES]
    if not all(path.exists() for path in originals):
        pytest.skip("The folder of data sets lacks leukemia's original files")
    served = (server.offer(path.name, path.read_bytes()).url for path in originals)
    data = load_leukemia(tuple(replace(f, url=url) for f, url in zip(FILES, served, strict=True)))
    assert (data.X.shape, np.bincount(data.y).tolist()) == ((72, 3859), [47, 25])
    assert len(server.requests) == len(list(cache_folder().iterdir())) == 3


def test_missing_leukemia_names_all_its_files(server, study):
    server.files.clear()
    with pytest.raises(DataError, match=r"train\.csv, other\.csv, actual\.csv"):
        load_leukemia(study)


@pytest.mark.parametrize("content", [b"", b"not an archive", b"PK\x05\x06" + bytes(18)])
def test_a_damaged_numpy_archive_is_named(study, folder, content):
    (folder / "leukemia.npz").write_bytes(content)
    with pytest.raises(DataError, match=r"leukemia\.npz is not"):
        load_leukemia(study)


IMAGES = np.random.default_rng(0).integers(256, size=(3, 19, 19), dtype=np.uint8)
SPLIT = replace(TRAIN, pixels_sha256=sha256(IMAGES.tobytes()))


def zipped(images):
    # As strings, 10 sorts before 2.
    names = ["faces/10.png", "faces/2.png", "non-faces/1.png"]
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("top/data/trainset/faces/notes.txt", "not an image")
        for folder, pixels in [("trainset", images), ("testset", 255 - images)]:
            for index in reversed(range(3)):
                with archive.open(f"top/data/{folder}/{names[index]}", "w") as file:
                    Image.fromarray(pixels[index]).save(file, "PNG")
    return content.getvalue()


@pytest.fixture
def archive(server):
    return replace(server.offer("faces.zip", zipped(IMAGES)), sha256=None)


def test_one_download_gives_both_splits_of_faces(server, archive):
    train = load_faces(SPLIT, archive)
    test = load_faces(replace(TEST, pixels_sha256=sha256((255 - IMAGES).tobytes())), archive)
    np.testing.assert_array_equal(train.X, edge_features(IMAGES))
    np.testing.assert_array_equal(test.X, edge_features(255 - IMAGES))
    assert [train.class_names[label] for label in train.y] == ["face", "face", "non-face"]
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [(zipped(IMAGES // 2), "wrong checksum"), (b"<html>", "not a zip")],
    ids=["other pixels", "a web page"],
)
def test_wrong_faces_are_not_kept(server, archive, content, cause):
    server.files[archive.name] = content
    with pytest.raises(DataError, match=cause):
        load_faces(SPLIT, archive)
    assert not list(cache_folder().iterdir())


def test_a_truncated_archive_in_the_cache_is_replaced(server, archive):
    cache_folder().mkdir()
    (cache_folder() / archive.name).write_bytes(zipped(IMAGES)[:500])
    assert load_faces(SPLIT, archive).X.shape == (3, 2048)
    assert len(server.requests) == 1


def test_the_pixels_of_a_numpy_archive_are_verified(server, archive, folder):
    np.savez(folder / "cbcl_faces.npz", X=IMAGES.reshape(3, -1), y=[1, 1, 0])
    np.testing.assert_array_equal(load_faces(SPLIT, archive).X, edge_features(IMAGES))
    with pytest.raises(DataError, match="wrong checksum"):
        load_faces(TRAIN, archive)
    assert not server.requests
