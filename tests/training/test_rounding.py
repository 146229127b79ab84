import numpy as np
import onnx
import pytest
import torch
from torch import nn

from quadtext.models import tracing
from quadtext.runtime.cpu.network import Network
from quadtext.training.export import quantisation


def weights_of(path):
    """The first layer's int8 weights, and the same as floats."""
    graph = onnx.load(path).graph
    stored = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
    layer = next(node for node in graph.node if node.op_type == "Conv")
    source = next(node for node in graph.node if node.output[0] == layer.input[1])
    whole, scales = (stored[name] for name in source.input[:2])
    return whole, torch.from_numpy(whole * scales.reshape(-1, 1, 1, 1))


@pytest.mark.parametrize(
    "shape",
    [
        {"kernel_size": (3, 5), "padding": (1, 2)},
        {"kernel_size": 5, "stride": (2, 1), "padding": 2, "groups": 8},
        {"kernel_size": 3, "dilation": 2},
    ],
)
def test_a_layers_errors_cancel_on_smooth_maps_and_its_weights_keep_their_bounds(
    shape, tmp_path, monkeypatch
):
    torch.manual_seed(0)
    layer = nn.Conv2d(8, 8, **shape)
    maps = nn.functional.interpolate(torch.rand(9, 8, 4, 4), size=32, mode="bilinear")
    exact, fresh, inputs = tmp_path / "exact.onnx", maps[:1], list(maps[1:, None].numpy())
    exact.write_bytes(tracing.trace(layer, (fresh,), {"maps": {0: "batch"}, "out": {0: "batch"}}))
    quantisation.quantise(exact, tmp_path / "again.onnx", inputs, [])
    monkeypatch.setattr(quantisation, "round_again", lambda *_: None)
    quantisation.quantise(exact, tmp_path / "nearest.onnx", inputs, [])

    def error(weights):
        changed = torch.func.functional_call(layer, {"weight": weights}, fresh)
        return (changed - layer(fresh)).square().mean().sqrt()

    (whole, again), (plain, nearest) = (
        weights_of(tmp_path / f"{name}.onnx") for name in ("again", "nearest")
    )
    assert error(again) < 0.7 * error(nearest)
    assert plain.min() <= whole.min() < whole.max() <= plain.max()
    with Network(tmp_path / "again.onnx", 1).run(fresh.numpy()) as [output]:
        np.testing.assert_allclose(output, layer(fresh).detach(), atol=0.02)


def test_layers_with_the_same_weights_are_quantised(tmp_path):
    torch.manual_seed(0)
    layers, maps = nn.Sequential(*(nn.Conv2d(8, 8, 3) for _ in range(2))), torch.rand(1, 8, 16, 16)
    layers[1].load_state_dict(layers[0].state_dict())
    exact, target = tmp_path / "exact.onnx", tmp_path / "int8.onnx"
    exact.write_bytes(tracing.trace(layers, (maps,), {"maps": {0: "batch"}, "out": {0: "batch"}}))
    quantisation.quantise(exact, target, [maps.numpy()], [])
    with Network(target, 1).run(maps.numpy()) as [output]:
        np.testing.assert_allclose(output, layers(maps).detach(), atol=0.02)
