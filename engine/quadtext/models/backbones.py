"""ImageNet trunks. Each gives its feature maps at strides 8, 16 and 32."""

from safetensors.torch import load_file
from torch import Tensor, nn

from quadtext.models.layers import conv_unit

# (depthwise kernel before widening, width, depthwise kernel after widening); 0 leaves one out.
_STRIDE_16 = [(5, 192, 5), (0, 192, 3), (0, 192, 3), (0, 192, 3), (0, 192, 3), (3, 384, 0)]
_STRIDE_32 = [(3, 576, 3), (5, 512, 5), (0, 512, 5), (0, 384, 5), (0, 512, 3), (0, 512, 3)]


class Bottleneck(nn.Sequential):
    """MobileNetV4's universal inverted bottleneck. It halves the size when it changes width."""

    def __init__(self, inputs: int, outputs: int, before: int, width: int, after: int) -> None:
        super().__init__()
        self.residual = inputs == outputs
        if before:
            self.append(conv_unit(inputs, inputs, before, groups=inputs, relu=False))
        self.append(conv_unit(inputs, width, 1))
        if after:
            self.append(conv_unit(width, width, after, 1 if self.residual else 2, groups=width))
        self.append(conv_unit(width, outputs, 1, relu=False))

    def forward(self, features: Tensor) -> Tensor:
        changed: Tensor = super().forward(features)  # type: ignore[no-untyped-call]
        return features + changed if self.residual else changed


def _stage(inputs: int, outputs: int, blocks: list[tuple[int, int, int]]) -> nn.Sequential:
    return nn.Sequential(
        *(Bottleneck(outputs if i else inputs, outputs, *block) for i, block in enumerate(blocks))
    )


class MobileNetV4Small(nn.Module):
    """The first four stages of MobileNetV4-Conv-S."""

    pretrained = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
    channels = (64, 96, 128)

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            conv_unit(3, 32, 3, 2), conv_unit(32, 32, 3, 2), conv_unit(32, 32, 1)
        )
        self.stages = nn.ModuleList(
            [
                nn.Sequential(conv_unit(32, 96, 3, 2), conv_unit(96, 64, 1)),
                _stage(64, 96, _STRIDE_16),
                _stage(96, 128, _STRIDE_32),
            ]
        )

    def forward(self, images: Tensor) -> list[Tensor]:
        features, maps = self.stem(images), []
        for stage in self.stages:
            features = stage(features)
            maps.append(features)
        return maps

    def load_pretrained(self) -> None:
        """Download the ImageNet weights, whose layers come in the same order as these."""
        from huggingface_hub import hf_hub_download

        saved = load_file(hf_hub_download(self.pretrained, "model.safetensors"))
        parts = ["dw_start", "pw_exp", "dw_mid", "pw_proj", "conv", "bn"]
        layers = sorted(
            {name.rpartition(".")[0] for name in saved if name.startswith(("blocks", "bn1"))},
            key=lambda name: [
                int(word) if word.isdigit() else parts.index(word.replace("bn1", "bn"))
                for word in name.split(".")[1:]
            ],
        )
        ours = [layer for layer in self.modules() if isinstance(layer, nn.Conv2d | nn.BatchNorm2d)]
        for layer, name in zip(ours, ["conv_stem", *layers], strict=False):
            layer.load_state_dict({key: saved[f"{name}.{key}"] for key in layer.state_dict()})

    def freeze_costly_layers(self) -> None:
        """Keep the ImageNet weights that cost a CPU a quarter of each step to train."""
        self.stem.requires_grad_(False)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d) and layer.kernel_size == (5, 5):
                layer.requires_grad_(False)
