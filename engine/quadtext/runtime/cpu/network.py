"""An ONNX network under OpenVINO."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from quadtext.arrays import Floats, Pixels
from quadtext.runtime.cpu.library import openvino
from quadtext.runtime.cpu.slots import Slots

_CORE = openvino.Core()


def device_name() -> str:
    return str(_CORE.get_property("CPU", "FULL_DEVICE_NAME")).strip()


def is_onnx(path: Path) -> bool:
    """Given any other file, `read_model` tries other formats, whose parsers write to stderr."""
    manager = openvino.frontend.FrontEndManager()
    return bool(manager.load_by_framework("onnx").supported(str(path)))


class Network:
    def __init__(
        self,
        path: Path,
        threads: int,
        streams: int = 1,
        *,
        batch: int = 1,
        size: tuple[int, int] | None = None,
        exact: bool = False,
    ) -> None:
        """`threads` are shared among `streams` calls at a time, each of `batch` inputs.

        `size` fixes their height and width. `exact` rules out 16-bit floats.
        """
        settings = {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_NUM_THREADS": threads,
            "NUM_STREAMS": streams,
            "ENABLE_CPU_PINNING": False,
            "ENABLE_HYPER_THREADING": True,
            **({"INFERENCE_PRECISION_HINT": "f32"} if exact else {}),
        }
        graph = _CORE.read_model(path)
        # With an open batch size, OpenVINO 2026 miscomputes the int8 recogniser's first layer.
        shape = graph.input().partial_shape
        shape[0] = batch
        if size:
            shape[1], shape[2] = size
        graph.reshape(shape)
        self.input_shape = [each.get_length() if each.is_static else None for each in shape]
        notes = (
            graph.get_rt_info(["framework"]).astype(dict)
            if graph.has_rt_info(["framework"])
            else {}
        )
        self.metadata = {key: str(value.astype(str)) for key, value in notes.items()}
        self._model = _CORE.compile_model(graph, "CPU", settings)
        self.float_type = str(self._model.get_property("INFERENCE_PRECISION_HINT").get_type_name())
        self._requests = Slots[Any](self._model.create_infer_request() for _ in range(streams))

    @contextmanager
    def run(self, batch: Pixels | Floats) -> Iterator[list[Floats]]:
        """The outputs are the runtime's own buffers, which last until the block ends."""
        with self._requests.lent(batch.nbytes) as request:
            request.set_input_tensor(openvino.Tensor(batch, shared_memory=True))
            # Unlike `infer`, this runs on whichever stream is free.
            request.start_async()
            request.wait()
            yield [tensor.data for tensor in request.output_tensors]
