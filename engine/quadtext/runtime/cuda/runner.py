"""Running batches of records on a device, each shape as one CUDA graph.

A graph fetches its inputs from the host's memory and writes its outputs there, so a batch costs
the host a table of addresses and one launch.
"""

import ctypes
import mmap
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from quadtext.arrays import Pixels
from quadtext.models.manifest import Manifest
from quadtext.recognition.alphabet import alphabet_of
from quadtext.runtime.cuda import buckets
from quadtext.runtime.cuda.device import Device, Tensors
from quadtext.runtime.cuda.records import INPUTS, Size, record_type

Network = Callable[..., Tensors]
Instance = Callable[[], Network]
"""Gives a network with state of its own, which is used on one lane and which a graph may fix."""
_USES_BEFORE_A_GRAPH = 3
_THREADS, _WORDS_A_BLOCK = 256, 1024


class DeviceRunner:
    def __init__(
        self,
        device: Device,
        manifest: Manifest,
        detector: Instance,
        recognizer: Instance,
        capture_recognizer: bool = True,
    ) -> None:
        """The detector takes what `Candidates` does, and gives the kernel's outputs and heat."""
        self.classes = len(alphabet_of(manifest.alphabet))
        self._device, self._capture_recognizer = device, capture_recognizer
        self._instances = instances = detector, recognizer
        self._eager = cache(lambda is_crop, lane: instances[is_crop]())
        boxes = manifest.default_boxes
        self._boxes = cache(lambda size: torch.from_numpy(boxes.all(*size)).to(device.place))
        self._uses: Counter[tuple[Size, int]] = Counter()
        self._graphs: dict[tuple[Size, int], tuple[Callable[[], None], Network]] = {}
        # For each lane, the addresses of its batch's records. Only whole pages can be pinned.
        rows = max(map(buckets.largest_batch, buckets.SIZES))
        self._table_block = np.frombuffer(mmap.mmap(-1, buckets.LANES * rows * 8), np.uint8)
        self._tables = self._table_block.view(np.uint64).reshape(buckets.LANES, rows)
        self._tables_address = self.attach(self._table_block)

    def attach(self, block: Pixels) -> int:
        with self._device.guarded():
            return self._device.attach(block)

    def detach(self, block: Pixels) -> None:
        self._device.detach(block)

    def start(self, size: Size, addresses: Sequence[int]) -> None:
        shape = size, buckets.padded(len(addresses))
        self._uses[shape] += 1
        self._queue(*shape, addresses, capture=self._uses[shape] == _USES_BEFORE_A_GRAPH)

    def is_idle(self, lane: int) -> bool:
        with self._device.guarded():
            return self._device.is_idle(lane)

    def warm(self, size: Size, count: int) -> None:
        self._queue(size, count, [], capture=True)
        with self._device.guarded():
            self._device.synchronize()

    def close(self) -> None:
        self.detach(self._table_block)

    def _queue(self, size: Size, count: int, addresses: Sequence[int], *, capture: bool) -> None:
        device, lane, shape = self._device, buckets.LANE_OF[size], (size, count)
        self._tables[lane, :count] = [*addresses, *[0] * (count - len(addresses))]
        capture &= device.graphs_usable and (self._capture_recognizer or not size.is_crop)
        with device.guarded():
            device.enter(lane)
            if capture and shape not in self._graphs:
                work = partial(self._run, network := self._instances[size.is_crop](), *shape)
                work()  # A first call allocates and synchronises, which a capture forbids.
                if replay := device.record(lane, work):
                    self._graphs[shape] = replay, network
            if device.graphs_usable and shape in self._graphs:
                self._graphs[shape][0]()
            else:
                self._run(self._eager(size.is_crop, lane), *shape)

    @torch.no_grad()
    def _run(self, network: Network, size: Size, count: int) -> None:
        kind, place = record_type(size, self.classes), self._device.place
        pixels = torch.empty((count, *size, 3), dtype=torch.uint8, device=place)
        self._move(size, "pixels", pixels)
        if size.is_crop:
            outputs = network(pixels)
        else:
            self._move(size, "window", windows := torch.empty((count, 4), device=place))
            outputs = network(pixels, self._boxes(size), windows)
        names = [name for name in kind.names or () if name not in INPUTS]
        for name, output in zip(names, outputs, strict=True):
            self._move(size, name, output.contiguous())

    def _move(self, size: Size, name: str, rows: Tensor) -> None:
        """Fill the rows from that field of the batch's records, or the field from the rows."""
        fields: Any = record_type(size, self.classes).fields
        field, offset = fields[name]
        if rows.shape[1:] != field.shape or rows.element_size() != field.base.itemsize:
            raise RuntimeError(
                f"the network gives {name} as {rows.dtype} {rows.shape}: not {field}"
            )
        table = self._tables_address + buckets.LANE_OF[size] * self._tables.strides[0]
        words = field.itemsize // 4
        arguments = ctypes.c_void_p(table), rows, offset // 4, words, int(name not in INPUTS)
        blocks = -(-words // _WORDS_A_BLOCK), len(rows)
        self._device.launch("move_rows", blocks, _THREADS, *arguments)
