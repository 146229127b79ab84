"""Going through many files, with progress, and on past the bad ones."""

import sys
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from PIL import Image
from rich.console import Console
from rich.progress import Progress

from quadtext.errors import BadImageError, QuadtextError
from quadtext.inputs.images import FORMATS


def find_images(paths: Sequence[Path], out: Path | None = None) -> dict[Path, Path]:
    """Each file, with its name below the folder it was found in. `out` is not searched."""
    suffixes = {suffix for suffix, kind in Image.registered_extensions().items() if kind in FORMATS}
    files = {}
    for path in paths:
        if not path.is_dir():
            files[path] = Path(path.name)
            continue
        skipped = out.resolve() if out and path.resolve() in out.resolve().parents else None
        for file in sorted(path.rglob("[!.]*")):
            if file.suffix.lower() in suffixes and skipped not in file.resolve().parents:
                files[file] = file.relative_to(path)
    if not files:
        raise BadImageError(f"no images in {', '.join(map(str, paths))}")
    return files


def for_each(files: Collection[Path], work: Callable[[Path], str], workers: int) -> int:
    """Print what `work` gives for each file, in order. Returns the number of files that failed."""
    console, failures = Console(stderr=True), 0
    quiet = len(files) < 2 or not console.is_terminal
    progress = Progress(console=console, disable=quiet, redirect_stdout=sys.stdout.isatty())
    with progress, ThreadPoolExecutor(workers) as pool:
        for path, future in progress.track(_ahead(pool, files, work, 2 * workers), len(files)):
            try:
                text = future.result()
            except (QuadtextError, OSError) as error:
                failures += 1
                print(f"{path}: {error}", file=sys.stderr)
            else:
                print(text, end="")
    return failures


def _ahead(
    pool: ThreadPoolExecutor, files: Collection[Path], work: Callable[[Path], str], count: int
) -> Iterator[tuple[Path, Future[str]]]:
    """Keep only a few files under way, so that an interrupt ends the command at once."""
    pending: deque[tuple[Path, Future[str]]] = deque()
    for path in files:
        pending.append((path, pool.submit(work, path)))
        if len(pending) > count:
            yield pending.popleft()
    yield from pending
