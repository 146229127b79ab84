"""The engine as a library."""

from collections.abc import Callable, Iterator
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from quadtext.arrays import Pixels
from quadtext.errors import BadImageError
from quadtext.inputs.document import Document
from quadtext.models.manifest import ModelFolder
from quadtext.proposals.tasks import ProposalTask, plan_heat_map
from quadtext.reading_task import ReadingTask
from quadtext.runtime import scheduler
from quadtext.runtime.base import Backend
from quadtext.runtime.choice import BackendName, Choice, Precision, open_backend
from quadtext.schema import Limits, Options, ProposalOptions, Proposals, Result, parse_options

Source = str | Path | bytes | Pixels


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

    def read(self, image: Source, **options: Any) -> Result:
        """Read a file, its bytes, or an (H, W, 3) uint8 RGB array. See Options for the options."""
        task = self.task(**options)
        pages = self._pages(image, task.check)
        return task.result([scheduler.run(self.backend, task.plan(page)) for page in pages])

    def propose(self, image: Source, **options: Any) -> Proposals:
        """Places that may hold a word, best first. See ProposalOptions for the options."""
        task = ProposalTask(
            parse_options(ProposalOptions, options),
            self.model.rankers,
            self.model.manifest.thresholds,
        )
        return task.result(
            [scheduler.run(self.backend, task.plan(page)) for page in self._pages(image)]
        )

    def heat_map(self, image: Source) -> Pixels:
        """The probability of text at each pixel of the first page, as (H, W) levels to 255."""
        return scheduler.run(
            self.backend, plan_heat_map(next(self._pages(image)), self.model.manifest.thresholds)
        )

    def task(self, **options: Any) -> ReadingTask:
        return ReadingTask(parse_options(Options, options), self.model, self.limits)

    def _pages(
        self, image: Source, check: Callable[[Document], None] = lambda _: None
    ) -> Iterator[Pixels]:
        if isinstance(image, str | Path | bytes):
            document = self.open(image)
            check(document)
            return map(document.page, range(len(document.page_pixels)))
        if getattr(image, "shape", ())[2:] != (3,) or image.dtype != "uint8" or not image.size:
            raise BadImageError("give a path, bytes, or a uint8 array of height by width by 3")
        return iter([image])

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
