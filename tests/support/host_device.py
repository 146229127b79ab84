"""The GPU back ends' device and kernels, played by the CPU."""

import ctypes
import subprocess
import tempfile
from collections import defaultdict
from functools import cache
from pathlib import Path

import torch

from quadtext.runtime.cuda import kernel
from quadtext.runtime.cuda.device import Device


@cache
def _library(name):
    with tempfile.TemporaryDirectory() as folder:
        built, shim = Path(folder) / "kernel.so", Path(__file__).with_name("host_shim.cpp")
        flags = ["-std=c++20", "-O1", "-shared", "-fPIC", "-pthread", "-ffp-contract=off"]
        names = [f'-DSOURCE="{kernel.SOURCES[name]}"', f"-DKERNEL={name}"]
        subprocess.run(["g++", *flags, *names, shim, "-o", built], check=True)
        return ctypes.PyDLL(built)  # Holds the GIL: the shim has one block's shared memory.


class HostDriver:
    """Only the LSTM's kernel needs all of its threads. The others get `threads`."""

    def __init__(self, threads=1):
        self.threads, self.attached = threads, set()

    def launch(self, name, blocks, threads, arguments, stream):
        values = (ctypes.c_void_p * len(arguments))(*map(ctypes.addressof, arguments))
        _library(name).launch(*blocks, threads if name == "lstm" else self.threads, values)

    def attach(self, block):
        self.attached.add(block.ctypes.data)
        return block.ctypes.data

    def detach(self, block):
        self.attached.remove(block.ctypes.data)


class HostDevice(Device):
    """Keeps the real `launch`, `record` and `guarded`, and counts graphs and their replays.

    A replay runs only once its lane is asked about, and not while `paused`. So whatever reads
    outputs too soon, or changes a batch's inputs too soon, gets wrong answers.
    """

    place, dtype, stream = torch.device("cpu"), torch.float32, 0
    name, capability = "host", (0, 0)

    def __init__(self, threads=1):
        self._driver = self.driver = HostDriver(threads)
        self.graphs = self.replays = 0
        self.lost, self.can_record, self.paused = False, True, False
        self.queued = defaultdict(list)

    def enter(self, lane):
        self.stream = lane + 1

    def is_idle(self, lane):
        if self.lost:
            raise RuntimeError("CUDA error: an illegal memory access was encountered")
        while self.queued[lane] and not self.paused:
            self.enter(lane)
            self.queued[lane].pop(0)()
        return not self.queued[lane]

    def _capture(self, lane, work):
        assert self.stream == lane + 1
        if not self.can_record:
            raise RuntimeError("operation not permitted when stream is capturing")
        self.graphs += 1

        def replay():
            assert self.stream == lane + 1
            self.replays += 1
            self.queued[lane].append(work)

        return replay

    def synchronize(self):
        stream = self.stream
        for lane in [0, *self.queued]:
            self.is_idle(lane)
        self.stream = stream
