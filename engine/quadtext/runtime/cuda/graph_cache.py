"""A CUDA graph for each shape of a network's input. `buckets` keeps those shapes few."""

from collections import Counter
from collections.abc import Callable

from torch import Size, Tensor

from quadtext.runtime.cuda.device import Device, Tensors

Network = Callable[..., Tensors]
_USES_BEFORE_A_GRAPH = 3


class GraphCache:
    """A network. Call it within a turn, and fetch its outputs before the turn ends."""

    def __init__(self, device: Device, instance: Callable[[], Network], capturable: bool) -> None:
        """`instance` gives a network with state of its own, which a graph may fix for good."""
        self._device, self._instance, self._eager = device, instance, instance()
        self._capturable = capturable
        self._uses: Counter[Size] = Counter()
        self._graphs: dict[Size, tuple[Tensors, Callable[[], Tensors], Network]] = {}

    def __call__(self, *inputs: Tensor) -> Tensors:
        shape = inputs[0].shape
        self._uses[shape] += 1
        if self._uses[shape] == _USES_BEFORE_A_GRAPH:
            self._record(inputs)
        if shape not in self._graphs or not self._device.graphs_usable:
            return self._eager(*inputs)
        fixed, replay, _ = self._graphs[shape]
        for buffer, value in zip(fixed, inputs, strict=True):
            buffer.copy_(value)
        return replay()

    def warm(self, *inputs: Tensor) -> None:
        """Run these inputs, and give their shape its graph without waiting for more uses."""
        self._record(inputs)
        self(*inputs)

    def _record(self, inputs: Tensors) -> None:
        shape = inputs[0].shape
        if shape in self._graphs or not (self._capturable and self._device.graphs_usable):
            return
        fixed, network = tuple(tensor.clone() for tensor in inputs), self._instance()
        network(*fixed)  # A first call allocates and synchronises, which a capture forbids.
        if replay := self._device.record(lambda: network(*fixed)):
            self._graphs[shape] = fixed, replay, network
