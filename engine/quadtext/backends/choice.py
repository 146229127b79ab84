"""Opening a back end by name. Its runtime is imported only then."""

from typing import Literal

from quadtext.backends.base import Backend
from quadtext.manifest import ModelFolder

BackendName = Literal["auto", "cpu"]
Precision = Literal["auto", "int8", "float"]


def open_backend(
    name: BackendName, model: ModelFolder, threads: int | None = None, precision: Precision = "auto"
) -> Backend:
    from quadtext.backends.cpu.backend import CpuBackend

    return CpuBackend(model, threads, precision)
