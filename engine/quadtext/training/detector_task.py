"""Training TextBoxes++: its batches, its targets and its validation."""

import random
from collections.abc import Iterator
from statistics import fmean

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from quadtext import geometry
from quadtext.arrays import Floats
from quadtext.datasets.labelled import DONT_CARE, Label
from quadtext.detection.decoding import find_words
from quadtext.detection.default_boxes import DefaultBoxes
from quadtext.evaluation.icdar2015 import Counts, count
from quadtext.training.corpus import Scene, Source
from quadtext.training.detector_loss import candidates, detector_losses
from quadtext.training.loop import Batch
from quadtext.training.scene_samples import SceneSampler

# Height and width. The wide crops, of which a batch has half as many, hold long and large words.
_SQUARE, _WIDE = (256, 256), (256, 512)
_THRESHOLDS = np.arange(0.2, 0.61, 0.05)
_SYNTHETIC_CHECKS = 40


def _mask(quads: Floats, size: tuple[int, int]) -> Floats:
    """The quads, filled, on a map of half the image's size."""
    mask = np.zeros((size[0] // 2, size[1] // 2), np.float32)
    for corners in ((quads / 2 - 0.5) * 16).round().astype(np.int32):
        cv2.fillConvexPoly(mask, corners, (1,), shift=4)
    return mask


def _without_thin_words(scene: Scene) -> Scene:
    """Words too thin to read need no box. The heat map learns them, to ask for a closer look."""
    sides = geometry.sides(scene.quads)
    return Scene(scene.image, scene.quads, scene.wanted & (sides >= (4, 6.5)).all(1))


class DetectorTask:
    def __init__(
        self, sampler: SceneSampler, held_out: list[Source], layout: DefaultBoxes, batch_size: int
    ) -> None:
        self._sampler, self._layout, self._batch_size = sampler, layout, batch_size
        self._boxes = {size: layout.all(*size) for size in (_SQUARE, _WIDE)}
        self._checks = {source.name: source.scenes for source in held_out if source.scenes}
        rng = random.Random("validation")
        self._checks["synthetic"] = [
            _without_thin_words(sampler.synthetic(rng, *_WIDE)) for _ in range(_SYNTHETIC_CHECKS)
        ]

    def batches(self, rng: random.Random) -> Iterator[Batch]:
        while True:
            size = _WIDE if rng.random() < 0.3 else _SQUARE
            number = max(self._batch_size * _SQUARE[1] // size[1], 1)
            yield self.collate([self._sampler.sample(rng, *size) for _ in range(number)])

    def collate(self, scenes: list[Scene]) -> Batch:
        """Stack scenes of one size. "slots" numbers the default boxes through the whole batch."""
        size = scenes[0].image.shape[0], scenes[0].image.shape[1]
        boxes = self._boxes[size]
        columns, rows = (boxes[:, :2] / 2).astype(np.intp).T
        text = np.stack([_mask(scene.quads[scene.wanted], size) for scene in scenes])
        scenes = [_without_thin_words(scene) for scene in scenes]
        quads = np.concatenate([scene.quads[scene.wanted] for scene in scenes])
        counts = np.array([scene.wanted.sum() for scene in scenes])
        words, numbers = candidates(quads, self._layout, boxes, size)
        unsure = np.stack([_mask(scene.quads[~scene.wanted], size) for scene in scenes])
        arrays = {
            "images": np.stack([scene.image for scene in scenes]),
            "boxes": boxes,
            "quads": quads,
            "words": words,
            "slots": numbers + np.arange(len(scenes)).repeat(counts)[words] * len(boxes),
            "counted": unsure[:, rows, columns] == 0,
            # A crowded page would otherwise outweigh all the photos of its batch.
            "weights": np.minimum((6 / np.maximum(counts, 1)) ** 0.6, 1).astype(np.float32),
        }
        batch = {name: torch.from_numpy(array) for name, array in arrays.items()}
        shrink = nn.AvgPool2d(self._layout.strides[0] // 2)
        batch["heat"] = shrink(torch.from_numpy(text))
        batch["heat_weights"] = 1 - shrink(torch.from_numpy(unsure * (1 - text)))
        return batch

    def losses(self, outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
        return detector_losses(outputs, batch)

    def validate(self, model: nn.Module) -> dict[str, float]:
        """Detection F at the best threshold, on each held-out set and on synthetic scenes."""
        figures = {name: self._best_f(model, scenes) for name, scenes in self._checks.items()}
        sizes = [len(scenes) for scenes in self._checks.values()]
        return {"score": fmean(figures.values(), sizes), **figures}

    def _best_f(self, model: nn.Module, scenes: list[Scene]) -> float:
        device, totals = next(model.parameters()).device, [Counts()] * len(_THRESHOLDS)
        for scene in scenes:
            below, beside = (-side % 64 for side in scene.image.shape[:2])
            image = cv2.copyMakeBorder(scene.image, 0, below, 0, beside, cv2.BORDER_REPLICATE)
            outputs = model(torch.from_numpy(image[None]).to(device))
            logits, offsets = (output[0].float().cpu().numpy() for output in outputs[:2])
            size = image.shape[0], image.shape[1]
            found = find_words(logits, offsets, self._layout, size, _THRESHOLDS[0])
            labels = [
                Label(quad, "text" if wanted else DONT_CARE)
                for quad, wanted in zip(scene.quads, scene.wanted, strict=True)
            ]
            totals = [
                total + count(labels, list(found.quads[found.scores > threshold]))
                for total, threshold in zip(totals, _THRESHOLDS, strict=True)
            ]
        return max(total.figures()["detection"]["f"] for total in totals)
