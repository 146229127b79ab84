"""Networks as ONNX graphs."""

import io
import warnings

import torch
from torch import Tensor, nn

from quadtext.recognition.crops import HEIGHT

Axes = dict[str, dict[int, str]]
"""The inputs and then the outputs, each with the names of its axes that vary."""

OPSET = 17
IMAGE_AXES = {0: "batch", 1: "height", 2: "width"}
HEAT_AXES = {0: "batch", 1: "rows", 2: "columns"}


def trace(network: nn.Module, inputs: tuple[Tensor, ...], axes: Axes) -> bytes:
    names, graph = list(axes), io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            inputs,
            graph,  # type: ignore[arg-type]
            input_names=names[: len(inputs)],
            output_names=names[len(inputs) :],
            dynamic_axes=axes,
            opset_version=OPSET,
            dynamo=False,  # That exporter fails on an LSTM whose length varies.
        )
    return graph.getvalue()


def trace_recognizer(recognizer: nn.Module) -> bytes:
    axes = {
        "crops": {0: "batch", 2: "width"},
        "log_probs": {0: "batch", 1: "frames"},
        "upside_down": {0: "batch"},
    }
    return trace(recognizer, (torch.zeros((1, HEIGHT, 64, 3), dtype=torch.uint8),), axes)
