"""The ONNX graphs that TensorRT builds, and their optimisation profiles."""

from dataclasses import dataclass, replace

import onnx
import torch
from onnx import TensorProto, helper

from quadtext.detection import canvases
from quadtext.detection.default_boxes import DefaultBoxes
from quadtext.models import tracing
from quadtext.models.manifest import ModelFolder
from quadtext.recognition import crops
from quadtext.runtime.cuda import buckets, kernel
from quadtext.runtime.cuda.networks import load_networks

Profile = dict[str, list[tuple[int, ...]]]
"""Each input's smallest, usual and largest shape."""
_CANDIDATES = ["quads", "scores", "numbers"]


@dataclass(frozen=True, slots=True)
class Graph:
    """`profiles` has one entry for each of `limits`."""

    name: str
    onnx: bytes
    limits: tuple[buckets.Shape, ...]
    profiles: list[Profile]
    outputs: tuple[str, ...]


def traced_graphs(model: ModelFolder, dtype: torch.dtype) -> tuple[Graph, Graph]:
    """The detector, up to its candidates, and the recogniser."""
    candidates, recognizer = load_networks(model, dtype)
    boxes, side = model.manifest.default_boxes, canvases.SHORTEST_SIDE
    inputs = (
        torch.zeros((1, side, side, 3), dtype=torch.uint8),
        torch.from_numpy(boxes.all(side, side)),
        torch.zeros((1, 4)),
    )
    axes = {"images": tracing.IMAGE_AXES, "boxes": {0: "boxes"}, "windows": {0: "batch"}}
    axes |= {name: {0: "batch"} for name in _CANDIDATES} | {"heat": tracing.HEAT_AXES}
    return (
        Graph(
            "detector",
            tracing.trace(candidates, inputs, axes),
            buckets.CANVAS_LIMITS,
            [_detector_profile(limit, boxes) for limit in buckets.CANVAS_LIMITS],
            (*_CANDIDATES, "heat"),
        ),
        Graph(
            "recognizer",
            tracing.trace_recognizer(recognizer),
            buckets.CROP_LIMITS,
            [_recognizer_profile(*limit) for limit in buckets.CROP_LIMITS],
            ("log_probs", "upside_down"),
        ),
    )


def with_nms(detector: Graph) -> Graph:
    """The detector with the plugin's node after its candidates."""
    model = onnx.load_from_string(detector.onnx)
    node = helper.make_node(
        kernel.NAME,
        _CANDIDATES,
        ["words", "counts"],
        domain="quadtext",
        plugin_namespace="quadtext",
        aot=1,
    )
    model.graph.node.append(node)
    model.opset_import.append(helper.make_opsetid("quadtext", 1))
    del model.graph.output[: len(_CANDIDATES)]
    model.graph.output.extend(
        [
            helper.make_tensor_value_info(
                "words", TensorProto.FLOAT, ["batch", kernel.CAPACITY, 9]
            ),
            helper.make_tensor_value_info("counts", TensorProto.INT32, ["batch", 2]),
        ]
    )
    return replace(detector, onnx=model.SerializeToString(), outputs=("words", "counts", "heat"))


def _detector_profile(limit: buckets.Shape, boxes: DefaultBoxes) -> Profile:
    shapes = [
        (1, canvases.SHORTEST_SIDE, canvases.SHORTEST_SIDE),
        (limit[0] // 2, *limit[1:]),
        limit,
    ]
    return {
        "images": [(*shape, 3) for shape in shapes],
        "boxes": [(int(boxes.level_starts(*shape[1:])[-1]), 4) for shape in shapes],
        "windows": [(shape[0], 4) for shape in shapes],
    }


def _recognizer_profile(count: int, height: int, width: int) -> Profile:
    sizes = [(1, int(crops.WIDTHS[0])), (count // 8, width * 3 // 4), (count, width)]
    return {"crops": [(number, height, wide, 3) for number, wide in sizes]}
