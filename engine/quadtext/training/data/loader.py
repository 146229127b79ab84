"""A task's batches, drawn in this process or by workers."""

import os
import random
from collections.abc import Iterator
from typing import Protocol

import cv2
import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from quadtext.training.data.echoing import Batch, with_echoing

# Of a GPU's memory.
_REPLAY_SHARE = 0.15


class Samples(Protocol):
    def batches(self, rng: random.Random) -> Iterator[Batch]:
        """Endless batches; "images" is the network's input."""

    def varied(self, images: Tensor) -> Tensor:
        """A batch's images, changed in ways that keep its labels true."""


class Stream(IterableDataset[Batch]):
    def __init__(self, samples: Samples, seed: str) -> None:
        self._samples, self._seed = samples, seed

    def __iter__(self) -> Iterator[Batch]:
        worker = get_worker_info()
        if worker and hasattr(os, "nice"):
            os.nice(5)  # The process that drives the GPU comes first.
        return self._samples.batches(random.Random(f"{self._seed}/{worker.id if worker else 0}"))


def feed(samples: Samples, seed: str, device: torch.device, workers: int) -> Iterator[Batch]:
    """Endless batches on the device. Only a GPU has workers."""
    cv2.setNumThreads(1)  # Before any fork: a child would wait for threads that it does not have.
    stream = Stream(samples, seed)
    if device.type == "cpu":
        return iter(stream)
    room = round(_REPLAY_SHARE * torch.cuda.get_device_properties(device).total_memory)
    return with_echoing(from_workers(stream, workers), samples.varied, device, room)


def from_workers(stream: Stream, workers: int) -> Iterator[Batch]:
    """They are forked, so that they share the decoded photos. Fonts cannot be pickled, either."""
    loader = DataLoader(
        stream,
        None,
        num_workers=workers,
        multiprocessing_context="fork" if workers else None,
        pin_memory=torch.cuda.is_available(),
        in_order=False,
    )
    return iter(loader)
