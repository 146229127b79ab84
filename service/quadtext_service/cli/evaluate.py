"""quadtext evaluate."""

import importlib
import json
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from quadtext_service.cli import flags


def evaluate(
    data: Annotated[Path, Argument(help="A labelled set.", exists=True, file_okay=False)],
    held_out: Annotated[
        bool, Option(help="Score only the validation part of a training set.")
    ] = False,
    lexicon: Annotated[
        Path | None, Option(help="A file, or a folder with a voc_<stem>.txt an image.", exists=True)
    ] = None,
    lexicon_mode: flags.LexiconMode = None,
    protocol: Annotated[
        Literal["icdar2015", "word-spotting", "ic13", "deteval", "coco-text", "proposals"],
        Option(help="How to score photos. `proposals` compares FAST's strategies."),
    ] = "icdar2015",
    report: Annotated[
        Path | None, Option(help="A folder for curves and the worst errors.", file_okay=False)
    ] = None,
    every: Annotated[int, Option(help="Score only one image in so many.", min=1)] = 1,
    iou: Annotated[float, Option(help="The overlap that a match needs.", min=0, max=1)] = 0.5,
    recognize: flags.Recognize = True,
    spelling: flags.LanguageModel = True,
    languages: flags.Languages = None,
    min_score: flags.MinScore = None,
    scales: flags.Scales = None,
    detector: flags.Detector = None,
    model: flags.Model = None,
    model_dir: flags.ModelDir = None,
    backend: flags.Backend = None,
    threads: flags.Threads = None,
) -> None:
    """Score a model on a labelled set, and print the figures as JSON."""
    from quadtext.datasets import labelled
    from quadtext.datasets.labels import read_text
    from quadtext.evaluation import pages, proposals, sets
    from quadtext.evaluation.protocols import Protocol

    def wanted(path: Path) -> bool:
        return not held_out or labelled.is_held_out(path)

    if report:
        importlib.import_module("matplotlib")  # If it is missing, say so before the long part.
        report.mkdir(parents=True, exist_ok=True)
    options = flags.given(
        lexicon_mode=lexicon_mode,
        recognize=recognize,
        spelling=spelling,
        languages=languages,
        min_score=min_score,
        scales=scales,
        detector=detector,
    )
    with flags.reader_from(
        model=model, model_dir=model_dir, backend=backend, threads=threads
    ) as reader:
        if labelled.holds_words(data):
            words = [word for word in labelled.read_words(data) if wanted(word.path)][::every]
            figures = sets.score_words(reader, words, spelling=spelling)
        elif texts := pages.read_pages(data):
            listed = {"lexicon": read_text(lexicon)} if lexicon else {}
            chosen = [page for page in texts if wanted(page[0])][::every]
            figures = sets.score_pages(reader, chosen, options | listed)
        else:
            photos = [photo for photo in labelled.read_photos(data) if wanted(photo.path)][::every]
            if protocol == "proposals":
                figures = proposals.score_proposals(reader, photos, iou, report)
            else:
                rules = Protocol(protocol, iou)
                figures = sets.score_photos(reader, photos, options, rules, lexicon, report)
    print(json.dumps(figures))
