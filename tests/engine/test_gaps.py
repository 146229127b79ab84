"""Short words that the detector has left out of a line, with the shipped recogniser."""

import numpy as np
import pytest
from PIL import ImageFont

from quadtext import geometry
from quadtext.detection.heat import HeatMap
from quadtext.recognition.alphabet import Alphabet
from quadtext.recognition.gaps import with_gaps_read
from quadtext.recognition.transcriber import Transcriber
from quadtext.runtime import scheduler
from quadtext.steps import Plan
from tests.support.pictures import draw


def read_line(reader, line, found, hot=None):
    """The detector has outlined the words numbered in `found`, and those in `hot` are hot."""
    words, font = line.split(), ImageFont.load_default(32)
    start = 320 - font.getlength(line) / 2
    ends = [start + font.getlength(" ".join(words[: i + 1])) for i in range(len(words))]
    boxes = [
        (end - font.getlength(w) - 2, 43, end + 2, 78) for w, end in zip(words, ends, strict=True)
    ]
    quads, values = geometry.corners(np.float32(boxes)), np.zeros((30, 160), np.float32)
    geometry.fill(values, geometry.grown(quads[hot or slice(None)], 0.15) / 4, 1)
    transcriber = Transcriber(
        Alphabet(reader.model.manifest.alphabet), reader.model.manifest.thresholds
    )

    def steps():
        readings = yield from transcriber.read(list(quads[list(found)]))
        scored = list(zip(readings, found.values(), strict=True))
        return (yield from with_gaps_read(scored, HeatMap(values, 4), transcriber, 0.8))

    page = np.asarray(draw((640, 120), {line: (320, 60)}, 32))
    read = scheduler.run(reader.backend, Plan(page, steps()))
    return " ".join(r.text for r, _ in sorted(read, key=lambda pair: pair[0].quad[0, 0]))


@pytest.mark.parametrize(
    ("line", "found"),
    [
        ("then I said", {0: 0.9, 2: 0.9}),
        ("such a day", {0: 0.9, 2: 0.9}),
        ("such a day", {0: 0.9, 1: 0.4, 2: 0.9}),
        ("I went home", {1: 0.9, 2: 0.9}),
        ("gate number 7", {0: 0.9, 1: 0.9}),
    ],
)
def test_a_short_word_in_a_line_or_at_its_end_is_read_once(reader, line, found):
    assert read_line(reader, line, found) == line


def test_no_piece_of_a_longer_word_and_nothing_cold_is_added(reader):
    assert read_line(reader, "market garden", {0: 0.9}) == "market"
    assert read_line(reader, "platform 7", {0: 0.9}, hot=[0]) == "platform"


def test_prose_keeps_its_short_words_and_its_stops(reader):
    lines = [
        "Today we found a small shop, and",
        "bought a map of the old town.",
        "It was a gift.",
    ]
    page = draw((900, 300), [(line, (450, 90 + 48 * i)) for i, line in enumerate(lines)], 30)
    assert reader.read(np.asarray(page)).text.splitlines() == lines
