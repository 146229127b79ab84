import mmap
from ctypes import c_void_p

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from quadtext import geometry
from quadtext.detection.nms import cascaded_nms
from quadtext.runtime.cuda import kernel
from quadtext.runtime.cuda.device import Device
from quadtext.runtime.cuda.eager import suppress
from quadtext.runtime.cuda.lstm import KernelLstm
from tests.support.host_device import HostDevice
from tests.support.quads import crowd, plain_nms


@pytest.fixture(
    scope="module",
    params=[
        pytest.param("host", marks=pytest.mark.gpu_build),
        pytest.param("device", marks=pytest.mark.gpu),
    ],
)
def device(request):
    return HostDevice(threads=3) if request.param == "host" else Device()


@pytest.fixture(scope="module")
def run(device):
    def run(*images):
        """Candidates are shuffled among the padding, as nothing promises their order."""
        shape = len(images), kernel.CAPACITY
        quads, scores = np.ones((*shape, 8), np.float32), np.zeros(shape, np.float32)
        numbers = np.zeros(shape, np.int32)
        for row, (own_quads, own_scores) in enumerate(images):
            slots = np.random.default_rng(row).permutation(kernel.CAPACITY)[: len(own_scores)]
            quads[row, slots], scores[row, slots] = own_quads.reshape(-1, 8), own_scores
            numbers[row, slots] = range(len(slots))
        inputs = (torch.from_numpy(each).to(device.place) for each in (quads, scores, numbers))
        return [output.cpu().numpy() for output in suppress(device, *inputs)]

    return run


def expected_rows(quads, scores, nms):
    real = geometry.signed_areas(quads) > 1
    rows = np.column_stack([quads.reshape(-1, 8), scores])[real]
    kept = rows[nms(quads[real], scores[real])]
    return np.pad(kept, [(0, kernel.CAPACITY - len(kept)), (0, 0)]), len(kept)


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 2**31), st.integers(0, 40)), min_size=1, max_size=3))
def test_the_kernel_equals_the_cpu_nms_and_shapely(run, draws):
    images = [crowd(*draw) for draw in draws]
    for image, words, counts in zip(images, *run(*images), strict=True):
        for nms in (cascaded_nms, plain_nms):
            rows, kept = expected_rows(*image, nms)
            assert counts.tolist() == [kept, len(image[1])]
            np.testing.assert_array_equal(words, rows)


def test_a_full_kernel_says_so_and_is_still_right(run):
    image = crowd(1, kernel.CAPACITY)
    words, counts = run(image)
    rows, kept = expected_rows(*image, cascaded_nms)

    assert counts.tolist() == [[kept, kernel.CAPACITY]]
    np.testing.assert_array_equal(words[0], rows)


def test_numbers_that_are_not_finite_spare_the_other_words(run):
    quads = np.stack([geometry.rectangle(50 * i, 0, 50 * i + 40, 10) for i in range(3)])
    quads[0, 1, 0] = np.nan
    words, counts = run((quads, np.array([0.9, np.nan, 0.5])))

    assert counts[0, 0] == 1
    np.testing.assert_array_equal(words[0, 0, :8], quads[2].ravel())


@pytest.mark.parametrize(("frames", "count"), [(1, 1), (9, 3)])
def test_the_lstm_kernel_equals_pytorchs_layer(device, frames, count):
    torch.manual_seed(frames)
    layer = torch.nn.LSTM(256, 128, bidirectional=True).requires_grad_(False).half().float()
    inputs = 3 * torch.randn(count, 256, frames).permute(2, 0, 1)
    expected = layer(inputs)[0]
    got = KernelLstm(layer.to(device.place), device)(inputs.to(device.place))[0]

    torch.testing.assert_close(got.cpu(), expected, atol=1e-4, rtol=0)


def test_rows_move_to_and_from_the_hosts_memory_and_padding_stays_away(device):
    block = np.frombuffer(mmap.mmap(-1, 1 << 16), np.uint8)
    address, words = device.attach(block), block.view(np.int32)
    words[:] = range(len(words))
    block.view(np.uint64)[:3] = address + 4 * 9000, 0, address + 4 * 100
    rows, table = (
        torch.full((3, 700), -1, dtype=torch.int32, device=device.place),
        c_void_p(address),
    )
    expected = words.copy()
    expected[9800:10500], expected[900:1600] = words[9005:9705], words[105:805]

    device.launch("move_rows", (2, 3), 64, table, rows, 5, 700, 0)
    assert rows.tolist() == [[*range(9005, 9705)], [0] * 700, [*range(105, 805)]]
    device.launch("move_rows", (2, 3), 64, table, rows, 800, 700, 1)
    device.synchronize()
    np.testing.assert_array_equal(words, expected)
    device.detach(block)


@pytest.mark.gpu_build
@pytest.mark.parametrize("name", sorted(kernel.SOURCES))
def test_each_kernel_compiles_to_ptx_that_driver_580_accepts(name):
    assert f".entry {name}(".encode() in kernel.ptx(name)
    assert b".version 9.0\n.target sm_75" in kernel.ptx(name)
