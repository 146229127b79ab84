"""Training TextBoxes++: its batches and their targets."""

import math
import random
from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from quadtext.detection.default_boxes import DefaultBoxes
from quadtext.training.data.corpus import Scene
from quadtext.training.data.echoing import Batch, relit
from quadtext.training.data.retrying import drawn
from quadtext.training.data.scene_samples import SceneSampler, without_thin_words
from quadtext.training.detector_loss import candidates, detector_losses
from quadtext.training.detector_validation import DetectorValidation
from quadtext.training.heat_targets import heat_targets, masks

# Height and width; each batch has the same area. Wide crops hold long and large words. Only in
# large ones is a word out of sight of every edge, as most words of a page are.
_SQUARE, _WIDE, _LARGE = (256, 256), (256, 512), (512, 512)


class DetectorTask:
    def __init__(
        self,
        sampler: SceneSampler,
        validation: DetectorValidation,
        layout: DefaultBoxes,
        batch_size: int,
    ) -> None:
        self._sampler, self._layout, self._batch_size = sampler, layout, batch_size
        self._boxes = {size: layout.all(*size) for size in (_SQUARE, _WIDE, _LARGE)}
        self._validation = validation

    def batches(self, rng: random.Random) -> Iterator[Batch]:
        while True:
            size = rng.choice([_SQUARE, _WIDE, _LARGE])
            number = max(self._batch_size * math.prod(_SQUARE) // math.prod(size), 1)
            draw = partial(self._sampler.sample, rng, *size)
            yield self.collate([drawn(draw) for _ in range(number)])

    def collate(self, scenes: list[Scene]) -> Batch:
        """Stack scenes of one size. "slots" numbers the default boxes through the whole batch."""
        size = scenes[0].image.shape[0], scenes[0].image.shape[1]
        boxes = self._boxes[size]
        columns, rows = (boxes[:, :2] / 2).astype(np.intp).T
        heat = heat_targets(scenes)
        scenes = [without_thin_words(scene) for scene in scenes]
        quads = np.concatenate([scene.quads[scene.wanted] for scene in scenes])
        counts = np.array([scene.wanted.sum() for scene in scenes])
        words, numbers = candidates(quads, self._layout, boxes, size)
        arrays = {
            "images": np.stack([scene.image for scene in scenes]),
            "boxes": boxes,
            "quads": quads,
            "words": words,
            "slots": numbers + np.arange(len(scenes)).repeat(counts)[words] * len(boxes),
            "counted": masks(scenes, wanted=False)[:, rows, columns] == 0,
            # A crowded page would otherwise outweigh all the photos of its batch.
            "weights": np.minimum((10 / np.maximum(counts, 1)) ** 0.85, 1).astype(np.float32),
        }
        return heat | {name: torch.from_numpy(array) for name, array in arrays.items()}

    def varied(self, images: Tensor) -> Tensor:
        return relit(images, invert=0.04)

    def losses(self, outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
        return detector_losses(outputs, batch)

    def validate(self, model: nn.Module) -> dict[str, float]:
        return self._validation(model)
