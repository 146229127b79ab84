"""A GPU back end, as its callers see it. It needs neither PyTorch nor a CUDA context."""

import socket
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from quadtext.arrays import Floats, Pixels
from quadtext.detection.canvases import Box, Canvas, paint
from quadtext.detection.nms import Detections, cascaded_nms
from quadtext.detection.requests import DetectorOutput
from quadtext.recognition.crops import HEIGHT, crop_widths, rectify
from quadtext.recognition.requests import RecognizerOutput
from quadtext.runtime.base import BackendInfo
from quadtext.runtime.cuda import buckets
from quadtext.runtime.cuda.channel import MOST_RECORDS, Channel
from quadtext.runtime.cuda.dispatcher import Dispatcher, Runner
from quadtext.runtime.cuda.kernel import CAPACITY
from quadtext.runtime.cuda.records import Size, largest_record_bytes, record_type

Record = NDArray[Any]
_Look = tuple[Pixels, Canvas, Box]
# Default boxes with a vertical offset can be centred on a canvas's edge, or past it.
_BEYOND = 1024
# A call whose records take more than a channel's block waits more than once.
_BLOCK_BYTES = 8 << 20
# The calls that a process can have under way, each on a channel of its own.
_WORKERS = 3


@dataclass(frozen=True, slots=True)
class Access:
    """What a process needs to use a GPU that another owns. `multiprocessing` can send it."""

    info: BackendInfo
    classes: int
    sockets: list[socket.socket]


class GpuBackend:
    """Canvases and crops are made on the host, as for the CPU, and only they go to the GPU."""

    def __init__(self, access: Access) -> None:
        cv2.setNumThreads(0)
        self.info, self._classes = access.info, access.classes
        self._channels = list(map(Channel, access.sockets))
        self._free: SimpleQueue[Channel] = SimpleQueue()
        for channel in self._channels:
            self._free.put(channel)

    def upload(self, page: Pixels) -> Pixels:
        return page

    def detect(self, canvases: Sequence[tuple[Pixels, Canvas]]) -> list[DetectorOutput]:
        looks = [(p, c, (0, 0, c.width + _BEYOND, c.height + _BEYOND)) for p, c in canvases]
        return self._detect(looks)

    def recognize(self, words: Sequence[tuple[Pixels, Floats]]) -> list[RecognizerOutput]:
        widths = crop_widths(np.array([quad for _, quad in words]).reshape(-1, 4, 2)).tolist()

        def write(index: int, record: Record) -> None:
            record["pixels"] = rectify(*words[index], widths[index])

        def read(record: Record) -> RecognizerOutput:
            return RecognizerOutput(record["log_probs"].copy(), float(record["upside_down"]))

        return self._run([Size(HEIGHT, width) for width in widths], write, read)

    def close(self) -> None:
        for channel in self._channels:
            channel.close()

    def _detect(self, looks: Sequence[_Look]) -> list[DetectorOutput]:
        """A window whose candidates fill the kernel's capacity is searched again in two halves."""

        def write(index: int, record: Record) -> None:
            page, canvas, window = looks[index]
            record["pixels"], record["window"] = paint(canvas, page), window

        def read(record: Record) -> tuple[DetectorOutput, bool]:
            kept, candidates = record["counts"].tolist()
            words = record["words"][:kept]
            found = Detections(words[:, :8].reshape(-1, 4, 2).copy(), words[:, 8].copy())
            return DetectorOutput(found, record["heat"].copy()), candidates == CAPACITY

        answers = self._run([Size(c.height, c.width) for _, c, _ in looks], write, read)
        outputs = [output for output, _ in answers]
        if full := [index for index, (_, is_full) in enumerate(answers) if is_full]:
            halves = self._detect([half for index in full for half in _halves(*looks[index])])
            for index, first, second in zip(full, halves[::2], halves[1::2], strict=True):
                both = Detections.joined([first.words, second.words])
                best = both.take(cascaded_nms(both.quads, both.scores))
                outputs[index] = DetectorOutput(best, first.heat)
        return outputs

    def _run[T](
        self,
        sizes: Sequence[Size],
        write: Callable[[int, Record], None],
        read: Callable[[Record], T],
    ) -> list[T]:
        """Send as many records at a time as a channel holds, and wait once for them all."""
        channel, answers = self._free.get(), list[T]()
        try:
            while len(answers) < len(sizes):
                records, places, offset = [], [], 0
                for index in range(len(answers), min(len(answers) + MOST_RECORDS, len(sizes))):
                    kind = record_type(sizes[index], self._classes)
                    if offset + kind.itemsize > channel.nbytes:
                        break
                    records.append(channel.record(kind, offset))
                    write(index, records[-1])
                    places.append((sizes[index], offset))
                    offset += kind.itemsize
                channel.call(places)
                answers += map(read, records)
        finally:
            self._free.put(channel)
        return answers


class GpuOwner(GpuBackend):
    """The back end of the process that holds the GPU's context, networks and graphs."""

    def __init__(self, name: str, device: str, runner: Runner) -> None:
        # A second batch would fight the first for Python's lock, which costs up to a third more
        # processor time. Decoding and HTTP keep the core busy while the first waits.
        self.info = BackendInfo(name, device, "fp16", _WORKERS, batch_size=8, batches=1)
        self.dispatcher = Dispatcher(runner)
        super().__init__(self.share())

    def share(self) -> Access:
        """For one more process. Close its sockets here once they have been sent."""
        classes = self.dispatcher.runner.classes
        nbytes = max(_BLOCK_BYTES, largest_record_bytes(classes))
        return Access(self.info, classes, self.dispatcher.connect(self.info.workers, nbytes))

    def try_out(self) -> None:
        """Run each network once, on its smallest input."""
        self.dispatcher.warm([buckets.canvas_shapes()[-1], buckets.crop_shapes()[-1]])

    def warm(self) -> None:
        """Run every shape that a call can bring, so that no request pays for a first use."""
        self.dispatcher.warm([*buckets.canvas_shapes(), *buckets.crop_shapes()])

    def close(self) -> None:
        super().close()
        self.dispatcher.close()


def _halves(page: Pixels, canvas: Canvas, window: Box) -> list[_Look]:
    """The network sees the whole canvas again, so that no word is cut where the halves meet."""
    left, top, right, bottom = window
    wide, tall = min(right, canvas.width) - left, min(bottom, canvas.height) - top
    x, y = left + wide // 2, top + tall // 2
    halves = [(left, top, x, bottom), (x, top, right, bottom)]
    halves = halves if wide > tall else [(left, top, right, y), (left, y, right, bottom)]
    return [(page, canvas, half) for half in halves]
