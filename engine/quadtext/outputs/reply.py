"""The JSON reply."""

from collections.abc import Iterable, Iterator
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
        quads = np.array([word.quad for word in page.words]).reshape(-1, 4, 2)
        shown, angles = _rounded(quads), _angles(quads)
        for block in page.blocks:
            rows, members = [], []
            for row in block:
                for indices in row:
                    members += indices
                    place = {"line": first_line + len(lines), "page": index}
                    words += [
                        _word(page.words[n], characters)
                        | place
                        | {"quad": shown[n], "angle": angles[n]}
                        for n in indices
                    ]
                    text = _joined(" ", (page.words[n].text for n in indices))
                    quad = shown[indices[0]] if len(indices) == 1 else _around(quads[indices])
                    lines.append(
                        {
                            "quad": quad,
                            "text": text,
                            "block": first_block + len(blocks),
                            "page": index,
                        }
                    )
                rows.append(_joined("\t", (cell["text"] for cell in lines[-len(row) :])))
            blocks.append(
                {"quad": _around(quads[members]), "text": _joined("\n", rows), "page": index}
            )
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


def _around(quads: Floats) -> object:
    return _rounded(line_quad(quads))


def _angles(quads: Floats) -> list[float]:
    (x, y), (x_end, y_end) = quads[:, :2].astype(float).transpose(1, 2, 0)
    angles: list[float] = np.degrees(np.arctan2(y - y_end, x_end - x)).round(1).tolist()
    return angles


def _word(word: FoundWord, characters: bool) -> dict[str, object]:
    peaks = zip(word.text or "", word.peaks, strict=False)
    return {
        "text": word.text,
        "score": round(word.score, 4),
        "detection_score": round(word.detection, 4),
        "recognition_score": None if word.recognition is None else round(word.recognition, 4),
        "characters": [{"text": c, "score": round(min(p, 1), 4)} for c, p in peaks]
        if characters
        else None,
    }


def _rounded(quads: Floats) -> Any:
    return quads.astype(float).round(1).tolist()
