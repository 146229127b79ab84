"""More processes that train the same weights, in shared memory and without waiting for each other.

Threads that split one step wait for the slowest many times in it. A step that is one update out of
date loses next to nothing.
"""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable, Mapping, Sequence

from torch import Tensor, nn


class Hogwild[Batch: Mapping[str, Tensor]]:
    """One process for each stream, while the `with` block lasts. Each has its own momentum."""

    def __init__(
        self,
        model: nn.Module,
        streams: Sequence[Iterable[Batch]],
        step: Callable[[Batch, float], object],
    ) -> None:
        self._step, self._leader, self._counted = step, os.getpid(), 0
        self._rate = multiprocessing.RawValue("d", 0)
        self._samples = multiprocessing.RawArray("q", len(streams))
        if streams:
            model.share_memory()
        # A fork shares the decoded photos, too.
        self._processes = [
            multiprocessing.get_context("fork").Process(target=self._work, args=pair)
            for pair in enumerate(streams)
        ]

    def __enter__(self) -> None:
        for process in self._processes:
            process.start()

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            process.kill()
            process.join()

    def follow(self, rate: float) -> int:
        """Set the learning rate. Gives the samples that the hogwild has had since the last call."""
        if not all(process.is_alive() for process in self._processes):
            raise ChildProcessError("a training process died; the same command resumes the run")
        self._rate.value, before, self._counted = rate, self._counted, sum(self._samples)
        return self._counted - before

    def _work(self, number: int, stream: Iterable[Batch]) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        for batch in stream:
            if os.getppid() != self._leader:
                return
            self._step(batch, self._rate.value)
            self._samples[number] += len(batch["images"])
