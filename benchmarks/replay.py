"""A stand-in for a GPU that replays recorded outputs, to show what the host's work costs."""

import ctypes
import time
from collections.abc import Sequence

from quadtext.arrays import Pixels
from quadtext.models.manifest import ModelFolder
from quadtext.runtime.cuda import buckets
from quadtext.runtime.cuda.backend import GpuOwner
from quadtext.runtime.cuda.dispatcher import Runner
from quadtext.runtime.cuda.eager import open_cuda
from quadtext.runtime.cuda.records import INPUTS, Size, record_type
from tests.support.host_device import HostDevice

_BATCH_SECONDS = 0.001
# An input is known by every so many of its bytes.
_SAMPLE = 97


class Replay:
    """An input that is new goes through the real networks, on the CPU. A batch takes 1 ms."""

    def __init__(self, real: Runner) -> None:
        self._real, self.classes = real, real.classes
        self._outputs: dict[tuple[Size, bytes], bytes] = {}
        self._done = [0.0] * buckets.LANES

    def attach(self, block: Pixels) -> int:
        return block.ctypes.data

    def detach(self, block: Pixels) -> None:
        """Nothing was pinned."""

    def start(self, size: Size, addresses: Sequence[int]) -> None:
        kind = record_type(size, self.classes)
        pixels = kind["pixels"].itemsize
        inputs = min(offset for name, (_, offset) in kind.fields.items() if name not in INPUTS)
        window = slice(0) if size.is_crop else slice(pixels, pixels + kind["window"].itemsize)
        for address in addresses:
            record = memoryview((ctypes.c_ubyte * kind.itemsize).from_address(address)).cast("B")
            key = size, bytes(record[:pixels:_SAMPLE]) + record[window]
            if key not in self._outputs:
                self._real.start(size, [address])
                self._outputs[key] = bytes(record[inputs:])
            record[inputs:] = self._outputs[key]
        self._done[buckets.LANE_OF[size]] = time.perf_counter() + _BATCH_SECONDS

    def is_idle(self, lane: int) -> bool:
        return time.perf_counter() >= self._done[lane]

    def warm(self, size: Size, count: int) -> None:
        """No shape costs more than another."""

    def close(self) -> None:
        self._real.close()


def open_replay(model: ModelFolder) -> GpuOwner:
    device = HostDevice()
    device.graphs_usable = False  # So that a batch is computed at once.
    backend = open_cuda(model, device)
    backend.dispatcher.runner = Replay(backend.dispatcher.runner)
    return backend
