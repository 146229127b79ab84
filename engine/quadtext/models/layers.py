"""Building blocks that the networks share."""

import torch
from torch import Tensor, nn

Pair = int | tuple[int, int]


class _Depthwise(nn.Conv2d):
    def forward(self, input: Tensor) -> Tensor:
        if input.is_cuda and self.weight.dtype == torch.half:
            # When served, by PyTorch's own kernel: cuDNN compiles one for each new shape.
            shape = self.kernel_size, self.bias, self.stride, self.padding, self.dilation
            native: Tensor = torch.ops.aten._conv_depthwise2d(input, self.weight, *shape)
            return native
        if self.stride == (1, 1) or not torch.is_autocast_enabled("cpu"):
            return super().forward(input)
        # A CPU takes some 40 times as long over a strided one's gradient in bfloat16.
        with torch.autocast("cpu", enabled=False):
            return super().forward(input.float()).to(input.dtype)


def conv_unit(
    inputs: int, outputs: int, kernel: Pair, stride: Pair = 1, *, groups: int = 1, relu: bool = True
) -> nn.Sequential:
    """A convolution that keeps the size (apart from its stride), batch norm and ReLU."""
    rows, columns = (kernel, kernel) if isinstance(kernel, int) else kernel
    padding = ((rows - 1) // 2, (columns - 1) // 2)
    kind = _Depthwise if groups > 1 else nn.Conv2d
    conv = kind(inputs, outputs, kernel, stride, padding, groups=groups, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), *[nn.ReLU(inplace=True)] * relu)
