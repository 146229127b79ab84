"""The characters that a recogniser can read, and their CTC classes."""

from collections.abc import Iterable

BLANK = 0
DEFAULT_CHARACTERS = (
    "".join(map(chr, range(32, 127)))
    + "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÐÑÒÓÔÕÖØÙÚÛÜÝÞŒàáâãäåæçèéêëìíîïðñòóôõöøùúûüýþÿœß"
    + "€£¥¢°¿¡©®"
)


class Alphabet:
    """Class 0 is the CTC blank; class i + 1 is `characters[i]`."""

    def __init__(self, characters: str = DEFAULT_CHARACTERS) -> None:
        self.characters = characters
        self.classes = {character: i for i, character in enumerate(characters, 1)}

    def __len__(self) -> int:
        """The number of classes, with the blank."""
        return len(self.characters) + 1

    def spells(self, text: str) -> bool:
        return all(character in self.classes for character in text)

    def encode(self, text: str) -> list[int]:
        return [self.classes[character] for character in text]

    def decode(self, labels: Iterable[int]) -> str:
        return "".join(self.characters[label - 1] for label in labels)
