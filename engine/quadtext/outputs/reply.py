"""The JSON reply."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from pydantic_core import to_json

from quadtext.arrays import Floats
from quadtext.layout.lines import line_quad
from quadtext.outputs.page_text import PageText
from quadtext.recognition.words import FoundWord
from quadtext.schema import Page, Result

type Pages = Iterable[tuple[Page, PageText]]
_LISTS = "pages", "words", "lines", "blocks", "unread"


def reply(pages: Pages, *, characters: bool) -> Result:
    parts = list(_parts(pages, characters))
    lists = {name: [item for part in parts for item in getattr(part, name)] for name in _LISTS}
    return Result(**lists, text=_joined("\n", (part.text for part in parts)) or "")


def reply_json(pages: Pages, *, characters: bool) -> bytes:
    """The same as JSON, made a page at a time: pydantic holds the interpreter's lock for a call."""
    lists: dict[str, list[bytes]] = {name: [] for name in _LISTS}
    texts = []
    for part in _parts(pages, characters):
        texts.append(part.text)
        for name, items in lists.items():
            items.append(to_json(getattr(part, name))[1:-1])
    fields = (
        b'"%b":[%b]' % (name.encode(), b",".join(filter(None, lists[name]))) for name in lists
    )
    return b'{%b,"text":%b}' % (b",".join(fields), to_json(_joined("\n", texts) or ""))


def _parts(pages: Pages, characters: bool) -> Iterator[Result]:
    """Each page's share of the reply. Its indices count through all the pages."""
    first_line = first_block = 0
    for index, (size, page) in enumerate(pages):
        words, lines, blocks = (list[dict[str, Any]]() for _ in range(3))
        for block in page.blocks:
            rows, members = [], []
            for row in block:
                for indices in row:
                    line, number = [page.words[each] for each in indices], first_line + len(lines)
                    members += line
                    words += [_word(word, number, index, characters) for word in line]
                    text = _joined(" ", (word.text for word in line))
                    lines.append(_group(line, text, index) | {"block": first_block + len(blocks)})
                rows.append(_joined("\t", (cell["text"] for cell in lines[-len(row) :])))
            blocks.append(_group(members, _joined("\n", rows), index))
        unread = [
            {"quad": _rounded(place.quad), "score": round(place.detection, 4), "page": index}
            for place in page.unread
        ]
        lists = dict(zip(_LISTS, ([size], words, lines, blocks, unread), strict=True))
        text = _joined("\n", (block["text"] for block in blocks))
        yield Result.model_validate({**lists, "text": text or ""})
        first_line, first_block = first_line + len(lines), first_block + len(blocks)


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
