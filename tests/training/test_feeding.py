import itertools
import subprocess
import sys
import threading

import numpy as np
import pytest
import torch

from quadtext.training.data.echoing import MOST_SHOWINGS, relit, with_echoing, wobbled
from tests.support.pictures import draw

CPU = torch.device("cpu")


def numbered(gate):
    """Each batch waits for the gate; its label and its 100 bytes of image are its number."""
    for number in itertools.count():
        gate.acquire(timeout=5)
        images = torch.full((100,), number, dtype=torch.int8)
        yield {"images": images, "label": torch.tensor(number)}


def test_a_slow_source_is_replayed_with_its_own_labels_and_only_so_often():
    gate = threading.Semaphore(1)
    batches = with_echoing(numbered(gate), lambda images: images + 50, CPU, room=200)
    for newest in range(6):
        fresh, *replays = itertools.islice(batches, MOST_SHOWINGS)

        assert "replayed" not in fresh
        assert fresh["label"] == fresh["images"][0] == newest
        for batch in replays:
            assert batch["replayed"]
            assert batch["images"][0] == batch["label"] + 50
            assert batch["label"] in (newest - 1, newest)
        gate.release()


def test_a_fault_in_the_source_ends_the_replays():
    def source():
        yield {"images": torch.zeros(1)}
        raise OSError("a worker died")

    with pytest.raises(OSError, match="worker"):
        list(itertools.islice(with_echoing(source(), torch.neg, CPU, 99), MOST_SHOWINGS + 1))


def test_a_varied_word_differs_and_still_reads(reader):
    torch.manual_seed(0)
    crop = torch.tensor(np.asarray(draw((128, 32), {"harbour": (64, 16)}, 28, "navy", "wheat")))
    varied = relit(wobbled(crop.expand(6, -1, -1, -1)), invert=0.5).numpy()
    pages = [np.pad(each, [(40, 40), (40, 40), (0, 0)], "edge") for each in varied]

    assert len({each.tobytes() for each in varied}) == 6
    assert {reader.read(page).text for page in pages} == {"harbour"}


def test_a_worker_forked_after_opencv_has_used_its_threads_draws_batches():
    """In a process of its own, since no earlier test may have limited OpenCV's threads."""
    program = """
import cv2, numpy, torch
from quadtext.training.data.loader import Stream, feed, from_workers

class Blurs:
    def batches(self, rng):
        while True:
            yield {"images": cv2.GaussianBlur(numpy.ones((999, 999), "uint8"), (9, 9), 2)}

cv2.setNumThreads(2)
next(Blurs().batches(None))
feed(Blurs(), "", torch.device("cpu"), 0)
print(int(next(from_workers(Stream(Blurs(), ""), 1))["images"].sum()))
"""
    output = subprocess.check_output([sys.executable, "-c", program], timeout=120)
    assert int(output) == 999 * 999
