"""A failed capture, through the real Device and PyTorch's own `torch.cuda.graph`."""

from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
import torch

from quadtext.runtime.cuda import kernel
from quadtext.runtime.cuda.device import Device


@pytest.fixture
def cuda(monkeypatch):
    """Stands in for the calls under PyTorch's stream and graph blocks, and for nothing above."""
    state = SimpleNamespace(stream=None, graph=MagicMock(), end_allocating=MagicMock())

    class Stream:
        device = Device.place

        def __init__(self, *_):
            self.cuda_stream = id(self)

    state.stream = Stream()
    for name, value in {
        "Stream": Stream,
        "CUDAGraph": lambda: state.graph,
        "current_stream": lambda *_: state.stream,
        "set_stream": lambda stream: setattr(state, "stream", stream),
        "_get_device_index": lambda *_: 0,
        "is_available": lambda: True,
    }.items():
        monkeypatch.setattr(torch.cuda, name, value)
    for name in ("get_device_name", "get_device_capability", "graph_pool_handle", "synchronize"):
        monkeypatch.setattr(torch.cuda, name, MagicMock())
    monkeypatch.setattr(kernel, "Driver", MagicMock())
    monkeypatch.setattr(torch._C, "_host_emptyCache", MagicMock(), raising=False)
    monkeypatch.setattr(torch._C, "_cuda_endAllocateToPool", state.end_allocating, raising=False)
    return state


@pytest.mark.parametrize("step", ["capture_begin", "work", "capture_end"])
def test_a_failed_capture_leaves_work_on_the_stream_that_is_waited_for(cuda, step):
    device = Device()
    getattr(cuda.graph, step).side_effect = RuntimeError("the capture is invalid")
    if step == "work":
        cuda.end_allocating.side_effect = RuntimeError("not currently recording to mempool_id")
    device.enter(3)
    stream = device.stream

    assert device.record(3, cuda.graph.work) is None
    assert device.stream == stream
    assert not device.graphs_usable
    cuda.end_allocating.assert_called_once_with(0, torch.cuda.graph_pool_handle())


def test_a_capture_that_works_is_made_on_its_lane_and_replayed(cuda):
    device, streams = Device(), []
    device.enter(3)
    device.record(3, lambda: streams.append(device.stream))()

    assert device.graphs_usable
    assert streams == [device.stream]
    cuda.graph.replay.assert_called_once()
    cuda.end_allocating.assert_not_called()


@pytest.mark.gpu
def test_a_real_gpu_computes_and_reuses_memory_after_a_failed_capture():
    device, reserved = Device(), []
    device.enter(0)
    ones = torch.ones((4096, 4096), device=device.place)
    assert device.record(0, lambda: ones.sum().item()) is None
    for level in range(20):
        assert (ones @ torch.full_like(ones, level))[-1, -1].item() == 4096 * level
        assert device.is_idle(0)
        reserved.append(torch.cuda.memory_reserved())

    assert reserved[-1] == reserved[9]
