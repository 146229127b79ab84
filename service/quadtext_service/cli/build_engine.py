"""quadtext build-engine."""

from pathlib import Path
from typing import Annotated

from typer import Option

from quadtext_service.cli import flags


def build_engine(
    engine_cache: Annotated[
        Path | None, Option(help="The folder for engines; ~/.cache/quadtext/engines by default.")
    ] = None,
    model: flags.Model = None,
    model_dir: flags.ModelDir = None,
) -> None:
    """Build the TensorRT engines for this GPU, so that the service need not when it starts."""
    from quadtext import self_check

    with flags.reader_from(
        backend="tensorrt", engine_cache=engine_cache, model=model, model_dir=model_dir
    ) as reader:
        self_check.check(reader)
        print(f"The engines for {reader.backend.info.device} are built, and read correctly.")
