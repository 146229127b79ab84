"""Which script a word is written in. Look-alike letters share a class, so the frames do not say."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache, reduce
from operator import and_

import numpy as np

from quadtext.recognition import ctc
from quadtext.recognition.alphabet import Alphabet, alphabet_of, script_of
from quadtext.recognition.language_model import LanguageModel, code_weight
from quadtext.recognition.languages import Script
from quadtext.recognition.spans import Span, scored
from quadtext.recognition.transcriber import Reading, restricted

Evidence = Counter[Script]
"""For each script, the clearly read letters that only it has."""

# A script's prior weight before anything is read, and what the whole of a page's evidence adds.
_BASE = {"LATIN": 1.0, "CYRILLIC": 0.004, "GREEK": 0.002}
_PAGE_WEIGHT = 4
# Codes are mostly Latin in any country.
_CODE_FACTOR = 0.05
# So are unknown words with an S or a J, which only Macedonian and Serbian have in Cyrillic.
_RARE_HOMOGLYPHS = frozenset("\u0405\u0455\u0408\u0458")
_LISTED_FACTOR = 1000
_CLEAR = 0.9
# A word that is read with a lower probability is not tried in scripts this much rarer than its own.
_LEGIBLE, _RARE = 0.5, 0.05
# The probability of other scripts' letters, over a word's frames, that is not worth taking out.
_NEGLIGIBLE = 0.08
# A word may mix scripts, as "10kΩ" and "IP-адрес" do, if no one script explains this share of it.
_EXPLAINED = 0.003


class Scripts:
    """`views` has the alphabet once for each script, with the shared classes named in it."""

    def __init__(self, alphabet: Alphabet) -> None:
        self.views: dict[Script, Alphabet] = {"LATIN": alphabet}
        for script, letters in alphabet.homoglyphs.items():
            self.views[script] = alphabet_of(alphabet.characters.translate(str.maketrans(letters)))
        # Signs belong to every script, and so do the letters of one that has no view.
        self._masks = {
            script: np.array(
                [
                    True,
                    *(s == script or s not in self.views for s in map(script_of, view.characters)),
                ]
            )
            for script, view in self.views.items()
        }
        self._owners = [
            frozenset(script for script, mask in self._masks.items() if mask[label])
            for label in range(len(alphabet))
        ]
        self._sole = [min(each) if len(each) == 1 else None for each in self._owners]

    def evidence(self, reading: Reading) -> Evidence:
        path = reading.path
        clear = (
            label for label, peak in zip(path.labels, path.peaks, strict=True) if peak > _CLEAR
        )
        return Counter(filter(None, map(self._sole.__getitem__, clear)))

    def priors(
        self, line: Evidence, page: Evidence, allowed: Iterable[Script]
    ) -> dict[Script, float]:
        # One stray letter is more often a misreading than a script.
        total = page.total() + 4
        return {
            script: _BASE[script]
            + (line[script] + _PAGE_WEIGHT * page[script] / total) * (page[script] > 1)
            for script in allowed
        }

    def resolved(
        self,
        span: Span,
        priors: dict[Script, float],
        model: LanguageModel | None,
        is_listed: Callable[[str], bool],
    ) -> Span:
        """The span in the one script that suits its frames, its spelling and the text around it."""
        if len(self.views) == 1 or not any(map(str.isalpha, span.text)):
            return span
        fitting = self._common(span.path.labels).intersection(priors)
        likeliest = max(priors, key=priors.__getitem__)
        tried = list(priors)
        if likeliest in fitting and span.probability < _LEGIBLE:
            tried = [script for script in priors if priors[script] > _RARE * priors[likeliest]]
        elif fitting and (span.probability > _CLEAR or likeliest in fitting):
            tried = [script for script in priors if script in fitting]
        options = [self._confined(span, script, fits=script in fitting) for script in tried]

        def weight(script: Script, option: Span) -> float:
            text = option.text
            rarity = _CODE_FACTOR if _RARE_HOMOGLYPHS.intersection(text) else 1
            spelling = (model.weight(text) if model else 0) + rarity * code_weight(len(text))
            code = _CODE_FACTOR if script != "LATIN" and any(map(str.isdigit, text)) else 1
            listed = _LISTED_FACTOR if is_listed(text) else 1
            return option.probability * spelling * priors[script] * code * listed * bool(text)

        if (
            not fitting
            and max(each.probability for each in options) < _EXPLAINED * span.probability
        ):
            return span
        return (
            options[0]
            if len(tried) == 1
            else max(zip(tried, options, strict=True), key=lambda pair: weight(*pair))[1]
        )

    def written(self, span: Span) -> str:
        """The span's text. In one of mixed scripts, each run of letters is in its own."""
        text, labels = span.text, span.path.labels
        if text.isascii() or len(self.views) == 1 or self._common(labels):
            return text

        def run(match: re.Match[str]) -> str:
            own = labels[match.start() : match.end()]
            counts = Counter(script for label in own for script in self._owners[label])
            return self.views[max(self.views, key=counts.__getitem__)].decode(own)

        return re.sub(r"[^\W\d_]+", run, text)

    def _common(self, labels: Sequence[int]) -> frozenset[Script]:
        return reduce(and_, map(self._owners.__getitem__, labels))

    def _confined(self, span: Span, script: Script, *, fits: bool) -> Span:
        """The span without other scripts' letters. `fits` says that its text has none."""
        frames, view = span.posteriors, self.views[script]
        if fits and frames.values[~self._masks[script][frames.classes]].sum() < _NEGLIGIBLE:
            return span if view is span.alphabet else replace(span, alphabet=view)
        probs = restricted(span.posteriors.dense(), self._masks[script], 0.3)
        # A letter of another script is replaced by the likeliest of this one, and never dropped.
        letters = probs.copy()
        letters[:, 1:] *= (1 - probs[:, :1]) / (probs[:, 1:].sum(1, keepdims=True) + 1e-9)
        path = ctc.best_path(np.where(probs.sum(1, keepdims=True) < 0.5, letters, probs))
        peaks = [
            min(peak, float(probs[f : f + 2, label].max()))
            for label, f, peak in zip(path.labels, path.frames, path.peaks, strict=True)
        ]
        path = replace(path, peaks=peaks)
        return scored(
            [replace(span, alphabet=view, posteriors=ctc.Posteriors.of(probs), path=path)]
        )[0]


scripts_of = lru_cache(maxsize=16)(Scripts)
