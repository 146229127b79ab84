"""One form for the texts that users supply, so that equal spellings compare equal."""

from unicodedata import normalize


def normalised(text: str) -> str:
    """With composed accents and plain apostrophes, and without byte-order marks."""
    return normalize("NFC", text.replace("\ufeff", "").replace("\u2019", "'"))
