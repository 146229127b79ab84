"""The cuda back end: PyTorch in FP16 and our kernels, for GPUs without TensorRT."""

import torch
from torch import Tensor

from quadtext.models.manifest import ModelFolder
from quadtext.runtime.cuda import kernel
from quadtext.runtime.cuda.backend import GpuOwner
from quadtext.runtime.cuda.device import Device, Tensors
from quadtext.runtime.cuda.lstm import KernelLstm
from quadtext.runtime.cuda.networks import load_networks
from quadtext.runtime.cuda.runner import DeviceRunner


def suppress(device: Device, *candidates: Tensor) -> Tensors:
    """Run the NMS kernel on quads, scores and numbers; give its words and counts."""
    _, scores, numbers = inputs = [tensor.contiguous() for tensor in candidates]
    outputs = scores.new_empty((*scores.shape, 9)), numbers.new_empty((len(scores), 2))
    device.launch(kernel.NAME, (len(scores), 1), kernel.THREADS, *inputs, *kernel.SCALARS, *outputs)
    return outputs


def open_cuda(model: ModelFolder, device: Device) -> GpuOwner:
    with device.guarded():
        candidates, recognizer = (
            network.to(device.place, memory_format=torch.channels_last)  # type: ignore[call-overload]
            for network in load_networks(model, device.dtype)
        )
        if device.place.type == "cuda":
            recognizer.context = KernelLstm(recognizer.context, device)
        device.synchronize()

    def detector(*inputs: Tensor) -> Tensors:
        *found, heat = candidates(*inputs)
        return (*suppress(device, *found), heat)

    runner = DeviceRunner(device, model.manifest, lambda: detector, lambda: recognizer)
    return GpuOwner("cuda", device.name, runner)
