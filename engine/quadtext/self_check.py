"""Reading a built-in image, to warm a back end and to see that it computes correctly."""

from pathlib import Path

from quadtext.errors import BackendError
from quadtext.inputs.document import load_first_page
from quadtext.reader import Reader

IMAGE = Path(__file__).with_suffix(".png")
_SURE = 0.6


def sure_words(reader: Reader) -> list[str]:
    """What a model reads so confidently that every back end must agree."""
    return [
        word.text
        for word in reader.read(load_first_page(IMAGE), min_score=_SURE).words
        if word.text
    ]


def check(reader: Reader) -> None:
    known = reader.model.manifest.known_words
    read = [word.text for word in reader.read(load_first_page(IMAGE), min_score=_SURE / 2).words]
    if not set(known) <= set(read):
        name = reader.backend.info.name
        raise BackendError(f"the {name} back end read {read} in the built-in image, not {known}")
