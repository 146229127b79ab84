"""The JSON reply."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from quadtext.arrays import Floats
from quadtext.layout.lines import line_quad
from quadtext.outputs.page_text import PageText
from quadtext.recognition.words import FoundWord
from quadtext.schema import Page, Result


def reply(pages: Sequence[tuple[Page, PageText]], *, characters: bool) -> Result:
    words: list[dict[str, Any]] = []
    lines: list[dict[str, Any]] = []
    unread: list[dict[str, Any]] = []
    for number, (_, page) in enumerate(pages):
        for indices in (line for block in page.blocks for row in block for line in row):
            line = [page.words[index] for index in indices]
            words += [_word(word, len(lines), number, characters) for word in line]
            quad = line_quad(np.stack([word.quad for word in line]))
            text = " ".join(word.text for word in line if word.text) or None
            lines.append({"quad": _rounded(quad), "text": text, "page": number})
        unread += [
            {"quad": _rounded(place.quad), "score": round(place.detection, 4), "page": number}
            for place in page.unread
        ]
    text = "\n".join(line["text"] for line in lines if line["text"])
    sizes = [size for size, _ in pages]
    fields = {"pages": sizes, "words": words, "lines": lines, "unread": unread, "text": text}
    return Result.model_validate(fields)


def _word(word: FoundWord, line: int, page: int, characters: bool) -> dict[str, object]:
    (x, y), (x_end, y_end) = word.quad[:2].tolist()
    peaks = zip(word.text or "", word.peaks, strict=False)
    return {
        "quad": _rounded(word.quad),
        "text": word.text,
        "score": round(word.score, 4),
        "detection_score": round(word.detection, 4),
        "recognition_score": None if word.recognition is None else round(word.recognition, 4),
        "angle": round(math.degrees(math.atan2(y - y_end, x_end - x)), 1),
        "line": line,
        "page": page,
        "characters": [{"text": c, "score": round(min(p, 1), 4)} for c, p in peaks]
        if characters
        else None,
    }


def _rounded(quad: Floats) -> object:
    return quad.astype(float).round(1).tolist()
