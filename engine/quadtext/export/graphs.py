"""The two networks as ONNX graphs, checked against PyTorch."""

import warnings
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from quadtext.arrays import Pixels
from quadtext.backends.cpu.runtime import Network
from quadtext.errors import ModelError

OPSET = 17
_TOLERANCE = 2e-3


class ServedDetector(nn.Module):
    """The detector without its rectangles, which only help it to learn, and with heat as 0 to 1."""

    def __init__(self, detector: nn.Module) -> None:
        super().__init__()
        self.detector = detector

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        logits, offsets, _, heat = self.detector(images)
        return logits, offsets, heat.sigmoid()


def export_detector(detector: nn.Module, path: Path) -> None:
    axes = {
        "images": {0: "batch", 1: "height", 2: "width"},
        "logits": {0: "batch", 1: "boxes"},
        "offsets": {0: "batch", 1: "boxes"},
        "heat": {0: "batch", 1: "rows", 2: "columns"},
    }
    _export(ServedDetector(detector).eval(), path, axes, (1, 64, 64, 3), (2, 96, 160, 3))


def export_recognizer(recognizer: nn.Module, path: Path) -> None:
    axes = {
        "crops": {0: "batch", 2: "width"},
        "log_probs": {0: "batch", 1: "frames"},
        "upside_down": {0: "batch"},
    }
    _export(recognizer, path, axes, (1, 32, 64, 3), (3, 32, 160, 3))


def _export(
    model: nn.Module,
    path: Path,
    axes: dict[str, dict[int, str]],
    traced_shape: tuple[int, ...],
    checked_shape: tuple[int, ...],
) -> None:
    name, *outputs = axes
    with warnings.catch_warnings(action="ignore"):
        # The dynamo exporter fails on an LSTM whose length varies.
        torch.onnx.export(
            model,
            (torch.zeros(traced_shape, dtype=torch.uint8),),
            path,
            input_names=[name],
            output_names=outputs,
            dynamic_axes=axes,
            opset_version=OPSET,
            dynamo=False,
        )
    check_parity(model, path, np.random.default_rng(0).integers(0, 256, checked_shape, np.uint8))


def check_parity(model: nn.Module, path: Path, batch: Pixels) -> None:
    with torch.no_grad():
        expected = [output.numpy() for output in model(torch.from_numpy(batch))]
    with Network(path, 1, 1, exact=True).run(batch) as outputs:
        for ours, theirs in zip(outputs, expected, strict=True):
            if not np.allclose(ours, theirs, _TOLERANCE, _TOLERANCE):
                gap = np.abs(ours - theirs).max()
                raise ModelError(f"{path.name} differs from PyTorch by up to {gap:.3g}")
