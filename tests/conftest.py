from pathlib import Path

import pytest
from hypothesis import settings

from quadtext.reader import Reader
from tests.support.backends import reader_on
from tests.support.servers import service

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reader():
    return reader_on("cpu")


@pytest.fixture(scope="session")
def line_model(tmp_path_factory):
    """A model folder with the line recogniser of checkpoints/, and no language model."""
    from quadtext.training.export.folder import export_folder

    folder = tmp_path_factory.mktemp("lines")
    export_folder(Path(__file__).parents[1] / "checkpoints/lines", folder)
    return folder


@pytest.fixture(scope="session")
def line_reader(line_model):
    with Reader(line_model, "cpu") as reader:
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
