"""Each GPU back end against the CPU's, on the labelled photos in TEST_PHOTOS."""

import os
from pathlib import Path

import pytest

from quadtext.datasets import labelled
from quadtext.evaluation.protocols import Protocol
from quadtext.evaluation.sets import score_photos
from tests.support.backends import REAL_GPUS, reader_on


@pytest.mark.parametrize("name", REAL_GPUS)
def test_end_to_end_f_is_within_half_a_point_of_the_cpus(name):
    if "TEST_PHOTOS" not in os.environ:
        pytest.skip("needs a labelled set, named by TEST_PHOTOS")
    photos = labelled.read_photos(Path(os.environ["TEST_PHOTOS"]))
    gpu, cpu = (
        score_photos(reader_on(each), photos, {}, Protocol()) for each in (name, "cpu-float")
    )
    print(name, gpu, "cpu", cpu)
    assert gpu["end_to_end"]["f"] == pytest.approx(cpu["end_to_end"]["f"], abs=0.005)
