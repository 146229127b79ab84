"""A strict stand-in for `tensorrt`: ONNX Runtime computes, and the kernel plays the plugin.

It holds callers to TensorRT's order of calls, its profiles and its failures by return value.
`FakeTensorRT.failing` names the calls that are to fail.
"""

import ctypes
import json
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime
import torch

from quadtext.runtime.cuda import kernel
from tests.support.host_device import HostDevice


def _at(address, shape, dtype):
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.frombuffer((ctypes.c_char * size).from_address(address), dtype).reshape(shape)


class FakeTensorRT:
    MemoryPoolType = SimpleNamespace(WORKSPACE="workspace")
    ExecutionContextAllocationStrategy = SimpleNamespace(USER_MANAGED="user")

    class Logger:
        WARNING = 2

        def __init__(self, severity):
            assert severity == self.WARNING

    def __init__(self, version="11.4.0"):
        self.__version__, self.failing, self.builds = version, set(), 0

    def nptype(self, dtype):
        return dtype

    def Builder(self, logger):
        return _Builder(self)

    def OnnxParser(self, network, logger):
        def parse(data):
            onnx.checker.check_model(data)
            network.onnx = data
            return "parse" not in self.failing

        return SimpleNamespace(parse=parse, num_errors=1, get_error=lambda _: "an unknown node")

    def Runtime(self, logger):
        def deserialize_cuda_engine(plan):
            header, _, graph = plan.partition(b"\n")
            if "deserialize_cuda_engine" in self.failing:
                return None
            return _Engine(self, graph, json.loads(header))

        return SimpleNamespace(deserialize_cuda_engine=deserialize_cuda_engine)


class _Builder:
    def __init__(self, trt):
        self._trt, self._profiles = trt, []

    def create_network(self, flags):
        return SimpleNamespace(onnx=None)

    def create_optimization_profile(self):
        shapes = {}

        def set_shape(name, least, usual, most):
            assert all(a <= b <= c for a, b, c in zip(least, usual, most, strict=True))
            shapes[name] = least, most

        return SimpleNamespace(set_shape=set_shape, shapes=shapes)

    def create_builder_config(self):
        def add(profile):
            self._profiles.append(profile.shapes)
            failed = "add_optimization_profile" in self._trt.failing
            return -1 if failed else len(self._profiles) - 1

        return SimpleNamespace(set_memory_pool_limit=lambda *_: None, add_optimization_profile=add)

    def build_serialized_network(self, network, config):
        inputs = {value.name for value in onnx.load_from_string(network.onnx).graph.input}
        assert self._profiles
        assert all(set(profile) == inputs for profile in self._profiles)
        if "build_serialized_network" in self._trt.failing:
            return None
        self._trt.builds += 1
        self._trt.failing.discard("deserialize_cuda_engine")
        return memoryview(json.dumps(self._profiles).encode() + b"\n" + network.onnx)


class _Engine:
    device_memory_size_v2 = 4096

    def __init__(self, trt, graph, profiles):
        self.trt, self.profiles, self.streams = trt, profiles, {}
        model = onnx.load_from_string(graph)
        self.types = {
            value.name: onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
            for value in [*model.graph.input, *model.graph.output]
        }
        self.plugin = model.graph.node.pop() if model.graph.node[-1].domain else None
        if self.plugin:
            assert {a.name for a in self.plugin.attribute} == {"plugin_namespace", "aot"}
            del model.graph.output[-len(self.plugin.output) :]
            model.graph.output.extend(onnx.ValueInfoProto(name=n) for n in self.plugin.input)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(model.SerializeToString(), options)

    def get_tensor_dtype(self, name):
        return self.types[name]

    def create_execution_context(self, strategy):
        return None if "create_execution_context" in self.trt.failing else _Context(self)


class _Context:
    def __init__(self, engine):
        self._engine, self._profile, self._memory = engine, engine.profiles[0], 0
        self._shapes, self._addresses = {}, {}

    def set_optimization_profile_async(self, index, stream):
        assert not self._shapes, "the profile comes before the shapes"
        self._profile, self._stream = self._engine.profiles[index], stream

    def set_device_memory(self, address, size):
        self._memory = size
        assert self._engine.streams.setdefault(address, self._stream) == self._stream, "shared"

    def set_input_shape(self, name, shape):
        least, most = self._profile[name]
        fits = all(a <= b <= c for a, b, c in zip(least, shape, most, strict=True))
        self._shapes[name] = shape
        return fits and "set_input_shape" not in self._engine.trt.failing

    def get_tensor_shape(self, name):
        if name in self._profile:
            return self._shapes.get(name, (-1,))
        assert set(self._shapes) == set(self._profile), "outputs have no shape before the inputs"
        batch, height, width, _ = self._shapes.get("images") or self._shapes["crops"]
        if name == "log_probs":
            return batch, width // 4, self._engine.session.get_outputs()[0].shape[2]
        rest = {"words": (3840, 9), "counts": (2,), "heat": (height // 8, width // 8)}
        return batch, *rest.get(name, ())

    def set_tensor_address(self, name, address):
        self._addresses[name] = address
        # The host's allocator aligns to 64 bytes where the device's does to 256.
        return address % 64 == 0 or name in ("boxes", "windows")

    def execute_async_v3(self, stream):
        engine = self._engine
        assert stream == self._stream != 0
        assert self._memory >= engine.device_memory_size_v2
        if "execute_async_v3" in engine.trt.failing:
            return False
        arrays = {
            name: _at(self._addresses[name], self.get_tensor_shape(name), dtype)
            for name, dtype in engine.types.items()
        }
        computed = engine.session.run(None, {name: arrays[name] for name in self._profile})
        for output, value in zip(engine.session.get_outputs(), computed, strict=True):
            if output.name in arrays:
                assert arrays[output.name].shape == value.shape
            arrays.setdefault(output.name, value)[...] = value
        if engine.plugin:
            ends = engine.plugin.input, engine.plugin.output
            reads, writes = ([torch.from_numpy(arrays[name]) for name in names] for names in ends)
            blocks = len(arrays["images"]), 1
            HostDevice().launch(kernel.NAME, blocks, 1, *reads, *kernel.SCALARS, *writes)
        return True
