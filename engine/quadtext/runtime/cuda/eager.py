"""The cuda back end: PyTorch in FP16 and the NMS kernel, for GPUs without TensorRT."""

from collections.abc import Callable

import torch
from torch import Tensor

from quadtext.models.manifest import ModelFolder
from quadtext.runtime.cuda import kernel
from quadtext.runtime.cuda.backend import GpuBackend
from quadtext.runtime.cuda.device import Device, Tensors
from quadtext.runtime.cuda.networks import load_networks

Launch = Callable[[int, list[int], list[int], int], None]


def suppress(launch: Launch, inputs: Tensors, stream: int) -> Tensors:
    """Run the kernel on quads, scores and numbers; give its words and counts."""
    quads, scores, numbers = (tensor.contiguous() for tensor in inputs)
    outputs = quads.new_empty((*scores.shape, 9)), numbers.new_empty((len(scores), 2))
    reads, writes = ([t.data_ptr() for t in part] for part in ((quads, scores, numbers), outputs))
    launch(len(scores), reads, writes, stream)
    return outputs


def open_cuda(
    model: ModelFolder, device: Device, load_kernel: Callable[[], Launch] = kernel.Kernel
) -> GpuBackend:
    with device.guarded(), device.turn():
        candidates, recognizer = (
            network.to(device.place, memory_format=torch.channels_last)  # type: ignore[call-overload]
            for network in load_networks(model, device.dtype)
        )
        launch = load_kernel()

    def detector(*inputs: Tensor) -> Tensors:
        *found, heat = candidates(*inputs)
        return (*suppress(launch, tuple(found), device.stream), heat)

    boxes = model.manifest.default_boxes
    return GpuBackend("cuda", device, boxes, lambda: detector, lambda: recognizer)
