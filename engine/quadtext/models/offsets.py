"""Eq. 2 on tensors, for the loss and for GPUs. `detection.default_boxes` has it for arrays."""

import torch
from torch import Tensor

from quadtext.detection.default_boxes import VARIANCE


def decode_quads(offsets: Tensor, boxes: Tensor) -> Tensor:
    """(..., 8) offsets from the corners of (..., 4) default boxes become (..., 4, 2) quads."""
    x, y, width, height = (boxes[..., i : i + 1] for i in range(4))
    # No constant is copied from the host, which a CUDA graph could not record.
    left, right, top, bottom = x - width / 2, x + width / 2, y - height / 2, y + height / 2
    xs = torch.cat([left, right, right, left], -1) + VARIANCE * width * offsets[..., 0::2]
    ys = torch.cat([top, top, bottom, bottom], -1) + VARIANCE * height * offsets[..., 1::2]
    return torch.stack([xs, ys], -1)
