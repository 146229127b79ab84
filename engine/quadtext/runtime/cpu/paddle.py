"""A CTC line recogniser in PaddleOCR's ONNX form.

It takes (N, 3, height, width) BGR values from -1 to 1, with zeros to the right of the line, and
gives (N, frames, classes) probabilities: the blank, the dictionary's entries, and maybe a space.
"""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from quadtext import geometry
from quadtext.arrays import Floats, Pixels
from quadtext.errors import ModelError
from quadtext.recognition.alphabet import BLANK, UNKNOWN
from quadtext.recognition.crops import rectify
from quadtext.recognition.requests import RecognizerOutput
from quadtext.runtime.cpu.helpers import Helpers
from quadtext.runtime.cpu.network import Network, is_onnx

# What PaddleOCR trains on. It pads no line to less than this width.
_HEIGHT, _LEAST_WIDTH = 48, 320
# PaddleOCR's detector leaves more room above and below a line than ours: this share of its height.
_ROOM = 0.08
# Widths are multiples of this, since the runtime keeps kernels for each shape.
_WIDTH_STEP = 64
# Over blank paper at a line's ends, it may spread its doubt thinly over thousands of classes.
_END_FRAMES, _FAINT = 4, 0.01
# The network does not say which way up a line is, so one that it doubts is also tried turned over.
_SURE, _MAYBE_TURNED, _UPRIGHT = 0.9, -0.9, -10.0


class PaddleRecognizer:
    def __init__(self, path: Path, threads: int) -> None:
        if not is_onnx(path):
            raise ModelError("it is not an ONNX file")
        self._network = Network(path, threads, threads, exact=True)
        shape = self._network.input_shape
        if len(shape) != 4 or shape[1] != 3:
            raise ModelError("its input is not (batch, 3, height, width)")
        self._height, self._width = shape[2] or _HEIGHT, shape[3]
        probs = self._run(np.full((self._height, 8, 3), 255, np.uint8))
        if probs.ndim != 2 or probs.min() < 0 or not np.allclose(probs.sum(1), 1, atol=0.01):
            raise ModelError("its output is not (batch, frames, classes) probabilities")
        entries = _dictionary(path, self._network.metadata.get("character"))
        if probs.shape[1] - len(entries) not in (1, 2):
            raise ModelError(
                f"it has {probs.shape[1]:,} classes, and its dictionary {len(entries):,} entries"
            )
        entries += [" "] * (probs.shape[1] - 1 - len(entries))
        # A class is one character, so a word with a longer entry stays unread.
        self.characters = "".join(
            " " if not entry.strip() else entry if len(entry) == 1 else UNKNOWN for entry in entries
        )
        self._spaces = [label for label, c in enumerate(self.characters, 1) if c == " "]
        self._helpers = Helpers(threads - 1)

    def recognize(self, words: Sequence[tuple[Pixels, Floats]]) -> list[RecognizerOutput]:
        return self._helpers.map(lambda pair: self._read(*pair), words)

    def close(self) -> None:
        self._helpers.close()

    def _read(self, page: Pixels, quad: Floats) -> RecognizerOutput:
        quad = geometry.turned(geometry.section(geometry.turned(quad, 1), -_ROOM, 1 + _ROOM), 3)
        length, height = geometry.sides(quad).tolist()
        width = 8 * max(round(self._height * length / max(height, 1) / 8), 2)
        width = min(width, self._width or width)
        probs = self._run(rectify(page, quad, width, self._height))
        inked = np.flatnonzero(probs[:, BLANK] < 0.5)
        # The frames of the padding go.
        own = math.ceil(len(probs) * width / self._padded(width))
        probs = probs[: max(own, inked.max(initial=0) + 1)]
        for end in probs[:_END_FRAMES], probs[-_END_FRAMES:]:
            faint = (end < _FAINT) & (end.argmax(1, keepdims=True) == BLANK)
            end[:, BLANK] += (end * faint).sum(1)
            end[faint] = 0
        if len(self._spaces) > 1:
            probs[:, self._spaces[-1]] = probs[:, self._spaces].sum(1)
            probs[:, self._spaces[:-1]] = 0
        is_sure = len(inked) > 0 and probs[inked].max(1).mean() > _SURE
        log_probs = np.log(np.maximum(probs, 1e-20, out=probs), out=probs)
        return RecognizerOutput(log_probs, _UPRIGHT if is_sure else _MAYBE_TURNED)

    def _padded(self, width: int) -> int:
        return self._width or max(_WIDTH_STEP * math.ceil(width / _WIDTH_STEP), _LEAST_WIDTH)

    def _run(self, crop: Pixels) -> Floats:
        batch = np.zeros((1, 3, self._height, self._padded(crop.shape[1])), np.float32)
        batch[0, :, :, : crop.shape[1]] = crop.transpose(2, 0, 1)[::-1] / 127.5 - 1
        with self._network.run(batch) as outputs:
            return np.array(outputs[0][0])


def _dictionary(path: Path, embedded: str | None) -> list[str]:
    """From the model's metadata, or else from the files beside it."""
    if embedded:
        return _lines(embedded)
    for config in filter(Path.is_file, (path.with_suffix(".yml"), path.with_name("inference.yml"))):
        import yaml

        # This loader leaves an entry such as 0, ~ or = a string.
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
        try:
            return list(yaml.load(config.read_bytes(), loader)["PostProcess"]["character_dict"])
        except (yaml.YAMLError, KeyError, TypeError) as error:
            raise ModelError(f"{config.name} has no PostProcess.character_dict") from error
    texts = [*filter(Path.is_file, [path.with_suffix(".txt")])] or [
        each for each in path.parent.glob("*.txt") if "dict" in each.name or "keys" in each.name
    ]
    if len(texts) != 1:
        raise ModelError(f"it needs its dictionary beside it, as inference.yml or {path.stem}.txt")
    return _lines(texts[0].read_text(encoding="utf-8-sig"))


def _lines(text: str) -> list[str]:
    """Only a line feed ends an entry: `splitlines` would split at some entries themselves."""
    return text.removesuffix("\n").split("\n")
