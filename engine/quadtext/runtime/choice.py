"""Opening a back end by name. Its runtime is imported only then."""

import ctypes
import importlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from quadtext.errors import BackendError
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


def open_backend(choice: Choice, model: ModelFolder) -> Backend:
    """A back end that is named works or raises. `auto` takes the first that can run here."""
    passed_over = []
    for name in ("tensorrt", "cuda", "cpu") if choice.name == "auto" else (choice.name,):
        if obstacle := _obstacle(name):
            if choice.name != "auto":
                raise BackendError(f"the {name} back end cannot run: {obstacle}")
            passed_over.append(f"not {name}: {obstacle}")
            continue
        try:
            backend = _open(name, choice, model)
        except (RuntimeError, MemoryError) as error:
            cause = " ".join(str(error).split())
            raise BackendError(f"the {name} back end cannot start: {cause}") from error
        reason = "; ".join(passed_over) or ("the fastest" if choice.name == "auto" else "asked for")
        backend.info = replace(backend.info, reason=reason)
        return backend
    raise AssertionError("nothing stands in the CPU's way")


def _obstacle(name: str) -> str | None:
    if name == "cpu":
        return None
    try:
        ctypes.CDLL("libcuda.so.1")  # Asked first, to spare a CPU node the import of torch.
    except OSError:
        return "there is no NVIDIA driver"
    needed = ["torch", "safetensors", "cuda.bindings"] + ["onnx", "tensorrt"] * (name == "tensorrt")
    for module in needed:
        try:
            importlib.import_module(module)
        except ImportError:
            return f"{module} does not import; in the repository, run: pip install '.[{name}]'"
    import torch

    return None if torch.cuda.is_available() else "PyTorch finds no CUDA device"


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
    return open_tensorrt(model, Device(), tensorrt, folder)
