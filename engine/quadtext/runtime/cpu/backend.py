"""The CPU back end."""

import platform
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

import cv2
import numpy as np

from quadtext.arrays import Floats, Pixels
from quadtext.detection.canvases import Canvas, paint
from quadtext.detection.decoding import find_words
from quadtext.detection.requests import DetectorOutput
from quadtext.models.manifest import ModelFolder
from quadtext.recognition.crops import crop_widths, rectify
from quadtext.recognition.requests import RecognizerOutput
from quadtext.runtime.base import BackendInfo
from quadtext.runtime.cpu.cores import usable_cores
from quadtext.runtime.cpu.detector import Detectors
from quadtext.runtime.cpu.helpers import Helpers
from quadtext.runtime.cpu.network import Network, device_name
from quadtext.runtime.cpu.traffic import Traffic

# Crops go in groups of these sizes, each with a network compiled for it.
_GROUP_SIZES = (4, 1)


class CpuBackend:
    def __init__(self, model: ModelFolder, threads: int | None, precision: str) -> None:
        threads = threads or usable_cores()
        # The work is already spread over the cores, by image.
        cv2.setNumThreads(0)
        self._manifest = model.manifest
        suffix, self._helpers = _suffix(model, precision), Helpers(threads - 1)
        self._detectors = Detectors(model.file("detector" + suffix), threads)
        self._traffic = Traffic()
        self._recognizer = CpuRecognizer(model, threads, precision, self._helpers)
        kind = "int8" if "int8" in suffix else self._detectors.any_size.float_type
        # While one worker waits for Python's lock, a spare one keeps its core busy.
        workers = threads + threads // 2
        self.info = BackendInfo("cpu", device_name(), kind, workers, batch_size=2)

    def upload(self, page: Pixels) -> Pixels:
        return page

    def detect(self, canvases: Sequence[tuple[Pixels, Canvas]]) -> list[DetectorOutput]:
        # One at a time: a batch is no faster on a core, and its activations leave the cache.
        with self._traffic.call() as quiet:
            alone = quiet and len(canvases) == 1
            return self._helpers.map(lambda pair: self._detect(*pair, alone=alone), canvases)

    def _detect(self, page: Pixels, canvas: Canvas, *, alone: bool) -> DetectorOutput:
        size = canvas.height, canvas.width
        network = self._detectors.choose(size, alone=alone)
        boxes, threshold = self._manifest.default_boxes, self._manifest.thresholds.candidate
        with network.run(paint(canvas, page)[None]) as (logits, offsets, heat):
            return DetectorOutput(
                find_words(logits[0], offsets[0], boxes, size, threshold), heat[0].copy()
            )

    def recognize(self, words: Sequence[tuple[Pixels, Floats]]) -> list[RecognizerOutput]:
        with self._traffic.call():
            return self._recognizer.recognize(words)

    def close(self) -> None:
        self._detectors.close()
        self._helpers.close()


class CpuRecognizer:
    """A model folder's recogniser."""

    def __init__(self, model: ModelFolder, threads: int, precision: str, helpers: Helpers) -> None:
        self.file, self._helpers = "recognizer" + _suffix(model, precision), helpers
        path = model.file(self.file)
        self._recognizers = {n: Network(path, threads, threads, batch=n) for n in _GROUP_SIZES}

    def recognize(self, words: Sequence[tuple[Pixels, Floats]]) -> list[RecognizerOutput]:
        by_width, groups = defaultdict(list), []
        if words:
            for index, width in enumerate(crop_widths(np.stack([quad for _, quad in words]))):
                by_width[int(width)].append(index)
        for width, waiting in by_width.items():
            while waiting:
                size = next(size for size in _GROUP_SIZES if size <= len(waiting))
                groups.append((width, [waiting.pop() for _ in range(size)]))

        def read(group: tuple[int, list[int]]) -> list[tuple[int, RecognizerOutput]]:
            width, indices = group
            crops = np.stack([rectify(*words[index], width) for index in indices])
            with self._recognizers[len(crops)].run(crops) as (log_probs, upside_down):
                outputs = map(RecognizerOutput, log_probs.copy(), upside_down.tolist())
                return list(zip(indices, outputs, strict=True))

        frames = dict(chain.from_iterable(self._helpers.map(read, groups)))
        return [frames[index] for index in range(len(words))]

    def close(self) -> None:
        self._helpers.close()


def _suffix(model: ModelFolder, precision: str) -> str:
    quantised = precision == "int8" or (
        precision == "auto"
        and "detector.int8.onnx" in model.manifest.sha256
        and platform.machine().lower() in ("x86_64", "amd64")
    )
    return ".int8.onnx" if quantised else ".onnx"
