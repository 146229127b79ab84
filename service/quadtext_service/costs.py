"""Upper estimates of the memory that a request takes beyond decoding, in bytes.

tests/service/test_memory.py holds them against what is really allocated.
"""

import sys
from collections.abc import Sequence

from quadtext.inputs.pages import PageInfo
from quadtext.inputs.pdf import is_pdf
from quadtext.reading_task import ReadPage
from quadtext.schema import Options

# Of a word that has been read, and of its objects and text while the reply is being written.
_KEPT_WORD, _WRITTEN_WORD, _WRITTEN_CHARACTER = 1200, 4800, 900
_WRITTEN_PROPOSAL = 2600


def opening(data: bytes) -> int:
    """The limit of the process that measures a PDF's pages."""
    return 260_000_000 + 2 * len(data) if is_pdf(data) else 0


def lexicon(text: str | None, most_entries: int) -> tuple[int, int]:
    """While it is being built, and from then on."""
    if not text:
        return 0, 0
    entries = min(max(text.count("\n"), text.count("\r")) + 1, most_entries)
    kept = 260 * entries + 3 * sys.getsizeof(text)
    return kept + 100 * entries + 24 * len(text), kept


def reading(page: PageInfo, scales: float = 1) -> int:
    """The pixels, and the heat maps and words found in them. `scales` is a ratio of areas."""
    # A small page may be all small print, and is enlarged.
    words = 16 * min(page.pixels, 500_000) + round(page.pixels * (2.5 + scales / 2))
    # The rest is one step's frames, over an alphabet of some 500 classes.
    return page.held_bytes + words + 12_000_000


def proposal_search(page: PageInfo) -> int:
    """A large page is reduced before it is searched."""
    return 20_000_000 + 50 * min(page.pixels, 3_000_000)


def heat_map(page: PageInfo) -> int:
    return reading(page) + 2 * page.pixels + 20 * (page.width + page.height)


def kept_page(page: ReadPage) -> int:
    size = _KEPT_WORD * (len(page.text.words) + len(page.text.unread))
    if ground := page.backdrop:
        size += ground.letters.nbytes + (len(ground.picture.data) if ground.picture else 0)
    return size


def written_pages(pages: Sequence[ReadPage], options: Options) -> int:
    words = [word for page in pages for word in (*page.text.words, *page.text.unread)]
    characters = sum(len(word.text or "") for word in words) if options.characters else 0
    return _WRITTEN_WORD * len(words) + _WRITTEN_CHARACTER * characters


def written_proposals(count: int) -> int:
    return _WRITTEN_PROPOSAL * count
