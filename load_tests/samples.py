"""Uploads for load tests, each with the reply that it should get."""

import io
import random
import string
from dataclasses import dataclass
from typing import Any

from PIL import Image, ImageDraw, ImageFont

_WORDS = ["HOTEL", "MARKET", "STATION", "GARDEN", "NORTH", "BRIDGE", "CENTRE", "STREET"]
_PROSE = ["the", "river", "runs", "past", "seven", "houses", "and", "under", "every", "bridge"]
# Width and height, and how many of a hundred uploads have that size.
MIXED_SIZES = {(320, 180): 50, (640, 480): 30, (1280, 720): 15, (600, 3000): 4, (4000, 3000): 1}


@dataclass(frozen=True)
class Sample:
    name: str
    data: bytes
    status: int = 200
    text: str = ""


def saved(image: Image.Image, kind: str, **options: Any) -> bytes:
    image.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def sign(rng: random.Random, width: int, height: int) -> Sample:
    image, words = Image.new("RGB", (width, height), "ivory"), rng.sample(_WORDS, 2)
    font = ImageFont.load_default(max(min(width, height) // 16, 32))
    for row, word in enumerate(words, 1):
        place = width * rng.uniform(0.4, 0.6), height * row / 3
        ImageDraw.Draw(image).text(place, word, "navy", font, anchor="mm")
    return Sample(f"{width}x{height}", saved(image, "JPEG", quality=85), text="\n".join(words))


def page(seed: int, dpi: int, inches: tuple[float, float] = (8.5, 11)) -> Image.Image:
    """Dense 11-point prose; a letter page has about 600 words."""
    rng, image = random.Random(seed), Image.new("L", [round(side * dpi) for side in inches], 255)
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(11 * dpi / 72)
    for top in range(dpi, image.height - dpi, round(15 * dpi / 72)):
        words = rng.choices(_PROSE, k=round(2.2 * (inches[0] - 2)))
        pen.text((dpi, top), " ".join(words), 0, font)
    return image


def document(kind: str, pages: int, dpi: int) -> bytes:
    """A TIFF or a PDF of bilevel scans."""
    some = [page(seed, dpi).convert("1", dither=Image.Dither.NONE) for seed in range(min(pages, 3))]
    rest = [some[number % len(some)] for number in range(1, pages)]
    options = {"compression": "group4"} if kind == "TIFF" else {}
    return saved(some[0], kind, save_all=True, append_images=rest, dpi=(dpi, dpi), **options)


def lexicon(entries: int, length: int, more_letters: str = "") -> str:
    rng, letters = random.Random(0), string.ascii_lowercase + more_letters
    text = "".join(rng.choices(letters, k=entries + length))
    return "\n".join(text[start : start + length] for start in range(entries))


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
        Sample("damaged PDF", b"%PDF-1.7\n", 400),
    ]
