"""Building TensorRT plans, and the cache that keeps them."""

import hashlib
import logging
import platform
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any
from uuid import uuid4

from filelock import FileLock

from quadtext.errors import BackendError
from quadtext.runtime.tensorrt.graphs import Graph

_WORKSPACE_BYTES = 1 << 30
_log = logging.getLogger(__name__)


def expect[T](value: T | None, what: str) -> T:
    """TensorRT reports a failure by giving None or False, and tells its logger why."""
    if value is None or value is False:
        raise RuntimeError(f"TensorRT could not {what}; its log has the reason")
    return value


def build(trt: ModuleType, logger: Any, graph: Graph) -> bytes:
    builder = trt.Builder(logger)
    network = expect(builder.create_network(0), "create a network")
    parser = trt.OnnxParser(network, logger)
    if not parser.parse(graph.onnx):
        faults = "; ".join(str(parser.get_error(i)) for i in range(parser.num_errors))
        raise BackendError(f"TensorRT cannot parse the {graph.name}: {faults}")
    config = expect(builder.create_builder_config(), "configure a build")
    config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, _WORKSPACE_BYTES)
    for shapes in graph.profiles:
        profile = builder.create_optimization_profile()
        for name, sizes in shapes.items():
            profile.set_shape(name, *sizes)
        expect(config.add_optimization_profile(profile) >= 0, "add a profile")
    plan = builder.build_serialized_network(network, config)
    return bytes(expect(plan, f"build the {graph.name}"))


class EngineCache:
    """A file is a plan's SHA-256 and then the plan. Plans hold code: keep the folder private."""

    def __init__(self, trt: ModuleType, folder: Path, machine: Sequence[object]) -> None:
        """`machine` is all else that a plan is tied to."""
        self._trt, self._folder = trt, folder
        self._machine = [trt.__version__, platform.system(), platform.machine(), *machine]
        # The logger and the runtime must outlive every engine.
        self._logger = trt.Logger(trt.Logger.WARNING)
        self._runtime = trt.Runtime(self._logger)

    def path(self, graph: Graph) -> Path:
        settings = repr([*self._machine, graph.profiles, _WORKSPACE_BYTES]).encode()
        key = hashlib.sha256(graph.onnx + settings).hexdigest()[:32]
        return self._folder / f"{graph.name}-{key}.plan"

    def engine(self, graph: Graph) -> Any:
        path = self.path(graph)
        if (engine := self._load(path)) is not None:
            return engine
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        # Processes that start together build once.
        with FileLock(self._folder / "building.lock"):
            if (engine := self._load(path)) is not None:
                return engine
            _log.warning("building the %s's engine into %s; it takes minutes", graph.name, path)
            began, plan = time.monotonic(), build(self._trt, self._logger, graph)
            partial = path.with_suffix(f".{uuid4().hex}.partial")
            try:
                partial.write_bytes(hashlib.sha256(plan).digest() + plan)
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)
            _log.warning("built the %s's engine in %.0f s", graph.name, time.monotonic() - began)
        return expect(self._load(path), f"load the {graph.name} that it built")

    def _load(self, path: Path) -> Any:
        """None for a plan that is missing or damaged, or that this machine refuses."""
        with suppress(FileNotFoundError):
            data = path.read_bytes()
            if hashlib.sha256(data[32:]).digest() == data[:32]:
                return self._runtime.deserialize_cuda_engine(data[32:])
        return None
