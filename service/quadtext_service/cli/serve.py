"""quadtext serve."""

from typing import Annotated

from typer import Option

from quadtext_service.cli import flags


def serve(
    host: Annotated[
        str | None, Option(help="The address to listen on; 127.0.0.1 by default.")
    ] = None,
    port: Annotated[int | None, Option(help="8000 by default; 0 takes any free port.")] = None,
    model: flags.Model = None,
    model_dir: flags.ModelDir = None,
    recognizers: flags.Recognizers = None,
    backend: flags.Backend = None,
    threads: flags.Threads = None,
) -> None:
    """Start the HTTP service. Every setting is also a QUADTEXT_* variable."""
    from quadtext_service import processes

    processes.serve(
        flags.settings_from(
            host=host,
            port=port,
            model=model,
            model_dir=model_dir,
            recognizers=recognizers or None,
            backend=backend,
            threads=threads,
        )
    )
