"""From a reading to its words: the spelling model settles doubtful letters, and spaces part it."""

from dataclasses import replace
from itertools import pairwise

from quadtext.recognition import beam, ctc
from quadtext.recognition.alphabet import Alphabet
from quadtext.recognition.cases import cases_of
from quadtext.recognition.language_model import LanguageModel
from quadtext.recognition.transcriber import Reading, split

# A reading this likely stands however it is spelt, so that clear names and codes are never changed.
_SURE = 0.95
# Under this, the search is slow and next to never right.
_HOPELESS = 0.002
# A text may be a code and no word. These are its weight, and that of each of its characters.
_CODE, _CODE_CHARACTER = 0.08, 0.6


class Speller:
    def __init__(self, alphabet: Alphabet, spelling: LanguageModel | None) -> None:
        self._alphabet, self._spelling = alphabet, spelling
        self._cases = cases_of(alphabet.characters)

    def words(self, reading: Reading) -> list[Reading]:
        """None if the reading is empty, and several if the detector's quad held several."""
        words = [self._respelt(reading)]
        if " " in words[0].text:
            words = [self._respelt(part) for part in split(words[0])]
        return [word for word in words if word.text]

    def _respelt(self, reading: Reading) -> Reading:
        if self._spelling is None or not _HOPELESS < reading.chance < _SURE:
            return reading
        probs = self._cases.parted(reading.probs)
        folded = self._cases.folded(probs)
        guesses = {g.text: g for g in beam.search(folded, self._alphabet, self._spelling)}
        weights = {text: guess.weight for text, guess in guesses.items()}
        # As a code, any text is as likely as another, and the recogniser's own reading is the best.
        as_code = _CODE * _CODE_CHARACTER ** len(reading.text)
        plain = self._cases.lowered(reading.text)
        total = sum(weights.values()) + as_code
        weights[plain] = weights.get(plain, 0) + as_code * reading.chance
        best, weight = max(weights.items(), key=lambda pair: pair[1])
        if best not in guesses:
            return replace(reading, chance=weight / total)
        frames = guesses[best].frames
        text = self._cases.restored(best, frames, probs)
        spans = zip(self._alphabet.encode(best), pairwise([*frames, len(probs)]), strict=True)
        peaks = [max(folded[start:end, label].tolist()) for label, (start, end) in spans]
        path = ctc.Path(self._alphabet.encode(text), list(frames), peaks)
        return replace(reading, probs=probs, path=path, text=text, chance=weight / total)
