"""The files to read, from paths that may name folders."""

import mimetypes
import os
import sys
from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from PIL import Image

from quadtext.errors import BadImageError
from quadtext.inputs.images import FORMATS, image_format

_SUFFIXES = {".pdf"} | {s for s, kind in Image.registered_extensions().items() if kind in FORMATS}
_MOST_NAMED = 5


@dataclass(slots=True)
class _Search:
    """`files` gives each file its name below the folder that it was found in."""

    out: Path | None
    outputs: Collection[Path]
    files: dict[Path, Path] = field(default_factory=dict)
    skipped: dict[str, list[Path]] = field(default_factory=dict)
    seen: set[Path] = field(default_factory=set)

    def walk(self, root: Path) -> None:
        """Links come last, so a folder that can be reached twice goes by its real name."""
        waiting, found = deque([root]), []
        while waiting:
            folder = waiting.popleft()
            if (real := folder.resolve()) == self.out and folder != root:
                continue
            if real in self.seen:
                self.skipped.setdefault("searched already by another path", []).append(folder)
                continue
            self.seen.add(real)
            try:
                paths = sorted(folder.iterdir())
            except OSError:
                found.append(folder)  # It fails as a file would, with the system's message.
                continue
            for path in paths:
                if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir may raise.)
                    (waiting.append if path.is_symlink() else waiting.appendleft)(path)
                elif real / path.name in self.outputs:
                    continue
                elif reason := _reason_to_skip(path):
                    self.skipped.setdefault(reason, []).append(path)
                else:
                    found.append(path)
        self.files |= {path: path.relative_to(root) for path in sorted(found)}


def find_files(
    paths: Sequence[Path], out: Path | None = None, outputs: Collection[Path] = ()
) -> dict[Path, Path]:
    """Each file, with its name below the folder it was found in. What is skipped is reported.

    Neither the folder `out` is searched, nor are `outputs`, which are resolved paths.
    """
    search = _Search(out.resolve() if out else None, outputs)
    for path in paths:
        if path.is_dir():
            search.walk(path)
        else:
            search.files.setdefault(path, Path(path.name))
    for reason, skipped in search.skipped.items():
        more = f" and {len(skipped) - _MOST_NAMED:,} more" * (len(skipped) > _MOST_NAMED)
        names = ", ".join(map(str, skipped[:_MOST_NAMED]))
        print(f"skipped, as {reason}: {names}{more}", file=sys.stderr)
    if not search.files:
        raise BadImageError(f"no images or PDFs in {', '.join(map(str, paths))}")
    return search.files


def _reason_to_skip(path: Path) -> str | None:
    if path.name.startswith("."):
        return "hidden"
    named = path.suffix.lower() in _SUFFIXES
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists may raise.)
        return None if named else "a broken or looping link"
    if not path.is_file():
        return "not a regular file"
    if named:
        return None
    if mimetypes.guess_type(path.name)[0] in (None, "application/octet-stream"):
        try:
            with path.open("rb") as file:
                start = file.read(16)
        except OSError:
            return None
        if start.startswith(b"%PDF-") or image_format(start):
            return None
    return "not a PDF or a supported image"
