"""The try-it page in Chromium: from choosing a file to its outlines, beside the request alone.

python -m benchmarks.page
"""

import shutil
import statistics
import tempfile
import time
from pathlib import Path

import pillow_heif
from PIL import Image
from playwright.sync_api import sync_playwright

from tests.support.pictures import dense_page, saved
from tests.support.servers import service

ROUNDS = 3
# Timed inside the page, up to the frame that shows the outlines.
START_CLOCK = """() => {
    window.seconds = new Promise((resolve) => {
        let began;
        addEventListener("change", () => (began = performance.now()), {capture: true});
        const drawn = () => setTimeout(() => resolve((performance.now() - began) / 1000));
        const marks = document.getElementById("marks");
        new MutationObserver(() => marks.firstChild && requestAnimationFrame(drawn))
            .observe(marks, {childList: true});
    });
}"""


def files():
    """Each file's name, its bytes, and the options that the page first sends for it."""
    photo = Image.open(Path(__file__).parents[1] / "docs/example.jpg")
    large, scan = photo.resize((4032, 3024)), dense_page(12, 20)[0]
    long = saved(scan, "PDF", save_all=True, append_images=[scan] * 99, resolution=100)
    return [
        ("photo.jpg", saved(photo, "JPEG"), {}),
        ("12-megapixel.jpg", saved(large, "JPEG"), {}),
        ("12-megapixel.heic", saved(large, "HEIF", enc_params={"preset": "ultrafast"}), {}),
        ("1-page.pdf", saved(scan, "PDF", resolution=100), {}),
        ("100-pages.pdf", long, {"pages": "1-10"}),
    ]


def main():
    pillow_heif.register_heif_opener()
    with service() as server, sync_playwright() as driver, tempfile.TemporaryDirectory() as folder:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        print(f"{'Median seconds':20} request   page")
        for name, data, options in files():
            (path := Path(folder, name)).write_bytes(data)
            alone, shown = [], []
            for _ in range(ROUNDS):
                began = time.perf_counter()
                server.post("/detect", files={"file": data}, data=options).raise_for_status()
                alone.append(time.perf_counter() - began)
                page.goto(server.url)
                page.evaluate(START_CLOCK)
                page.set_input_files("#file", path)
                shown.append(page.evaluate("seconds"))
            print(f"{name:20} {statistics.median(alone):7.2f} {statistics.median(shown):6.2f}")


if __name__ == "__main__":
    main()
