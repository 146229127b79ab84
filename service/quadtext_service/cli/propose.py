"""quadtext propose."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from quadtext_service.cli import flags


def propose(
    paths: flags.Paths,
    strategy: Annotated[
        str | None,
        Option(help="early_pruning (the default), late_suppression, mean_probability or baseline."),
    ] = None,
    ranker: Annotated[str | None, Option(help="heatmap (the default) or paper.")] = None,
    limit: Annotated[int | None, Option(help="1000 an image by default; 0 for all.")] = None,
    pages: flags.Pages = None,
    dpi: flags.Dpi = None,
    model: flags.Model = None,
    model_dir: flags.ModelDir = None,
    backend: flags.Backend = None,
    threads: flags.Threads = None,
) -> None:
    """Print each image's text proposals, best first, as a line of JSON."""
    from quadtext.schema import ProposalOptions, parse_options
    from quadtext_service.cli import batch, finding

    options = flags.given(strategy=strategy, ranker=ranker, limit=limit, pages=pages, dpi=dpi)
    parse_options(ProposalOptions, options)
    files = finding.find_files(paths)
    with flags.reader_from(
        model=model, model_dir=model_dir, backend=backend, threads=threads
    ) as reader:

        def line(path: Path) -> bytes:
            return batch.record(path, reader.propose(path, **options).model_dump())

        failures = batch.for_each(files, line, reader.backend.info.workers, records=True)
    raise Exit(1 if failures else 0)
