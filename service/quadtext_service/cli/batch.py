"""Going through many files, with progress, and on past the bad ones."""

import hashlib
import json
import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from rich.console import Console
from rich.progress import Progress

from quadtext.errors import QuadtextError
from quadtext.lookahead import ahead

_INTERRUPTED = 130
_drafts: set[Path] = set()


def for_each(
    files: Collection[Path], work: Callable[[Path], bytes], workers: int, *, records: bool
) -> int:
    """Print what `work` gives for each file, in order. Returns the number of files that failed.

    With `records`, a file that fails is given a line of JSON too.
    """
    console, failures = Console(stderr=True), 0
    quiet = len(files) < 2 or not console.is_terminal
    progress = Progress(console=console, disable=quiet, redirect_stdout=sys.stdout.isatty())
    with ThreadPoolExecutor(workers) as pool, _ended_by_interrupt(), progress:
        for path, future in progress.track(ahead(pool, work, files, 2 * workers), len(files)):
            try:
                output = future.result()
            except (QuadtextError, OSError) as error:
                failures += 1
                print(f"{path}: {error}", file=sys.stderr)
                output = failure_record(path, error) if records else b""
            emit(output)
    return failures


def emit(output: bytes) -> None:
    """Flushed at once, so that what has been read outlasts an interrupt."""
    if sys.stdout.isatty():  # The progress bar makes room only for text.
        print(output.decode(errors="replace"), end="", flush=True)
    else:
        sys.stdout.buffer.write(output)
        sys.stdout.buffer.flush()


def write_whole(target: Path, parts: Iterable[bytes]) -> None:
    """The file appears only when it is complete."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:16]}.part")
    _drafts.add(draft)
    try:
        with draft.open("wb") as file:
            file.writelines(parts)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
        _drafts.discard(draft)


def record(path: Path, fields: dict[str, object]) -> bytes:
    return json.dumps({"file": str(path), **fields}).encode() + b"\n"


def failure_record(path: Path, error: QuadtextError | OSError) -> bytes:
    code = error.code if isinstance(error, QuadtextError) else "file_error"
    return record(path, {"error": {"code": code, "message": str(error)}})


def recorded_files(path: Path) -> set[Path]:
    """The files that an earlier run's records show to have been read."""
    files, line = set(), b"\n"
    with suppress(FileNotFoundError), path.open("rb") as lines:
        for line in lines:
            with suppress(ValueError, KeyError, TypeError):
                if "error" not in (fields := json.loads(line)):
                    files.add(Path(fields["file"]))
    if not line.endswith(b"\n"):  # The run was killed in the middle of a line.
        emit(b"\n")
    return files


@contextmanager
def _ended_by_interrupt() -> Iterator[None]:
    """A thread cannot be stopped inside a decoder, so Ctrl-C does not wait for the threads."""
    try:
        yield
    except KeyboardInterrupt:
        with suppress(OSError):
            for draft in _drafts.copy():
                draft.unlink(missing_ok=True)
            sys.stdout.flush()
            print("quadtext: interrupted", file=sys.stderr, flush=True)
        os._exit(_INTERRUPTED)
