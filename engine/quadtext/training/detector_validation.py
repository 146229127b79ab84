"""Detection F on held-out photos and on synthetic scenes, which chooses the checkpoint."""

import random
from statistics import fmean

import cv2
import numpy as np
import torch
from torch import nn

from quadtext.arrays import Pixels
from quadtext.datasets.labels import DONT_CARE, Label
from quadtext.detection.decoding import find_words
from quadtext.detection.default_boxes import DefaultBoxes
from quadtext.detection.nms import Detections
from quadtext.evaluation.counts import Counts
from quadtext.evaluation.icdar2015 import count
from quadtext.training.data.corpus import Scene, Source
from quadtext.training.data.scene_samples import SceneSampler, without_thin_words
from quadtext.training.data.word_labels import word_scenes

_THRESHOLDS = np.arange(0.2, 0.61, 0.05)
_SYNTHETIC_CHECKS = 20
# About so many words of a labelled set are checked at most, since training waits meanwhile.
_MOST_WORDS = 2000


def words_in(image: Pixels, model: nn.Module, layout: DefaultBoxes, least: float) -> Detections:
    """What the detector finds in one look at the whole image."""
    below, beside = (-side % 64 for side in image.shape[:2])
    image = cv2.copyMakeBorder(image, 0, below, 0, beside, cv2.BORDER_REPLICATE)
    outputs = model(torch.from_numpy(image[None]).to(next(model.parameters()).device))
    logits, offsets = (output[0].float().cpu().numpy() for output in outputs[:2])
    return find_words(logits, offsets, layout, (image.shape[0], image.shape[1]), least)


def labels_of(scene: Scene) -> list[Label]:
    return [
        Label(quad, "text" if wanted else DONT_CARE)
        for quad, wanted in zip(scene.quads, scene.wanted, strict=True)
    ]


class DetectorValidation:
    def __init__(
        self,
        sampler: SceneSampler,
        held_out: list[Source],
        layout: DefaultBoxes,
        size: tuple[int, int],
    ) -> None:
        self._layout, rng = layout, random.Random("validation")
        self._checks = {}
        for source in held_out:
            if scenes := word_scenes(source):
                words = sum(int(scene.wanted.sum()) for scene in scenes)
                self._checks[source.name] = scenes[:: words // _MOST_WORDS + 1]
        for name, draw in (("signs", sampler.signs), ("pages", sampler.page)):
            drawn = (draw(rng, *size) for _ in range(_SYNTHETIC_CHECKS))
            self._checks[name] = list(map(without_thin_words, drawn))

    def __call__(self, model: nn.Module) -> dict[str, float]:
        """Each set's F at its best threshold."""
        figures = {name: self._best_f(model, scenes) for name, scenes in self._checks.items()}
        sizes = [len(scenes) for scenes in self._checks.values()]
        return {"score": fmean(figures.values(), sizes), **figures}

    def _best_f(self, model: nn.Module, scenes: list[Scene]) -> float:
        totals = [Counts()] * len(_THRESHOLDS)
        for scene in scenes:
            found = words_in(scene.image, model, self._layout, _THRESHOLDS[0])
            labels = labels_of(scene)
            totals = [
                total + count(labels, list(found.quads[found.scores > threshold]))
                for total, threshold in zip(totals, _THRESHOLDS, strict=True)
            ]
        return max(total.figures()["detection"]["f"] for total in totals)
