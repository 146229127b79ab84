"""Batches, waits, graphs and faults, on the stand-in device with networks that echo their input."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from quadtext import geometry
from quadtext.detection import canvases
from quadtext.errors import DeviceLostError
from quadtext.models.manifest import ModelFolder
from quadtext.runtime.cuda import backend as gpu_backend
from quadtext.runtime.cuda import buckets
from quadtext.runtime.cuda.kernel import CAPACITY
from tests.support.host_device import HostDevice

BOXES = ModelFolder.open().manifest.default_boxes


def echo(crops):
    return torch.zeros(len(crops), 8, 2), crops[:, 0, 0, 0].float()


def echo_detector(images, boxes, windows):
    """A canvas's heat is its grey level. White fills the kernel unless its window is narrowed."""
    levels = images[:, :1, :1, 0].float()
    full = (levels.flatten() == 255) & (windows[:, :2] == 0).all(1) & (windows[:, 2:] > 999).all(1)
    counts = torch.stack([full * 0, full * CAPACITY], 1).int()
    return torch.zeros(len(images), 1, 9), counts, levels


def backend_on(device, recognizer=echo, **options):
    networks = (lambda: echo_detector), (lambda: recognizer)
    return gpu_backend.GpuBackend("fake", device, BOXES, *networks, **options)


def read_levels(backend, lengths):
    """Each word comes from a page of its own grey level, which the recogniser gives back."""
    words = [
        (backend.upload(np.full((9, 9, 3), level, np.uint8)), geometry.rectangle(0, 0, length, 10))
        for level, length in enumerate(lengths)
    ]
    return [each.upside_down for each in backend.recognize(words)]


def detect_levels(backend, levels, sides):
    looks = []
    for level, side in zip(levels, sides, strict=True):
        page = np.full((side, side, 3), level, np.uint8)
        looks.append((backend.upload(page), canvases.lay_out([(0, 0, side, side)], 1, page)[0]))
    return [output.heat.item() for output in backend.detect(looks)]


def holding(most):
    def recognizer(crops):
        if len(crops) > most:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return echo(crops)

    return recognizer


def failing(crops):
    raise RuntimeError("CUDA error")


@settings(max_examples=15)
@given(st.lists(st.integers(5, 500), min_size=1, max_size=40))
def test_crops_of_any_widths_keep_their_order_and_wait_once(lengths):
    device = HostDevice()

    assert read_levels(backend_on(device), lengths) == list(range(len(lengths)))
    assert device.waits == 1


def test_batches_that_replay_one_graph_keep_their_own_outputs():
    device = HostDevice()

    assert read_levels(backend_on(device), [500] * 160) == list(range(160))
    assert (device.graphs, device.waits) == (1, 1)


def test_canvases_of_several_sizes_wait_once():
    device = HostDevice()

    assert detect_levels(backend_on(device), range(5), [50, 600, 50, 300, 130]) == list(range(5))
    assert device.waits == 1


def test_all_full_canvases_are_halved_with_one_more_wait():
    device, levels = HostDevice(), [255, 3, 255, 255]

    assert detect_levels(backend_on(device), levels, [50, 50, 300, 130]) == levels
    assert device.waits == 2


def test_a_call_with_too_much_output_waits_in_parts(monkeypatch):
    monkeypatch.setattr(gpu_backend, "_MOST_QUEUED_BYTES", 100)
    device = HostDevice()

    assert read_levels(backend_on(device), [5, 30, 100, 500]) == list(range(4))
    assert device.waits == 2


def test_out_of_memory_splits_the_batch_and_keeps_its_order():
    device = HostDevice()

    assert read_levels(backend_on(device, holding(2)), [10] * 21) == list(range(21))
    assert device.waits == 1


def test_one_item_that_does_not_fit_is_a_memory_error():
    with pytest.raises(MemoryError):
        read_levels(backend_on(HostDevice(), holding(0)), [10] * 3)


def test_only_a_sticky_error_loses_the_device():
    device = HostDevice()
    with pytest.raises(RuntimeError):
        read_levels(backend_on(device, failing), [10])
    device.lost = True
    for met_in_queueing_or_waiting in (failing, echo):
        with pytest.raises(DeviceLostError, match="illegal memory access"):
            read_levels(backend_on(device, met_in_queueing_or_waiting), [10])


def test_after_a_failed_capture_no_graph_is_captured_or_replayed(caplog):
    device = HostDevice()
    backend = backend_on(device, holding(1))
    read_levels(backend, [10] * 4)
    replays, device.can_record = device.replays, False

    assert read_levels(backend, [100] * 4) == list(range(4))
    device.can_record = True
    assert read_levels(backend, [10] * 4 + [300] * 4) == list(range(8))
    assert replays
    assert (device.graphs, device.replays) == (1, replays)
    assert "without CUDA graphs" in caplog.text


def test_after_warming_every_batch_replays_a_graph():
    device = HostDevice()
    backend = backend_on(device)
    backend.warm()
    graphs, replays = device.graphs, device.replays

    assert graphs == len(buckets.canvas_shapes()) + len(buckets.crop_shapes())
    for count in (1, 3, 16):
        read_levels(backend, [5, 100, 500] * count)
        detect_levels(backend, [0, 1] * count, [50, 300] * count)
    assert (device.graphs, device.replays) == (graphs, replays + 3 * 5)


def test_warming_passes_over_batches_that_do_not_fit(caplog):
    backend = backend_on(HostDevice(), holding(2))
    backend.warm()

    assert "do not fit" in caplog.text
    assert read_levels(backend, [10] * 5) == list(range(5))


def test_a_recognizer_that_may_not_be_captured_gets_no_graph():
    device = HostDevice()
    backend_on(device, capture_recognizer=False).try_out()

    assert device.graphs == 1
