"""Rounding a graph's convolutions to int8 so that their errors cancel on real inputs.

This is GPTQ. A filter's weights are rounded in turn, and those still to
come make up for each one's error, as far as their inputs go together with its own.
"""

import math
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.lib.stride_tricks import sliding_window_view
from onnx import helper, numpy_helper

from quadtext.arrays import Floats, Pixels
from quadtext.runtime.cpu.network import Network

# Of each input, a layer is sampled at no more than so many places.
_PLACES = 256
# The share of the mean variance that is added to each, lest the fit follow the samples' noise.
_DAMPING = 0.003
# Larger filters, such as the paper's, would take gigabytes. They stay rounded to the nearest.
_MOST_WEIGHTS = 2048


def round_again(quantised: onnx.ModelProto, exact: Path, inputs: Sequence[Pixels]) -> None:
    """Replace the int8 weights of the convolutions in `quantised`. Scales and bounds stay."""
    source = onnx.load(exact)
    floats, stored = ({t.name: t for t in each.graph.initializer} for each in (source, quantised))
    makers = {node.output[0]: node for node in quantised.graph.node}
    dequantisers = {
        node.name: makers[node.input[1]]
        for node in quantised.graph.node
        if node.op_type == "Conv" and node.input[1] in makers
    }
    # A layer that repeats another's weights, as untrained ones can, has none stored.
    small = {name for name, each in floats.items() if math.prod(each.dims[1:]) <= _MOST_WEIGHTS}
    layers = [n for n in source.graph.node if n.name in dequantisers and n.input[1] in small]
    for layer, moments in zip(layers, _second_moments(source, layers, inputs), strict=True):
        target, scales = (stored[name] for name in dequantisers[layer.name].input[:2])
        nearest = numpy_helper.to_array(target)
        steps = numpy_helper.to_array(scales).reshape(-1, 1, 1, 1)
        levels = numpy_helper.to_array(floats[layer.input[1]]) / steps
        filters = levels.reshape(len(moments), -1, moments.shape[-1])
        better = rounded(filters, moments, nearest.min(), nearest.max()).reshape(nearest.shape)
        target.CopyFrom(numpy_helper.from_array(better.astype(nearest.dtype), target.name))


def rounded(filters: Floats, moments: Floats, low: int, high: int) -> Floats:
    """(groups, filters, K) weights as whole numbers, given their inputs' (groups, K, K) moments."""
    size = moments.shape[-1]
    ridge = _DAMPING * moments.trace(axis1=1, axis2=2) / size + 1e-9
    inverse = np.linalg.inv(moments + ridge[:, None, None] * np.eye(size))
    shares = np.linalg.cholesky(inverse, upper=True)
    whole, errors = np.zeros(filters.shape), np.zeros(filters.shape)
    for k in range(size):
        wanted = filters[..., k] - (errors[..., :k] @ shares[:, :k, k, None])[..., 0]
        whole[..., k] = wanted.round().clip(low, high)
        errors[..., k] = (wanted - whole[..., k]) / shares[:, k, k, None]
    return whole


def _second_moments(
    model: onnx.ModelProto, layers: Sequence[onnx.NodeProto], inputs: Sequence[Pixels]
) -> list[Floats]:
    """For each layer, (groups, K, K) sums of products of the K values under a filter."""
    names = list(dict.fromkeys(layer.input[0] for layer in layers))
    del model.graph.output[:]
    model.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(model, path := Path(folder, "probed.onnx"))
        network = Network(path, 1, exact=True)
    rng, sums = np.random.default_rng(0), defaultdict[int, Any](float)
    for batch in inputs:
        with network.run(batch) as outputs:
            for index, layer in enumerate(layers):
                patches = _patches(outputs[names.index(layer.input[0])][0], layer, rng)
                sums[index] += patches @ patches.mT
    return list(sums.values())


def _patches(maps: Floats, layer: onnx.NodeProto, rng: np.random.Generator) -> Floats:
    """(groups, K, places): what the layer's filters see of (C, H, W) maps at random places."""
    settings = {each.name: helper.get_attribute_value(each) for each in layer.attribute}
    top, left, bottom, right = settings["pads"]
    spacing = settings["dilations"]
    reach = tuple((np.array(settings["kernel_shape"]) - 1) * spacing + 1)
    padded = np.pad(maps, ((0, 0), (top, bottom), (left, right)))
    down, across = settings["strides"]
    windows = sliding_window_view(padded, reach, (1, 2))
    windows = windows[:, ::down, ::across, :: spacing[0], :: spacing[1]]
    count = windows.shape[1] * windows.shape[2]
    rows, columns = np.divmod(rng.permutation(count)[:_PLACES], windows.shape[2])
    seen = np.moveaxis(windows[:, rows, columns], 1, -1)
    return np.ascontiguousarray(seen).reshape(settings["group"], -1, len(rows))
