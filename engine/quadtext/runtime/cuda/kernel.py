"""The kernels: their PTX, their launch through the CUDA driver, and the NMS kernel's arguments.

NVIDIA's bindings are imported where they are used, so that the rest needs only PyTorch.
"""

import ctypes
import struct
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from quadtext.arrays import Pixels
from quadtext.detection.nms import QUAD_IOU, RECTANGLE_IOU
from quadtext.errors import BackendError

SOURCES = {path.stem: path for path in Path(__file__).parent.glob("*.cu")}
"""Each file holds the kernel of its own name."""
NAME = "quad_nms"
CAPACITY = 3840
THREADS = 256
# The oldest target of CUDA 13; the driver compiles it for newer GPUs. Fused multiply-adds would
# round differently from the CPU's NMS.
_OPTIONS = [b"--gpu-architecture=compute_75", b"--fmad=false"]
# A plugin can pass only 32-bit integers, so floats go as their bits.
SCALARS = [CAPACITY, *struct.unpack("2i", struct.pack("2f", RECTANGLE_IOU, QUAD_IOU))]

Argument = ctypes.c_void_p | ctypes.c_int


def _checked(returned: Sequence[Any]) -> Any:
    """These bindings return a status and then their results, and do not raise."""
    status, *values = returned
    if int(status):
        raise RuntimeError(f"CUDA error: {status.name}")
    return values[0] if values else None


@cache
def ptx(name: str = NAME) -> bytes:
    from cuda.bindings import nvrtc

    source = SOURCES[name]
    program = _checked(
        nvrtc.nvrtcCreateProgram(source.read_bytes(), source.name.encode(), 0, [], [])
    )
    try:
        if int(nvrtc.nvrtcCompileProgram(program, len(_OPTIONS), _OPTIONS)[0]):
            log = bytearray(_checked(nvrtc.nvrtcGetProgramLogSize(program)))
            _checked(nvrtc.nvrtcGetProgramLog(program, log))
            raise BackendError(f"the {name} kernel does not compile: {log.decode()}")
        code = bytearray(_checked(nvrtc.nvrtcGetPTXSize(program)))
        _checked(nvrtc.nvrtcGetPTX(program, code))
        return bytes(code).rstrip(b"\0")
    finally:
        _checked(nvrtc.nvrtcDestroyProgram(program))


class Driver:
    """What PyTorch does not offer, in its own context on the first GPU."""

    def __init__(self) -> None:
        from cuda.bindings import driver

        self._api = driver
        _checked(driver.cuInit(0))
        self._context = _checked(driver.cuDevicePrimaryCtxRetain(_checked(driver.cuDeviceGet(0))))
        modules = {name: self._call("cuModuleLoadData", ptx(name) + b"\0") for name in SOURCES}
        self._functions = {
            name: self._call("cuModuleGetFunction", module, name.encode())
            for name, module in modules.items()
        }

    def launch(
        self,
        name: str,
        blocks: tuple[int, int],
        threads: int,
        arguments: Sequence[Argument],
        stream: int,
    ) -> None:
        typed = tuple(each.value or 0 for each in arguments), tuple(map(type, arguments))
        sizes = *blocks, 1, threads, 1, 1
        self._call("cuLaunchKernel", self._functions[name], *sizes, 0, stream, typed, 0)

    def attach(self, block: Pixels) -> int:
        """Pin the host's memory, and give the address at which kernels reach it."""
        flags = self._api.CU_MEMHOSTREGISTER_DEVICEMAP
        self._call("cuMemHostRegister", block.ctypes.data, block.nbytes, flags)
        return int(self._call("cuMemHostGetDevicePointer", block.ctypes.data, 0))

    def detach(self, block: Pixels) -> None:
        self._call("cuMemHostUnregister", block.ctypes.data)

    def _call(self, name: str, *arguments: object) -> Any:
        _checked(self._api.cuCtxSetCurrent(self._context))
        return _checked(getattr(self._api, name)(*arguments))
