"""The two networks as ONNX graphs, checked against PyTorch."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from quadtext.errors import ModelError
from quadtext.models import tracing
from quadtext.runtime.cpu.network import Network

_TOLERANCE = 2e-3


class ServedDetector(nn.Module):
    """The detector without its rectangles, which only help it to learn, and with heat as 0 to 1."""

    def __init__(self, detector: nn.Module) -> None:
        super().__init__()
        self.detector = detector

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        logits, offsets, _, heat = self.detector(images)[:4]
        return logits, offsets, heat.sigmoid()


def export_detector(detector: nn.Module, path: Path) -> None:
    axes = {
        "images": tracing.IMAGE_AXES,
        "logits": {0: "batch", 1: "boxes"},
        "offsets": {0: "batch", 1: "boxes"},
        "heat": tracing.HEAT_AXES,
    }
    served = ServedDetector(detector).eval()
    path.write_bytes(tracing.trace(served, (torch.zeros((1, 64, 64, 3), dtype=torch.uint8),), axes))
    check_parity(served, path, (2, 96, 160, 3))


def export_recognizer(recognizer: nn.Module, path: Path) -> None:
    path.write_bytes(tracing.trace_recognizer(recognizer))
    check_parity(recognizer, path, (3, 32, 160, 3))


def check_parity(model: nn.Module, path: Path, shape: tuple[int, ...]) -> None:
    batch = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    with torch.no_grad():
        expected = [output.numpy() for output in model(torch.from_numpy(batch))]
    with Network(path, 1, batch=len(batch), exact=True).run(batch) as outputs:
        for ours, theirs in zip(outputs, expected, strict=True):
            if not np.allclose(ours, theirs, _TOLERANCE, _TOLERANCE):
                gap = np.abs(ours - theirs).max()
                raise ModelError(f"{path.name} differs from PyTorch by up to {gap:.3g}")
