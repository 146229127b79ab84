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
from tests.support.host_device import HostDevice, host_kernel
from tests.support.quads import crowd, plain_nms


@pytest.fixture(
    scope="module",
    params=[
        pytest.param("host", marks=pytest.mark.gpu_build),
        pytest.param("device", marks=pytest.mark.gpu),
    ],
)
def run(request):
    device = HostDevice() if request.param == "host" else Device()
    torch.zeros(1, device=device.place)
    launch = host_kernel(threads=3) if request.param == "host" else kernel.Kernel()

    def run(*images):
        """Candidates are shuffled among the padding, as nothing promises their order."""
        shape = len(images), kernel.CAPACITY
        quads, scores = np.ones((*shape, 8), np.float32), np.zeros(shape, np.float32)
        numbers = np.zeros(shape, np.int32)
        for row, (own_quads, own_scores) in enumerate(images):
            slots = np.random.default_rng(row).permutation(kernel.CAPACITY)[: len(own_scores)]
            quads[row, slots], scores[row, slots] = own_quads.reshape(-1, 8), own_scores
            numbers[row, slots] = range(len(slots))
        with device.turn():
            inputs = tuple(map(device.send, (quads, scores, numbers)))
            return device.wait([device.fetch(suppress(launch, inputs, device.stream))])[0]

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


@pytest.mark.gpu_build
def test_the_kernel_compiles_to_ptx_that_driver_580_accepts():
    assert b".entry quad_nms(" in kernel.ptx()
    assert b".version 9.0\n.target sm_75" in kernel.ptx()
