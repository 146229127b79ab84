"""Images with words at known places."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps

SIGN_WORDS = {"HOTEL": (200, 90), "Market": (420, 250)}


def draw(size, words, height=40, ink="black", paper="white", mode="RGB"):
    """`words` maps each text to its centre, or lists such pairs."""
    image = Image.new(mode, size, paper)
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(height)
    for text, centre in words.items() if isinstance(words, dict) else words:
        pen.text(centre, text, ink, font, anchor="mm")
    return image


def in_dejavu(lines, height=32, name="DejaVuSans.ttf"):
    """Lines in a font that has more than ASCII, as an array."""
    try:
        font = ImageFont.truetype(name, height)
    except OSError:
        pytest.skip("needs the DejaVu fonts")
    size = round(max(map(font.getlength, lines))) + 4 * height, height * (2 * len(lines) + 2)
    image = Image.new("RGB", size, "white")
    for number, line in enumerate(lines):
        ImageDraw.Draw(image).text((2 * height, height * (1 + 2 * number)), line, "black", font)
    return np.asarray(image)


def sign(**style):
    return draw((640, 360), SIGN_WORDS, **style)


def dense_page(columns, rows, height=16):
    """The page, and the centres of its words."""
    texts = ["north", "river", "table", "house", "seven", "green"]
    centres = [(40 + 62 * c, 20 + 25 * r) for r in range(rows) for c in range(columns)]
    words = [(texts[i * 5 % 6], centre) for i, centre in enumerate(centres)]
    return draw((62 * columns + 20, 25 * rows + 20), words, height), np.array(centres)


def saved(image, kind="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def assert_reads(words, expected=SIGN_WORDS):
    assert [word.text for word in words] == list(expected)
    for word, centre in zip(words, expected.values(), strict=True):
        assert np.hypot(*(np.mean(word.quad, 0) - centre)) < 12


def assert_alike(first, second, pixels=0.5, score=0.01):
    assert [word.text for word in first.words] == [word.text for word in second.words]
    for a, b in zip(first.words, second.words, strict=True):
        np.testing.assert_allclose(a.quad, b.quad, atol=pixels)
        assert abs(a.score - b.score) <= score


def labelled_set(folder, count, size=(320, 192), height=32):
    """An ICDAR folder of plain signs, with a word on each."""
    for name in ("images", "labels"):
        (folder / name).mkdir(parents=True)
    for number in range(count):
        text = ["HOTEL", "NORTH", "MARKET"][number % 3]
        image = draw(size, {text: (size[0] / 2, size[1] * (0.35 + 0.15 * (number % 3)))}, height)
        left, top, right, bottom = np.add(ImageOps.invert(image).getbbox(), [-3, -3, 3, 3])
        image.save(folder / f"images/{number}.png")
        corners = f"{left},{top},{right},{top},{right},{bottom},{left},{bottom}"
        (folder / f"labels/gt_{number}.txt").write_text(f"{corners},{text}\n")
    return folder
