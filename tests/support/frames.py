"""A recogniser's output, made to order."""

import numpy as np

from quadtext import geometry
from quadtext.detection.nms import Detections
from quadtext.recognition.alphabet import Alphabet
from quadtext.recognition.decoder import Decoder
from quadtext.recognition.requests import RecognizerOutput
from quadtext.recognition.scripts import scripts_of
from quadtext.recognition.text_lines import TextLine
from quadtext.recognition.transcriber import Transcriber

ALPHABET = Alphabet()


def frames(*choices):
    """Each frame maps characters to probabilities; the blank has the rest."""
    probs = np.zeros((len(choices), len(ALPHABET)), np.float32)
    for row, choice in zip(probs, choices, strict=True):
        choice = {choice: 1} if isinstance(choice, str) else choice
        row[ALPHABET.encode("".join(choice))] = list(choice.values())
        row[0] = 1 - row.sum()
    return probs


def spaced(text):
    """Clear frames for a text, with a blank after each character."""
    return [frame for character in text for frame in (character, {})]


def finished(steps, answer=lambda need: None):
    """What a generator of steps returns."""
    try:
        need = next(steps)
        while True:
            need = steps.send(answer(need))
    except StopIteration as stop:
        return stop.value


def reading(*choices, boxes=None, top=0, allowed=None):
    """A line 20 pixels high with 10 to a frame. `boxes` are detections: left, right, score."""
    probs = frames(*choices)
    quad = geometry.rectangle(0, top, 10 * len(probs), top + 20)
    boxes = boxes or [(0, 10 * len(probs), 0.9)]
    quads = np.stack([geometry.rectangle(left, top, right, top + 20) for left, right, _ in boxes])
    line = TextLine(quad, Detections(quads, np.float32([box[2] for box in boxes])), (0, 0))
    output = RecognizerOutput(np.log(probs.clip(1e-12)), -9)
    return finished(Transcriber(ALPHABET, 1, allowed).read([line]), lambda _: [output])[0]


def decoded(*readings, model=None, scripts=None, **options):
    """Each word of the readings, with its span."""
    decoder = Decoder(ALPHABET, scripts or list(scripts_of(ALPHABET).views), model, **options)
    return finished(decoder.words(readings))


def words_of(*choices, model=None, boxes=None):
    return [word for word, _ in decoded(reading(*choices, boxes=boxes), model=model)]
