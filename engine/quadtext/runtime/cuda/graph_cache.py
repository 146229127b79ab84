"""CUDA graphs for the shapes that come often."""

import logging
from collections import Counter
from collections.abc import Callable

from torch import Size, Tensor

from quadtext.runtime.cuda.device import Device, Tensors

Network = Callable[..., Tensors]
_USES_BEFORE_A_GRAPH = 3
_MOST_GRAPHS = 64


class GraphCache:
    """A network. Call it within a turn, and fetch its outputs before the turn ends."""

    def __init__(self, device: Device, instance: Callable[[], Network]) -> None:
        """`instance` gives a network with state of its own, which a graph may fix for good."""
        self._device, self._instance, self._eager = device, instance, instance()
        self._uses: Counter[Size] = Counter()
        self._graphs: dict[Size, tuple[Tensors, Callable[[], Tensors], Network]] = {}
        self._room = _MOST_GRAPHS

    def __call__(self, *inputs: Tensor) -> Tensors:
        shape = inputs[0].shape
        self._uses[shape] += 1
        if self._uses[shape] == _USES_BEFORE_A_GRAPH and len(self._graphs) < self._room:
            self._record(inputs)
        if shape not in self._graphs:
            return self._eager(*inputs)
        fixed, replay, _ = self._graphs[shape]
        for buffer, value in zip(fixed, inputs, strict=True):
            buffer.copy_(value)
        return replay()

    def _record(self, inputs: Tensors) -> None:
        fixed, network = tuple(tensor.clone() for tensor in inputs), self._instance()
        network(*fixed)  # A first call allocates and synchronises, which a capture forbids.
        try:
            replay = self._device.record(lambda: network(*fixed))
        except RuntimeError as error:
            logging.getLogger(__name__).warning("going on without more CUDA graphs: %s", error)
            self._room = 0
        else:
            self._graphs[inputs[0].shape] = fixed, replay, network
