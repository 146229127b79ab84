"""Counting the character language model from word lists, training labels and made-up codes."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import islice

import numpy as np
from wordfreq import get_frequency_dict

from quadtext.arrays import Floats
from quadtext.recognition.alphabet import Alphabet
from quadtext.recognition.language_model import BOUNDARY, Trie, symbols
from quadtext.training.synthetic.prose import Prose, capitals
from quadtext.training.synthetic.texts import Texts

CREDIT = "Counted in part from Robyn Speer's wordfreq, whose data is CC BY-SA 4.0."
_ORDER = 7
# Each language's share of the text, where English has 0.55, and its words for each unit of share.
_SHARES = {"ru": 0.05, "el": 0.03, "uk": 0.025, "bg": 0.02, "vi": 0.015}
_SHARES |= dict.fromkeys(("de", "fr", "es", "it", "pt", "pl", "tr", "cs", "ro", "hu", "lt"), 0.015)
_SHARE_OF_OTHERS, _WORDS_A_SHARE = 0.006, 300_000
# The words are weighted as if they were a text of this many.
_TEXT_LENGTH = 1_500_000
# Each kind of symbol seen after a context gives the shorter context this much weight.
_NOVELTY = 3
# N-grams of less weight than this are left to their shorter forms.
_LEAST = 0.8


def weighted_words(
    alphabet: Alphabet, prose: Prose, word_labels: Iterable[str], line_labels: Iterable[str]
) -> dict[str, float]:
    """Signs use rare words more than prose does, so frequencies are flattened by a power."""
    weights: defaultdict[str, float] = defaultdict(float)
    known = set(symbols("".join(alphabet.classes)))

    def add(counts: Iterable[tuple[str, float]], power: float, share: float) -> None:
        kept = [(symbols(w), n**power) for w, n in counts if known.issuperset(symbols(w))]
        total = sum(weight for _, weight in kept)
        for word, weight in kept:
            weights[word] += _TEXT_LENGTH * share * weight / total

    add(islice(get_frequency_dict("en").items(), 150_000), 0.6, 0.55)
    for language in prose.languages:
        share = _SHARES.get(language, _SHARE_OF_OTHERS)
        ranked = [(word, 1 / rank) for rank, word in enumerate(prose.words(language), 1)]
        ranked = ranked[: round(share * _WORDS_A_SHARE)]
        add(ranked, 0.6, share)
        if language in ("el", "tr", "az"):  # Their capitals do not fold back to the same letters.
            add(((capitals(word, language), n) for word, n in ranked), 0.6, share / 2)
    for labels, share in ((word_labels, 0.25), (line_labels, 0.06)):
        add(Counter(word for text in labels for word in symbols(text).split()).items(), 0.8, share)
    rng, texts = random.Random(0), Texts(alphabet)
    made_up = Counter(symbols(texts.pick(rng, str.lower)) for _ in range(60_000))
    add(((w, n) for w, n in made_up.items() if not w.isalpha()), 1, 0.1)
    return weights


def count_ngrams(words: Mapping[str, float]) -> Trie:
    """Witten-Bell interpolation of each n-gram with its shorter form."""
    counts = _counts(words)
    totals: defaultdict[str, float] = defaultdict(float)
    for gram, count in counts.items():
        totals[gram[:-1]] += count + _NOVELTY * min(count, 1)
    kept, spare = {"": 0}, dict(totals)
    for gram in sorted(counts, key=lambda gram: (len(gram), gram)):
        if len(gram) < 3 or (counts[gram] >= _LEAST and gram[1:] in kept and gram[:-1] in kept):
            kept[gram] = len(kept)
            spare[gram[:-1]] -= counts[gram]
    probabilities, children = {"": 1 / sum(len(gram) == 1 for gram in kept)}, Counter[str]()
    for gram in islice(kept, 1, None):
        context = gram[:-1]
        probabilities[gram] = (counts[gram] + spare[context] * probabilities[gram[1:]]) / totals[
            context
        ]
        children[context] += 1
    # One symbol stands for all ten digits.
    logs = [math.log(probabilities[gram] / (10 if gram.endswith("0") else 1)) for gram in kept]
    return Trie(
        np.array([ord(gram[-1:] or "\0") for gram in kept], np.int32),
        np.array([children[gram] for gram in kept], np.int32),
        np.array([kept[gram[1:]] for gram in kept], np.int32),
        _coarse(logs),
        _coarse([math.log(spare[g] / totals[g]) if g in totals else 0 for g in kept]),
    )


def _counts(words: Mapping[str, float]) -> dict[str, float]:
    """As in Kneser-Ney, a shorter form counts by how many contexts use it, more than how often."""
    levels: list[defaultdict[str, float]] = [defaultdict(float) for _ in range(_ORDER + 1)]
    for word, weight in words.items():
        text = BOUNDARY + word + BOUNDARY
        for end in range(2, len(text) + 1):
            levels[min(end, _ORDER)][text[max(end - _ORDER, 0) : end]] += weight
    for length in range(_ORDER, 1, -1):
        for gram, weight in levels[length].items():
            levels[length - 1][gram[1:]] += min(weight, weight**0.5)
    return {gram: weight for level in levels for gram, weight in level.items()}


def _coarse(logs: list[float]) -> Floats:
    """Steps of a sixteenth change no reading, and compress well."""
    return np.asarray(np.round(np.array(logs) * 16) / 16, np.float16)
