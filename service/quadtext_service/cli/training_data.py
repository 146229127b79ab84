"""The guard that `train` and `export` share against fitting a model to a test set."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Option

from quadtext.errors import BadOptionError

AllowTestData = Annotated[
    bool, Option("--allow-test-data", help="Take a --data folder that is named test.")
]


def checked(folders: Sequence[Path] | None, *, allow_test_data: bool) -> Sequence[Path]:
    for folder in folders or []:
        names = {folder.name.lower(), folder.resolve().name.lower()}
        if not allow_test_data and "test" in names:
            raise BadOptionError(
                f"{folder} is named as a test set, and a model that has seen it cannot be scored"
                " on it; add --allow-test-data if that is meant"
            )
    return folders or []
