"""Batches, waits, graphs and faults, on the stand-in device with networks that echo their input."""

import gc
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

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
from quadtext.runtime.cuda.backend import GpuBackend, GpuOwner
from quadtext.runtime.cuda.channel import Channel
from quadtext.runtime.cuda.kernel import CAPACITY
from quadtext.runtime.cuda.runner import DeviceRunner
from tests.support.host_device import HostDevice
from tests.support.servers import eventually

pytestmark = pytest.mark.gpu_build
MANIFEST = ModelFolder.open().manifest.model_copy(update={"alphabet": "a"})


def echo(crops):
    return torch.zeros(len(crops), crops.shape[2] // 4, 2), crops[:, 0, 0, 0].float()


def echo_detector(images, boxes, windows):
    """A canvas's heat is its grey level. White fills the kernel unless its window is narrowed."""
    levels = images[:, ::8, ::8, 0].float()
    whole = (windows[:, :2] == 0).all(1) & (windows[:, 2:] > 999).all(1)
    full = (levels[:, 0, 0] == 255) & whole
    counts = torch.stack([full * 0, full * CAPACITY], 1).int()
    return torch.zeros(len(images), CAPACITY, 9), counts, levels


def backend_on(device, recognizer=echo, **options):
    networks = (lambda: echo_detector), (lambda: recognizer)
    return GpuOwner("fake", device.name, DeviceRunner(device, MANIFEST, *networks, **options))


def read_levels(backend, lengths, first=0):
    """Each word comes from a page of its own grey level, which the recogniser gives back."""
    words = [
        (np.full((9, 9, 3), level, np.uint8), geometry.rectangle(0, 0, length, 10))
        for level, length in enumerate(lengths, first)
    ]
    return [each.upside_down for each in backend.recognize(words)]


def detect_levels(backend, levels, sides):
    looks = []
    for level, side in zip(levels, sides, strict=True):
        page = np.full((side, side, 3), level, np.uint8)
        looks.append((page, canvases.lay_out([(0, 0, side, side)], 1, page)[0]))
    return [output.heat[0, 0] for output in backend.detect(looks)]


def holding(most):
    def recognizer(crops):
        if len(crops) > most:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return echo(crops)

    return recognizer


def failing(crops):
    raise RuntimeError("CUDA error")


@pytest.fixture
def waits(monkeypatch):
    """One item for each time that a caller waits for the device."""
    calls, call = [], Channel.call
    monkeypatch.setattr(Channel, "call", lambda *given: (calls.append(1), call(*given)))
    return calls


def test_crops_of_any_widths_keep_their_order_and_wait_once(waits):
    backend = backend_on(HostDevice())

    @settings(max_examples=25)
    @given(st.lists(st.integers(5, 500), min_size=1, max_size=40))
    def check(lengths):
        waits.clear()
        assert read_levels(backend, lengths) == list(range(len(lengths)))
        assert len(waits) == 1

    check()


def test_batches_that_replay_one_graph_keep_their_own_outputs(waits):
    device = HostDevice()

    assert read_levels(backend_on(device), [300] * 96) == list(range(96))
    assert (device.graphs, len(waits)) == (1, 1)


def test_canvases_of_several_sizes_wait_once(waits):
    sides = [50, 600, 50, 300, 130]

    assert detect_levels(backend_on(HostDevice()), range(5), sides) == list(range(5))
    assert len(waits) == 1


def test_all_full_canvases_are_halved_with_one_more_wait(waits):
    levels = [255, 3, 255, 255]

    assert detect_levels(backend_on(HostDevice()), levels, [50, 50, 300, 130]) == levels
    assert len(waits) == 2


def test_a_call_larger_than_its_channel_waits_in_parts(waits, monkeypatch):
    backend = backend_on(HostDevice())

    assert detect_levels(backend, range(3), [1280] * 3) == [0, 1, 2]
    assert len(waits) == 3
    monkeypatch.setattr(gpu_backend, "MOST_RECORDS", 3)
    assert read_levels(backend, [5, 30, 100, 500]) == list(range(4))
    assert len(waits) == 5


def test_callers_share_a_batch_while_their_lane_is_busy_and_other_lanes_go_on():
    device, batches = HostDevice(), []
    owner = backend_on(device, lambda crops: (batches.append(crops.shape[::2]), echo(crops))[1])
    owner.dispatcher.warm([(1, 32, 32), (1, 32, 48), (4, 32, 32)])
    batches.clear()
    other, device.paused = GpuBackend(owner.share()), True
    with ThreadPoolExecutor(4) as pool:
        first = pool.submit(read_levels, owner, [5, 10])
        eventually(lambda: sum(map(len, list(device.queued.values()))) == 2)
        rest = [pool.submit(read_levels, b, [5, 5], n) for b, n in ((owner, 10), (other, 20))]
        eventually(lambda: sum(link.unfinished for link in owner.dispatcher._addresses) == 6)
        device.paused = False

        assert [each.result() for each in (first, *rest)] == [[0, 1], [10, 11], [20, 21]]
    assert sorted(batches) == [(1, 32), (1, 48), (4, 32)]


def test_many_callers_each_get_their_own_answers():
    owner = backend_on(HostDevice())
    backends, rng = [owner, GpuBackend(owner.share())], np.random.default_rng(0)
    calls = [(backends[n % 2], rng.integers(5, 60, 5).tolist(), n) for n in range(200)]
    with ThreadPoolExecutor(10) as pool:
        answers = list(pool.map(read_levels, *zip(*calls, strict=True)))

    assert answers == [list(range(n, n + 5)) for n in range(200)]


def test_an_interrupted_call_does_not_answer_the_next(monkeypatch):
    backend = backend_on(HostDevice())

    def interrupt(_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Channel, "_reply", interrupt)
        with pytest.raises(KeyboardInterrupt):
            read_levels(backend, [10] * 3)

    for first in range(10, 60, 10):
        assert read_levels(backend, [10, 10], first) == [first, first + 1]


def test_a_caller_that_goes_frees_its_memory_and_the_last_ends_the_dispatcher():
    gc.collect()
    device, before = HostDevice(), set(threading.enumerate())
    owner = backend_on(device)
    pinned, (thread,) = len(device.driver.attached), set(threading.enumerate()) - before
    GpuBackend(owner.share()).close()

    eventually(lambda: len(device.driver.attached) == pinned)
    assert read_levels(owner, [10]) == [0]
    del owner
    eventually(lambda: not thread.is_alive())
    assert not device.driver.attached


def test_a_caller_whose_owner_has_gone_has_lost_the_device():
    owner = backend_on(HostDevice())
    other = GpuBackend(owner.share())
    owner.close()

    with pytest.raises(DeviceLostError):
        read_levels(other, [10])


def test_out_of_memory_splits_the_batch_and_keeps_its_order(waits):
    assert read_levels(backend_on(HostDevice(), holding(2)), [10] * 21) == list(range(21))
    assert len(waits) == 1


def test_one_item_that_does_not_fit_is_a_memory_error():
    with pytest.raises(MemoryError):
        read_levels(backend_on(HostDevice(), holding(0)), [10] * 3)


def test_outputs_of_the_wrong_shape_are_not_written():
    backend = backend_on(HostDevice(), lambda crops: (torch.zeros(1, 99, 2), torch.zeros(1)))
    with pytest.raises(RuntimeError, match="gives log_probs as"):
        read_levels(backend, [10])


def test_only_a_sticky_error_loses_the_device():
    device = HostDevice()
    failed, sound = backend_on(device, failing), backend_on(device)
    with pytest.raises(RuntimeError, match="CUDA error"):
        read_levels(failed, [10])
    assert detect_levels(failed, [7], [50]) == [7]
    device.lost = True
    for met_in_queueing_or_waiting in (failed, sound):
        with pytest.raises(DeviceLostError, match="illegal memory access"):
            read_levels(met_in_queueing_or_waiting, [10])


def test_after_a_failed_capture_no_graph_is_captured_or_replayed(caplog):
    device = HostDevice()
    read = partial(read_levels, backend_on(device, holding(1)))
    read([10] * 4)
    replays, device.can_record = device.replays, False

    assert read([100] * 4) == list(range(4))
    device.can_record = True
    assert read([10] * 4 + [300] * 4) == list(range(8))
    assert replays
    assert (device.graphs, device.replays) == (1, replays)
    assert "without CUDA graphs" in caplog.text


def test_after_warming_every_batch_replays_a_graph():
    device = HostDevice()
    backend = backend_on(device)
    backend.warm()
    graphs, replays = device.graphs, device.replays

    assert graphs == len(buckets.canvas_shapes()) + len(buckets.crop_shapes())
    for count in (1, 3, 8):
        read_levels(backend, [5, 100, 500] * count)
        detect_levels(backend, [0, 1] * count, [50, 300] * count)
    assert (device.graphs, device.replays) == (graphs, replays + 3 * 5)


def test_warming_passes_over_batches_that_do_not_fit(caplog):
    backend = backend_on(HostDevice(), holding(2))
    backend.dispatcher.warm(buckets.crop_shapes())

    assert "do not fit" in caplog.text
    assert read_levels(backend, [10] * 5) == list(range(5))


def test_a_recognizer_that_may_not_be_captured_gets_no_graph():
    device = HostDevice()
    backend_on(device, capture_recognizer=False).try_out()

    assert device.graphs == 1
