import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def tools():
    """The folder of programs that `make check-deploy` installs."""
    return Path(os.environ["DEPLOY_TOOLS"]) / "bin"


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[2]
