"""The MIT CBCL face images, as 2,048 edge features."""

import hashlib
import io
import zipfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

import numpy as np
from PIL import Image

from jumpforest.engine.arrays import Ints
from jumpforest.engine.errors import DataError
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.engine.tables.datasets.downloads import (
    DAMAGED_ARCHIVE_ERRORS,
    RemoteFile,
    find_local,
    read_arrays,
    read_remote,
)
from jumpforest.engine.tables.datasets.edges import edge_dataset

_SIDE = 19
_NON_FACE, _FACE = 0, 1
_COMMIT = "7a5afd701465f7197265c67c7b64afe6e9c53e76"

# Built on request, so its bytes may vary: the checksums are those of the decoded pixels.
ARCHIVE = RemoteFile(
    f"Viola-Jones-{_COMMIT}.zip", f"https://github.com/INVASIS/Viola-Jones/archive/{_COMMIT}.zip"
)


@dataclass(frozen=True)
class ImageSet:
    """Where one part of the images lies in the zip and in the NumPy archive."""

    title: str
    folder: str
    keys: tuple[str, str]
    pixels_sha256: str


TRAIN = ImageSet(
    "Faces",
    "trainset",
    ("X", "y"),
    "3b87d1f31ec49f10593239c286335317ade6cddd499a1a154597e8ecace56efe",
)
TEST = ImageSet(
    "Faces (test)",
    "testset",
    ("X_test", "y_test"),
    "8e10ebb7e864ac7d67b76fd3f74fecab63983491c7899b8be80f6c98c1344b3b",
)


def _is_intact(pixels: Ints, split: ImageSet) -> bool:
    return hashlib.sha256(pixels.tobytes()).hexdigest() == split.pixels_sha256


def _decode_folder(archive: zipfile.ZipFile, folder: tuple[str, ...]) -> list[Ints]:
    names = sorted(
        name
        for name in archive.namelist()
        if name.endswith(".png") and PurePosixPath(name).parts[1:-1] == folder
    )
    return [np.asarray(Image.open(io.BytesIO(archive.read(name))).convert("L")) for name in names]


def _read_zip(path: Path, split: ImageSet) -> tuple[Ints, Ints]:
    try:
        with zipfile.ZipFile(path) as archive:
            faces = _decode_folder(archive, ("data", split.folder, "faces"))
            others = _decode_folder(archive, ("data", split.folder, "non-faces"))
        pixels = np.stack(faces + others)
    except DAMAGED_ARCHIVE_ERRORS as error:
        raise DataError(f"{path.name} is not a zip archive of the face images.") from error
    if not _is_intact(pixels, split):
        raise DataError(f"The pixels in {path.name} have the wrong checksum.")
    return pixels, np.repeat([_FACE, _NON_FACE], [len(faces), len(others)])


def load_faces(split: ImageSet = TRAIN, archive: RemoteFile = ARCHIVE) -> Dataset:
    """The edges of the 6,977 TRAIN or 24,044 TEST images, to be drawn on the mean face."""
    if local := find_local("cbcl_faces.npz"):
        pixels, y = read_arrays(local, *split.keys)
        if not _is_intact(pixels, split):
            raise DataError(f"The pixels in {local} have the wrong checksum. Replace or remove it.")
    else:
        pixels, y = read_remote(archive, partial(_read_zip, split=split))
    images = pixels.reshape(-1, _SIDE, _SIDE)
    mean_face = images[y == _FACE].mean(axis=0)
    return edge_dataset(split.title, images, y, ("non-face", "face"), background=mean_face)
