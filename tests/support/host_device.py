"""The GPU back ends' device and kernel, played by the CPU."""

import ctypes
import subprocess
import tempfile
import threading
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import torch

from quadtext.runtime.cuda import kernel
from quadtext.runtime.cuda.device import Device, Fetch


@cache
def _library():
    with tempfile.TemporaryDirectory() as folder:
        built, shim = Path(folder) / "nms.so", Path(__file__).with_name("host_shim.cpp")
        flags = ["-std=c++20", "-O1", "-shared", "-fPIC", "-pthread", "-ffp-contract=off"]
        source = f'-DKERNEL="{kernel.SOURCE}"'
        subprocess.run(["g++", *flags, source, shim, "-o", built], check=True)
        return ctypes.PyDLL(built)  # Holds the GIL: the shim has one block's shared memory.


def host_kernel(threads=1):
    def launch(images, inputs, outputs, stream):
        reads, writes = (map(ctypes.c_void_p, part) for part in (inputs, outputs))
        _library().launch(images, threads, *reads, *kernel.SCALARS, *writes)

    return launch


class HostDevice(Device):
    """Keeps the real `turn`, `wait`, `record` and `guarded`, and counts waits and graphs.

    A replay overwrites its outputs, as a graph's does, and a copy holds rubbish until a wait for
    it or for a later one.
    """

    place, dtype, stream = torch.device("cpu"), torch.float32, 7
    name, capability = "host", (0, 0)

    def __init__(self):
        self._lock, self._compute = threading.Lock(), None
        self.graphs = self.replays = self.waits = 0
        self.lost, self.can_record = False, True
        self._arriving, self._queued, self._arrival = {}, 0, threading.Lock()

    def upload(self, array):
        return torch.from_numpy(array.copy())

    def send(self, array):
        assert self._lock.locked()
        return self.upload(array)

    def fetch(self, tensors):
        assert self._lock.locked()
        copies = [torch.full_like(tensor, 77) for tensor in tensors]
        with self._arrival:
            self._queued = number = self._queued + 1
            self._arriving[number] = copies, [tensor.clone() for tensor in tensors]
        return Fetch(copies, SimpleNamespace(synchronize=lambda: self._finish(number)))

    def _finish(self, last):
        self.synchronize()
        with self._arrival:
            self.waits += 1
            for number in [number for number in self._arriving if number <= last]:
                for copy, value in zip(*self._arriving.pop(number), strict=True):
                    copy.copy_(value)

    def _capture(self, work):
        if not self.can_record:
            raise RuntimeError("operation not permitted when stream is capturing")
        self.graphs += 1
        outputs = work()

        def replay():
            self.replays += 1
            for fixed, value in zip(outputs, work(), strict=True):
                fixed.copy_(value)
            return outputs

        return replay

    def synchronize(self):
        if self.lost:
            raise RuntimeError("CUDA error: an illegal memory access was encountered")
