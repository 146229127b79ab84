"""The NMS kernel: its PTX, its arguments, and its launch through the CUDA driver.

NVIDIA's bindings are imported where they are used, so that the rest needs only PyTorch.
"""

import ctypes
import struct
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from quadtext.detection.nms import QUAD_IOU, RECTANGLE_IOU
from quadtext.errors import BackendError

SOURCE = Path(__file__).with_name("quad_nms.cu")
NAME = "quad_nms"
CAPACITY = 3840
THREADS = 256
# The oldest target of CUDA 13; the driver compiles it for newer GPUs. Fused multiply-adds would
# round differently from the CPU's NMS.
_OPTIONS = [b"--gpu-architecture=compute_75", b"--fmad=false"]
# A plugin can pass only 32-bit integers, so floats go as their bits.
SCALARS = [CAPACITY, *struct.unpack("2i", struct.pack("2f", RECTANGLE_IOU, QUAD_IOU))]


def _checked(returned: Sequence[Any]) -> Any:
    """These bindings return a status and then their results, and do not raise."""
    status, *values = returned
    if int(status):
        raise RuntimeError(f"CUDA error: {status.name}")
    return values[0] if values else None


@cache
def ptx() -> bytes:
    from cuda.bindings import nvrtc

    program = _checked(nvrtc.nvrtcCreateProgram(SOURCE.read_bytes(), b"quad_nms.cu", 0, [], []))
    try:
        if int(nvrtc.nvrtcCompileProgram(program, len(_OPTIONS), _OPTIONS)[0]):
            log = bytearray(_checked(nvrtc.nvrtcGetProgramLogSize(program)))
            _checked(nvrtc.nvrtcGetProgramLog(program, log))
            raise BackendError(f"the NMS kernel does not compile: {log.decode()}")
        code = bytearray(_checked(nvrtc.nvrtcGetPTXSize(program)))
        _checked(nvrtc.nvrtcGetPTX(program, code))
        return bytes(code).rstrip(b"\0")
    finally:
        _checked(nvrtc.nvrtcDestroyProgram(program))


class Kernel:
    """Make it once PyTorch has used the device, so that the driver has a context."""

    def __init__(self) -> None:
        from cuda.bindings import driver

        self._driver = driver
        self._context = _checked(driver.cuCtxGetCurrent())
        self._module = _checked(driver.cuModuleLoadData(ptx() + b"\0"))
        self._function = _checked(driver.cuModuleGetFunction(self._module, NAME.encode()))

    def __call__(self, images: int, inputs: list[int], outputs: list[int], stream: int) -> None:
        """Queue the kernel. `inputs` and `outputs` are device addresses."""
        pointer, integer = ctypes.c_void_p, ctypes.c_int
        types = (*[pointer] * len(inputs), *[integer] * len(SCALARS), *[pointer] * len(outputs))
        arguments = (*inputs, *SCALARS, *outputs), types
        _checked(self._driver.cuCtxSetCurrent(self._context))
        _checked(
            self._driver.cuLaunchKernel(
                self._function, images, 1, 1, THREADS, 1, 1, 0, stream, arguments, 0
            )
        )
