"""The engine as a library."""

import ctypes
import os
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import Any, Literal, Self, overload
from weakref import WeakSet

from quadtext.arrays import Pixels
from quadtext.errors import BackendError, BadOptionError, QuadtextError
from quadtext.inputs.document import Document, check_size
from quadtext.lookahead import ahead
from quadtext.models.manifest import ModelFolder
from quadtext.outputs import ndjson
from quadtext.proposals.tasks import ProposalTask, plan_heat_map
from quadtext.reading_task import ReadingTask, ReadPage
from quadtext.runtime import scheduler
from quadtext.runtime.added import open_recognizer
from quadtext.runtime.base import Backend
from quadtext.runtime.choice import BackendName, Choice, Precision, open_backend
from quadtext.schema import (
    FileFormat,
    Limits,
    Options,
    PageOptions,
    ProposalOptions,
    Proposals,
    Result,
    parse_options,
)

Source = str | Path | bytes | Pixels
OnError = Callable[[QuadtextError], object]
LOCAL_MAX_BYTES = 1_000_000_000
"""The default limit on a file's size where it is not an upload."""


_BACKENDS: WeakSet[object] = WeakSet()


def _keep_inherited_backends() -> None:
    """Destroying one in a forked child crashes or hangs, as it waits for the parent's threads."""
    for backend in _BACKENDS:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(backend))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_keep_inherited_backends)


