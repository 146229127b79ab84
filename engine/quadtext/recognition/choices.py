"""What `allowlist` and `languages` leave of an alphabet."""

from collections.abc import Sequence
from functools import lru_cache
from unicodedata import normalize

import numpy as np

from quadtext.arrays import Flags
from quadtext.errors import BadOptionError
from quadtext.recognition.alphabet import UNKNOWN, Alphabet, script_of
from quadtext.recognition.languages import LANGUAGES, Script
from quadtext.recognition.other_languages import SAMPLES, scripts_in
from quadtext.recognition.scripts import scripts_of

_script_of = lru_cache(maxsize=2**16)(script_of)


@lru_cache(maxsize=16)
def languages_of(alphabet: Alphabet) -> dict[str, frozenset[str]]:
    """Each language whose small letters, or else capitals, are all in the alphabet: its letters."""
    known = {
        code: frozenset(language.letters)
        for code, language in LANGUAGES.items()
        if all(alphabet.spells(c) or alphabet.spells(c.swapcase()) for c in language.letters)
    }
    for code in (code for code, sample in SAMPLES.items() if alphabet.spells(sample)):
        scripts = scripts_in(code)
        # Codes, units and addresses are in Latin letters in these languages too.
        own = [c for c in alphabet.characters if _script_of(c) in scripts]
        known[code] = frozenset([*own, *LANGUAGES["en"].letters])
    return dict(sorted(known.items()))


def narrowed(
    alphabet: Alphabet,
    allowlist: str | None,
    codes: Sequence[str] | None,
    loaded: Sequence[Alphabet] = (),
) -> tuple[Flags | None, list[Script]]:
    """The classes that may be read, or None for all, and the scripts that they may be read in.

    An option is refused only if none of the `loaded` recognisers' alphabets can meet it either.
    """
    scripts = list(scripts_of(alphabet).views)
    if allowlist is None and codes is None:
        return None, scripts
    alphabets = [alphabet, *loaded]
    listed = set(alphabet.classes if allowlist is None else normalize("NFC", allowlist))
    if codes is not None:
        letters = frozenset[str]().union(*(_letters(alphabets, code) for code in set(codes)))
        listed = {c for c in listed if c in letters or not c.isalpha()}
    if allowlist is not None and not any(
        each.spells(c) for each in alphabets for c in listed - {" "}
    ):
        raise BadOptionError("option 'allowlist': the model can read none of these characters")
    wanted = listed & alphabet.classes.keys()
    # A space only ever parts two words, and text of another script must still be seen as such.
    allowed = np.zeros(len(alphabet), bool)
    allowed[[0, *alphabet.encode("".join(wanted | ({" ", UNKNOWN} & alphabet.classes.keys())))]] = (
        True
    )
    written = set(map(_script_of, wanted))
    return allowed, [script for script in scripts if script in written] or scripts[:1]


def adds_to(default: Alphabet, alphabet: Alphabet, allowed: Flags | None, *, digits: bool) -> bool:
    """Whether an added alphabet may read letters, or also `digits`, that the default one lacks."""
    if allowed is None:
        return True
    letters = (alphabet.characters[index] for index in np.flatnonzero(allowed[1:]).tolist())
    return any(
        not default.spells(c) and (c.isalpha() or (digits and c.isdecimal())) for c in letters
    )


def _letters(alphabets: Sequence[Alphabet], code: str) -> frozenset[str]:
    """A tag is matched as RFC 4647's lookup does: without case, and shortened until it is known."""
    known = [(name.lower(), own) for each in alphabets for name, own in languages_of(each).items()]
    tag = code.strip().lower().replace("_", "-")
    while tag and tag not in dict(known):
        tag = tag.rpartition("-")[0]
    if not tag:
        raise BadOptionError(
            f"option 'languages': no loaded recogniser reads {code!r}; /info lists those that are"
            " read. Add one with --recognizer or QUADTEXT_RECOGNIZERS, or train your own: see"
            " docs/languages.md"
        )
    return frozenset[str]().union(*(own for name, own in known if name == tag))
