"""Right-to-left words as the glyphs to draw from left to right. Pillow may lack a shaper."""

import unicodedata


def _presentation_forms() -> dict[tuple[str, str], str]:
    """The character that draws each Arabic letter in each of its positions."""
    forms = {}
    for code in (*range(0xFB50, 0xFC00), *range(0xFE80, 0xFEF5)):
        position, *letters = unicodedata.decomposition(chr(code)).split() or [""]
        if len(letters) == 1:
            forms[chr(int(letters[0], 16)), position.strip("<>")] = chr(code)
    return forms


_FORMS = _presentation_forms()


def shaped(word: str) -> str:
    """Arabic letters joined, and they and Hebrew ones reversed. Other words stay as they are."""
    if not any(unicodedata.bidirectional(character) in ("R", "AL") for character in word):
        return word
    glyphs, joined = [], False
    for letter, following in zip(word, word[1:] + " ", strict=True):
        joins = (letter, "initial") in _FORMS and (following, "final") in _FORMS
        position = (("", "initial"), ("final", "medial"))[joined][joins]
        glyphs.append(_FORMS.get((letter, position), letter))
        joined = joins
    return "".join(reversed(glyphs))
