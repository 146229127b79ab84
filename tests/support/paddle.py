"""A tiny recogniser in PaddleOCR's ONNX form. It reads any ink as the text that it was given."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

HAN = "的一是不人中这个们文字"


def recognizer(path, text, entries=HAN, *, sure=0.999, embedded=True, rival=None):
    """Its frames are those of `text`, from the left, spread over a width of 320 pixels or more."""
    classes = ["", *entries, " "]
    probs = np.zeros((2 * len(text), len(classes)), np.float32)
    for frame, character in enumerate(text):
        probs[2 * frame, classes.index(character)] = sure
        probs[2 * frame, classes.index(rival or "")] += 1 - sure
    probs[1::2, 0] = 1
    nodes = [
        helper.make_node("ReduceMean", ["x"], ["mean"], axes=[1, 2, 3], keepdims=0),
        helper.make_node("Mul", ["mean", "zero"], ["nothing"]),
        helper.make_node("Add", ["nothing", "probs"], ["y"]),
    ]
    constants = {"zero": np.zeros(1, np.float32), "probs": probs[None]}
    graph = helper.make_graph(
        nodes,
        "recognizer",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["n", 3, 48, "width"])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, [1, *probs.shape])],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    if embedded:
        helper.set_model_props(model, {"character": "\n".join(entries)})
    onnx.save(model, path)
    return path