class Reader:
    """Reads the text in images. Make one and share it; several threads may call it at once."""

    def __init__(
        self,
        model_dir: str | Path | None = None,
        backend: BackendName | Backend = "auto",
        *,
        model: str = "default",
        recognizers: Sequence[str | Path] | str | Path = (),
        threads: int | None = None,
        precision: Precision = "auto",
        engine_cache: Path | None = None,
        limits: Limits | None = None,
    ) -> None:
        """`recognizers` read other scripts: each an .onnx file, a folder or a Hugging Face name."""
        folder = ModelFolder.open(Path(model_dir) if model_dir else None, model)
        sources = [recognizers] if isinstance(recognizers, str | Path) else recognizers
        added = tuple(open_recognizer(each, threads, precision) for each in dict.fromkeys(sources))
        self.model = replace(folder, added=added)
        self.limits = limits or Limits(max_bytes=LOCAL_MAX_BYTES)
        if isinstance(backend, str):
            backend = open_backend(Choice(backend, threads, precision, engine_cache), self.model)
        self.backend, self._process = backend, os.getpid()
        _BACKENDS.update([backend, *(each.network for each in added)])
        self._pool = ThreadPoolExecutor(backend.info.workers, "pages")

    @overload
    def read(self, image: Source, *, format: Literal["json"] = ..., **options: Any) -> Result: ...
    @overload
    def read(self, image: Source, *, format: FileFormat, **options: Any) -> bytes: ...
    def read(self, image: Source, *, format: str = "json", **options: Any) -> Result | bytes:
        """Read a file, its bytes, or an (H, W, 3) uint8 RGB array. See Options for the options.

        A `format` other than JSON gives the bytes of that file.
        """
        task = self.task(format=format, **options)
        if format != "json":
            return b"".join(self.write(image, task))
        with self.open(image, task.options) as document:
            return task.result(self.pages(document, task))

    def read_pages(
        self, image: Source, *, on_error: OnError | None = None, **options: Any
    ) -> Iterator[Result]:
        """A result for each page, as soon as it is read, within the limits of a stream.

        A page that fails raises its error, unless `on_error` takes it; the rest then go on.
        """
        if "format" in options:
            raise BadOptionError("option 'format': pages come as results; `read` gives files")
        task = self.task(**options)
        with self.open(image, task.options, streamed=True) as document:
            for page in self._outcomes(document, task):
                if isinstance(page, ReadPage):
                    yield task.result([page])
                elif on_error:
                    on_error(page)
                else:
                    raise page

    def write(
        self, image: Source, task: ReadingTask, on_error: OnError = lambda _: None
    ) -> Iterator[bytes]:
        """The file that a task asks for, in parts. Only ndjson goes on past a page that fails."""
        with self.open(image, task.options, streamed=True) as document:
            if task.options.format != "ndjson":
                yield from task.write(self.pages(document, task), document)
                return
            for page in self._outcomes(document, task):
                if isinstance(page, ReadPage):
                    yield ndjson.page_line(task.result([page]))
                else:
                    on_error(page)
                    yield ndjson.error_line(page, page.page or 1, "")
            yield ndjson.last_line(len(document.pages))

    def pages(self, document: Document, task: ReadingTask) -> Iterator[ReadPage]:
        """Each page in order, up to the first that fails."""
        document.check_pages()
        with closing(self._outcomes(document, task)) as outcomes:
            for page in outcomes:
                if isinstance(page, QuadtextError):
                    raise page
                yield page

    def _outcomes(
        self, document: Document, task: ReadingTask
    ) -> Generator[ReadPage | QuadtextError, None, None]:
        """Several pages are read at once, so that one is drawn while another is recognised."""
        backend, abandoned = self.backend, Event()
        task.check(document)

        def read(index: int) -> ReadPage | QuadtextError:
            try:
                job = scheduler.Job(task.plan(document.decode(index)))
            except QuadtextError as error:
                error.page = document.pages[index].number
                return error
            while not job.done:
                if abandoned.is_set():
                    return QuadtextError("the reading was abandoned")
                scheduler.take_turn(backend, [job])
            return job.result()

        yield read(0)  # Alone, so that it comes soon.
        fitting = self.limits.max_decode_bytes // max(1, *(p.peak_bytes for p in document.pages))
        at_once = max(min(backend.info.workers + 1, fitting), 1)
        try:
            for _, future in ahead(self._pool, read, range(1, len(document.pages)), at_once):
                yield future.result()
        finally:
            abandoned.set()

    def propose(self, image: Source, **options: Any) -> Proposals:
        """Places that may hold a word, best first. See ProposalOptions for the options."""
        parsed = parse_options(ProposalOptions, options)
        task = ProposalTask(parsed, self.model.rankers, self.model.manifest.thresholds)
        with self.open(image, parsed) as document:
            pages = map(document.page, range(len(document.pages)))
            found = task.result([scheduler.run(self.backend, task.plan(page)) for page in pages])
        return found.model_copy(update={"pages": [info.page for info in document.pages]})

    def heat_map(self, image: Source, **options: Any) -> Pixels:
        """The probability of text at each pixel of the first page, as (H, W) levels to 255.

        `pages` chooses another page, and `dpi` a PDF's resolution.
        """
        with self.open(image, parse_options(PageOptions, {"pages": 1} | options)) as document:
            plan = plan_heat_map(document.page(0), self.model.manifest.thresholds)
        return scheduler.run(self.backend, plan)

    def task(self, **options: Any) -> ReadingTask:
        return ReadingTask(parse_options(Options, options), self.model, self.limits)

    def open(
        self, image: Source, options: PageOptions | None = None, *, streamed: bool = False
    ) -> Document:
        if os.getpid() != self._process:
            raise BackendError(
                "this Reader was made before a fork, and its threads stayed in the parent: make "
                "each process's Reader after the fork, or start processes with the 'spawn' method"
            )
        if isinstance(image, str | Path):
            with Path(image).open("rb") as file:
                check_size(size := os.fstat(file.fileno()).st_size, self.limits)
                # A pipe has no size.
                image = file.read(size or self.limits.max_bytes + 1)
        return Document(image, self.limits, options, streamed=streamed)

    def close(self) -> None:
        if os.getpid() == self._process:
            self._pool.shutdown(cancel_futures=True)
            self.backend.close()
            for each in self.model.added:
                each.network.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
