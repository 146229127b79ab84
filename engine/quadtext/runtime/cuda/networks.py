"""The two networks as a GPU runs them: FP16, with top-k and box decoding in FP32."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from quadtext.models import checkpoints
from quadtext.models.manifest import ModelFolder
from quadtext.models.offsets import decode_quads
from quadtext.runtime.cuda.kernel import CAPACITY

_NO_WORD = -1e4


class Candidates(nn.Module):
    """The detector up to the NMS kernel's inputs."""

    def __init__(self, detector: nn.Module, min_score: float) -> None:
        super().__init__()
        self.detector, self._least = detector, math.log(min_score / (1 - min_score))

    def forward(self, images: Tensor, boxes: Tensor, windows: Tensor) -> tuple[Tensor, ...]:
        """Take images, their (N, 4) default boxes, and a left, top, right and bottom for each.

        Of the boxes centred in an image's window, gives the best CAPACITY: their (B, K, 8) quads,
        (B, K) scores, which are 0 under `min_score`, and (B, K) numbers; and then the heat map.
        """
        logits, offsets, _, heat = self.detector(images)[:4]
        x, y = boxes[None, :, 0], boxes[None, :, 1]
        inside = (x >= windows[:, 0:1]) & (y >= windows[:, 1:2])
        inside = inside & (x < windows[:, 2:3]) & (y < windows[:, 3:4])
        logits = torch.where(inside & (logits.float() > self._least), logits.float(), _NO_WORD)
        # A small image has fewer boxes than the capacity.
        best, numbers = functional.pad(logits, (0, CAPACITY), value=_NO_WORD).topk(CAPACITY)
        numbers = torch.where(best > _NO_WORD, numbers, 0)
        chosen = offsets.gather(1, numbers[..., None].expand(-1, -1, 8)).float()
        quads = decode_quads(chosen, boxes[numbers]).flatten(2)
        return quads, best.sigmoid(), numbers.int(), heat.float().sigmoid()


def load_networks(model: ModelFolder, dtype: torch.dtype) -> tuple[Candidates, nn.Module]:
    detector, recognizer = (
        _folded(checkpoints.load(model.file(f"{name}.safetensors"))[0]).to(dtype)
        for name in ("detector", "recognizer")
    )
    return Candidates(detector, model.manifest.thresholds.candidate).eval(), recognizer


def _folded(network: nn.Module) -> nn.Module:
    """Batch norm goes into the convolution before it: its variances can outgrow FP16."""
    for unit in [module for module in network.modules() if isinstance(module, nn.Sequential)]:
        for index, (conv, norm) in enumerate(pairwise(list(unit))):
            if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                unit[index], unit[index + 1] = fuse_conv_bn_eval(conv, norm), nn.Identity()
    return network.requires_grad_(False)
