"""Whether scores mean what they say, and the map from Eq. 8 that makes them do so."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.optimize import isotonic_regression

from quadtext.datasets.labels import Photo
from quadtext.evaluation import icdar2015, pages
from quadtext.schema import Word

type Verdict = tuple[float, bool]
"""A word's score, and whether it is right."""

_KNOTS = np.linspace(0, 1, 21)
# Each knot is pulled towards the linear map as if by so many words,
_PULL = 3
# and the result keeps this share of that map, so that it rises everywhere.
_LINEAR_SHARE = 0.03


def photo_verdicts(results: Sequence[tuple[Photo, list[Word]]]) -> list[Verdict]:
    """A word is right if it has a label's place and text. Don't-care regions are left out."""
    verdicts = []
    for photo, words in results:
        pairs, counted = icdar2015.match(photo.labels, [np.array(word.quad) for word in words])
        right = {
            found
            for label, found in pairs.items()
            if icdar2015.reads_as(photo.labels[label].text, words[found].text or "")
        }
        verdicts += [(words[index].score, index in right) for index in counted]
    return verdicts


def page_verdicts(results: Sequence[tuple[str, list[Word]]]) -> list[Verdict]:
    """A word is right if the page's text has it, and better words have not used it up."""
    caseless, verdicts = pages.is_caseless(truth for truth, _ in results), []
    for truth, words in results:
        unused = Counter(map(pages.bare, pages.tokens(truth, caseless=caseless)))
        for word in sorted(words, key=lambda word: -word.score):
            text = pages.bare("".join(pages.tokens(word.text or "", caseless=caseless)))
            if any(map(str.isalnum, text)):
                verdicts.append((word.score, unused[text] > 0))
                unused[text] -= 1
    return verdicts


def by_tenth(verdicts: Sequence[Verdict]) -> list[dict[str, float]]:
    """For each tenth of the score with words: their count, mean score and share that is right."""
    scores, right = np.array(verdicts, float).reshape(-1, 2).T
    tenths = np.minimum(10 * scores, 9).astype(int)
    return [
        {
            "words": int(own.sum()),
            "score": round(float(scores[own].mean()), 3),
            "right": round(float(right[own].mean()), 3),
        }
        for own in (tenths == tenth for tenth in np.unique(tenths))
    ]


def fit_score_map(verdicts: Sequence[Verdict]) -> tuple[float, ...]:
    """Isotonic regression of being right on the linear score."""
    scores, right = np.array(verdicts, float).reshape(-1, 2).T
    nearness = (1 - np.abs(scores - _KNOTS[:, None]) / _KNOTS[1]).clip(0)
    weights, hits = _PULL + nearness.sum(1), _PULL * _KNOTS + nearness @ right
    fitted = isotonic_regression(hits / weights, weights=weights).x
    return tuple((fitted + _LINEAR_SHARE * (_KNOTS - fitted)).round(4).tolist())
