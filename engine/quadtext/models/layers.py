"""Building blocks that the networks share."""

import torch
from torch import Tensor, nn

Pair = int | tuple[int, int]


class _StridedDepthwise(nn.Conv2d):
    """Runs in FP32 on a CPU, where its bfloat16 gradient takes some 40 times as long."""

    def forward(self, input: Tensor) -> Tensor:
        if not torch.is_autocast_enabled("cpu"):
            return super().forward(input)
        with torch.autocast("cpu", enabled=False):
            return super().forward(input.float()).to(input.dtype)


def conv_unit(
    inputs: int, outputs: int, kernel: Pair, stride: Pair = 1, *, groups: int = 1, relu: bool = True
) -> nn.Sequential:
    """A convolution that keeps the size (apart from its stride), batch norm and ReLU."""
    rows, columns = (kernel, kernel) if isinstance(kernel, int) else kernel
    padding = ((rows - 1) // 2, (columns - 1) // 2)
    kind = _StridedDepthwise if groups > 1 and stride != 1 else nn.Conv2d
    conv = kind(inputs, outputs, kernel, stride, padding, groups=groups, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), *[nn.ReLU(inplace=True)] * relu)
