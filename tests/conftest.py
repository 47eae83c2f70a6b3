import os
from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption("--seed", type=int, default=0, help="for the tests of what the selector finds")


@pytest.fixture(scope="session")
def data_folder():
    """The folder of real data sets, which are not part of the project."""
    folder = os.environ.get("JUMPFOREST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("JUMPFOREST_DATA does not name a folder of data sets")
    return Path(folder).resolve()
