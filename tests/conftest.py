import io
import subprocess
import tarfile
from pathlib import Path

import pytest
from hypothesis import settings

from quadtext.reader import Reader
from tests.support.backends import reader_on
from tests.support.servers import service

RELEASE = "3fd1ae9"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reader():
    return reader_on("cpu")


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """The engine of the release with format 1, whose recogniser reads words."""
    root, folder = Path(__file__).parents[1], tmp_path_factory.mktemp("release")
    archive = subprocess.run(["git", "archive", RELEASE, "engine"], cwd=root, capture_output=True)
    if archive.returncode:
        pytest.skip("needs the repository's history")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder / "engine"


@pytest.fixture(scope="session")
def released(release):
    with Reader(release / "quadtext/weights", "cpu") as reader:
        yield reader


@pytest.fixture(scope="session")
def server():
    """The real command, with the shipped weights and no settings."""
    with service() as running:
        yield running


@pytest.fixture(scope="session")
def shared():
    """The folder of public data and of the referee, beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the public data sets in ../shared/data")
    return folder
