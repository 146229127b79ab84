"""The CRNN recogniser."""

import torch
from torch import Tensor, nn

from quadtext.models.layers import conv_unit


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.unit = conv_unit(channels, channels, 3, relu=False)

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu(features + self.unit(features))


class CRNN(nn.Module):
    """Convolutions, a bidirectional LSTM and a CTC layer, with one frame to four pixels."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.features = nn.Sequential(
            conv_unit(3, 32, 4, 2),
            conv_unit(32, 48, 3),
            conv_unit(48, 96, 3, 2),
            Residual(96),
            Residual(96),
            conv_unit(96, 160, 3, (2, 1)),
            Residual(160),
            conv_unit(160, 192, 3, (2, 1)),
            conv_unit(192, 256, (2, 1)),
        )
        self.context = nn.LSTM(256, 128, bidirectional=True)
        self.characters = nn.Linear(256, classes)
        self.upside_down = nn.Linear(256, 1)

    def freeze_costly_layers(self) -> None:
        """Keep the first three layers, whose large maps are slow for a CPU to train."""
        self.features[:3].requires_grad_(False)

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """Read (B, 32, W, 3) uint8 RGB crops.

        Gives (B, W / 4, classes) log-probabilities, and (B,) logits that a crop is upside down.
        """
        pixels = crops.float().permute(0, 3, 1, 2)  # TensorRT can do nothing to uint8 but cast it.
        pixels = pixels - pixels.mean((2, 3), keepdim=True)
        pixels = pixels / (pixels.square().mean((1, 2, 3), keepdim=True).sqrt() + 4)
        frames = self.features(pixels.to(self.characters.weight.dtype)).squeeze(2).permute(2, 0, 1)
        # Autocast would give cuDNN's LSTM FP16, in which small gradients vanish.
        with torch.autocast("cuda", enabled=False):
            context = self.context(frames.to(self.characters.weight.dtype))[0]
        frames = (frames + context).transpose(0, 1)
        log_probs = self.characters(frames).float().log_softmax(-1)
        return log_probs, self.upside_down(frames.mean(1)).float().squeeze(-1)
