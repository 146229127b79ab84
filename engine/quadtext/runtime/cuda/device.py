"""One GPU: its streams, pinned copies, CUDA graphs and faults."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from quadtext.errors import BackendError, DeviceLostError

Tensors = tuple[Tensor, ...]
# PyTorch keeps pinned blocks for good, so a rare, very large page is copied without one.
_MOST_PINNED_BYTES = 64 << 20


@dataclass(frozen=True, slots=True)
class Fetch:
    """Copies on their way to the host. Only `Device.wait` may read them."""

    copies: list[Tensor]
    done: torch.cuda.Event

    @property
    def nbytes(self) -> int:
        return sum(copy.nbytes for copy in self.copies)


class Device:
    """Threads take turns to queue work on one stream, and wait for it outside their turn.

    Pages are copied on a second stream, while the first one computes.
    """

    place = torch.device("cuda", 0)
    dtype = torch.float16
    graphs_usable = True

    def __init__(self) -> None:
        if not torch.cuda.is_available():
            raise BackendError("PyTorch finds no CUDA device")
        self.name = torch.cuda.get_device_name(self.place)
        self.capability = torch.cuda.get_device_capability(self.place)
        self._compute = torch.cuda.Stream(self.place)  # type: ignore[no-untyped-call]
        self._copies = torch.cuda.Stream(self.place)  # type: ignore[no-untyped-call]
        # Graphs can share memory: each one's outputs are copied out before the next one runs.
        self._pool = torch.cuda.graph_pool_handle()
        self._lock = threading.Lock()

    @property
    def stream(self) -> int:
        """The handle of the stream that work is being queued on."""
        return int(torch.cuda.current_stream(self.place).cuda_stream)

    @contextmanager
    def turn(self) -> Iterator[None]:
        with self._lock, torch.cuda.stream(self._compute), torch.no_grad():
            yield

    def upload(self, array: NDArray[Any]) -> Tensor:
        """Call it outside a turn."""
        staged = _staged(array)
        with self._lock, torch.cuda.stream(self._copies):
            tensor = staged.to(self.place, non_blocking=True)
            self._compute.wait_stream(self._copies)
            tensor.record_stream(self._compute)
        return tensor

    def send(self, array: NDArray[Any]) -> Tensor:
        """Copy a small array within a turn."""
        return _staged(array).to(self.place, non_blocking=True)

    def fetch(self, tensors: Sequence[Tensor]) -> Fetch:
        """Queue copies to pinned memory within a turn."""
        copies = [tensor.to("cpu", non_blocking=True) for tensor in tensors]
        return Fetch(copies, self._compute.record_event(torch.cuda.Event(blocking=True)))  # type: ignore[no-untyped-call]

    def wait(self, fetches: Sequence[Fetch]) -> list[list[NDArray[Any]]]:
        """Take fetches in the order that they were queued. The last one ends after the others."""
        fetches[-1].done.synchronize()
        return [[copy.numpy() for copy in fetch.copies] for fetch in fetches]

    def record(self, work: Callable[[], Tensors]) -> Callable[[], Tensors] | None:
        """Capture `work` as a CUDA graph within a turn, and give a function that replays it.

        A failure gives None and clears `graphs_usable`: PyTorch does not unwind the state that
        its graphs share, so none may be captured or replayed afterwards.
        """
        try:
            return self._capture(work)
        except RuntimeError as error:
            self.graphs_usable = False
            logging.getLogger(__name__).warning("going on without CUDA graphs: %s", error)
            return None

    def _capture(self, work: Callable[[], Tensors]) -> Callable[[], Tensors]:
        graph = torch.cuda.CUDAGraph()
        try:
            # When a capture fails, `torch.cuda.graph` leaves its own stream as the current one,
            # which `fetch` does not wait for. The outer block puts ours back.
            with (
                torch.cuda.stream(self._compute),
                torch.cuda.graph(graph, self._pool, capture_error_mode="thread_local"),
            ):
                outputs = work()
        except RuntimeError:
            # PyTorch 2.11's allocator would take the capture to be still under way, and never free
            # an uploaded page again. This call raises where the capture has been ended already.
            with suppress(RuntimeError):
                torch._C._cuda_endAllocateToPool(self.place.index, self._pool)
            raise

        def replay() -> Tensors:
            graph.replay()
            return outputs

        return replay

    def synchronize(self) -> None:
        torch.cuda.synchronize(self.place)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Raise MemoryError for a full device, and DeviceLostError after a sticky error."""
        try:
            yield
        except torch.OutOfMemoryError as error:
            raise MemoryError("the GPU is out of memory") from error
        except RuntimeError:
            # A sticky error, unlike any other, is given again by every later call.
            try:
                with self._lock:
                    self.synchronize()
            except RuntimeError as error:
                raise DeviceLostError(f"the GPU is lost: {str(error).splitlines()[0]}") from error
            raise


def _staged(array: NDArray[Any]) -> Tensor:
    dtype = torch.from_numpy(np.empty(0, array.dtype)).dtype
    staged = torch.empty(array.shape, dtype=dtype, pin_memory=array.nbytes <= _MOST_PINNED_BYTES)
    staged.numpy()[...] = array
    return staged
