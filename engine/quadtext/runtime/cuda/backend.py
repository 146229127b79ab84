"""A GPU back end, given the two networks of either runtime."""

import logging
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from quadtext.arrays import Floats, Pixels
from quadtext.detection.canvases import Box, Canvas
from quadtext.detection.default_boxes import DefaultBoxes
from quadtext.detection.nms import Detections, cascaded_nms
from quadtext.detection.requests import DetectorOutput
from quadtext.recognition.crops import HEIGHT, crop_widths
from quadtext.recognition.requests import RecognizerOutput
from quadtext.runtime.base import BackendInfo
from quadtext.runtime.cuda import buckets, images
from quadtext.runtime.cuda.device import Device, Fetch, Tensors
from quadtext.runtime.cuda.graph_cache import GraphCache, Network
from quadtext.runtime.cuda.kernel import CAPACITY

Item = TypeVar("Item")
_Look = tuple[Tensor, Canvas, Box]
# Default boxes with a vertical offset can be centred on a canvas's edge, or past it.
_BEYOND = 1024
# PyTorch keeps pinned blocks for good, so a call with more output than this waits more than once.
_MOST_QUEUED_BYTES = 256 << 20


class GpuBackend:
    def __init__(
        self,
        name: str,
        device: Device,
        boxes: DefaultBoxes,
        detector: Callable[[], Network],
        recognizer: Callable[[], Network],
        capture_recognizer: bool = True,
    ) -> None:
        """The detector takes what `Candidates` does, and gives the kernel's outputs and heat."""
        self.info = BackendInfo(name, device.name, "fp16", workers=2, batch_size=16)
        self._device = device
        self._detector = GraphCache(device, detector, capturable=True)
        self._recognizer = GraphCache(device, recognizer, capture_recognizer)
        self._boxes = lru_cache(None)(lambda height, width: device.send(boxes.all(height, width)))

    def upload(self, page: Pixels) -> Tensor:
        with self._device.guarded():
            return self._device.upload(page)

    def detect(self, canvases: Sequence[tuple[Tensor, Canvas]]) -> list[DetectorOutput]:
        looks = [(p, c, (0, 0, c.width + _BEYOND, c.height + _BEYOND)) for p, c in canvases]
        return self._detect(looks)

    def recognize(self, words: Sequence[tuple[Tensor, Floats]]) -> list[RecognizerOutput]:
        widths = crop_widths(np.array([quad for _, quad in words]).reshape(-1, 4, 2)).tolist()
        sizes = [(HEIGHT, width) for width in widths]
        return [
            RecognizerOutput(log_probs, float(logit))
            for log_probs, logit in self._run(self._queue_crops, words, sizes, buckets.CROP_LIMITS)
        ]

    def close(self) -> None:
        """The device's memory is freed when nothing refers to it."""

    def try_out(self) -> None:
        """Run each network once, on its smallest input."""
        self._warm(buckets.canvas_shapes()[-1:], buckets.crop_shapes()[-1:])

    def warm(self) -> None:
        """Run every shape that a call can bring, so that no request pays for a first use."""
        self._warm(buckets.canvas_shapes(), buckets.crop_shapes())

    def _warm(self, canvases: Sequence[buckets.Shape], crops: Sequence[buckets.Shape]) -> None:
        device, too_large = self._device, 0
        for network, shapes in ((self._detector, canvases), (self._recognizer, crops)):
            for shape in shapes:
                try:
                    with device.guarded(), device.turn():
                        inputs = [torch.zeros((*shape, 3), dtype=torch.uint8, device=device.place)]
                        if network is self._detector:
                            windows = torch.zeros((shape[0], 4), device=device.place)
                            inputs += [self._boxes(*shape[1:]), windows]
                        network.warm(*inputs)
                except MemoryError:
                    if shape[0] == 1:
                        raise
                    too_large += 1
        with device.guarded():
            device.synchronize()
        if too_large:
            logging.getLogger(__name__).warning("%d batch shapes do not fit the GPU", too_large)

    def _detect(self, looks: Sequence[_Look]) -> list[DetectorOutput]:
        """A window whose candidates fill the kernel's capacity is searched again in two halves."""
        sizes = [(canvas.height, canvas.width) for _, canvas, _ in looks]
        answers = self._run(self._queue_canvases, looks, sizes, buckets.CANVAS_LIMITS)
        outputs, full = [], []
        for index, (words, (kept, candidates), heat) in enumerate(answers):
            found = Detections(words[:kept, :8].reshape(-1, 4, 2).copy(), words[:kept, 8].copy())
            outputs.append(DetectorOutput(found, heat))
            if candidates == CAPACITY:
                full.append(index)
        if full:
            halves = self._detect([half for index in full for half in _halves(*looks[index])])
            for index, first, second in zip(full, halves[::2], halves[1::2], strict=True):
                both = Detections.joined([first.words, second.words])
                best = both.take(cascaded_nms(both.quads, both.scores))
                outputs[index] = DetectorOutput(best, first.heat)
        return outputs

    def _queue_canvases(self, looks: Sequence[_Look], height: int, width: int) -> Tensors:
        windows = np.zeros((buckets.padded(len(looks)), 4), np.float32)
        windows[: len(looks)] = [window for _, _, window in looks]
        batch = images.paint(self._device, [look[:2] for look in looks], len(windows))
        return self._detector(batch, self._boxes(height, width), self._device.send(windows))

    def _queue_crops(self, words: Sequence[tuple[Tensor, Floats]], _: int, width: int) -> Tensors:
        return self._recognizer(images.crop(self._device, words, width, buckets.padded(len(words))))

    def _run(
        self,
        queue: Callable[[Sequence[Item], int, int], Tensors],
        items: Sequence[Item],
        sizes: Sequence[tuple[int, int]],
        limits: Sequence[buckets.Shape],
    ) -> list[list[NDArray[Any]]]:
        """Each item's row of each output.

        Items of one size make a batch, and all batches are queued before any is waited for. A
        batch that runs out of memory is halved.
        """
        device, unqueued = self._device, list(buckets.batches(sizes, limits))
        answers: dict[int, list[NDArray[Any]]] = {}
        while unqueued:
            queued: list[list[int]] = []
            fetches: list[Fetch] = []
            while unqueued and sum(fetch.nbytes for fetch in fetches) < _MOST_QUEUED_BYTES:
                batch = unqueued.pop()
                try:
                    with device.guarded(), device.turn():
                        outputs = queue([items[index] for index in batch], *sizes[batch[0]])
                        fetches.append(device.fetch([output[: len(batch)] for output in outputs]))
                    queued.append(batch)
                except MemoryError:
                    if len(batch) == 1:
                        raise
                    unqueued += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
            with device.guarded():
                arrived = device.wait(fetches)
            for batch, arrays in zip(queued, arrived, strict=True):
                for row, index in enumerate(batch):
                    # Copied, so that an answer does not hold its batch's pinned memory.
                    answers[index] = [array[row].copy() for array in arrays]
        return [answers[index] for index in range(len(items))]


def _halves(page: Tensor, canvas: Canvas, window: Box) -> list[_Look]:
    """The network sees the whole canvas again, so that no word is cut where the halves meet."""
    left, top, right, bottom = window
    wide, tall = min(right, canvas.width) - left, min(bottom, canvas.height) - top
    x, y = left + wide // 2, top + tall // 2
    halves = [(left, top, x, bottom), (x, top, right, bottom)]
    halves = halves if wide > tall else [(left, top, right, y), (left, y, right, bottom)]
    return [(page, canvas, half) for half in halves]
