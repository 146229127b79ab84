"""Scoring a model on a labelled set."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import track

from quadtext import geometry
from quadtext.arrays import Pixels
from quadtext.datasets.labels import Photo, WordImage, read_text
from quadtext.detection.nms import Detections
from quadtext.errors import DatasetError
from quadtext.evaluation.counts import Counts
from quadtext.evaluation.pages import Page, text_figures
from quadtext.evaluation.protocols import Protocol
from quadtext.evaluation.reliability import by_tenth, page_verdicts, photo_verdicts
from quadtext.inputs.document import load_first_page
from quadtext.reader import Reader
from quadtext.recognition.alphabet import alphabet_of
from quadtext.recognition.decoder import Decoder
from quadtext.recognition.scripts import scripts_of
from quadtext.recognition.text_lines import TextLine
from quadtext.recognition.transcriber import Transcriber
from quadtext.runtime import scheduler
from quadtext.schema import Word
from quadtext.steps import Plan, Steps

type Scored = list[tuple[Photo, list[Word]]]
_PROGRESS = Console(stderr=True)


def shown[T](items: Iterable[T], count: int) -> Iterable[T]:
    return track(items, "Reading", count, console=_PROGRESS, disable=not _PROGRESS.is_terminal)


def on_all_cores[Item, T](
    reader: Reader, work: Callable[[Item], T], photos: Sequence[Item]
) -> list[T]:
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
    figures_of_tasks: dict[str, object] = {task: figures[task] for task in tasks}
    if "end_to_end" in tasks:
        figures_of_tasks["by_score"] = by_tenth(photo_verdicts(results))
    return {"images": len(photos), **figures_of_tasks}


def score_pages(
    reader: Reader, pages: Sequence[Page], options: Mapping[str, Any]
) -> dict[str, object]:
    results = on_all_cores(reader, lambda page: reader.read(page[0], **options), pages)
    pairs = [(truth, result) for (_, truth), result in zip(pages, results, strict=True)]
    return {
        "images": len(pages),
        "text": text_figures([(truth, result.text) for truth, result in pairs]),
        "words_read": sum(len(result.words) for result in results),
        "images_with_unread": sum(bool(result.unread) for result in results),
        "by_score": by_tenth(page_verdicts([(truth, result.words) for truth, result in pairs])),
    }


def score_words(
    reader: Reader, words: Sequence[WordImage], *, spelling: bool = True
) -> dict[str, object]:
    """The share of ready-cut words read right: exactly, and by letters and digits without case."""
    if not words:
        raise DatasetError("the set has no words")
    manifest, exact, loose = reader.model.manifest, 0, 0
    alphabet = alphabet_of(manifest.alphabet)
    transcriber = Transcriber(alphabet, manifest.thresholds.temperature)
    decoder = Decoder(alphabet, list(scripts_of(alphabet).views), reader.model.spelling, spelling)

    def read(image: Pixels) -> Steps[str]:
        quad = geometry.rectangle(0, 0, image.shape[1], image.shape[0])
        margins = (manifest.thresholds.margin,) * 2
        readings = yield from transcriber.read(
            [TextLine(quad, Detections(quad[None], np.ones(1)), margins)]
        )
        return " ".join(word.text or "" for word, _ in (yield from decoder.words(readings)))

    for word in words:
        image = load_first_page(word.path)
        text = scheduler.run(reader.backend, Plan(image, read(image)))
        exact += text == word.text
        loose += _letters_and_digits(text) == _letters_and_digits(word.text)
    shares = {"exact": exact / len(words), "letters_and_digits": loose / len(words)}
    return {"words": len(words), "accuracy": {name: round(v, 4) for name, v in shares.items()}}


def _letters_and_digits(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())
