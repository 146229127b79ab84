"""quadtext read."""

import sys
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from typer import Exit, Option

from quadtext.errors import BadOptionError
from quadtext_service.cli import flags

Format = Literal["text", "jsonl", "json", "ndjson", "hocr", "alto", "pdf", "icdar", "picture"]


def read(
    paths: flags.Paths,
    output_format: Annotated[
        Format, Option("--format", help="What to write. json and jsonl are the same.")
    ] = "text",
    out: Annotated[
        Path | None,
        Option(help="A folder for each input's files. Those that are up to date are not redone."),
    ] = None,
    force: Annotated[bool, Option("--force", help="Redo all the files in --out.")] = False,
    resume: Annotated[
        Path | None, Option(help="Skip the files that this jsonl has; append to it with >>.")
    ] = None,
    pages: flags.Pages = None,
    dpi: flags.Dpi = None,
    languages: flags.Languages = None,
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
    recognizers: flags.Recognizers = None,
    backend: flags.Backend = None,
    threads: flags.Threads = None,
) -> None:
    """Read images and PDFs without a server. A bad file is reported, and the exit status is 1."""
    from quadtext.datasets.labels import read_text
    from quadtext_service.cli import batch, finding, writers
    from quadtext_service.cli.ledger import Ledger

    kind = "json" if output_format == "jsonl" else output_format
    if resume and (out or kind != "json"):
        raise BadOptionError("--resume is for --format jsonl without --out, which resumes anyway")
    options = flags.given(
        pages=pages,
        dpi=dpi,
        languages=languages,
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
    with ExitStack() as stack:
        ledger = stack.enter_context(closing(Ledger(out))) if out else None
        files = finding.find_files(paths, out, ledger.outputs() if ledger else ())
        if not ledger:
            writers.check_printable(kind, len(files))
        reader = flags.reader_from(
            model=model,
            model_dir=model_dir,
            recognizers=recognizers or None,
            backend=backend,
            threads=threads,
        )
        converter = writers.Converter(stack.enter_context(reader), kind, options)
        if ledger:
            folder = writers.Folder(converter, ledger, files)
            work, finished = (
                folder.write,
                set() if force else set(filter(folder.is_finished, files)),
            )
        else:
            work = partial(writers.printed, converter, len(files))
            finished = batch.recorded_files(resume) if resume else set()
        left = [path for path in files if path not in finished]
        if len(left) < len(files):
            print(
                f"{len(files) - len(left):,} of {len(files):,} files were read before",
                file=sys.stderr,
            )
        records = kind == "json" and not out
        failures = batch.for_each(left, work, reader.backend.info.workers, records=records)
    raise Exit(1 if failures else 0)
