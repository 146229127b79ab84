"""The recogniser's LSTM as one product and one launch of `lstm.cu`."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from quadtext.runtime.cuda.device import Device

_UNITS = 128


class KernelLstm(nn.Module):
    def __init__(self, lstm: nn.LSTM, device: Device) -> None:
        """Takes the weights of a bidirectional layer of 128 units, which are on the device."""
        super().__init__()
        if (lstm.hidden_size, lstm.num_layers, lstm.bidirectional) != (_UNITS, 1, True):
            raise ValueError(f"the LSTM kernel cannot run {lstm}")

        def both(name: str) -> Tensor:
            return torch.stack([lstm.get_parameter(f"{name}_l0{way}") for way in ("", "_reverse")])

        self._device, self._inputs = device, both("weight_ih").flatten(0, 1)
        self._biases = (both("bias_ih").float() + both("bias_hh").float()).flatten()
        self._recurrent = both("weight_hh").half().view(torch.int32).transpose(1, 2).contiguous()

    def forward(self, frames: Tensor) -> tuple[Tensor]:
        length, count, _ = frames.shape
        inputs = functional.linear(frames.contiguous(), self._inputs) + self._biases
        outputs = inputs.new_empty((length, count, 2 * _UNITS))
        arguments = inputs, self._recurrent, length, outputs
        self._device.launch("lstm", (count, 2), 4 * _UNITS, *arguments)
        return (outputs.to(frames.dtype),)
