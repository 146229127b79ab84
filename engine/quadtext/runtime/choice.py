"""Opening a back end by name. Its runtime is imported only then."""

import ctypes
import importlib
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Protocol

from quadtext.errors import BackendError, ModelError
from quadtext.models.manifest import ModelFolder
from quadtext.runtime.base import Backend

BackendName = Literal["auto", "tensorrt", "cuda", "cpu"]
Precision = Literal["auto", "int8", "float"]


@dataclass(frozen=True, slots=True)
class Choice:
    """`threads` and `precision` are the CPU's settings, and `engine_cache` is TensorRT's."""

    name: BackendName = "auto"
    threads: int | None = None
    precision: Precision = "auto"
    engine_cache: Path | None = None


@dataclass(frozen=True, slots=True)
class _Obstacle:
    """`failed` tells a back end that is installed and does not work from one that is absent."""

    name: str
    cause: str
    failed: bool


class _Reader(Protocol):
    backend: Backend
    model: ModelFolder


def open_backend(choice: Choice, model: ModelFolder) -> Backend:
    """A back end that is named works or raises. `auto` takes the first that can run here.

    If TensorRT fails to start, `auto` goes on to cuda. If cuda fails to start, it raises.
    """
    if choice.name != "auto":
        if obstacle := _obstacle(choice.name):
            raise BackendError(f"the {choice.name} back end cannot run: {obstacle.cause}")
        return _started(choice.name, choice, model, [])
    if (no_tensorrt := _obstacle("tensorrt")) is None:
        try:
            return _started("tensorrt", choice, model, [])
        except BackendError as error:
            no_tensorrt = _Obstacle("tensorrt", str(error), failed=True)
    if no_cuda := _obstacle("cuda"):
        return _started("cpu", choice, model, [no_tensorrt, no_cuda])
    return _started("cuda", choice, model, [no_tensorrt])


def takes_gpu(name: BackendName) -> bool:
    """Whether `open_backend` would give a GPU back end, if it gives any."""
    return name != "cpu" and (name != "auto" or _obstacle("cuda") is None)


def make_ready[AnyReader: _Reader](
    reader: AnyReader, check: Callable[[AnyReader], None], *, auto: bool
) -> None:
    """Warm a reader's back end for serving, and check it.

    If `auto` chose TensorRT and it fails either step, the reader gets the cuda back end instead.
    """
    name = reader.backend.info.name
    try:
        with _starting(name):
            if warm := getattr(reader.backend, "warm", None):
                warm()
            check(reader)
        return
    except BackendError as error:
        if not auto or name != "tensorrt":
            raise
        obstacle = _Obstacle(name, str(error), failed=True)
    reader.backend.close()
    reader.backend = _started("cuda", Choice(), reader.model, [obstacle])
    make_ready(reader, check, auto=auto)


def _started(
    name: str, choice: Choice, model: ModelFolder, passed_over: Sequence[_Obstacle]
) -> Backend:
    failures = [obstacle for obstacle in passed_over if obstacle.failed]
    for obstacle in failures:
        logging.getLogger(__name__).warning(
            "using the %s back end, not %s: %s", name, obstacle.name, obstacle.cause
        )
    with _starting(name):
        backend = _open(name, choice, model)
    reason = "; ".join(f"not {obstacle.name}: {obstacle.cause}" for obstacle in passed_over)
    backend.info = replace(
        backend.info,
        reason=reason or ("the fastest" if choice.name == "auto" else "asked for"),
        failed=tuple(obstacle.name for obstacle in failures),
    )
    return backend


@contextmanager
def _starting(name: str) -> Iterator[None]:
    """A runtime can fail with any exception. A bad model is no fault of the back end's."""
    try:
        yield
    except (BackendError, ModelError):
        raise
    except Exception as error:
        raise BackendError(f"the {name} back end cannot start: {_one_line(error)}") from error


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split()) or type(error).__name__


def _obstacle(name: str) -> _Obstacle | None:
    if name == "cpu":
        return None
    try:
        ctypes.CDLL("libcuda.so.1")  # Asked first, to spare a CPU node the import of torch.
    except OSError:
        return _Obstacle(name, "there is no NVIDIA driver", failed=False)
    needed = ["torch", "safetensors", "cuda.bindings"] + ["onnx", "tensorrt"] * (name == "tensorrt")
    for module in needed:
        try:
            importlib.import_module(module)
        except Exception as error:
            if isinstance(error, ModuleNotFoundError) and error.name in (module, "cuda"):
                advice = f"in the repository, run: pip install '.[{name}]'"
                return _Obstacle(name, f"{module} is not installed; {advice}", failed=False)
            return _Obstacle(name, f"{module} does not import: {_one_line(error)}", failed=True)
    import torch

    if not torch.cuda.is_available():
        return _Obstacle(name, "PyTorch finds no CUDA device", failed=True)
    return None


def _open(name: str, choice: Choice, model: ModelFolder) -> Backend:
    if name == "cpu":
        from quadtext.runtime.cpu.backend import CpuBackend

        return CpuBackend(model, choice.threads, choice.precision)
    from quadtext.runtime.cuda.device import Device

    if name == "cuda":
        from quadtext.runtime.cuda.eager import open_cuda

        return open_cuda(model, Device())
    import tensorrt

    from quadtext.runtime.tensorrt import plugin  # noqa: F401
    from quadtext.runtime.tensorrt.backend import open_tensorrt

    folder = choice.engine_cache or Path.home() / ".cache/quadtext/engines"
    backend = open_tensorrt(model, Device(), tensorrt, folder)
    try:
        backend.try_out()
    except Exception:
        backend.close()
        raise
    return backend
