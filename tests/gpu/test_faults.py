import numpy as np
import pytest
import torch

from quadtext import geometry
from quadtext.errors import DeviceLostError
from quadtext.models.manifest import ModelFolder
from quadtext.runtime.cuda.backend import GpuBackend
from tests.support.host_device import HostDevice


def read_levels(device, recognizer, count):
    """Each word comes from a page of its own grey level, which the recogniser gives back."""
    boxes = ModelFolder.open().manifest.default_boxes
    backend = GpuBackend("fake", device, boxes, lambda: None, lambda: recognizer)
    pages = [backend.upload(np.full((40, 40, 3), level, np.uint8)) for level in range(count)]
    frames = backend.recognize([(page, geometry.rectangle(0, 0, 30, 30)) for page in pages])
    return [each.upside_down for each in frames]


def echo(crops):
    return torch.zeros(len(crops), 8, 2), crops[:, 0, 0, 0].float()


def holding(most):
    def recognizer(crops):
        if len(crops) > most:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return echo(crops)

    return recognizer


def failing(crops):
    raise RuntimeError("CUDA error")


def test_out_of_memory_splits_the_batch_and_keeps_its_order():
    assert read_levels(HostDevice(), holding(2), 21) == list(range(21))


def test_one_item_that_does_not_fit_is_a_memory_error():
    with pytest.raises(MemoryError):
        read_levels(HostDevice(), holding(0), 3)


def test_only_a_sticky_error_loses_the_device():
    device = HostDevice()
    with pytest.raises(RuntimeError):
        read_levels(device, failing, 1)
    device.lost = True
    with pytest.raises(DeviceLostError, match="illegal memory access"):
        read_levels(device, failing, 1)


@pytest.mark.parametrize("can_record", [True, False])
def test_a_common_shape_gets_a_graph_or_goes_on_without(can_record):
    device = HostDevice()
    device.can_record = can_record

    assert read_levels(device, holding(1), 8) == list(range(8))
    assert device.graphs == can_record
