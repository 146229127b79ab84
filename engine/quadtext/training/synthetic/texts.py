"""What synthetic words say: vocabulary, names, prices, codes, addresses and lone characters."""

import random
import string
from collections.abc import Callable, Iterable

from wordfreq import top_n_list

from quadtext.recognition.alphabet import Alphabet

LANGUAGES = ("fr", "de", "es", "it", "pt", "nl", "sv", "da", "is", "fi", "ca")
# '#' stands for a digit and '@' for a capital.
_NUMBER_FORMS = """
# ## ## ### ### #### ##### ###### ####### ######## #000# ##00 #,### ##,### #.## ##.## ###.##
#,## #,###.## ##% #% ##% #.#% ##:## #:## ##:##:## ##/##/#### ##.##.#### 20##-##-## 19## 20##
###-### ###-#### ###-###-#### (###) +## ##-## #/# ##/# #st #nd ##th #am ##pm #.##pm ##kg ###g
###ml ##km #x @# @## @#-## @@## @@@### @@-#### ##@ @#@#@ @@####@ ##°C ##° -#.## No.##
############
""".split()  # noqa: SIM905
_ENDINGS = [*".,.,.,:!?;", "'s", "'s", "...", "®", "*", "-", ")"]
_BRACKETS = ["()", "()", '""', "[]", "''", "<>", "{}", "¿?", "¡!", "**"]
_DOMAINS = ["com", "com", "org", "net", "co.uk", "de", "fr", "io", "com.sg", "edu", "info"]

Casing = Callable[[str], str]


def label_casing(rng: random.Random) -> Casing:
    """That of a notice or a form: mostly capitals or title case, and at times as written."""
    casings: list[Casing] = [str.upper, str.upper, str.title, str.title, str]
    return rng.choice(casings)


class Texts:
    def __init__(self, alphabet: Alphabet, seen: Iterable[str] = ()) -> None:
        """`seen` holds the words of the training labels."""
        self._alphabet = alphabet
        self._english: list[str] = top_n_list("en", 80_000)
        self._foreign: list[str] = [word for code in LANGUAGES for word in top_n_list(code, 12_000)]
        self._accented = [word for word in self._foreign if not word.isascii()]
        self._seen = sorted({word.lower() for text in seen for word in text.split()})
        self._symbols = alphabet.characters.replace(" ", "")

    @staticmethod
    def casing(rng: random.Random) -> Casing:
        return rng.choices([str.upper, str.capitalize, str.lower], [0.42, 0.29, 0.29])[0]

    def pick(self, rng: random.Random, casing: Casing) -> str:
        """One word. It may hold characters that the alphabet or a font lacks."""
        kind = rng.random()
        if kind < 0.70:
            return self._punctuated(rng, casing(self._word(rng)))
        if kind < 0.82:
            return self._number(rng)
        if kind < 0.85:
            return self.character(rng)
        if kind < 0.93:
            pool = rng.choice(
                [string.ascii_lowercase] * 2 + [string.ascii_lowercase + "0123456789"]
            )
            return casing("".join(rng.choices(pool, k=rng.randint(2, 8))))
        if kind < 0.955:
            letters = list(casing(self._word(rng)))
            for symbol in rng.choices(self._symbols, k=rng.randint(1, 3)):
                letters.insert(rng.randint(0, len(letters)), symbol)
            return "".join(letters)
        if kind < 0.975:
            return casing(self._word(rng)) + rng.choice("---/&_.") + casing(self._word(rng))
        return self.address(rng)

    def running(self, rng: random.Random, casing: Casing) -> str:
        """A word of English prose, in which the short ones are the most common."""
        word = (
            rng.choice("aI")
            if rng.random() < 0.15
            else self._english[int(9000 ** rng.random()) - 1]
        )
        word = casing(word) if casing is str.upper or rng.random() < 0.1 else word
        return word + rng.choice(".,.,.,:;!?") if rng.random() < 0.2 else word

    @staticmethod
    def character(rng: random.Random) -> str:
        return rng.choice(string.digits * 3 + string.ascii_uppercase + "aa&&")

    def long_word(self, rng: random.Random) -> str:
        return self.casing(rng)(max((self._word(rng) for _ in range(3)), key=len))

    def _word(self, rng: random.Random) -> str:
        kind = rng.random()
        if kind < 0.12 and self._seen:
            return rng.choice(self._seen)
        if kind < 0.26:
            return rng.choice(self._foreign if kind < 0.19 else self._accented)
        # A power of a uniform number favours common words without leaving out the rare ones.
        return self._english[int(len(self._english) * rng.random() ** 3.5)]

    @staticmethod
    def _punctuated(rng: random.Random, word: str) -> str:
        kind = rng.random()
        if kind < 0.09:
            return word + rng.choice(_ENDINGS)
        if kind < 0.11:
            return word.join(rng.choice(_BRACKETS))
        return rng.choice("#@(©") + word if kind < 0.12 else word

    @staticmethod
    def _number(rng: random.Random) -> str:
        pools = {"#": "00" + string.digits, "@": string.ascii_uppercase}
        form = rng.choice(_NUMBER_FORMS)
        if rng.random() < 0.22:
            amount = rng.choice(["#", "##", "###", "#.##", "##.##", "##.99", "#,##", "#,###"])
            form = rng.choice("$$$$€€££¥") + amount if rng.random() < 0.85 else amount + "€"
        number = "".join(rng.choice(pools.get(mark, mark)) for mark in form)
        return "#" + number if rng.random() < 0.03 else number

    def address(self, rng: random.Random) -> str:
        first, second, third = (self._word(rng) for _ in range(3))
        name = rng.choice(
            [first, rng.choice(["", "-"]).join([first, second, third][: rng.randint(2, 3)])]
        )
        host = name + "." + (rng.choice(_DOMAINS) if rng.random() < 0.85 else self._word(rng))
        start = rng.choice(["www.", "www.", "", f"{third}@", "http://", "https://www."])
        return start + host + rng.choice(["", "", f"/{third}"])
