"""A beam search for the text that suits both a crop's frames and the character language model."""

from dataclasses import dataclass
from functools import lru_cache

from quadtext.arrays import Floats
from quadtext.recognition.alphabet import BLANK, Alphabet
from quadtext.recognition.language_model import BOUNDARY, LanguageModel, symbols

_WIDTH = 8
# A class is tried from this probability in its frame, and a text from this share of the best.
_FAINT, _BEHIND = 0.006, 0.004


@dataclass(frozen=True, slots=True)
class Guess:
    """A text, the frame where each character starts, and Eq. 7 times its weight in that model."""

    text: str
    frames: tuple[int, ...]
    weight: float


@dataclass(slots=True)
class _Prefix:
    """Its weight is kept apart by whether the last frame was a blank or its last character."""

    blank: float
    inked: float
    state: int
    frames: tuple[int, ...]


_Beam = dict[str, _Prefix]
_Choice = tuple[float, str, str]
_symbols = lru_cache(16)(symbols)


def search(probs: Floats, alphabet: Alphabet, model: LanguageModel) -> list[Guess]:
    """The likeliest texts for (T, classes) probabilities."""
    beam = {"": _Prefix(1, 0, model.start, ())}
    rows = zip(probs[:, BLANK].tolist(), _choices(probs, alphabet), strict=True)
    for frame, (blank, choices) in enumerate(rows):
        if choices:
            beam = _best(_grown(beam, frame, blank * (blank > _FAINT), choices, model))
        else:
            for prefix in beam.values():
                prefix.blank, prefix.inked = prefix.blank + prefix.inked, 0
    return [
        Guess(text, p.frames, (p.blank + p.inked) * model.step(p.state, BOUNDARY)[0])
        for text, p in beam.items()
    ]


def _choices(probs: Floats, alphabet: Alphabet) -> list[list[_Choice]]:
    """Each frame's characters that are worth a try, likeliest first, and their symbols."""
    choices: list[list[_Choice]] = [[] for _ in range(len(probs))]
    frames, indices = divmod((probs[:, 1:] > _FAINT).ravel().nonzero()[0], probs.shape[1] - 1)
    values, seen_as = probs[frames, indices + 1].tolist(), _symbols(alphabet.characters)
    found = zip(values, frames.tolist(), indices.tolist(), strict=True)
    for probability, frame, index in sorted(found, reverse=True):
        choices[frame].append((probability, alphabet.characters[index], seen_as[index]))
    return choices


def _grown(
    beam: _Beam, frame: int, blank: float, choices: list[_Choice], model: LanguageModel
) -> _Beam:
    grown = {t: _Prefix((p.blank + p.inked) * blank, 0, p.state, p.frames) for t, p in beam.items()}
    leader = next(iter(beam.values()))
    least = (leader.blank + leader.inked) * _BEHIND
    for text, prefix in beam.items():
        whole, last = prefix.blank + prefix.inked, text[-1:]
        for probability, character, symbol in choices:
            weight = whole * probability
            if weight <= least:
                break
            if last == character:
                grown[text].inked += prefix.inked * probability
                weight = prefix.blank * probability
            likelihood, state = model.step(prefix.state, symbol)
            weight *= likelihood
            longer = grown.get(text + character)
            if longer is None:
                grown[text + character] = _Prefix(0, weight, state, (*prefix.frames, frame))
                continue
            if weight > longer.blank + longer.inked:
                longer.frames = (*prefix.frames, frame)
            longer.inked += weight
    return grown


def _best(beam: _Beam) -> _Beam:
    """Best first."""
    ranked = sorted([(p.blank + p.inked, text) for text, p in beam.items()], reverse=True)
    least = ranked[0][0] * _BEHIND
    return {text: beam[text] for weight, text in ranked[:_WIDTH] if weight >= least}
