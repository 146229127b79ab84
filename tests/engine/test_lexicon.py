# ruff: noqa: RUF001
import random
from string import ascii_lowercase

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quadtext.errors import BadOptionError, LexiconTooLargeError
from quadtext.recognition.lexicon import Lexicon
from quadtext.recognition.matching import Matcher
from quadtext.thresholds import EXPORTED
from tests.support.frames import ALPHABET, decoded, finished, reading, spaced
from tests.support.pictures import draw

MANY_WORDS = ["".join(random.Random(n).choices(ascii_lowercase, k=6)) for n in range(26**3)]
LARGE = Lexicon("\n".join(MANY_WORDS), ALPHABET, 26**3)


def matched(lexicon, *choices, only=True):
    lexicon = Lexicon(lexicon, ALPHABET, 100_000) if isinstance(lexicon, str) else lexicon
    line = decoded(reading(*choices), is_listed=lexicon.__contains__)
    return finished(Matcher(lexicon, only, EXPORTED).words([line]))


def test_the_lexicon_chooses_by_probability_and_not_by_edit_distance():
    [word] = matched("cut\nCat\n", "c", {"o": 0.5, "u": 0.1, "a": 0.4}, "T")
    assert (word.text, word.recognition) == ("Cat", pytest.approx(0.4))


@pytest.mark.parametrize("text", ["\ufeff Café \r\n\r\n東京\r\n", "Cafe\u0301", "x\rCafé\rCAFÉ"])
def test_a_lexicon_reads_the_same_however_it_was_saved(text):
    assert matched(text, *"CAFÉ")[0].text == "Café"


def test_a_capital_and_its_small_letter_side_by_side_stay_two_letters():
    [word] = matched("loyd\nlloyd", *"Lloyd")
    assert (word.text, word.recognition) == ("lloyd", pytest.approx(1))


@given(st.integers(0, 26**3 - 1), st.integers(0, 5))
def test_a_misread_letter_is_put_right_from_a_large_lexicon(number, place):
    word = MANY_WORDS[number]
    crop = spaced(word)
    crop[2 * place] = {"7": 0.6, word[place]: 0.4}
    assert [each.text for each in matched(LARGE, *crop)] == [word]


@pytest.mark.parametrize("only", [False, True])
@pytest.mark.parametrize(
    ("entries", "read", "text"),
    [
        ("EXIT\nONLY", "exit only!", "EXIT ONLY!"),
        ("Today", '("today.")', '("Today.")'),
        ("Inc\nInc.\nC++", "INC., c++", "Inc., C++"),
        ("5.00", "-5.00", "-5.00"),
        (
            "New York\nNew\nNew York City\nin",
            "NEW YORK, IN NEW YORK CITY",
            "New York, in New York City",
        ),
        ("New  York\nNew\tJersey", "NEW YORK NEW JERSEY", "New York New Jersey"),
        ("Έξοδος\nKapalı", "ΕΞΟΔΟΣ KAPALI", "Έξοδος Kapalı"),
        ("касса", "KACCA", "касса"),
    ],
)
def test_phrases_match_and_marks_at_their_edges_are_kept(entries, read, text, only):
    words = matched(entries, *spaced(read), only=only)
    assert [word.text for word in words] == text.split()
    assert all(word.listed and word.recognition > 0.99 for word in words)
    assert [len(word.peaks) for word in words] == list(map(len, text.split()))


def test_a_doubtful_letter_is_put_right_inside_a_phrase_and_its_marks():
    words = matched("New York", *"(New Y", {"a": 0.6, "o": 0.4}, *"rk)")
    assert [word.text for word in words] == ["(New", "York)"]
    assert not matched("New York", *"New Delhi")


@pytest.mark.parametrize("text", ["", "東京", " \n"])
def test_a_lexicon_without_a_readable_entry_is_refused(text):
    with pytest.raises(BadOptionError, match="lexicon"):
        Lexicon(text, ALPHABET, 10)


@pytest.mark.parametrize(
    ("text", "cause"), [("a\nb\nc\nd", "3 words"), ("a" * 257, "256 characters")]
)
def test_a_lexicon_past_a_limit_is_refused(text, cause):
    with pytest.raises(LexiconTooLargeError, match=cause):
        Lexicon(text, ALPHABET, 3)


@pytest.mark.parametrize(
    ("doubt", "others", "text"), [(0.2, 0, "motel"), (0.0005, 0, "hotel"), (0.2, 90_000, "hotel")]
)
def test_a_short_lexicon_overrules_a_doubtful_reading_and_a_dictionary_does_not(
    doubt, others, text
):
    entries = "\n".join(["motel", *map(str, range(others))])
    [word] = matched(entries, {"h": 1 - doubt, "m": doubt / 10}, *"otel", only=False)
    assert word.text == text


@pytest.mark.parametrize(
    ("line", "mode", "text"),
    [
        ("EXIT ONLY!", "only", "EXIT ONLY!"),
        ("Visit New York", "only", "New York"),
        ("Open today.", "prefer", "Open today."),
    ],
)
def test_a_drawn_line_keeps_its_marks_and_phrases(reader, line, mode, text):
    page, lexicon = (
        np.asarray(draw((640, 200), {line: (320, 100)})),
        ["EXIT", "ONLY", "New York", "today"],
    )
    assert reader.read(page, lexicon=lexicon, lexicon_mode=mode).text == text
