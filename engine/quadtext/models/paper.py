"""TextBoxes++ as its paper has it, on VGG-16, with the FCN heat map of FAST on the same trunk."""

import math
from itertools import pairwise

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from quadtext.detection.default_boxes import VARIANCE, DefaultBoxes

FORMS = {"textboxes-paper-quad": "quad", "textboxes-paper-rotated": "rotated"}
# The units of the raw offsets: of places, in a default box's sides, and of the logarithms of sizes.
PLACE_VARIANCE, SIZE_VARIANCE = 0.1, 0.2
_SIZES = ((30, 60), (30, 90), (90, 150), (150, 210), (210, 270), (270, 330))
_RATIOS = (1, 2, 3, 4, 5, 1 / 2, 1 / 3, 1 / 4, 1 / 5)
_CHANNELS = (512, 1024, 512, 256, 256, 256)


def _default_boxes() -> DefaultBoxes:
    shapes = tuple(
        (
            (math.sqrt(least * most),) * 2,
            *((least * math.sqrt(ratio), least / math.sqrt(ratio)) for ratio in _RATIOS),
        )
        for least, most in _SIZES
    )
    return DefaultBoxes(tuple(8 << level for level in range(6)), shapes, (0.5, 1.0))


def _conv(inputs: int, outputs: int, kernel: int = 3, dilation: int = 1) -> list[nn.Module]:
    padding = dilation * (kernel // 2)
    conv = nn.Conv2d(inputs, outputs, kernel, padding=padding, dilation=dilation)
    nn.init.kaiming_normal_(conv.weight)
    nn.init.zeros_(conv.get_parameter("bias"))
    return [conv, nn.ReLU(inplace=True)]


class Vgg16(nn.ModuleList):
    """Six stages, which end at conv4_3, conv7 and each of conv8_2 to conv11_2."""

    pretrained = "timm/vgg16.tv_in1k"

    def __init__(self) -> None:
        first: list[nn.Module] = []
        inputs = 3
        for width, count in ((64, 2), (128, 2), (256, 3), (512, 3)):
            first += [nn.MaxPool2d(2)] * bool(first)
            for _ in range(count):
                first += _conv(inputs, width)
                inputs = width
        conv5 = [layer for _ in range(3) for layer in _conv(512, 512)]
        conv6_7 = [*_conv(512, 1024, dilation=6), *_conv(1024, 1024, 1)]
        stages = [first, [nn.MaxPool2d(2), *conv5, nn.MaxPool2d(3, 1, 1), *conv6_7]]
        for inputs, width in pairwise(_CHANNELS[1:]):
            convs = [*_conv(inputs, width // 2, 1), *_conv(width // 2, width)]
            stages.append([nn.MaxPool2d(3, 2, 1), *convs])
        super().__init__(nn.Sequential(*layers) for layers in stages)

    def load_pretrained(self) -> None:
        """Download the ImageNet weights. conv6 and conv7 are thinned copies of fc6 and fc7."""
        from huggingface_hub import hf_hub_download

        saved = load_file(hf_hub_download(self.pretrained, "model.safetensors"))
        numbers = sorted({int(name.split(".")[1]) for name in saved if name.startswith("features")})
        weights = [(saved[f"features.{n}.weight"], saved[f"features.{n}.bias"]) for n in numbers]
        fc6, fc7 = (saved[f"pre_logits.fc{n}.weight"] for n in (1, 2))
        for n, weight in ((1, fc6[::4, :, ::3, ::3]), (2, fc7[::4, ::4])):
            weights.append((weight, saved[f"pre_logits.fc{n}.bias"][::4]))
        convs = (layer for layer in self.modules() if isinstance(layer, nn.Conv2d))
        for conv, (weight, bias) in zip(convs, weights, strict=False):
            conv.load_state_dict({"weight": weight, "bias": bias})


def rotated_as_quad_offsets(raw: Tensor, sizes: Tensor) -> Tensor:
    """Eq. 3: (..., 5) offsets of two corners and a height, from boxes of (..., 2) sizes."""
    moves = PLACE_VARIANCE * raw[..., :4]
    first, second = moves[..., :2], moves[..., 2:]
    along = (second - first) * sizes
    x, y = along[..., :1] + sizes[..., :1], along[..., 1:]
    height = sizes[..., 1:] * (SIZE_VARIANCE * raw[..., 4:]).clamp(max=5).exp()
    stretch = height / (x * x + y * y + 1e-6).sqrt()
    down = torch.cat([-y * stretch, x * stretch - sizes[..., 1:]], -1) / sizes
    return torch.cat([first, second, second + down, first + down], -1) / VARIANCE


class PaperTextBoxes(nn.Module):
    sizes: Tensor

    def __init__(self, architecture: str) -> None:
        super().__init__()
        self.rotated = FORMS[architecture] == "rotated"
        self.default_boxes, self.trunk = _default_boxes(), Vgg16()
        self.conv4_scale = nn.Parameter(torch.full((512, 1, 1), 20.0))
        # Two scores, a rectangle, and a rotated rectangle or a quad.
        self._values = 2 + 4 + (5 if self.rotated else 8)
        outputs = self.default_boxes.per_cell * self._values
        self.text_boxes = nn.ModuleList(
            nn.Conv2d(channels, outputs, (3, 5), padding=(1, 2)) for channels in _CHANNELS
        )
        self.heat = nn.ModuleList(nn.Conv2d(channels, 1, 1) for channels in _CHANNELS[:2])
        sizes = torch.tensor(self.default_boxes.shapes).repeat(1, 2, 1)
        self.register_buffer("sizes", sizes, persistent=False)

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        """As `TextBoxes.forward`, and then the (B, N, values) raw outputs, for the loss."""
        features = (images.to(self.conv4_scale.dtype).permute(0, 3, 1, 2) - 114) * (1 / 58)
        maps = []
        for stage in self.trunk:
            features = stage(features)
            maps.append(features)
        maps[0] = functional.normalize(maps[0].float(), dim=1).to(maps[0].dtype) * self.conv4_scale
        count, raws, quads = images.shape[0], [], []
        for level, layer in enumerate(self.text_boxes):
            raw = layer(maps[level]).permute(0, 2, 3, 1).float()
            raw = raw.reshape(count, -1, self.default_boxes.per_cell, self._values)
            raws.append(raw.flatten(1, 2))
            if self.rotated:
                quads.append(rotated_as_quad_offsets(raw[..., 6:], self.sizes[level]).flatten(1, 2))
            else:
                quads.append(raws[-1][..., 6:] * (PLACE_VARIANCE / VARIANCE))
        coarse = self.heat[1](functional.dropout(maps[1], 0.5, self.training))
        heat = self.heat[0](maps[0]) + functional.interpolate(coarse, None, 2.0, "bilinear")
        raw = torch.cat(raws, 1)
        return raw[..., 1] - raw[..., 0], torch.cat(quads, 1), raw[..., 2:6], heat.squeeze(1), raw
