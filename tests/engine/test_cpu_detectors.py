"""The copies of the detector for a common size of canvas, and when one may take several cores."""

import numpy as np

from quadtext.runtime.cpu.detector import Detectors
from quadtext.runtime.cpu.traffic import Traffic
from tests.support.pictures import draw


def outputs(network, pixels):
    with network.run(pixels[None]) as arrays:
        return [array.copy() for array in arrays]


def test_the_commonest_size_gets_copies_that_answer_alike(reader):
    detectors = Detectors(reader.model.file("detector.int8.onnx"), 2)
    for size in [(128, 224), (64, 224)] * 20:
        detectors.choose(size, alone=False)
    detectors.close()  # Waits for the compiler.
    pixels = np.array(draw((224, 128), {"GATE 42": (112, 64)}))
    copies = {detectors.choose((128, 224), alone=alone) for alone in (False, True)}

    assert detectors.choose((64, 224), alone=True) is detectors.any_size
    assert len(copies - {detectors.any_size}) == 2
    expected = outputs(detectors.any_size, pixels)
    for copy in copies:
        for ours, theirs in zip(outputs(copy, pixels), expected, strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_mixed_sizes_get_no_copies(reader):
    detectors = Detectors(reader.model.file("detector.int8.onnx"), 2)
    sizes = [(224, 320), (320, 224), (128, 640)]
    for size in sizes * 20:
        detectors.choose(size, alone=False)
    detectors.close()
    assert {detectors.choose(size, alone=False) for size in sizes} == {detectors.any_size}


def test_a_call_is_alone_only_some_time_after_calls_have_overlapped():
    now = 0.0
    traffic = Traffic(lambda: now)
    with traffic.call() as first, traffic.call() as second:
        assert (first, second) == (True, False)
    with traffic.call() as soon:
        assert not soon
    now += 1
    with traffic.call() as later:
        assert later
