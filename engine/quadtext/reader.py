"""The engine as a library."""

from pathlib import Path
from types import TracebackType
from typing import Any, Self

from quadtext import jobs
from quadtext.arrays import Pixels
from quadtext.backends.base import Backend
from quadtext.backends.choice import BackendName, Choice, Precision, open_backend
from quadtext.errors import BadImageError
from quadtext.imaging.decoding import Document
from quadtext.manifest import ModelFolder
from quadtext.pipeline import ReadingTask
from quadtext.schema import Limits, Options, Result, parse_options


class Reader:
    """Reads the text in images. Make one and share it; several threads may call it at once."""

    def __init__(
        self,
        model_dir: str | Path | None = None,
        backend: BackendName | Backend = "auto",
        *,
        model: str = "default",
        threads: int | None = None,
        precision: Precision = "auto",
        engine_cache: Path | None = None,
        limits: Limits | None = None,
    ) -> None:
        self.model = ModelFolder.open(Path(model_dir) if model_dir else None, model)
        self.limits = limits or Limits()
        if isinstance(backend, str):
            backend = open_backend(Choice(backend, threads, precision, engine_cache), self.model)
        self.backend = backend

    def read(self, image: str | Path | bytes | Pixels, **options: Any) -> Result:
        """Read a file, its bytes, or an (H, W, 3) uint8 RGB array. See Options for the options."""
        task = self.task(**options)
        if not isinstance(image, str | Path | bytes):
            if getattr(image, "shape", ())[2:] != (3,) or image.dtype != "uint8" or not image.size:
                raise BadImageError("give a path, bytes, or a uint8 array of height by width by 3")
            return task.result([jobs.run(self.backend, task.plan(image))])
        document = self.open(image)
        task.check(document)
        pages = map(document.page, range(len(document.page_pixels)))
        return task.result([jobs.run(self.backend, task.plan(page)) for page in pages])

    def task(self, **options: Any) -> ReadingTask:
        return ReadingTask(parse_options(Options, options), self.model.manifest, self.limits)

    def open(self, image: str | Path | bytes) -> Document:
        if isinstance(image, bytes):
            return Document(image, self.limits)
        with Path(image).open("rb") as file:
            return Document(file.read(self.limits.max_bytes + 1), self.limits)

    def close(self) -> None:
        self.backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        self.close()
