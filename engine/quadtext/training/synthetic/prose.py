# ruff: noqa: RUF001
"""Running text in many languages, and source code, from text files and from word lists."""

import random
import re
import sysconfig
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from unicodedata import category, normalize

from wordfreq import available_languages, top_n_list

from quadtext.datasets.labels import read_text
from quadtext.recognition.alphabet import UNKNOWN, Alphabet
from quadtext.recognition.languages import LANGUAGES

CODE = "code"
TEXT_FOLDERS = (Path.home() / ".cache/quadtext/texts",)
# How often a language is drawn, beside one with few letters of its own.
_WEIGHTS = {"ru": 20, "el": 24, "vi": 26, "uk": 8, "bg": 5, "sr": 5, "be": 3, "mk": 3, "pl": 9}
_WEIGHTS |= {"cs": 9, "tr": 8, "ro": 6, "hu": 5, "lt": 7, "lv": 5, "sk": 4, "mt": 2, "hr": 2}
# Languages in scripts that the recogniser may be taught to refuse.
_OTHER_SCRIPTS = "zh zh zh ja ja ko ko ar ar fa he he hi bn ta th th ka hy".split()  # noqa: SIM905
_QUOTES = ["“”", "“”", "‘’", "«»", "„“", '""', "()", "()", "[]"]


def capitals(text: str, language: str) -> str:
    """Turkish keeps the dot of its i, and Greek capitals drop their accents."""
    text = text.replace("i", "İ") if language in ("tr", "az") else text
    if language == "el":
        return normalize("NFC", normalize("NFD", text.upper()).replace("\u0301", ""))
    return normalize("NFC", text.upper())


def read_texts(folders: Iterable[Path]) -> dict[str, list[str]]:
    """The lines of each `<language>.txt` in the folders, and of `code.txt`."""
    texts: defaultdict[str, list[str]] = defaultdict(list)
    for path in sorted(path for folder in folders for path in folder.glob("*.txt")):
        texts[path.stem] += filter(str.strip, normalize("NFC", read_text(path)).splitlines())
    return {name: lines for name, lines in texts.items() if lines}


def listed_words(language: str, count: int) -> list[str]:
    """The language's most frequent words, most frequent first, where wordfreq has them."""
    name = {"hr": "sh", "bs": "sh"}.get(language, language)
    words: list[str] = top_n_list(name, count) if name in available_languages() else []
    # The lists are case-folded, which turns a final sigma into an ordinary one.
    return [normalize("NFC", _final_sigma(word)) for word in words if _is_word(word)]


def _final_sigma(word: str) -> str:
    return word[:-1] + "ς" if word[-1] == "σ" else word


def _is_word(word: str) -> bool:
    """Of letters alone, or of those and the vowel signs of India's scripts."""
    return word.isalpha() or all(category(character)[0] in "LM" for character in word)


class Prose:
    def __init__(self, alphabet: Alphabet, texts: dict[str, list[str]]) -> None:
        """`languages` are those but English that the alphabet spells, and that there is text in."""
        self._alphabet, self._texts = alphabet, dict(texts)
        if CODE not in texts:
            sources = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-f]*.py"))
            lines = (line for path in sources for line in read_text(path).splitlines())
            self._texts[CODE] = list(filter(str.strip, lines))
        self.words, self._by_letter = cache(self._words), cache(self._words_by_letter)
        named = sorted({*LANGUAGES, *texts, *_OTHER_SCRIPTS} - {CODE, "en"})
        self.languages = [name for name in named if self._is_spelt(name)]
        self._weights = [
            _WEIGHTS.get(name, 1 if name in LANGUAGES else 50) for name in self.languages
        ]
        self.unknown_languages = [
            name
            for name in _OTHER_SCRIPTS
            if UNKNOWN in alphabet.classes and name not in self.languages and self._has_text(name)
        ]

    def language(self, rng: random.Random) -> str:
        return rng.choices(self.languages, self._weights)[0] if self.languages else "en"

    def word(self, rng: random.Random, language: str) -> str:
        """Half of the words are chosen for a letter of theirs, so that rare letters are seen."""
        words = self.words(language)
        if rng.random() < 0.5 and self._by_letter(language):
            words = rng.choice(self._by_letter(language))
        return words[int(len(words) * rng.random() ** 4)]

    def phrase(self, rng: random.Random, language: str, length: int) -> str:
        """Whole words, of about so many characters together."""
        words: list[str] = []
        real = language in self._texts and (
            language == CODE or rng.random() < (0.45 if language == "en" else 0.3)
        )
        while len(" ".join(words)) < length:
            if real:
                line = rng.choice(self._texts[language]).split()
                words += line[rng.choice([0, rng.randrange(len(line))]) :]
            else:
                words.append(self._punctuated(rng, self.word(rng, language), language))
        while len(words) > 1 and len(" ".join(words[:-1])) >= length:
            words.pop()
        text, kind = " ".join(words), rng.random()
        if language != CODE and kind < (0.14 if language == "en" else 0.3):
            return capitals(text, language)
        return text

    def scrambled(self, rng: random.Random, language: str, length: int) -> str:
        """Words in which many letters are swapped for the language's others, or given its accents.

        Real text has too few of each rare letter to teach it soon.
        """
        letters = [c for c in LANGUAGES[language].letters if c.islower() and not c.isascii()]
        words = [list(self.word(rng, language)) for _ in range(length // 7 + 1)]
        for word in words if letters else []:
            for place in rng.sample(range(len(word)), (len(word) + 1) // 2):
                word[place] = rng.choice(letters)
        casing: Callable[[str], str] = rng.choice([str.lower, str.lower, str.title, str.upper])
        return normalize("NFC", casing(" ".join(map("".join, words))))

    def _has_text(self, language: str) -> bool:
        return language in self._texts or bool(listed_words(language, 50))

    def _is_spelt(self, language: str) -> bool:
        if language in LANGUAGES:
            return self._has_text(language) and self._alphabet.spells(LANGUAGES[language].letters)
        sample = "".join(self._texts.get(language, [])[:200])
        known = sum(character in self._alphabet.classes for character in sample)
        return known > 0.9 * len(sample)

    def _words(self, language: str) -> list[str]:
        words = listed_words(language, 40_000)
        if not words:
            counts = Counter(re.findall(r"[^\s!-@]+", " ".join(self._texts[language]).lower()))
            words = [word for word, _ in counts.most_common()]
        if language not in LANGUAGES:
            return [word for word in words if not re.search("[a-z]", word)] or words
        letters = set(LANGUAGES[language].letters)
        return [word for word in words if letters.issuperset(word)] or words

    def _words_by_letter(self, language: str) -> list[list[str]]:
        by_letter = defaultdict(list)
        for word in self.words(language) if language in self.languages else []:
            for letter in () if word.isascii() else dict.fromkeys(word):
                if not letter.isascii():
                    by_letter[letter].append(word)
        return list(by_letter.values())

    @staticmethod
    def _punctuated(rng: random.Random, word: str, language: str) -> str:
        if rng.random() < 0.22:
            word = (word[0].upper() if language == "el" else capitals(word[0], language)) + word[1:]
        kind = rng.random()
        if kind < 0.14:
            return word + rng.choice([*".,.,.,.,:;!?-", "’s", " —", " –", rng.choice("™®²")])
        return word.join(rng.choice(_QUOTES)) if kind < 0.18 else word
