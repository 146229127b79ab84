"""Uploads for load tests, each with the reply that it should get."""

import io
import random
from dataclasses import dataclass

from PIL import Image, ImageDraw, ImageFont

_WORDS = ["HOTEL", "MARKET", "STATION", "GARDEN", "NORTH", "BRIDGE", "CENTRE", "STREET"]
# Width and height, and how many of a hundred uploads have that size.
MIXED_SIZES = {(320, 180): 50, (640, 480): 30, (1280, 720): 15, (600, 3000): 4, (4000, 3000): 1}


@dataclass(frozen=True)
class Sample:
    name: str
    data: bytes
    status: int = 200
    text: str = ""


def sign(rng: random.Random, width: int, height: int) -> Sample:
    image, words = Image.new("RGB", (width, height), "ivory"), rng.sample(_WORDS, 2)
    font = ImageFont.load_default(max(min(width, height) // 16, 32))
    for row, word in enumerate(words, 1):
        place = width * rng.uniform(0.4, 0.6), height * row / 3
        ImageDraw.Draw(image).text(place, word, "navy", font, anchor="mm")
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=85)
    return Sample(f"{width}x{height}", buffer.getvalue(), text="\n".join(words))


def signs() -> list[Sample]:
    rng = random.Random(0)
    return [sign(rng, 1280, 720) for _ in range(16)]


def mixed() -> list[Sample]:
    """No two have quite the same size."""
    rng = random.Random(0)
    return [
        Sample(f"about {width}x{height}", made.data, text=made.text)
        for (width, height), count in MIXED_SIZES.items()
        for _ in range(count)
        for made in [sign(rng, width + rng.randrange(90), height + rng.randrange(90))]
    ]


def bad() -> list[Sample]:
    whole = sign(random.Random(0), 640, 480).data
    return [
        Sample("cut short", whole[: len(whole) // 2], 400),
        Sample("empty", b"", 400),
        Sample("not an image", b"<html></html>", 415),
        Sample("PDF", b"%PDF-1.7\n", 415),
    ]
