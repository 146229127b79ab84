"""quadtext export."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from quadtext_service.cli import training_data


def export(
    run: Annotated[Path, Argument(help="A training run's folder.", exists=True, file_okay=False)],
    out: Annotated[Path, Argument(help="The model folder to write.", file_okay=False)],
    data: Annotated[
        list[Path] | None,
        Option(help="Training sets, for int8, spelling and thresholds. Repeatable.", exists=True),
    ] = None,
    allow_test_data: training_data.AllowTestData = False,
) -> None:
    """Turn a run's checkpoints into a model folder for --model-dir."""
    folders = training_data.checked(data, allow_test_data=allow_test_data)
    from quadtext.training.export.folder import export_folder

    manifest = export_folder(run, out, folders)
    print(f"Wrote {out}, with {', '.join(manifest.sha256)}")
