"""The character language model, the beam search, and what they do to a reading."""

import itertools
import string

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quadtext.recognition import beam, ctc, language_model
from quadtext.recognition.alphabet import Alphabet
from quadtext.recognition.language_model import LanguageModel, Trie
from quadtext.training.language_model import count_ngrams
from tests.support import frames as support
from tests.support.frames import ALPHABET

WORDS = {
    "garden": 900,
    "hotel": 900,
    "lloyd": 300,
    "main": 500,
    "street": 500,
    "iphone": 90,
    "00": 9,
}
TRIE = count_ngrams(WORDS)
MODEL = LanguageModel(TRIE)


def weight(model, text):
    state, product = model.start, 1.0
    for symbol in text:
        factor, state = model.step(state, symbol)
        product *= factor
    return product


def words_of(*choices, model=MODEL):
    return support.words_of(*choices, model=model)


@given(st.text("gardenhotl0", max_size=9))
def test_the_next_symbols_probabilities_add_up_to_one(start):
    def chance(symbol):
        factor = weight(MODEL, start + symbol) / weight(MODEL, start) - language_model._LEAST
        factor /= 1 if symbol == " " else language_model._BONUS
        return factor ** (1 / language_model._WEIGHT) * (10 if symbol == "0" else 1)

    assert sum(map(chance, set(" ".join(WORDS)))) == pytest.approx(1, abs=0.1)


@given(st.text() | st.just("İZMİR"))
def test_each_character_is_one_symbol_whatever_stands_beside_it(text):
    assert list(language_model.symbols(text)) == [
        language_model.symbols(character) for character in text
    ]


def test_a_saved_model_gives_the_same_weights(tmp_path):
    TRIE.save(tmp_path / "model.npz", "credit")
    loaded = LanguageModel(Trie.load(tmp_path / "model.npz"))
    assert weight(loaded, "hotel ") == weight(MODEL, "hotel ") > 100 * weight(MODEL, "hotle ")


@given(st.integers(0, 1000))
def test_a_wide_beam_weighs_every_text_as_eq_7_times_its_spelling(seed):
    alphabet = Alphabet("at")
    probs = 0.1 + 0.7 * np.random.default_rng(seed).dirichlet(np.ones(3), 3)
    texts = ["".join(t) for n in range(4) for t in itertools.product("at", repeat=n)]
    chances = ctc.probabilities([probs] * len(texts), [alphabet.encode(t) for t in texts])
    expected = {t: p * weight(MODEL, t + " ") for t, p in zip(texts, chances, strict=True) if p}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(beam, "_WIDTH", 99)
        patch.setattr(beam, "_BEHIND", 0)
        guesses = beam.search(probs, alphabet, MODEL)
    assert {guess.text: guess.weight for guess in guesses if guess.weight} == pytest.approx(
        expected
    )


def test_a_doubtful_letter_follows_the_spelling_and_keeps_its_own_score():
    crop = "G", {"o": 0.7, "a": 0.3}, *"rden"
    [word], [plain] = words_of(*crop), words_of(*crop, model=None)
    assert (word.text, plain.text) == ("Garden", "Gorden")
    assert word.peaks == pytest.approx([1, 0.3, 1, 1, 1, 1])
    assert word.recognition > plain.recognition == pytest.approx(0.7)


def test_a_clear_reading_stands_however_it_is_spelt():
    assert words_of("G", {"o": 0.97, "a": 0.03}, *"rden")[0].text == "Gorden"


def test_a_clear_character_stays_when_another_is_in_doubt():
    crop = *"garden", {"-": 0.9, " ": 0.1}, *"hotel", {"-": 0.99}, "m", {"a": 0.8, "o": 0.2}, *"in"
    assert [word.text for word in words_of(*crop)] == ["garden-hotel-main"]


@pytest.mark.parametrize("mark", ".,:;!?")
def test_a_mark_after_a_word_is_kept_or_dropped_by_what_is_seen(mark):
    model = LanguageModel(count_ngrams(WORDS | {"etc" + mark: 30}))
    assert words_of(*"hotel", {mark: 0.7}, model=model)[0].text == "hotel" + mark
    assert words_of(*"hotel", {mark: 0.1}, model=model)[0].text == "hotel"


