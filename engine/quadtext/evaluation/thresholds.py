"""Choosing a model's calibration and default thresholds on validation photos."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from quadtext.arrays import Floats
from quadtext.datasets.labels import Photo
from quadtext.detection.pyramid import find
from quadtext.evaluation import icdar2015, pages
from quadtext.evaluation.protocols import Protocol
from quadtext.evaluation.reliability import fit_score_map, page_verdicts, photo_verdicts
from quadtext.evaluation.sets import Scored, counts_by_threshold, on_all_cores, read_all
from quadtext.inputs.document import load_first_page
from quadtext.reader import Reader
from quadtext.recognition.fusion import ScoreMaps, calibrated, evidence, mapped
from quadtext.runtime import scheduler
from quadtext.steps import Plan
from quadtext.thresholds import Thresholds

_CANDIDATES = np.arange(0.2, 0.8, 0.02).round(2).tolist()
# So much F is given up for recall: the curve is flat at its top.
_SLACK = 0.001


def fit_calibration(reader: Reader, photos: Sequence[Photo]) -> tuple[float, ...]:
    """Logistic regression of whether a quad is right on its logit and its heat."""

    def cases(photo: Photo) -> tuple[Floats, list[bool]]:
        page = load_first_page(photo.path)
        steps = find(page, reader.model.manifest.thresholds, None)
        found, heat = scheduler.run(reader.backend, Plan(page, steps))
        pairs, counted = icdar2015.match(photo.labels, list(found.quads))
        terms = evidence(found.scores, heat.along(found.quads))
        return terms[counted], [index in pairs.values() for index in counted]

    terms, verdicts = zip(*on_all_cores(reader, cases, photos), strict=True)
    inputs, right = np.concatenate(terms), np.concatenate(verdicts)
    # A pull towards no change keeps a small or one-sided set from giving extreme values.
    weights = plain = np.array([1.0, 0.0, 0.0])
    for _ in range(20):
        probabilities = calibrated(inputs, weights.tolist())
        slope = inputs.T @ (right - probabilities) + plain - weights
        weights = weights + np.linalg.solve(
            inputs.T * (probabilities * (1 - probabilities)) @ inputs + np.eye(3), slope
        )
    return tuple(weights.round(2).tolist())


def fit_scores(reader: Reader, sets: Sequence[Sequence[Photo]]) -> tuple[ScoreMaps, Thresholds]:
    """The score maps, and the thresholds on their scale. The reader must have no map yet.

    Sets with labels of lines give the documents' map, and the others all the rest.
    """
    of_words = [photos for photos in sets if not pages.has_line_labels(photos)]
    of_lines = [photo for photos in sets if pages.has_line_labels(photos) for photo in photos]

    def read(photos: Sequence[Photo], **options: Any) -> Scored:
        return read_all(reader, photos, lambda _: {"min_score": 0, **options})

    results = [read(photos) for photos in of_words]
    score_map = fit_score_map(photo_verdicts([result for each in results for result in each]))
    printed = page_verdicts([(pages.text_of(photo), words) for photo, words in read(of_lines)])
    maps = ScoreMaps(score_map, fit_score_map(printed) if printed else ())
    thresholds = reader.model.manifest.thresholds
    chosen = {name: getattr(thresholds, name) for name in ("lexicon", "proposal")}
    chosen["fused"] = _best(results, "end_to_end")
    chosen = {name: round(mapped(value, score_map), 3) for name, value in chosen.items()}
    chosen["detection"] = _best([read(each, recognize=False) for each in of_words], "detection")
    return maps, thresholds.model_copy(update=chosen)


def _best(sets: Sequence[Scored], task: str) -> float:
    """The lowest threshold with about the best F, each set weighted by the count of its photos."""
    curves = [
        [total.figures()[task]["f"] for total in counts_by_threshold(each, Protocol(), _CANDIDATES)]
        for each in sets
    ]
    curve = np.average(curves, axis=0, weights=[len(each) for each in sets])
    # The curve is flat at its top and a few hundred photos make it rough, so it is smoothed.
    smooth = np.convolve(curve, [1, 2, 3, 2, 1], "same") / 9
    return float(_CANDIDATES[(smooth >= smooth.max() - _SLACK).argmax()])
