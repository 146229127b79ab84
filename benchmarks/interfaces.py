"""Each feature through each interface, on small and large inputs, beside the peer where it can.

python -m benchmarks.interfaces SHARED PEER_PYTHON
"""

import base64
import io
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks.beside_peer import peer
from quadtext.client import Client
from quadtext.reader import Reader
from tests.support.pictures import saved
from tests.support.servers import QUADTEXT, service


def prose(size: tuple[int, int], height: int, words: list[str]) -> Image.Image:
    image, font, rng = (
        Image.new("RGB", size, "white"),
        ImageFont.load_default(height),
        random.Random(0),
    )
    for y in range(2 * height, size[1] - 2 * height, 2 * height):
        line = " ".join(rng.choices(words, k=size[0] // (5 * height)))
        ImageDraw.Draw(image).text((2 * height, y), line, "black", font)
    return image


def ms(work: Callable[[], object], repeats: int = 2) -> int:
    """The quickest of a few calls."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return round(1000 * min(times))


def command(*arguments: object) -> None:
    subprocess.run([QUADTEXT, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def main(shared: Path, peer_python: Path) -> None:
    lexicon = max(
        (shared / "data/ic15/lexicons").glob("*.txt"), key=lambda path: path.stat().st_size
    ).read_text("utf-8-sig")
    words = [word.lower() for word in lexicon.split()[::40] if len(word) < 9]
    street = (shared / "data/ic15/test/images/img_20.jpg").read_bytes()
    photo, page = Image.open(io.BytesIO(street)), prose((850, 1100), 18, words).convert("L")
    inputs = {
        "thumbnail": saved(photo.resize((160, 90)), "JPEG"),
        "1280x720 photo": street,
        "12-megapixel photo": saved(photo.resize((4608, 2592)), "JPEG", quality=90),
        "A4 page at 300 dpi": saved(prose((2480, 3508), 36, words)),
        "long screenshot": saved(prose((750, 12_000), 28, words)),
        "A4 PDF at 300 dpi": saved(prose((2480, 3508), 36, words), "PDF", resolution=300),
    }
    with (
        service() as server,
        peer(peer_python, "openvino") as other,
        Client(server.url) as client,
    ):
        reader = Reader()

        def post(route: str = "/detect", to: object = server, **body: object) -> None:
            to.post(route, **body).raise_for_status()

        for name, data in inputs.items():
            calls = {
                "form": partial(post, files={"file": data}),
                "json": partial(post, json={"image": base64.b64encode(data).decode()}),
                "raw": partial(post, content=data),
                "client": partial(client.detect, data),
                "library": partial(reader.read, data),
                "proposals": partial(post, "/proposals", content=data),
                "heatmap": partial(post, "/heatmap", content=data),
                "stream": lambda data=data: list(client.detect_pages(data)),
                **{kind: partial(client.detect, data, format=kind) for kind in ("alto", "pdf")},
            }
            if "PDF" not in name:
                calls["peer"] = partial(post, to=other, files={"file": data})
            repeats, count = 1 if len(data) > 400_000 else 3, len(client.detect(data).words)
            print(
                f"{name}, {count} words:",
                {k: ms(call, repeats) for k, call in calls.items()},
                flush=True,
            )
        tiff = saved(page, "TIFF", save_all=True, append_images=[page] * 49, compression="tiff_lzw")
        noise = saved(
            Image.fromarray(np.random.default_rng(0).integers(0, 256, (6000, 8000, 3), np.uint8)),
            "JPEG",
            quality=50,
        )
        print("50-page TIFF:", ms(partial(post, content=tiff), 1))
        print(
            "photo, 90,000-word lexicon:",
            ms(partial(post, files={"file": street}, data={"lexicon": lexicon}), 4),
        )
        for strategy in ("early_pruning", "baseline"):
            took = ms(partial(post, f"/proposals?strategy={strategy}", content=noise), 1)
            print(f"48 megapixels of noise, {strategy}:", took, flush=True)
        print(
            "ready after:",
            round(1000 * server.ready_seconds),
            "peak MB:",
            round(server.megabytes("VmHWM")),
        )
    with tempfile.TemporaryDirectory() as folder:
        for number in range(1000):
            Path(folder, f"{number}.jpg").write_bytes(
                saved(photo.resize((320 + number % 99, 180)), "JPEG")
            )
        print("--help:", ms(partial(command, "--help")))
        print("read one file:", ms(partial(command, "read", f"{folder}/0.jpg")))
        print("read 1,000 small files:", ms(partial(command, "read", folder), 1))


if __name__ == "__main__":
    print("All times are in ms.")
    main(*map(Path, sys.argv[1:]))
