"""Scoring a model on a labelled set."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from rich.console import Console
from rich.progress import track

from quadtext import geometry
from quadtext.datasets.labels import Photo, WordImage, read_text
from quadtext.errors import DatasetError
from quadtext.evaluation.counts import Counts
from quadtext.evaluation.protocols import Protocol
from quadtext.inputs.document import load_first_page
from quadtext.reader import Reader
from quadtext.recognition.alphabet import Alphabet
from quadtext.recognition.shallow_fusion import Speller
from quadtext.recognition.transcriber import Transcriber
from quadtext.runtime import scheduler
from quadtext.schema import Word
from quadtext.steps import Plan

T = TypeVar("T")
Scored = list[tuple[Photo, list[Word]]]
_PROGRESS = Console(stderr=True)


def shown(items: Iterable[T], count: int) -> Iterable[T]:
    return track(items, "Reading", count, console=_PROGRESS, disable=not _PROGRESS.is_terminal)


def on_all_cores(reader: Reader, work: Callable[[Photo], T], photos: Sequence[Photo]) -> list[T]:
    with ThreadPoolExecutor(reader.backend.info.workers) as pool:
        return list(shown(pool.map(work, photos), len(photos)))


def read_all(
    reader: Reader, photos: Sequence[Photo], options: Callable[[Photo], Mapping[str, Any]]
) -> Scored:
    def read(photo: Photo) -> tuple[Photo, list[Word]]:
        return photo, reader.read(photo.path, **options(photo)).words

    return on_all_cores(reader, read, photos)


def counts_by_threshold(
    results: Scored, protocol: Protocol, thresholds: Sequence[float]
) -> list[Counts]:
    totals = [Counts()] * len(thresholds)
    for photo, words in results:
        counted: dict[int, Counts] = {}
        for index, threshold in enumerate(thresholds):
            kept = [word for word in words if word.score >= threshold]
            if len(kept) not in counted:
                counted[len(kept)] = protocol.count(photo.labels, kept)
            totals[index] += counted[len(kept)]
    return totals


def score_photos(
    reader: Reader,
    photos: Sequence[Photo],
    options: Mapping[str, Any],
    protocol: Protocol,
    lexicons: Path | None = None,
    report: Path | None = None,
) -> dict[str, object]:
    """`lexicons` is one file for all the photos, or a folder with a `voc_<stem>.txt` for each."""
    text_of = lru_cache(1)(read_text)

    def options_for(photo: Photo) -> Mapping[str, Any]:
        if lexicons is None:
            return options
        path = lexicons / f"voc_{photo.path.stem}.txt" if lexicons.is_dir() else lexicons
        return {**options, "lexicon": text_of(path)}

    results = read_all(reader, photos, options_for)
    tasks = ["detection"] + ["end_to_end"] * (protocol.reads and options.get("recognize", True))
    if report:
        from quadtext.evaluation import reports

        reports.draw_errors(report / "errors.png", results, protocol)
        every = read_all(reader, photos, lambda photo: {**options_for(photo), "min_score": 0})
        totals = counts_by_threshold(every, protocol, np.arange(0, 0.96, 0.02).tolist())
        points = [total.figures() for total in totals if total.detections]
        curves = {
            task: ([p[task]["recall"] for p in points], [p[task]["precision"] for p in points])
            for task in tasks
        }
        reports.plot(report / "precision-recall.png", curves, "recall", "precision")
    figures = counts_by_threshold(results, protocol, [0])[0].figures()
    return {"images": len(photos), **{task: figures[task] for task in tasks}}


def score_words(
    reader: Reader, words: Sequence[WordImage], *, spelling: bool = True
) -> dict[str, object]:
    """The share of ready-cut words read right: exactly, and by letters and digits without case."""
    if not words:
        raise DatasetError("the set has no words")
    alphabet, exact, loose = Alphabet(reader.model.manifest.alphabet), 0, 0
    transcriber = Transcriber(
        Alphabet(reader.model.manifest.alphabet), reader.model.manifest.thresholds
    )
    speller = Speller(alphabet, reader.model.spelling if spelling else None)
    for word in words:
        image = load_first_page(word.path)
        quad = geometry.rectangle(0, 0, image.shape[1], image.shape[0])
        [reading] = scheduler.run(reader.backend, Plan(image, transcriber.read([quad])))
        text = " ".join(part.text for part in speller.words(reading))
        exact += text == word.text
        loose += _letters_and_digits(text) == _letters_and_digits(word.text)
    shares = {"exact": exact / len(words), "letters_and_digits": loose / len(words)}
    return {"words": len(words), "accuracy": {name: round(v, 4) for name, v in shares.items()}}


def _letters_and_digits(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())
