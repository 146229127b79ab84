"""The memory that decoding takes, beside the estimate that the service charges. Linux only.

python -m benchmarks.decoding [MEGAPIXELS] [FOLDER]    # the folder keeps the files for next time
"""

import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from PIL import Image

from quadtext.errors import BadImageError
from quadtext.inputs.document import Document
from quadtext.inputs.orientation import for_reading
from quadtext.schema import Limits

TURNED = Image.Exif()
TURNED[0x0112] = 6
ONE_STRIP = {"compression": "tiff_lzw", "strip_size": 2**31 - 1}
FAST_HEIF = {"enc_params": {"preset": "ultrafast"}}
# Each file's name, its mode, and how it is saved.
KINDS = {
    "plain.jpg": ("RGB", {}),
    "turned.jpg": ("RGB", {"exif": TURNED}),
    "progressive-420.jpg": ("RGB", {"progressive": True}),
    "progressive-444.jpg": ("RGB", {"progressive": True, "subsampling": 0}),
    "progressive-cmyk.jpg": ("CMYK", {"progressive": True}),
    "grey.png": ("L", {"compress_level": 1}),
    "deep.png": ("I;16", {"compress_level": 1}),
    "clear.png": ("RGBA", {"compress_level": 1}),
    "palette.gif": ("L", {}),
    "plain.bmp": ("RGB", {}),
    "fax.tif": ("1", {"compression": "group4", "dpi": (204, 98)}),
    "strips.tif": ("RGB", {"compression": "tiff_lzw"}),
    "one-strip.tif": ("CMYK", ONE_STRIP),
    "turned.tif": ("RGB", {"compression": "tiff_lzw", "exif": TURNED}),
    "lossy.webp": ("RGB", {"method": 0}),
    "turned.webp": ("RGB", {"method": 0, "exif": TURNED}),
    "lossless.webp": ("RGB", {"method": 0, "lossless": True, "quality": 0}),
    "clear.webp": ("RGBA", {"method": 0}),
    "clear-lossless.webp": ("RGBA", {"method": 0, "lossless": True, "quality": 0}),
    "animated.webp": ("RGBA", {"method": 0, "lossless": True, "quality": 0, "save_all": True}),
    "420.avif": ("RGB", {"speed": 10}),
    "clear-444.avif": ("RGBA", {"speed": 10, "subsampling": "4:4:4"}),
    "deep-420.avif": ("RGB", {}),
    "deep-420.heic": ("RGB", FAST_HEIF),
    "420.heic": ("RGB", FAST_HEIF),
    "clear-444.heic": ("RGBA", {"chroma": 444, **FAST_HEIF}),
    "deep-444.heic": ("RGB", {"chroma": 444, **FAST_HEIF}),
}


def write(path: Path, megapixels: float) -> None:
    mode, options = KINDS[path.name]
    side = round(1000 * megapixels**0.5)
    noise = np.random.default_rng(0).integers(0, 256, (8, 8, 4), np.uint8)
    image = Image.fromarray(noise).resize((side, side), Image.Resampling.BILINEAR)
    image = image.convert("L") if mode == "I;16" else image
    image = image.convert(mode, dither=Image.Dither.NONE)
    if "save_all" in options:
        options = options | {"append_images": [image.rotate(180)]}
    if path.name == "deep-420.avif":
        settings = [cv2.IMWRITE_AVIF_DEPTH, 10, cv2.IMWRITE_AVIF_SPEED, 10]
        cv2.imwrite(path, np.asarray(image).astype(np.uint16) << 2, settings)
    elif path.name.startswith("deep-"):
        samples = (np.asarray(image).astype(np.uint16) << 8).tobytes()
        pillow_heif.from_bytes("RGB;16", image.size, samples).save(path, **options)
    else:
        image.save(path, **options)


def resident(field: str) -> int:
    return 1024 * int(Path("/proc/self/status").read_text().partition(field + ":")[2].split()[0])


def measure(path: Path, cut: bool) -> tuple[float, float, float, float]:
    """In bytes a pixel: the estimate, the peak, and what stays. Then the seconds."""
    data = path.read_bytes()
    data = data[: len(data) * 49 // 50] if cut else data
    Path("/proc/self/clear_refs").write_text("5")
    before, began, estimate, pixels = resident("VmRSS"), time.process_time(), 0, 0
    with suppress(BadImageError):
        document = Document(data, Limits(max_bytes=2**31, max_decode_bytes=2**40))
        page = document.pages[0]
        estimate, pixels = page.peak_bytes, page.width * page.height
        for_reading(document.page(0), page)
    used = estimate, resident("VmHWM") - before, resident("VmRSS") - before
    return *(value / (pixels or np.inf) for value in used), time.process_time() - began


def main(megapixels: float, folder: Path) -> bool:
    print(f"{'Bytes a pixel':24}estimate    peak  cut short  left then  seconds")
    held = True
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        for name in KINDS:
            if not (path := folder / name).exists():
                write(path, megapixels)
            estimate, peak, _, seconds = fresh.submit(measure, path, False).result()
            _, cut_peak, left, _ = fresh.submit(measure, path, True).result()
            held &= max(peak, cut_peak) <= estimate
            print(f"{name:24}{estimate:8.1f}{peak:8.1f}{cut_peak:11.1f}{left:11.1f}{seconds:9.2f}")
    return held


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        size, place = [*sys.argv[1:], *["24", scratch][len(sys.argv) - 1 :]]
        sys.exit(0 if main(float(size), Path(place)) else "an estimate is too low")
