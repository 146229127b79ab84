"""The order of words in right-to-left scripts, such as Arabic and Hebrew."""

from collections.abc import Sequence
from functools import lru_cache
from unicodedata import bidirectional

_SIGNS = {"L": 1, "R": -1, "AL": -1}


@lru_cache(maxsize=4096)
def _sign(text: str | None) -> int:
    """1 if the word's first letter runs rightwards, -1 if leftwards, and 0 if it has none."""
    return next((_SIGNS[kind] for kind in map(bidirectional, text or "") if kind in _SIGNS), 0)


def word_signs(texts: Sequence[str | None]) -> list[int] | None:
    """Each word's direction, or None if no word runs leftwards."""
    if all(text is None or text.isascii() or _sign(text) >= 0 for text in texts):
        return None
    return [_sign(text) for text in texts]


def logical_order(words: list[int], signs: list[int], page_sign: int) -> list[int]:
    """Reorder a line's words, which come as they stand in the page's direction.

    The line takes the direction of most of its words, and a run of the others is read backwards.
    """
    sign = page_sign if page_sign * sum(signs[word] for word in words) >= 0 else -page_sign
    words = words if sign == page_sign else words[::-1]
    ordered: list[int] = []
    run: list[int] = []
    neutral: list[int] = []
    for word in words:
        if signs[word] == -sign:
            run, neutral = run + neutral + [word], []
        elif signs[word] == 0 and run:
            neutral.append(word)
        else:
            ordered += [*run[::-1], *neutral, word]
            run, neutral = [], []
    return [*ordered, *run[::-1], *neutral]
