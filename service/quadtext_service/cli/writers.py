"""The output formats of `quadtext read`."""

import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from quadtext.errors import BadOptionError
from quadtext.outputs.pictures import annotated
from quadtext.reader import Reader
from quadtext.schema import Result, Word

_FILE_NAMES = {
    "text": "{}.read.txt",
    "jsonl": "{}.read.json",
    "icdar": "res_{}.txt",
    "picture": "{}.read.jpg",
}


def writer(
    kind: str, out: Path | None, files: Mapping[Path, Path], reader: Reader
) -> Callable[[Path, Result], str]:
    """A function that writes one file's result under `out`, or else returns it for printing."""

    def as_text(path: Path, result: Result) -> str:
        if kind == "jsonl":
            return json.dumps({"file": str(path), **result.model_dump()}) + "\n"
        heading = f"==> {path} <==\n" if len(files) > 1 and not out else ""
        return heading + result.text + "\n" * bool(result.text)

    if out is None:
        if kind in ("icdar", "picture"):
            raise BadOptionError(f"--format {kind} writes a file for each image: give --out FOLDER")
        return as_text
    stems = _stems(files)

    def target(path: Path, page: int = 0) -> Path:
        stem = out / stems[path]
        stem.parent.mkdir(parents=True, exist_ok=True)
        return stem.with_name(_FILE_NAMES[kind].format(stem.name + f".page{page + 1}" * bool(page)))

    def write(path: Path, result: Result) -> str:
        if kind in ("text", "jsonl"):
            target(path).write_text(as_text(path, result), encoding="utf-8")
            return ""
        document = reader.open(path)
        for page in range(len(result.pages)):
            words = [word for word in result.words if word.page == page]
            if kind == "icdar":
                target(path, page).write_text("".join(map(_icdar_line, words)), encoding="utf-8")
            else:
                annotated(document.page(page), words).save(target(path, page), quality=90)
        return ""

    return write


def _stems(files: Mapping[Path, Path]) -> dict[Path, Path]:
    """A name for each file's output, numbered where two would be the same."""
    stems, taken = {}, set()
    for path, name in files.items():
        stem, number = name.with_suffix(""), 1
        while str(stem).casefold() in taken:
            number += 1
            stem = name.with_name(f"{name.stem}-{number}")
        taken.add(str(stem).casefold())
        stems[path] = stem
    return stems


def _icdar_line(word: Word) -> str:
    fields = [str(round(value)) for corner in word.quad for value in corner]
    if word.text is not None:
        # Spreadsheets open these lines as CSV, and would run a text that starts like a formula.
        # A space before it prevents that, and ICDAR readers strip the space.
        fields.append(re.sub(r'(^|[,;])(?="?[=+@-])', r"\1 ", word.text))
    return ",".join(fields) + "\n"
