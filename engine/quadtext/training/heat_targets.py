"""Word masks, and the heat map's loss against them."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from quadtext import geometry
from quadtext.arrays import Floats
from quadtext.detection.canvases import GRID
from quadtext.training.data.corpus import Scene
from quadtext.training.data.echoing import Batch


def masks(scenes: list[Scene], *, wanted: bool) -> Floats:
    """The words to be found, or else the others, filled on maps of half the images' size."""
    height, width = scenes[0].image.shape[:2]
    maps = np.zeros((len(scenes), height // 2, width // 2), np.float32)
    for mask, scene in zip(maps, scenes, strict=True):
        geometry.fill(mask, scene.quads[scene.wanted == wanted] / 2, 1)
    return maps


def heat_targets(scenes: list[Scene]) -> Batch:
    text, unsure = (torch.from_numpy(masks(scenes, wanted=kind)) for kind in (True, False))
    return {
        "heat": functional.avg_pool2d(text, GRID // 2),
        "heat_weights": 1 - functional.avg_pool2d(unsure * (1 - text), GRID // 2),
    }


def heat_loss(logits: Tensor, batch: Batch) -> Tensor:
    return functional.binary_cross_entropy_with_logits(
        logits.float(), batch["heat"], batch["heat_weights"]
    )
