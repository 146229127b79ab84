import math
import random
from string import ascii_lowercase

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from quadtext.errors import LexiconTooLargeError
from quadtext.recognition import ctc
from quadtext.recognition.fusion import fuse
from quadtext.recognition.lexicon import Lexicon
from quadtext.recognition.transcriber import Reading
from quadtext.recognition.words import to_words
from quadtext.schema import Options
from quadtext.thresholds import EXPORTED
from tests.support.frames import ALPHABET, frames

MANY_WORDS = ["".join(random.Random(n).choices(ascii_lowercase, k=6)) for n in range(26**3)]
LARGE = Lexicon("\n".join(MANY_WORDS), ALPHABET, 26**3)


@given(st.lists(st.tuples(st.integers(1, 9), st.lists(st.integers(1, 3), max_size=5)), max_size=4))
def test_eq_7_equals_torchs_ctc(pairs):
    rng = np.random.default_rng(0)
    probs = [rng.dirichlet(np.ones(4), length) for length, _ in pairs]
    chances = ctc.probabilities(probs, [text for _, text in pairs])
    for rows, (length, text), chance in zip(probs, pairs, chances, strict=True):
        arguments = torch.tensor(np.log(rows)), torch.tensor(text).long(), (length,), (len(text),)
        loss = torch.nn.functional.ctc_loss(*arguments, reduction="sum")
        assert chance == pytest.approx(math.exp(-loss))


@given(st.text(ALPHABET.characters, max_size=8), st.integers(1, 3))
def test_a_text_with_blanks_between_its_characters_decodes_to_itself(text, repeats):
    probs = frames({}, *(frame for c in text for frame in [c] * repeats + [{}]))
    assert ALPHABET.decode(ctc.best_path(probs).labels) == text


def test_eq_8_maps_the_papers_thresholds_to_0_17():
    assert [fuse(0, 0), fuse(0.6, 0.005), fuse(1, 1)] == pytest.approx([0, 0.17, 1], abs=3e-3)


def test_the_lexicon_chooses_by_probability_and_not_by_edit_distance():
    probs = frames("c", {"o": 0.5, "u": 0.1, "a": 0.4}, "T")
    [match] = Lexicon("cut\nCat\n", ALPHABET, 10).match([(probs, "coT")])
    assert (match.text, match.probability, match.rival) == pytest.approx(("Cat", 0.4, 0.5))


@pytest.mark.parametrize("text", ["\ufeff Café \r\n\r\n東京\r\n", "Cafe\u0301", "x\rCafé\rCAFÉ"])
def test_a_lexicon_reads_the_same_however_it_was_saved(text):
    assert Lexicon(text, ALPHABET, 10).match([(frames(*"CAFÉ"), "CAFÉ")])[0].text == "Café"


def test_a_capital_and_its_small_letter_side_by_side_stay_two_letters():
    [match] = Lexicon("loyd\nlloyd", ALPHABET, 10).match([(frames(*"Lloyd"), "Lloyd")])
    assert (match.text, match.probability) == ("lloyd", pytest.approx(1))


@given(st.integers(0, 26**3 - 1), st.integers(0, 5))
def test_a_misread_letter_is_put_right_from_a_large_lexicon(number, place):
    word = MANY_WORDS[number]
    crop = [frame for c in word for frame in (c, {})]
    crop[2 * place] = {"7": 0.6, word[place]: 0.4}
    [match] = LARGE.match([(frames(*crop), word[:place] + "7" + word[place + 1 :])])
    assert match.text == word


@pytest.mark.parametrize("text", ["", "東京"])
def test_a_lexicon_without_a_readable_entry_matches_nothing(text):
    assert Lexicon(text, ALPHABET, 10).match([(frames(*"cat"), "cat")]) == [None]


def test_a_lexicon_past_its_limit_is_refused():
    with pytest.raises(LexiconTooLargeError, match="3 words"):
        Lexicon("a\nb\nc\nd", ALPHABET, 3)


@pytest.mark.parametrize(
    ("doubt", "others", "text"), [(0.2, 0, "motel"), (0.0005, 0, "hotel"), (0.2, 90_000, "hotel")]
)
def test_a_short_lexicon_overrules_a_doubtful_reading_and_a_dictionary_does_not(
    doubt, others, text
):
    probs = frames({"h": 1 - doubt, "m": doubt / 10}, *"otel")
    reading = Reading(np.zeros((4, 2)), probs, ctc.best_path(probs), "hotel", 1 - doubt, -9, 0)
    lexicon = Lexicon("\n".join(["motel", *map(str, range(others))]), ALPHABET, 100_000)
    [word] = to_words([(reading, 0.9)], Options(), lexicon, EXPORTED)
    assert word.text == text
