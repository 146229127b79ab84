"""Running TensorRT engines on PyTorch's buffers and streams."""

from collections import defaultdict
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import torch
from torch import Tensor

from quadtext.models.manifest import ModelFolder
from quadtext.runtime.cuda import buckets, kernel
from quadtext.runtime.cuda.backend import GpuOwner
from quadtext.runtime.cuda.device import Device, Tensors
from quadtext.runtime.cuda.runner import DeviceRunner, Network
from quadtext.runtime.tensorrt.building import EngineCache, expect
from quadtext.runtime.tensorrt.graphs import Graph, traced_graphs, with_nms


class _Engine:
    """The contexts of a stream run one after another, so they share their scratch memory."""

    def __init__(self, trt: ModuleType, device: Device, cache: EngineCache, graph: Graph) -> None:
        self._trt, self._device, self._cache, self._graph = trt, device, cache, graph
        self._engine = cache.engine(graph)
        size = self._engine.device_memory_size_v2
        self._scratch: defaultdict[int, Tensor] = defaultdict(
            partial(torch.empty, size, dtype=torch.uint8, device=device.place)
        )
        self._dtypes = {
            name: torch.from_numpy(
                np.empty(0, trt.nptype(self._engine.get_tensor_dtype(name)))
            ).dtype
            for name in graph.outputs
        }

    def instance(self) -> Network:
        contexts: dict[int, Any] = {}

        def run(*inputs: Tensor) -> Tensors:
            profile = buckets.limit_for(inputs[0].shape[1], inputs[0].shape[2], self._graph.limits)
            if profile not in contexts:
                contexts[profile] = self._context(profile)
            named = zip(self._graph.profiles[profile], inputs, strict=True)
            return self._execute(contexts[profile], {name: t.contiguous() for name, t in named})

        return run

    def _context(self, profile: int) -> Any:
        strategy = self._trt.ExecutionContextAllocationStrategy.USER_MANAGED
        context = expect(self._engine.create_execution_context(strategy), "create a context")
        context.set_optimization_profile_async(profile, self._device.stream)
        scratch = self._scratch[self._device.stream]
        context.set_device_memory(scratch.data_ptr(), scratch.numel())
        return context

    def _execute(self, context: Any, inputs: dict[str, Tensor]) -> Tensors:
        for name, tensor in inputs.items():
            if tuple(context.get_tensor_shape(name)) != tensor.shape:
                expect(context.set_input_shape(name, tuple(tensor.shape)), f"shape {name}")
        outputs = {
            name: torch.empty(
                tuple(context.get_tensor_shape(name)), dtype=dtype, device=self._device.place
            )
            for name, dtype in self._dtypes.items()
        }
        for name, tensor in (inputs | outputs).items():
            expect(context.set_tensor_address(name, tensor.data_ptr()), f"bind {name}")
        expect(context.execute_async_v3(self._device.stream), f"run the {self._graph.name}")
        return tuple(outputs.values())


def open_tensorrt(model: ModelFolder, device: Device, trt: ModuleType, folder: Path) -> GpuOwner:
    """The plugin must be registered. Engines that are not in `folder` are built."""
    cuda = (torch.version.cuda or "").partition(".")[0]
    cache = EngineCache(trt, folder, [cuda, device.name, device.capability, kernel.ptx()])
    candidates, recognizer = traced_graphs(model, device.dtype)
    graphs = with_nms(candidates), recognizer
    with device.guarded():
        detect, read = (_Engine(trt, device, cache, graph).instance for graph in graphs)
    # The LSTM becomes TensorRT loops, which may not be capturable, and a failed capture would cost
    # the detector its graphs too.
    runner = DeviceRunner(device, model.manifest, detect, read, capture_recognizer=False)
    return GpuOwner("tensorrt", device.name, runner)
