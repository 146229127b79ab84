"""The paper's own training: Eq. 4's corners, SSD's matching, Eq. 5's loss and Eq. 6's crops."""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from quadtext import geometry
from quadtext.arrays import Floats, Indices
from quadtext.models.paper import PLACE_VARIANCE, SIZE_VARIANCE, PaperTextBoxes
from quadtext.training.data import augmentation
from quadtext.training.data.corpus import Scene
from quadtext.training.data.echoing import Batch, relit
from quadtext.training.data.scene_samples import SceneSampler, clipped
from quadtext.training.detector_validation import DetectorValidation
from quadtext.training.heat_targets import heat_loss, heat_targets

_ALPHA = 0.2
_BACKGROUND, _IGNORED = -1, -2


@dataclass(frozen=True, slots=True)
class Stage:
    """`zoom` multiplies the inputs' side. `negatives` are mined for each positive."""

    steps: int
    rate: float
    zoom: int
    negatives: int
    synthetic: bool = False


STAGES = (
    Stage(60_000, 1e-4, 1, 3, synthetic=True),
    Stage(8_000, 1e-4, 1, 3),
    Stage(4_000, 1e-5, 2, 6),
)


def ordered(quads: Floats) -> Floats:
    """Eq. 4: start each clockwise quad so that its corners lie nearest to its rectangle's."""
    rectangles = geometry.corners(geometry.bounds(quads))
    forms = np.stack([geometry.turned(quads, turn) for turn in range(4)])
    shifts = np.linalg.norm(forms - rectangles, axis=-1).sum(-1).argmin(0)
    return np.asarray(forms[shifts, np.arange(len(quads))])


def encode(quads: Floats, boxes: Floats, *, rotated: bool) -> Floats:
    """Eq. 2 or 3 turned round: the rectangle's offsets, and then the oriented form's."""
    centres, sizes = boxes[:, :2], boxes[:, 2:]
    low, high = quads.min(1), quads.max(1)
    corners = ((quads - centres[:, None]) / sizes[:, None] - geometry.CORNER_SIGNS / 2).reshape(
        -1, 8
    )
    parts = [
        ((low + high) / 2 - centres) / sizes / PLACE_VARIANCE,
        np.log((high - low) / sizes) / SIZE_VARIANCE,
        corners[:, : 4 if rotated else 8] / PLACE_VARIANCE,
    ]
    if rotated:
        heights = geometry.signed_areas(quads) / geometry.sides(quads)[:, 0]
        parts.append(np.log(heights.clip(1) / sizes[:, 1])[:, None] / SIZE_VARIANCE)
    return np.hstack(parts)


def matches(scene: Scene, boxes: Floats) -> Indices:
    """Each default box's word: one that it overlaps by half, or one whose best box it is."""
    if not len(scene.quads):
        return np.full(len(boxes), _BACKGROUND)
    corners = np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])
    ious = geometry.box_ious(corners, geometry.bounds(scene.quads))
    words = np.where(ious.max(1) >= 0.5, ious.argmax(1), _BACKGROUND)
    words[ious.argmax(0)] = np.arange(len(scene.quads))
    return np.where((words >= 0) & ~scene.wanted[words], _IGNORED, words)


def random_crop(rng: random.Random, scene: Scene, side: int) -> Scene:
    """A crop with a least Jaccard overlap with some word, or a least coverage of it, resized."""
    height, width = scene.image.shape[:2]
    least, by_coverage = rng.choice([0, 0.1, 0.3, 0.5, 0.7, 0.9]), rng.random() < 0.5
    words = geometry.bounds(scene.quads[scene.wanted])
    for _ in range(50):
        scale, stretch = rng.uniform(0.3, 1), math.sqrt(2 ** rng.uniform(-1, 1))
        wide = max(min(round(width * scale * stretch), width), 1)
        tall = max(min(round(height * scale / stretch), height), 1)
        left, top = rng.randint(0, width - wide), rng.randint(0, height - tall)
        crop = np.array([[left, top, left + wide, top + tall]])
        area, areas, shared = geometry.box_overlaps(crop, words)
        if (shared / (areas if by_coverage else area + areas - shared)).max(initial=0) >= least:
            break
    else:
        left, top, wide, tall = 0, 0, width, height
    image = cv2.resize(scene.image[top : top + tall, left : left + wide], (side, side))
    quads = ((scene.quads - (left, top)) * (side / wide, side / tall)).astype(np.float32)
    return clipped(Scene(augmentation.recoloured(rng, image, 0), quads, scene.wanted))


def paper_losses(raw: Tensor, batch: Batch, negatives: int) -> dict[str, Tensor]:
    """Eq. 5, over the positives and each image's hardest negatives."""
    positive = batch["words"] >= 0
    entropy = functional.cross_entropy(
        raw[..., :2].transpose(1, 2), positive.long(), reduction="none"
    )
    hardness = entropy.detach().masked_fill(batch["words"] != _BACKGROUND, -1)
    ranks = hardness.argsort(1, descending=True).argsort(1)
    # An image without words is mined as if it had one, so that it still teaches something.
    mined = (ranks < negatives * positive.sum(1, keepdim=True).clamp(min=1)) & (hardness >= 0)
    place = functional.smooth_l1_loss(raw[positive][:, 2:], batch["offsets"], reduction="sum")
    count = positive.sum().clamp(min=1)
    return {"confidence": entropy[positive | mined].sum() / count, "place": _ALPHA * place / count}


class PaperTask:
    """One stage. Synthetic scenes stand in for SynthText, and for photos where there are none."""

    def __init__(
        self,
        model: PaperTextBoxes,
        stage: Stage,
        sampler: SceneSampler,
        validation: DetectorValidation,
        batch_size: int,
        side: int,
    ) -> None:
        self._stage, self._sampler, self._validation = stage, sampler, validation
        self._side, self._batch_size = side * stage.zoom, max(batch_size // stage.zoom**2, 1)
        self._boxes = model.default_boxes.all(self._side, self._side)
        self._rotated = model.rotated

    def batches(self, rng: random.Random) -> Iterator[Batch]:
        while True:
            yield self.collate([self._scene(rng) for _ in range(self._batch_size)])

    def _scene(self, rng: random.Random) -> Scene:
        if self._stage.synthetic or not self._sampler.photos:
            return self._sampler.synthetic(rng, self._side, self._side)
        return random_crop(rng, rng.choice(self._sampler.photos), self._side)

    def collate(self, scenes: list[Scene]) -> Batch:
        words = np.stack([matches(scene, self._boxes) for scene in scenes])
        offsets = [
            encode(
                ordered(scene.quads)[own[own >= 0]], self._boxes[own >= 0], rotated=self._rotated
            )
            for scene, own in zip(scenes, words, strict=True)
        ]
        return heat_targets(scenes) | {
            "images": torch.from_numpy(np.stack([scene.image for scene in scenes])),
            "words": torch.from_numpy(words),
            "offsets": torch.from_numpy(np.concatenate(offsets)).float(),
        }

    def varied(self, images: Tensor) -> Tensor:
        return relit(images, invert=0.04)

    def losses(self, outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
        losses = paper_losses(outputs[4], batch, self._stage.negatives)
        return losses | {"heat": heat_loss(outputs[3], batch)}

    def validate(self, model: nn.Module) -> dict[str, float]:
        return self._validation(model)
