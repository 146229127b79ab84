"""The JSON reply."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from quadtext.arrays import Floats
from quadtext.layout.lines import line_quad
from quadtext.outputs.page_text import PageText
from quadtext.recognition.words import FoundWord
from quadtext.schema import Page, Result


def reply(pages: Iterable[tuple[Page, PageText]], *, characters: bool) -> Result:
    names = "pages", "words", "lines", "blocks", "unread"
    fields: dict[str, list[Any]] = {name: [] for name in names}
    sizes, words, lines, blocks, unread = fields.values()
    for index, (size, page) in enumerate(pages):
        sizes.append(size)
        for block in page.blocks:
            rows, members = [], []
            for row in block:
                for indices in row:
                    line = [page.words[each] for each in indices]
                    members += line
                    words += [_word(word, len(lines), index, characters) for word in line]
                    text = _joined(" ", (word.text for word in line))
                    lines.append(_group(line, text, index) | {"block": len(blocks)})
                rows.append(_joined("\t", (cell["text"] for cell in lines[-len(row) :])))
            blocks.append(_group(members, _joined("\n", rows), index))
        unread += [
            {"quad": _rounded(place.quad), "score": round(place.detection, 4), "page": index}
            for place in page.unread
        ]
    text = _joined("\n", (block["text"] for block in blocks))
    return Result.model_validate({**fields, "text": text or ""})


def _joined(separator: str, texts: Iterable[str | None]) -> str | None:
    return separator.join(filter(None, texts)) or None


def _group(words: Sequence[FoundWord], text: str | None, page: int) -> dict[str, object]:
    quad = line_quad(np.stack([word.quad for word in words]))
    return {"quad": _rounded(quad), "text": text, "page": page}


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
