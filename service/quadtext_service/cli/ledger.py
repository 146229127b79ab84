"""What an output folder remembers: which input owns which name, and what is finished."""

import json
import os
import re
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path
from unicodedata import normalize

FILE_NAME = ".quadtext-read.sqlite"
_TABLES = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS stems (input BLOB PRIMARY KEY, stem BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS outputs (
    input BLOB, format TEXT, stamp TEXT, files TEXT NOT NULL, PRIMARY KEY (input, format)
);
"""
_PAGE = re.compile(r"\.page[0-9]+$")


class Ledger:
    """Inputs go by their path from the folder, so the two can be moved together."""

    def __init__(self, out: Path) -> None:
        out.mkdir(parents=True, exist_ok=True)
        self.out, self._lock = out.resolve(), threading.Lock()
        with _translated(self.out):
            self._database = sqlite3.connect(out / FILE_NAME, timeout=60, check_same_thread=False)
            self._database.executescript(_TABLES)

    def stems(self, files: Mapping[Path, Path]) -> dict[Path, Path]:
        """The name of each file's outputs. It is numbered if another input has ever had it."""
        with self._transaction() as database:
            database.execute("BEGIN IMMEDIATE")
            known = {
                key: os.fsdecode(stem) for key, stem in database.execute("SELECT * FROM stems")
            }
            taken, stems = _Names(), {}
            for stem in known.values():
                taken.claim(stem)
            for path, name in files.items():
                if (key := self._key(path)) not in known:
                    known[key] = taken.next_free(str(name.parent / name.stem))
                    row = key, os.fsencode(known[key])
                    database.execute("INSERT INTO stems VALUES (?, ?)", row)
                stems[path] = Path(known[key])
        return stems

    def outputs(self) -> set[Path]:
        """Every file that has been written here, and the ledger's own."""
        with self._transaction() as database:
            rows = database.execute("SELECT files FROM outputs").fetchall()
        names = chain([FILE_NAME], *(json.loads(files) for (files,) in rows))
        return {self.out / name for name in names}

    def is_finished(self, path: Path, kind: str, stamp: str) -> bool:
        with self._transaction() as database:
            query = "SELECT files FROM outputs WHERE input = ? AND format = ? AND stamp = ?"
            row = database.execute(query, (self._key(path), kind, stamp)).fetchone()
        return bool(row) and all((self.out / name).exists() for name in json.loads(row[0]))

    def record(self, path: Path, kind: str, files: Sequence[Path], stamp: str | None) -> None:
        """`stamp` stands for the input and the options, and is None if the work is unfinished."""
        key, names = self._key(path), [str(file.relative_to(self.out)) for file in files]
        with self._transaction() as database:
            row = key, kind, stamp, json.dumps(names)
            database.execute("REPLACE INTO outputs VALUES (?, ?, ?, ?)", row)

    def close(self) -> None:
        self._database.close()

    def _key(self, path: Path) -> bytes:
        return os.fsencode(
            os.path.relpath(Path(os.path.realpath(path.parent), path.name), self.out)
        )

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, _translated(self.out), self._database:
            yield self._database


class _Names:
    """Stems that differ even where case is ignored. `a` also stands for `a.page2` and so on."""

    def __init__(self) -> None:
        self._stems, self._with_pages = set[str](), set[str]()
        self._numbers: dict[str, Iterator[int]] = {}

    def claim(self, stem: str) -> None:
        self._stems.add(_folded(stem))
        self._with_pages.add(_PAGE.sub("", _folded(stem)))

    def next_free(self, wanted: str) -> str:
        stem, numbers = wanted, self._numbers.setdefault(_folded(wanted), count(2))
        while not self._is_free(_folded(stem)):
            stem = f"{wanted}-{next(numbers)}"
        self.claim(stem)
        return stem

    def _is_free(self, stem: str) -> bool:
        return self._stems.isdisjoint({stem, _PAGE.sub("", stem)}) and stem not in self._with_pages


def _folded(stem: str) -> str:
    """As the most forgiving file systems compare names."""
    return normalize("NFC", stem).casefold()


@contextmanager
def _translated(out: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise OSError(f"{out / FILE_NAME}: {error}") from None
