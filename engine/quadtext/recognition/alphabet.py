# ruff: noqa: RUF001
"""The characters that a recogniser can read, and their CTC classes."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from quadtext.recognition.languages import LANGUAGES, Script

BLANK = 0
UNKNOWN = "\ufffd"
"""What a recogniser reads for a word of a script that it does not know."""

# Letters that look the same share a class. Each pair is a letter and the one that names its class.
_HOMOGLYPHS: dict[Script, dict[str, str]] = {
    "CYRILLIC": dict(
        zip("АВЕЁЀКМНОРСТХІЇЈЅаеёѐорсухіїјѕ", "ABEËÈKMHOPCTXIÏJSaeëèopcyxiïjs", strict=True)
    ),
    "GREEK": dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧΪΓΠΦοόνκ", "ABEZHIKMNOPTYXÏГПФoóvк", strict=True)),
}
# An alphabet with fewer letters of a script has them as symbols, and does not read that script.
_FEWEST_LETTERS = 12
PLAIN_FORMS = dict(zip("‘’“”–—", "''\"\"--", strict=True))
"""Typographic marks, and the ASCII ones that many fonts and most labels do not tell them from."""
SIGNS = "€£¥¢°¿¡©®‘’“”„«»–—•·§™±×÷²³½¼¾№‰≤≥→₽₴₺₹₩₫"

_LETTERS = {letter for language in LANGUAGES.values() for letter in language.letters}
_SHARED = {letter for pairs in _HOMOGLYPHS.values() for letter in pairs}
_ASCII = "".join(map(chr, range(32, 127)))
DEFAULT_CHARACTERS = _ASCII + "".join(sorted(_LETTERS - _SHARED - set(_ASCII))) + SIGNS + UNKNOWN


def script_of(character: str) -> str | None:
    """The first word of a letter's Unicode name, such as LATIN. None for what is no letter."""
    return unicodedata.name(character, "").partition(" ")[0] if character.isalpha() else None


class Alphabet:
    """Class 0 is the CTC blank; class i + 1 is `characters[i]`.

    `classes` also holds the homoglyphs, which have no class of their own. `homoglyphs` gives, for
    each script but Latin that the alphabet reads, the letter that a shared class stands for in it.
    """

    def __init__(self, characters: str = DEFAULT_CHARACTERS) -> None:
        self.characters = characters
        self.classes = {character: i for i, character in enumerate(characters, 1)}
        self.homoglyphs: dict[Script, dict[str, str]] = {}
        scripts = [script_of(character) for character in characters]
        for script, pairs in _HOMOGLYPHS.items():
            if scripts.count(script) >= _FEWEST_LETTERS:
                shared = {b: a for a, b in pairs.items() if a not in characters and b in characters}
                self.homoglyphs[script] = shared
                self.classes |= {letter: self.classes[name] for name, letter in shared.items()}

    def __len__(self) -> int:
        """The number of classes, with the blank."""
        return len(self.characters) + 1

    def spells(self, text: str) -> bool:
        return all(character in self.classes for character in text)

    def encode(self, text: str) -> list[int]:
        return [self.classes[character] for character in text]

    def decode(self, labels: Iterable[int]) -> str:
        """A shared class gives the letter that names it."""
        return "".join([self.characters[label - 1] for label in labels])


@lru_cache(maxsize=16)
def alphabet_of(characters: str) -> Alphabet:
    """One object for each alphabet, so that what is derived from it can be cached."""
    return Alphabet(characters)
