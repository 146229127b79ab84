"""Scoring a model on a labelled set."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import track

from quadtext import geometry, jobs
from quadtext.datasets import labelled
from quadtext.errors import DatasetError
from quadtext.evaluation.icdar2015 import Counts, count
from quadtext.imaging.decoding import load_first_page
from quadtext.reader import Reader
from quadtext.recognition.alphabet import Alphabet
from quadtext.schema import Result, Word
from quadtext.search.transcribing import Transcriber

_PROGRESS = Console(stderr=True)


def read_all(
    reader: Reader,
    photos: Sequence[labelled.Photo],
    options: Callable[[labelled.Photo], Mapping[str, Any]],
) -> Iterator[Result]:
    with ThreadPoolExecutor(reader.backend.info.workers) as pool:
        results = pool.map(lambda photo: reader.read(photo.path, **options(photo)), photos)
        quiet = not _PROGRESS.is_terminal
        yield from track(results, "Reading", len(photos), console=_PROGRESS, disable=quiet)


def count_result(photo: labelled.Photo, words: Sequence[Word], iou: float = 0.5) -> Counts:
    quads = [np.array(word.quad) for word in words]
    return count(photo.labels, quads, [word.text or "" for word in words], iou)


def score_photos(
    reader: Reader,
    photos: Sequence[labelled.Photo],
    options: Mapping[str, Any],
    lexicons: Path | None = None,
    iou: float = 0.5,
) -> dict[str, object]:
    """`lexicons` is one file for all the photos, or a folder with a `voc_<stem>.txt` for each."""

    def options_for(photo: labelled.Photo) -> Mapping[str, Any]:
        if lexicons is None:
            return options
        path = lexicons / f"voc_{photo.path.stem}.txt" if lexicons.is_dir() else lexicons
        return {**options, "lexicon": labelled.read_text(path)}

    results = zip(photos, read_all(reader, photos, options_for), strict=True)
    total = sum((count_result(photo, result.words, iou) for photo, result in results), Counts())
    return {"images": len(photos), **total.figures()}


def score_words(reader: Reader, words: Sequence[labelled.WordImage]) -> dict[str, object]:
    """The share of ready-cut words read right: exactly, and by letters and digits without case."""
    if not words:
        raise DatasetError("the set has no words")
    transcriber, exact, loose = Transcriber(Alphabet(reader.model.manifest.alphabet), None), 0, 0
    for word in words:
        image = load_first_page(word.path)
        quad = geometry.rectangle(0, 0, image.shape[1], image.shape[0])
        text = jobs.run(reader.backend, jobs.Plan(image, transcriber.read([quad])))[0].text
        exact += text == word.text
        loose += _letters_and_digits(text) == _letters_and_digits(word.text)
    shares = {"exact": exact / len(words), "letters_and_digits": loose / len(words)}
    return {"words": len(words), "accuracy": {name: round(v, 4) for name, v in shares.items()}}


def _letters_and_digits(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())
