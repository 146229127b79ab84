"""What `allowlist` and `languages` leave of an alphabet."""

from collections.abc import Sequence
from functools import lru_cache
from unicodedata import normalize

import numpy as np

from quadtext.arrays import Flags
from quadtext.errors import BadOptionError
from quadtext.recognition.alphabet import UNKNOWN, Alphabet, script_of
from quadtext.recognition.languages import LANGUAGES, Language, Script
from quadtext.recognition.scripts import scripts_of


@lru_cache(maxsize=4)
def languages_of(alphabet: Alphabet) -> dict[str, Language]:
    """The languages whose small letters, or else capitals, are all in the alphabet."""
    return {
        code: language
        for code, language in sorted(LANGUAGES.items())
        if all(alphabet.spells(c) or alphabet.spells(c.swapcase()) for c in language.letters)
    }


def narrowed(
    alphabet: Alphabet, allowlist: str | None, codes: Sequence[str] | None
) -> tuple[Flags | None, list[Script]]:
    """The classes that may be read, or None for all, and the scripts that they may be read in."""
    scripts = list(scripts_of(alphabet).views)
    if allowlist is None and codes is None:
        return None, scripts
    wanted = set(alphabet.classes)
    if codes is not None:
        letters = {letter for code in codes for letter in _language(alphabet, code).letters}
        wanted = {c for c in wanted if c in letters or not c.isalpha()}
    if allowlist is not None:
        wanted &= set(normalize("NFC", allowlist))
        if not wanted - {" "}:
            raise BadOptionError("option 'allowlist': the model can read none of these characters")
    # A space only ever parts two words, and text of another script must still be seen as such.
    allowed = np.zeros(len(alphabet), bool)
    allowed[[0, *alphabet.encode("".join(wanted | ({" ", UNKNOWN} & set(alphabet.classes))))]] = (
        True
    )
    written = set(map(script_of, wanted))
    return allowed, [script for script in scripts if script in written] or scripts[:1]


def _language(alphabet: Alphabet, code: str) -> Language:
    """A tag is matched as RFC 4647's lookup does: without case, and shortened until it is known."""
    known = {name.lower(): language for name, language in languages_of(alphabet).items()}
    tag = code.strip().lower().replace("_", "-")
    while tag and tag not in known:
        tag = tag.rpartition("-")[0]
    if not tag:
        raise BadOptionError(
            f"option 'languages': no loaded recogniser reads {code!r}; /info lists those that are"
            " read. Train one for it with `quadtext train recognizer --alphabet`."
        )
    return known[tag]
