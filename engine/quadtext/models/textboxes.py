"""The TextBoxes++ detector, with a text heat map on the same trunk."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from quadtext.detection.default_boxes import DefaultBoxes
from quadtext.errors import ModelError
from quadtext.models.backbones import MobileNetV4Small
from quadtext.models.layers import conv_unit

BACKBONES = {"textboxes-mobilenetv4": MobileNetV4Small}
_STRIDES = (8, 16, 32)
_SHAPES_IN_CELLS = ((3.0, 2.5), (6.0, 1.75), (2.0, 5.0))
_WIDTH = 64
# The logit that scores start from, so that the first steps are not spent on the background.
_PRIOR = -4.6


class TextBoxLayer(nn.Module):
    """A 3x5 convolution, which suits long words, and each default box's predictions from it."""

    def __init__(self, boxes: int) -> None:
        super().__init__()
        self.unit = conv_unit(_WIDTH, _WIDTH, (3, 5))
        self.outputs = nn.ModuleList(nn.Conv2d(_WIDTH, boxes * size, 1) for size in (1, 8, 4))
        for conv, bias in zip(self.outputs, (_PRIOR, 0, 0), strict=True):
            nn.init.normal_(conv.get_parameter("weight"), std=0.01)
            nn.init.constant_(conv.get_parameter("bias"), bias)

    def forward(self, features: Tensor) -> list[Tensor]:
        features = self.unit(features)
        return [conv(features).permute(0, 2, 3, 1).flatten(1) for conv in self.outputs]


class TextBoxes(nn.Module):
    def __init__(self, architecture: str) -> None:
        super().__init__()
        if architecture not in BACKBONES:
            raise ModelError(f"unknown detector {architecture!r}; known: {', '.join(BACKBONES)}")
        self.default_boxes = DefaultBoxes(
            _STRIDES,
            tuple(tuple((w * s, h * s) for w, h in _SHAPES_IN_CELLS) for s in _STRIDES),
        )
        self.trunk = BACKBONES[architecture]()
        self.laterals = nn.ModuleList(
            conv_unit(channels, _WIDTH, 1, relu=False) for channels in self.trunk.channels
        )
        self.merges = nn.ModuleList(conv_unit(_WIDTH, _WIDTH, 3) for _ in _STRIDES)
        self.text_boxes = nn.ModuleList(TextBoxLayer(self.default_boxes.per_cell) for _ in _STRIDES)
        self.heat = nn.Conv2d(_WIDTH, 1, 1)
        nn.init.constant_(self.heat.get_parameter("bias"), _PRIOR / 2)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Take (B, H, W, 3) uint8 RGB images, whose sides are multiples of 32.

        For the N default boxes, gives (B, N) score logits, (B, N, 8) quad offsets and (B, N, 4)
        rectangle offsets; and (B, H / 8, W / 8) logits of the heat map.
        """
        pixels = (images.to(self.heat.weight.dtype).permute(0, 3, 1, 2) - 114) * (1 / 58)
        maps, merged = self.trunk(pixels), list[Tensor]()
        for level in reversed(range(len(maps))):
            features = self.laterals[level](maps[level])
            if merged:
                features = features + functional.interpolate(merged[0], scale_factor=2.0)
            merged.insert(0, self.merges[level](features))
        levels = [layer(features) for layer, features in zip(self.text_boxes, merged, strict=True)]
        scores, quads, rectangles = (torch.cat(parts, 1) for parts in zip(*levels, strict=True))
        count = pixels.shape[0]  # TensorRT takes no shape of a uint8 tensor.
        heat = self.heat(merged[0]).squeeze(1)
        return scores, quads.reshape(count, -1, 8), rectangles.reshape(count, -1, 4), heat
