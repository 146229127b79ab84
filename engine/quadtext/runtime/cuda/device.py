"""One GPU: its streams, kernels, CUDA graphs and faults. One thread at a time may use it."""

import ctypes
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import torch
from torch import Tensor

from quadtext.arrays import Pixels
from quadtext.errors import BackendError, DeviceLostError
from quadtext.runtime.cuda import kernel
from quadtext.runtime.cuda.buckets import LANES

Tensors = tuple[Tensor, ...]


class Device:
    place = torch.device("cuda", 0)
    dtype = torch.float16
    graphs_usable = True

    def __init__(self) -> None:
        if not torch.cuda.is_available():
            raise BackendError("PyTorch finds no CUDA device")
        self.name = torch.cuda.get_device_name(self.place)
        self.capability = torch.cuda.get_device_capability(self.place)
        self._streams = [torch.cuda.Stream(self.place) for _ in range(LANES)]  # type: ignore[no-untyped-call]
        # The graphs of a lane run one after another, so they share their memory.
        self._pools = [torch.cuda.graph_pool_handle() for _ in range(LANES)]
        self._driver = kernel.Driver()

    @property
    def stream(self) -> int:
        """The handle of the stream that work is being queued on."""
        return int(torch.cuda.current_stream(self.place).cuda_stream)

    def enter(self, lane: int) -> None:
        """Queue this thread's work on a lane from now on."""
        torch.cuda.set_stream(self._streams[lane])

    def is_idle(self, lane: int) -> bool:
        return self._streams[lane].query()

    def attach(self, block: Pixels) -> int:
        return self._driver.attach(block)

    def detach(self, block: Pixels) -> None:
        with suppress(RuntimeError):  # A lost device holds nothing.
            self._driver.detach(block)

    def launch(
        self,
        name: str,
        blocks: tuple[int, int],
        threads: int,
        *arguments: Tensor | int | ctypes.c_void_p,
    ) -> None:
        """Queue a kernel. Tensors must be contiguous, and numbers go as 32-bit integers."""
        self._driver.launch(name, blocks, threads, list(map(_typed, arguments)), self.stream)

    def record(self, lane: int, work: Callable[[], None]) -> Callable[[], None] | None:
        """Capture `work` as a CUDA graph of the lane entered, and give what replays it.

        A failure gives None and clears `graphs_usable`: PyTorch does not unwind the state that
        its graphs share, so none may be captured or replayed afterwards.
        """
        try:
            return self._capture(lane, work)
        except RuntimeError as error:
            self.graphs_usable = False
            logging.getLogger(__name__).warning("going on without CUDA graphs: %s", error)
            return None

    def _capture(self, lane: int, work: Callable[[], None]) -> Callable[[], None]:
        graph, pool = torch.cuda.CUDAGraph(), self._pools[lane]
        try:
            # cuBLAS has a workspace for each stream, so lanes must not share one to capture on.
            with torch.cuda.graph(graph, pool, self._streams[lane], "thread_local"):
                work()
        except RuntimeError:
            # PyTorch 2.11's allocator would take the capture to be still under way. This call
            # raises where the capture has been ended already.
            with suppress(RuntimeError):
                torch._C._cuda_endAllocateToPool(self.place.index, pool)
            raise
        return graph.replay

    def synchronize(self) -> None:
        torch.cuda.synchronize(self.place)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Raise MemoryError for a full device, and DeviceLostError after a sticky error.

        After any error, nothing is still running.
        """
        try:
            yield
        except Exception as error:
            # A sticky error, unlike any other, is given again by every later call.
            try:
                self.synchronize()
            except RuntimeError as again:
                raise DeviceLostError(f"the GPU is lost: {str(again).splitlines()[0]}") from again
            if isinstance(error, torch.OutOfMemoryError):
                raise MemoryError("the GPU is out of memory") from error
            raise


def _typed(argument: Tensor | int | ctypes.c_void_p) -> kernel.Argument:
    if isinstance(argument, Tensor):
        return ctypes.c_void_p(argument.data_ptr())
    return ctypes.c_int(argument) if isinstance(argument, int) else argument
