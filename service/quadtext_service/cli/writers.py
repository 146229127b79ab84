"""The output formats of `quadtext read`, to standard output or to a folder."""

import hashlib
import io
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from quadtext import __version__
from quadtext.errors import BadOptionError, QuadtextError
from quadtext.outputs.pictures import annotated
from quadtext.reader import Reader
from quadtext.schema import MEDIA_TYPES, SUFFIXES, Word
from quadtext_service.cli import batch
from quadtext_service.cli.ledger import Ledger

_FILE_NAMES: dict[str, str] = {
    **{kind: "{}.read" + suffix for kind, suffix in SUFFIXES.items()},
    "icdar": "res_{}.txt",
    "picture": "{}.read.jpg",
}
_FILE_A_PAGE = ("icdar", "picture")


def check_printable(kind: str, count: int) -> None:
    if kind in _FILE_A_PAGE or (count > 1 and kind not in ("text", "json")):
        raise BadOptionError(f"--format {kind} writes a file for each input: give --out FOLDER")
    if kind == "pdf" and sys.stdout.isatty():
        raise BadOptionError("--format pdf is not for a terminal: add '> FILE', or --out FOLDER")


class Converter:
    """Reads files into one format. Making it checks the options, once for all files."""

    def __init__(self, reader: Reader, kind: str, options: dict[str, Any]) -> None:
        self.kind, self._reader = kind, reader
        self._task = reader.task(**options, format=kind if kind in MEDIA_TYPES else "json")
        settings = __version__, self._task.options.model_dump_json(), reader.model.manifest
        added = "".join(each.sha256 for each in reader.model.added)
        self.fingerprint = hashlib.sha256((repr(settings) + added).encode()).hexdigest()

    def parts(self, path: Path, faults: list[QuadtextError]) -> Iterator[bytes]:
        """The parts of one file. ndjson goes on past a page that fails, and adds it to `faults`."""
        if self.kind != "json":
            yield from self._reader.write(path, self._task, faults.append)
            return
        with self._reader.open(path, self._task.options, streamed=True) as document:
            result = self._task.result(self._reader.pages(document, self._task))
        yield batch.record(path, result.model_dump())

    def page_files(self, path: Path) -> Iterator[tuple[int, bytes]]:
        """Each page's number and file."""
        with self._reader.open(path, self._task.options, streamed=True) as document:
            for index, page in enumerate(self._reader.pages(document, self._task)):
                words, file = self._task.result([page]).words, io.BytesIO()
                if self.kind == "icdar":
                    file.write("".join(map(_icdar_line, words)).encode())
                else:
                    annotated(document.page(index), words).save(file, "JPEG", quality=90)
                yield page.page.number, file.getvalue()


def printed(converter: Converter, count: int, path: Path) -> bytes:
    """What to print for one of `count` files. A lone file's pages are printed as they are read."""
    faults: list[QuadtextError] = []
    if count > 1:
        heading = b"==> %s <==\n" % os.fsencode(path) if converter.kind == "text" else b""
        return heading + b"".join(converter.parts(path, faults))
    for part in converter.parts(path, faults):
        batch.emit(part)
    _raise_first(faults)
    return b""


class Folder:
    """Writes each input's files under a name of its own, and notes when they are complete."""

    def __init__(self, converter: Converter, ledger: Ledger, files: Mapping[Path, Path]) -> None:
        self._converter, self._ledger, self._stems = converter, ledger, ledger.stems(files)
        self._inputs = set(map(os.path.realpath, files))

    def is_finished(self, path: Path) -> bool:
        stamp = self._stamp(path)
        return stamp is not None and self._ledger.is_finished(path, self._converter.kind, stamp)

    def write(self, path: Path) -> bytes:
        converter, stamp = self._converter, self._stamp(path)
        written, faults = list[Path](), list[QuadtextError]()

        def save(page: int, parts: Iterable[bytes]) -> None:
            written.append(self._target(path, page))
            # Noted first, so that a later search knows the file for an output whenever this stops.
            self._ledger.record(path, converter.kind, written, None)
            batch.write_whole(written[-1], parts)

        try:
            if converter.kind in _FILE_A_PAGE:
                for page, content in converter.page_files(path):
                    save(page, [content])
            else:
                save(1, converter.parts(path, faults))
        except (QuadtextError, OSError) as error:
            if converter.kind == "json":
                save(1, [batch.failure_record(path, error)])
            raise
        _raise_first(faults)
        self._ledger.record(path, converter.kind, written, stamp)
        return b""

    def _stamp(self, path: Path) -> str | None:
        if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file may raise.)
            return None
        status = path.stat()
        return f"{status.st_size} {status.st_mtime_ns} {self._converter.fingerprint}"

    def _target(self, path: Path, page: int) -> Path:
        stem, pattern = self._ledger.out / self._stems[path], _FILE_NAMES[self._converter.kind]
        target = stem.parent / pattern.format(stem.name + f".page{page}" * (page > 1))
        if os.path.realpath(target) in self._inputs:
            raise FileExistsError(
                f"its output would replace the input {target}: give another --out"
            )
        return target


def _raise_first(faults: list[QuadtextError]) -> None:
    if faults:
        more = f"; {len(faults) - 1:,} more pages failed too" * (len(faults) > 1)
        raise type(faults[0])(f"{faults[0]}{more}")


def _icdar_line(word: Word) -> str:
    fields = [str(round(value)) for corner in word.quad for value in corner]
    if word.text is not None:
        # Spreadsheets open these lines as CSV, and would run a text that starts like a formula.
        # A space before it prevents that, and ICDAR readers strip the space.
        fields.append(re.sub(r'(^|[,;])(?="?[=+@-])', r"\1 ", word.text))
    return ",".join(fields) + "\n"
