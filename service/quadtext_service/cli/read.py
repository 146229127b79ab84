"""quadtext read."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from quadtext_service.cli import flags


def read(
    paths: Annotated[list[Path], Argument(help="Images, or folders to search for images.")],
    output_format: Annotated[
        Literal["text", "jsonl", "icdar", "picture"], Option("--format", help="What to write.")
    ] = "text",
    out: Annotated[
        Path | None, Option(help="A folder for one file an image; icdar and picture need it.")
    ] = None,
    min_score: flags.MinScore = None,
    recognize: flags.Recognize = True,
    lexicon: Annotated[Path | None, Option(help="Expected words, one a line.", exists=True)] = None,
    lexicon_mode: flags.LexiconMode = None,
    allowlist: Annotated[str | None, Option(help="The only characters that may be read.")] = None,
    spelling: flags.LanguageModel = True,
    scales: flags.Scales = None,
    region: Annotated[str | None, Option(help="Read only left,top,right,bottom.")] = None,
    characters: Annotated[bool, Option(help="Add each character's score to jsonl.")] = False,
    detector: flags.Detector = None,
    model: flags.Model = None,
    model_dir: flags.ModelDir = None,
    backend: flags.Backend = None,
    threads: flags.Threads = None,
) -> None:
    """Read images without a server. A bad file is reported, and makes the exit status 1."""
    from quadtext.datasets.labels import read_text
    from quadtext_service.cli import batch, writers

    options = flags.given(
        min_score=min_score,
        recognize=recognize,
        lexicon=read_text(lexicon) if lexicon else None,
        lexicon_mode=lexicon_mode,
        allowlist=allowlist,
        spelling=spelling,
        scales=scales,
        region=region,
        characters=characters,
        detector=detector,
    )
    files = batch.find_images(paths, out)
    with flags.reader_from(
        model=model, model_dir=model_dir, backend=backend, threads=threads
    ) as reader:
        reader.task(**options)  # A bad option is reported once, and not for each file.
        write = writers.writer(output_format, out, files, reader)
        workers = reader.backend.info.workers
        failures = batch.for_each(
            files, lambda path: write(path, reader.read(path, **options)), workers
        )
    raise Exit(1 if failures else 0)
