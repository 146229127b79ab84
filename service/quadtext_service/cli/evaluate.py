"""quadtext evaluate."""

import json
from pathlib import Path
from typing import Annotated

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
    iou: Annotated[float, Option(help="The overlap that a match needs.", min=0, max=1)] = 0.5,
    recognize: flags.Recognize = True,
    min_score: flags.MinScore = None,
    scales: flags.Scales = None,
    model: flags.Model = None,
    model_dir: flags.ModelDir = None,
    backend: flags.Backend = None,
    threads: flags.Threads = None,
) -> None:
    """Score a model on a labelled set, and print the figures as JSON."""
    from quadtext.datasets import labelled
    from quadtext.evaluation import sets

    def wanted(path: Path) -> bool:
        return not held_out or labelled.is_held_out(path)

    options = flags.given(
        lexicon_mode=lexicon_mode, recognize=recognize, min_score=min_score, scales=scales
    )
    with flags.reader_from(
        model=model, model_dir=model_dir, backend=backend, threads=threads
    ) as reader:
        if labelled.holds_words(data):
            figures = sets.score_words(
                reader, [w for w in labelled.read_words(data) if wanted(w.path)]
            )
        else:
            photos = [photo for photo in labelled.read_photos(data) if wanted(photo.path)]
            figures = sets.score_photos(reader, photos, options, lexicon, iou)
    print(json.dumps(figures))
