"""Scoring a page's whole text, for sets that have no outlines of words."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from unicodedata import normalize

from quadtext.datasets import labelled
from quadtext.datasets.labels import DONT_CARE, Photo, read_text
from quadtext.recognition.alphabet import PLAIN_FORMS

_EDGE_PUNCTUATION = "!\"'()*,.:;?[]"
_PLAIN = str.maketrans(PLAIN_FORMS)

type Page = tuple[Path, str]
"""An image and its true text."""


def are_lines(labels: Sequence[str]) -> bool:
    """Whether a set's labels are of whole lines, and not of words."""
    return sum(" " in text for text in labels) > 0.2 * len(labels)


def has_line_labels(photos: Sequence[Photo]) -> bool:
    return are_lines([label.text for photo in photos for label in photo.labels])


def text_of(photo: Photo) -> str:
    return "\n".join(label.text for label in photo.labels if label.text != DONT_CARE)


def read_pages(folder: Path) -> list[Page]:
    """The pages of a set with labels of lines, or with only `text/<stem>.txt`. Else none."""
    if (folder / "text").is_dir() and not (folder / "labels").is_dir():
        images = sorted((folder / "images").glob("[!.]*"))
        return [(image, read_text(folder / "text" / f"{image.stem}.txt")) for image in images]
    photos = labelled.read_photos(folder)
    return [(photo.path, text_of(photo)) for photo in photos] if has_line_labels(photos) else []


def tokens(text: str, *, caseless: bool) -> list[str]:
    text = normalize("NFC", text).translate(_PLAIN)
    return (text.upper() if caseless else text).split()


def bare(token: str) -> str:
    """Without the punctuation at its ends. A number keeps its sign."""
    return token.strip(_EDGE_PUNCTUATION)


def is_caseless(truths: Iterable[str]) -> bool:
    """Whether the texts are in capitals, which says nothing of the print."""
    joined = "".join(truths)
    return sum(map(str.islower, joined)) < 0.01 * sum(map(str.isupper, joined))


def text_figures(pairs: Sequence[tuple[str, str]]) -> dict[str, float]:
    """F-measures of (true, read) texts, whatever the order of their tokens.

    `exact` counts every token as it stands, `words` those with a letter or digit, less their edge
    punctuation, and `numbers` the words with a digit.
    """
    caseless = is_caseless(truth for truth, _ in pairs)
    shared, total = Counter[str](), Counter[str]()
    for pair in pairs:
        truth, read = (_kinds(tokens(text, caseless=caseless)) for text in pair)
        for kind in truth:
            shared[kind] += (truth[kind] & read[kind]).total()
            total[kind] += truth[kind].total() + read[kind].total()
    return {kind: round(2 * shared[kind] / max(total[kind], 1), 4) for kind in total}


def _kinds(exact: list[str]) -> dict[str, Counter[str]]:
    words = [bare(token) for token in exact if any(map(str.isalnum, token))]
    numbers = (word for word in words if any(map(str.isdigit, word)))
    return {"words": Counter(words), "numbers": Counter(numbers), "exact": Counter(exact)}
