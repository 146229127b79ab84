# ruff: noqa: RUF001
"""Look-alike letters, and the `languages` option."""

from unicodedata import is_normalized

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quadtext.errors import BadOptionError
from quadtext.recognition.alphabet import Alphabet, script_of
from quadtext.recognition.choices import languages_of, narrowed
from quadtext.recognition.language_model import LanguageModel
from quadtext.recognition.languages import LANGUAGES
from quadtext.training.language_model import count_ngrams
from tests.support.frames import ALPHABET, decoded, reading, spaced
from tests.support.pictures import in_dejavu

MODEL = LanguageModel(count_ngrams({"ресторан": 50, "на": 900, "ha": 40, "taxi": 90, "hotel": 900}))


def texts(*lines, **options):
    readings = [reading(*spaced(line), top=30 * number) for number, line in enumerate(lines)]
    return " ".join(word.text for word, _ in decoded(*readings, **options))


def test_the_default_alphabet_spells_every_language():
    assert set(languages_of(ALPHABET)) == set(LANGUAGES)
    assert is_normalized("NFC", ALPHABET.characters)


def test_a_latin_alphabet_with_a_few_greek_symbols_shares_no_class():
    assert not Alphabet("ABCabcΩμπ").spells("Α")


@pytest.mark.parametrize(
    "lines",
    [
        ["РЕСТОРАН"],
        ["HA"],
        ["TAXI", "HOTEL"],
        ["ВХОД НА ВЫСТАВКУ"],
        ["ΕΞΟΔΟΣ ΚΑΙ ΕΙΣΟΔΟΣ"],
        ["Закрыто", "Открыто", "ОСА"],
        ["Формат A4", "Welcome home"],
        ["PDF-файл", "10kΩ"],
        pytest.param(
            ["IP-адрес"],
            marks=pytest.mark.xfail(
                strict=True, reason="a hyphen's parts share one script where they can"
            ),
        ),
    ],
)
def test_look_alikes_take_the_script_of_their_word_line_or_page(lines):
    assert texts(*lines, model=MODEL) == " ".join(lines)


@given(st.sampled_from(sorted(LANGUAGES)), st.data())
def test_a_clear_word_never_mixes_scripts_and_keeps_its_classes(code, data):
    word = data.draw(st.text(LANGUAGES[code].letters, min_size=1, max_size=9))
    read = texts(word, model=MODEL)
    assert ALPHABET.encode(read) == ALPHABET.encode(word)
    assert len(set(map(script_of, read))) == 1


def test_a_doubtful_letter_of_another_script_gives_way_to_the_words_own():
    [(word, _)] = decoded(reading(*"HOTE", {"Г": 0.6, "L": 0.4}), model=MODEL)
    assert word.text == "HOTEL"


def test_languages_settle_look_alikes_and_accents():
    _, scripts = narrowed(ALPHABET, None, ["ru-RU"])
    assert texts("HA", scripts=scripts) == "НА"
    allowed, _ = narrowed(ALPHABET, None, ["EN"])
    [(word, _)] = decoded(reading(*"caf", {"é": 0.7, "e": 0.3}, allowed=allowed))
    assert word.text == "cafe"


def test_a_language_that_is_not_read_is_refused_with_the_way_to_add_it(reader):
    with pytest.raises(BadOptionError, match=r"'languages'.*'ja'.*train"):
        reader.read(np.zeros((9, 9, 3), np.uint8), languages="en,ja")


@pytest.mark.parametrize(
    "line",
    [
        "Dzień dobry, proszę wejść",
        "Добро пожаловать домой",
        "Καλώς ήρθατε στην πόλη",
        "Hotel Москва",
    ],
)
def test_drawn_lines_of_europes_scripts_are_read_with_no_option(reader, line):
    assert reader.read(in_dejavu([line])).text == line


def test_another_script_is_unread_and_no_word_is_made_up(reader):
    result = reader.read(in_dejavu(["Welcome", "", "ברוכים הבאים לעיר"]))
    assert result.text == "Welcome"
    assert result.unread
    assert min(y for place in result.unread for _, y in place.quad) > result.words[0].quad[2][1]
