"""A GPU back end, given the two networks of either runtime."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TypeVar

import numpy as np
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
from quadtext.runtime.cuda.device import Device
from quadtext.runtime.cuda.graph_cache import GraphCache, Network
from quadtext.runtime.cuda.kernel import CAPACITY

Item = TypeVar("Item")
Answer = TypeVar("Answer")
_Look = tuple[Tensor, Canvas, Box]
# Default boxes with a vertical offset can be centred on a canvas's edge, or past it.
_BEYOND = 1024


class GpuBackend:
    def __init__(
        self,
        name: str,
        device: Device,
        boxes: DefaultBoxes,
        detector: Callable[[], Network],
        recognizer: Callable[[], Network],
    ) -> None:
        """The detector takes what `Candidates` does, and gives the kernel's outputs and heat."""
        self.info = BackendInfo(name, device.name, "fp16", workers=2, batch_size=16)
        self._device = device
        self._detector, self._recognizer = (
            GraphCache(device, detector),
            GraphCache(device, recognizer),
        )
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
        return self._batched(self._read, words, sizes, buckets.CROP_LIMITS)

    def close(self) -> None:
        """The device's memory is freed when nothing refers to it."""

    def _detect(self, looks: Sequence[_Look]) -> list[DetectorOutput]:
        sizes = [(canvas.height, canvas.width) for _, canvas, _ in looks]
        seen = self._batched(self._look, looks, sizes, buckets.CANVAS_LIMITS)
        return [
            self._by_halves(*look) if full else output
            for look, (output, full) in zip(looks, seen, strict=True)
        ]

    def _by_halves(self, page: Tensor, canvas: Canvas, window: Box) -> DetectorOutput:
        """The network sees the whole canvas again, so that no word is cut where the halves meet."""
        left, top, right, bottom = window
        wide, tall = min(right, canvas.width) - left, min(bottom, canvas.height) - top
        x, y = left + wide // 2, top + tall // 2
        halves = [(left, top, x, bottom), (x, top, right, bottom)]
        halves = halves if wide > tall else [(left, top, right, y), (left, y, right, bottom)]
        seen = self._detect([(page, canvas, half) for half in halves])
        words = Detections.joined([output.words for output in seen])
        return DetectorOutput(words.take(cascaded_nms(words.quads, words.scores)), seen[0].heat)

    def _look(
        self, looks: Sequence[_Look], height: int, width: int
    ) -> list[tuple[DetectorOutput, bool]]:
        """Each canvas's output, and whether its candidates filled the kernel's capacity."""
        windows = np.zeros((buckets.padded(len(looks)), 4), np.float32)
        windows[: len(looks)] = [window for _, _, window in looks]
        with self._device.turn():
            batch = images.paint(self._device, [look[:2] for look in looks], len(windows))
            outputs = self._detector(batch, self._boxes(height, width), self._device.send(windows))
            arrived = self._device.fetch([output[: len(looks)] for output in outputs])
        seen = []
        for words, (kept, candidates), heat in zip(*arrived(), strict=True):
            found = Detections(words[:kept, :8].reshape(-1, 4, 2).copy(), words[:kept, 8].copy())
            seen.append((DetectorOutput(found, heat.copy()), candidates == CAPACITY))
        return seen

    def _read(
        self, words: Sequence[tuple[Tensor, Floats]], _: int, width: int
    ) -> list[RecognizerOutput]:
        with self._device.turn():
            batch = images.crop(self._device, words, width, buckets.padded(len(words)))
            arrived = self._device.fetch([out[: len(words)] for out in self._recognizer(batch)])
        return [
            RecognizerOutput(rows.copy(), float(logit))
            for rows, logit in zip(*arrived(), strict=True)
        ]

    def _batched(
        self,
        work: Callable[[Sequence[Item], int, int], list[Answer]],
        items: Sequence[Item],
        sizes: Sequence[tuple[int, int]],
        limits: Sequence[buckets.Shape],
    ) -> list[Answer]:
        """Work on items of one size at a time. A batch that runs out of memory is halved."""
        answers, waiting = dict[int, Answer](), list(buckets.batches(sizes, limits))
        while waiting:
            batch = waiting.pop()
            try:
                with self._device.guarded():
                    results = work([items[index] for index in batch], *sizes[batch[0]])
            except MemoryError:
                if len(batch) == 1:
                    raise
                waiting += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
            else:
                answers.update(zip(batch, results, strict=True))
        return [answers[index] for index in range(len(items))]
