"""One GPU: its streams, pinned copies, CUDA graphs and faults."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from quadtext.errors import BackendError, DeviceLostError

Tensors = tuple[Tensor, ...]
# PyTorch keeps pinned blocks for good, so a rare, very large page is copied without one.
_MOST_PINNED_BYTES = 64 << 20


class Device:
    """Threads take turns to queue work on one stream, and wait for it outside their turn.

    Pages are copied on a second stream, while the first one computes.
    """

    place = torch.device("cuda", 0)
    dtype = torch.float16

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

    def fetch(self, tensors: Sequence[Tensor]) -> Callable[[], list[NDArray[Any]]]:
        """Queue copies to pinned memory within a turn. The function that it gives awaits them."""
        copies = [tensor.to("cpu", non_blocking=True) for tensor in tensors]
        done = self._compute.record_event(torch.cuda.Event(blocking=True))  # type: ignore[no-untyped-call]

        def wait() -> list[NDArray[Any]]:
            done.synchronize()
            return [copy.numpy() for copy in copies]

        return wait

    def record(self, work: Callable[[], Tensors]) -> Callable[[], Tensors]:
        """Capture `work` as a CUDA graph, and give a function that replays it."""
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self._pool, capture_error_mode="thread_local"):
            outputs = work()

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
