import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from quadtext import geometry
from quadtext.recognition import ctc, pieces
from quadtext.recognition.choices import narrowed
from quadtext.recognition.fusion import ScoreMaps, fuse
from tests.support.frames import ALPHABET, decoded, frames, reading, words_of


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


@given(st.floats(0, 1), st.floats(0, 1))
def test_a_score_map_is_followed_between_its_knots(detection, recognition):
    expected = np.interp(fuse(detection, recognition), [0, 0.5, 1], [0, 0.2, 0.9])
    assert fuse(detection, recognition, (0, 0.2, 0.9)) == pytest.approx(expected)


@given(st.integers(0, 99))
def test_sparse_frames_give_back_what_counts_of_the_dense_ones(seed):
    probs = np.random.default_rng(seed).dirichlet(np.full(40, 0.05), 9).astype(np.float32)
    np.testing.assert_allclose(
        ctc.Posteriors.of(probs).cut(2, 7).dense(), probs[2:7], atol=ctc.NEGLIGIBLE
    )


@given(st.text("0011ab .", min_size=70, max_size=400), st.integers(0, 99))
def test_pieces_join_without_losing_or_repeating_a_character(text, seed):
    """Characters are half a height apart, and each piece places them up to a frame off."""
    rng, bounds, probs = np.random.default_rng(seed), pieces.piece_bounds(len(text) / 2), []
    for start, end in bounds:
        count, shift = round(5 * len(text) * (end - start)), rng.integers(-1, 1)
        choices = [{}] * count
        for index, character in enumerate(text):
            frame = int(((index + 0.5) / len(text) - start) / (end - start) * count + 1) - 1 + shift
            if 0 <= frame < count:
                choices[frame] = character
        probs.append(frames(*choices))
    joined, places = pieces.joined(probs, bounds)
    assert len(bounds) > 1
    assert len(places) == len(joined)
    assert ALPHABET.decode(ctc.best_path(joined).labels) == text


def test_a_word_keeps_its_detection_which_stretches_to_its_sign():
    first, dash, second = words_of(*"-$89 - NOW", boxes=[(20, 42, 0.8), (68, 100, 0.7)])
    assert [word.text for word in (first, dash, second)] == ["-$89", "-", "NOW"]
    assert (first.detection, second.detection) == pytest.approx((0.8, 0.7))
    assert 0 <= first.quad[0, 0] < 5
    np.testing.assert_allclose(second.quad, geometry.rectangle(68, 0, 100, 20), atol=1e-3)
    assert first.quad[1, 0] == pytest.approx(42)
    assert 42 < dash.quad[0, 0] < 55 < dash.quad[1, 0] < 68


def test_the_fragments_of_one_word_become_one_quad():
    [word] = words_of(*"abcdefghij", boxes=[(0, 48, 0.6), (45, 100, 0.7)])
    np.testing.assert_allclose(word.quad, geometry.rectangle(0, 0, 100, 20), atol=1e-3)


def test_a_doubtful_space_in_an_amount_lowers_both_parts():
    words = words_of(*"23", {" ": 0.55, ".": 0.45}, *"32")
    assert [(w.text, w.recognition < 0.6) for w in words] == [("23", True), ("32", True)]


@pytest.mark.parametrize(
    ("crop", "text"),
    [
        ([{"\u2013": 0.9, "-": 0.1}, *"5.0"], "-5.0"),
        (["1", {"\u2013": 0.9, "-": 0.1}, "5"], "1\u20135"),
        ([*"it", {"\u2019": 0.6, "'": 0.4}, "s"], "it's"),
    ],
)
def test_doubt_between_the_forms_of_a_mark_costs_nothing_and_a_minus_is_ascii(crop, text):
    [word] = words_of(*crop)
    assert (word.text, word.recognition) == (text, pytest.approx(1, abs=1e-3))


def test_a_character_that_the_allowlist_forbids_is_never_a_confident_other():
    allowed, _ = narrowed(ALPHABET, "0123456789", None)
    [(zero, _)] = decoded(reading("2", {"O": 0.7, "0": 0.3}, allowed=allowed))
    [(other, _)] = decoded(reading("2", {"K": 0.999, "4": 0.0009}, allowed=allowed))
    assert (zero.text, zero.recognition) == ("20", pytest.approx(1, abs=0.03))
    assert other.recognition < 0.1


def test_a_page_moves_from_the_photos_score_map_to_the_documents_as_its_text_grows():
    maps = ScoreMaps((0, 0.25, 1), (0, 0.75, 1))
    middles = [maps.for_page(characters)[1] for characters in (0, 100, 200, 300, 5000)]
    assert middles == [0.25, 0.25, 0.5, 0.75, 0.75]
    assert ScoreMaps((0, 0.25, 1)).for_page(5000) == (0, 0.25, 1)
