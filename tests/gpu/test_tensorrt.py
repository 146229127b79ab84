import subprocess
import sys
from pathlib import Path

import onnx
import pytest
import torch

from quadtext.errors import BackendError
from quadtext.models.manifest import ModelFolder
from quadtext.reader import Reader
from quadtext.runtime.cuda import buckets
from quadtext.runtime.tensorrt.backend import open_tensorrt
from quadtext.runtime.tensorrt.building import EngineCache
from quadtext.runtime.tensorrt.graphs import traced_graphs, with_nms
from tests.support.fake_tensorrt import FakeTensorRT
from tests.support.host_device import HostDevice
from tests.support.pictures import saved, sign

pytestmark = pytest.mark.gpu_build


@pytest.fixture(scope="module")
def graph():
    return traced_graphs(ModelFolder.open(), torch.float32)[1]


@pytest.fixture(scope="module")
def fp16_graphs():
    return traced_graphs(ModelFolder.open(), torch.float16)


@pytest.mark.parametrize("script", ["build_under_rtx", "check_plugin"])
def test_with_nvidias_own_packages(script):
    """In a process of its own, since these packages can abort it."""
    command = [sys.executable, "-m", f"tests.gpu.{script}"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_networks_are_fp16_and_decoding_is_fp32(fp16_graphs):
    detector, _ = fp16_graphs
    model = onnx.load_from_string(detector.onnx)
    weights = {w.name: w.data_type for w in model.graph.initializer}
    kernels = {weights[node.input[1]] for node in model.graph.node if node.op_type == "Conv"}

    assert kernels == {onnx.TensorProto.FLOAT16}
    assert model.graph.output[0].type.tensor_type.elem_type == onnx.TensorProto.FLOAT
    onnx.checker.check_model(with_nms(detector).onnx)


def test_uint8_tensors_are_only_inputs_and_are_only_cast(fp16_graphs):
    """TensorRT allows nothing else on them, though TensorRT for RTX builds such graphs."""
    for graph in fp16_graphs:
        typed = onnx.shape_inference.infer_shapes(onnx.load_from_string(graph.onnx)).graph
        uint8 = {
            value.name
            for value in [*typed.input, *typed.value_info, *typed.output]
            if value.type.tensor_type.elem_type == onnx.TensorProto.UINT8
        }

        assert uint8 == {typed.input[0].name}
        assert {node.op_type for node in typed.node if uint8 & set(node.input)} == {"Cast"}


def test_every_batch_shape_fits_its_profile(fp16_graphs):
    model, (detector, recognizer) = ModelFolder.open(), fp16_graphs
    for graph, shapes in ((detector, buckets.canvas_shapes()), (recognizer, buckets.crop_shapes())):
        for count, *size in shapes:
            boxes = model.manifest.default_boxes.level_starts(*size)[-1]
            others = {"boxes": (boxes, 4), "windows": (count, 4)}
            profile = graph.profiles[buckets.limit_for(*size, graph.limits)]
            for name, (least, _, most) in profile.items():
                shape = others.get(name, (count, *size, 3))
                assert all(a <= b <= c for a, b, c in zip(least, shape, most, strict=True))


def test_an_engine_is_built_once_and_the_log_says_so(graph, tmp_path, caplog):
    trt = FakeTensorRT()
    for _ in range(2):
        EngineCache(trt, tmp_path, ["H100"]).engine(graph)

    assert trt.builds == 1
    assert "building the recognizer's engine" in caplog.text
    assert sorted(path.suffix for path in tmp_path.glob("*.p*")) == [".plan"]


@pytest.mark.parametrize("fault", ["cut", "flipped", "version", "gpu"])
def test_a_stale_or_damaged_plan_is_rebuilt(graph, tmp_path, fault):
    cache = EngineCache(FakeTensorRT(), tmp_path, ["H100"])
    cache.engine(graph)
    plan = cache.path(graph).read_bytes()
    damaged = {"cut": plan[:5000], "flipped": plan[:-1] + bytes([plan[-1] ^ 1])}
    cache.path(graph).write_bytes(damaged.get(fault, plan))
    trt = FakeTensorRT("11.5.0" if fault == "version" else "11.4.0")

    assert EngineCache(trt, tmp_path, ["L4" if fault == "gpu" else "H100"]).engine(graph)
    assert trt.builds == 1


def test_a_plan_that_the_runtime_refuses_is_rebuilt(graph, tmp_path):
    trt = FakeTensorRT()
    EngineCache(trt, tmp_path, []).engine(graph)
    trt.failing.add("deserialize_cuda_engine")

    assert EngineCache(trt, tmp_path, []).engine(graph)
    assert trt.builds == 2


@pytest.mark.parametrize("call", ["parse", "add_optimization_profile", "build_serialized_network"])
def test_a_failed_build_is_an_error_and_leaves_no_plan(graph, tmp_path, call):
    trt = FakeTensorRT()
    trt.failing.add(call)
    with pytest.raises((BackendError, RuntimeError), match="TensorRT"):
        EngineCache(trt, tmp_path, []).engine(graph)
    assert not list(tmp_path.glob("*.p*"))


def test_each_failed_run_time_call_is_an_error(tmp_path):
    trt = FakeTensorRT()
    reader = Reader(backend=open_tensorrt(ModelFolder.open(), HostDevice(), trt, tmp_path))
    for call in ("create_execution_context", "execute_async_v3", "set_input_shape"):
        trt.failing = {call}
        image = sign().resize((200, 100)) if call == "set_input_shape" else sign()
        with pytest.raises(RuntimeError, match="TensorRT could not"):
            reader.read(saved(image))


def test_the_trial_at_start_up_finds_an_engine_that_cannot_run(tmp_path):
    trt, device = FakeTensorRT(), HostDevice()
    backend = open_tensorrt(ModelFolder.open(), device, trt, tmp_path)
    trt.failing = {"execute_async_v3"}
    with pytest.raises(RuntimeError, match="TensorRT could not run"):
        backend.try_out()
    trt.failing = set()
    backend.try_out()

    assert device.graphs == 1