def test_a_space_of_several_frames_costs_the_words_beside_it_nothing():
    words = words_of(*"MAIN", " ", " ", "I", " ", " ", *"ST", model=None)
    assert [(w.text, w.recognition) for w in words] == [
        (t, pytest.approx(1)) for t in ("MAIN", "I", "ST")
    ]


def test_a_long_code_keeps_its_text_and_its_probability():
    [word] = words_of(*"XQ7ZK9WV", {"J": 0.8, "T": 0.2}, *"B4FQ")
    assert (word.text, word.recognition) == ("XQ7ZK9WVJB4FQ", pytest.approx(0.8, abs=0.02))


@pytest.mark.parametrize(
    ("crop", "text"),
    [
        (["H", {"o": 0.6, "O": 0.4}, *"TEL"], "HOTEL"),
        (["h", {"o": 0.4, "O": 0.6}, *"tel"], "hotel"),
        (["i", "P", "h", {"o": 0.6, "a": 0.4}, *"ne"], "iPhone"),
        (["L", "l", {"o": 0.6, "a": 0.4}, *"yd"], "Lloyd"),
    ],
)
def test_case_is_made_regular_only_where_it_is_in_doubt(crop, text):
    assert [word.text for word in words_of(*crop)] == [text]


def test_a_faint_space_between_two_words_parts_their_quad():
    first, second = words_of(*"MAIN", {" ": 0.3}, *"STRE", {}, "E")
    assert (first.text, second.text) == ("MAIN", "STREE")
    assert (first.quad[0, 0], second.quad[1, 0]) == (0, 110)
    assert 38 < first.quad[1, 0] <= second.quad[0, 0] < 52


@pytest.mark.parametrize(
    ("crop", "text"),
    [
        ([{"-": 0.6}, *"318.53"], "-318.53"),
        (["6", {".": 0.55, ",": 0.45}, *"213"], "6.213"),
        (["2", "3", {".": 0.55, " ": 0.45}, *"32"], "23.32"),
        ([{"$": 0.55, "S": 0.45}, *"89"], "$89"),
        ([*"hotel", ":", {"-": 0.55}, "5"], "hotel:-5"),
        (["h", {"0": 0.8, "o": 0.2}, *"tel"], "h0tel"),
        (["h", {"0": 0.55, "o": 0.45}, *"tel"], "hotel"),
    ],
)
def test_only_a_lone_doubtful_digit_among_letters_yields_to_the_spelling(crop, text):
    assert [word.text for word in words_of(*crop)] == [text]


@given(
    st.from_regex(r"[A-Za-z:]{0,6}[-+]?[$€]?[0-9]{1,3}([.,][0-9]{2,3})?%?", fullmatch=True),
    st.integers(0, 99),
)
def test_the_spelling_never_changes_a_number(reader, text, seed):
    rng, crop = np.random.default_rng(seed), []
    for character in text:
        rival, doubt = rng.choice(list("0OoIl1S5.,- ")), rng.uniform(0, 0.2)
        crop += [{rival: doubt / 2, character: 1 - doubt}, {rival: rng.uniform(0, 0.3)}]
    number = text.lstrip(string.ascii_letters + ":")
    read = " ".join(word.text for word in words_of(*crop, model=reader.model.spelling))
    assert read.endswith(number)
    assert not set(read.removesuffix(number)) & set(string.digits)


@given(st.integers(0, 1000), st.sampled_from([0.005, 0.05, 5]))
def test_any_frames_give_words_with_scores_and_no_spaces(seed, evenness):
    rows = np.random.default_rng(seed).dirichlet(np.full(len(ALPHABET), evenness), 8)
    for word in words_of(
        *(dict(zip(ALPHABET.characters, 0.999 * row[1:], strict=True)) for row in rows)
    ):
        assert word.text.split() == [word.text]
        assert len(word.peaks) == len(word.text)
        assert 0 <= word.recognition <= 1


def test_a_number_is_doubted_for_its_sign_and_hardly_for_letters_like_its_digits():
    [alike] = words_of("6", {"0": 0.6, "O": 0.4}, {"5": 0.6, "S": 0.4}, "2")
    [signed] = words_of({"-": 0.4}, *"605")
    assert (alike.text, alike.recognition > 0.85) == ("6052", True)
    assert (signed.text, signed.recognition) == ("605", pytest.approx(0.6))
