"""Scoring proposals: the share of words that one of the first N covers, as upright boxes."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from quadtext import geometry
from quadtext.arrays import Floats, Pixels
from quadtext.datasets.labels import DONT_CARE, Photo
from quadtext.detection.nms import Detections
from quadtext.detection.pyramid import search
from quadtext.evaluation.sets import shown
from quadtext.inputs.document import load_first_page
from quadtext.proposals.search import find_groups, heat_map, ranked
from quadtext.reader import Reader
from quadtext.recognition.alphabet import Alphabet
from quadtext.recognition.text_lines import lone_words
from quadtext.recognition.transcriber import Transcriber
from quadtext.runtime import scheduler
from quadtext.runtime.choice import Choice, open_backend
from quadtext.schema import ProposalOptions
from quadtext.steps import Plan, Steps

_PLAIN = "baseline/paper", "mean_probability/paper", "late_suppression/paper"
_PRUNED = "early_pruning/paper", "early_pruning/heatmap"
_SWEEP = (0.02, 0.06, 0.1, 0.14, 0.2, 0.3, 0.4, 0.5)
_RAW_BOXES, _RAW_SCORE = "TextBoxes++", 0.02
_TIMED_WORDS = 8


class _Trial:
    """Each strategy on one page after another. `seconds` is this process's CPU time, by stage."""

    def __init__(self, reader: Reader) -> None:
        self._reader, manifest = reader, reader.model.manifest
        low = manifest.thresholds.model_copy(update={"candidate": _RAW_SCORE})
        model = replace(reader.model, manifest=manifest.model_copy(update={"thresholds": low}))
        self._raw = open_backend(Choice(reader.backend.info.name, 1), model)  # type: ignore[arg-type]
        self._transcriber = Transcriber(
            Alphabet(manifest.alphabet), manifest.thresholds.temperature
        )
        self.seconds: defaultdict[str, float] = defaultdict(float)
        self.words_read = 0

    def _timed[T](self, stage: str, page: Pixels, steps: Steps[T]) -> T:
        began = time.process_time()
        result = scheduler.run(self._reader.backend, Plan(page, steps))
        self.seconds[stage] += time.process_time() - began
        return result

    def boxes(self, page: Pixels) -> Iterator[tuple[str, Floats]]:
        model = self._reader.model
        heat = self._timed("heat", page, heat_map(page, model.manifest.thresholds))
        whole = self._timed("whole", page, find_groups(page, None))
        pruned = self._timed("pruned", page, find_groups(page, heat))
        for name in (*_PLAIN, "late_suppression/heatmap", *_PRUNED):
            strategy, ranker = name.split("/")
            options = ProposalOptions.model_validate(
                {"strategy": strategy, "ranker": ranker, "limit": 0}
            )
            began = time.process_time()
            groups, _ = ranked(pruned if name in _PRUNED else whole, heat, options, model.rankers)
            self.seconds[name] += time.process_time() - began
            yield name, groups.padded_boxes()
            if name == _PLAIN[0]:
                means = heat.means(groups.boxes)
                for threshold in _SWEEP:
                    yield str(threshold), groups.take(means >= threshold).padded_boxes()
        quads = groups.take(np.arange(len(groups))[:_TIMED_WORDS]).quads()
        lines = lone_words(Detections(quads, np.ones(len(quads))), model.manifest.thresholds.margin)
        self.words_read += len(self._timed("reading", page, self._transcriber.read(lines)))
        levels = scheduler.run(self._raw, Plan(page, search(page, model.manifest.thresholds)))
        raw = Detections.joined([level.words for level in levels])
        yield _RAW_BOXES, geometry.bounds(raw.quads[np.argsort(-raw.scores)])


def score_proposals(
    reader: Reader, photos: Sequence[Photo], iou: float = 0.5, report: Path | None = None
) -> dict[str, object]:
    trial, totals = _Trial(reader), Counter[str]()
    # For each word: the place of the first proposal that covers it, and the best IoU of any.
    places, fits = defaultdict[str, list[float]](list), defaultdict[str, list[float]](list)
    for photo in shown(photos, len(photos)):
        words = [
            geometry.bounds(label.outline) for label in photo.labels if label.text != DONT_CARE
        ]
        for name, boxes in trial.boxes(load_first_page(photo.path)):
            totals[name] += len(boxes)
            for word in words:
                ious = geometry.box_ious(word[None], boxes)[0]
                places[name].append(min(np.flatnonzero(ious > iou)[:1] + 1, default=np.inf))
                fits[name].append(ious.max(initial=0))

    def recall(name: str, count: float) -> float:
        return round(float(np.mean(np.array(places[name] or [np.inf]) <= count)), 4)

    names = [name for name in totals if not name[0].isdigit()]
    tops = {"10": 10, "100": 100, "1000": 1000, "all": 1e9}
    if report:
        from quadtext.evaluation.reports import plot

        counts = np.geomspace(1, 1e5, 60).round()
        curves = {name: (counts, [recall(name, count) for count in counts]) for name in names}
        plot(report / "recall.png", curves, "proposals", "recall", logarithmic=True)
        level = {f"top {k}": (_SWEEP, [recall(str(t), n) for t in _SWEEP]) for k, n in tops.items()}
        plot(report / "suppression.png", level, "late suppression's threshold", "recall")
        best = {name: (np.arange(len(fits[name])), np.sort(fits[name])[::-1]) for name in names}
        plot(report / "best-iou.png", best, "words, best covered first", "best IoU")

    def timing(name: str) -> dict[str, float]:
        """Reading every proposal is worked out from the time that the first few took."""
        seconds = trial.seconds
        stages = {
            "heat_map": 0 if name == _PLAIN[0] else seconds["heat"],
            "proposals": seconds["pruned" if name in _PRUNED else "whole"] + seconds[name],
            "reading_all": totals[name] * seconds["reading"] / max(trial.words_read, 1),
        }
        return {stage: round(value / len(photos), 3) for stage, value in stages.items()}

    return {
        "images": len(photos),
        "recall": {name: {key: recall(name, n) for key, n in tops.items()} for name in names},
        "proposals_an_image": {name: round(totals[name] / len(photos)) for name in names},
        "core_seconds_an_image": {name: timing(name) for name in names if name != _RAW_BOXES},
    }
