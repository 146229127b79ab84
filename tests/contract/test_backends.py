"""What every back end must do."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image
from PIL.ImageFilter import GaussianBlur

from quadtext import geometry, self_check
from quadtext.runtime import scheduler
from tests.support.backends import HOSTED, REAL_GPUS, reader_on
from tests.support.pictures import assert_alike, assert_reads, dense_page, draw, saved, sign


@pytest.fixture(scope="module", params=["cpu", "cpu-float", *HOSTED, *REAL_GPUS])
def reader(request):
    return reader_on(request.param)


@pytest.fixture(scope="module")
def pages():
    small = draw((300, 120), {"Exit": (150, 60)}, 24, "white", "navy")
    turned = sign().rotate(25, Image.BICUBIC, fillcolor="white")
    return [np.asarray(image) for image in (sign(), small, turned, sign(ink="red"))]


def test_it_reads_the_built_in_image(reader):
    assert len(reader.model.manifest.known_words) >= 3
    self_check.check(reader)


def test_it_reads_words_at_known_places(reader):
    assert_reads(reader.read(saved(sign())).words)


def test_it_gives_nothing_for_nothing(reader):
    assert reader.backend.detect([]) == reader.backend.recognize([]) == []
    assert reader.read(np.zeros((1, 1, 3), np.uint8)).words == []


def test_a_reply_does_not_depend_on_its_batch(reader, pages):
    tasks = [reader.task() for _ in pages]
    batch = [scheduler.Job(task.plan(page)) for task, page in zip(tasks, pages, strict=True)]
    while not all(job.done for job in batch):
        scheduler.take_turn(reader.backend, batch)

    for task, job, page in zip(tasks, batch, pages, strict=True):
        assert_alike(task.result([job.result()]), reader.read(page))


def test_threads_can_share_it(reader, pages):
    alone = [reader.read(page) for page in pages]
    with ThreadPoolExecutor(4) as pool:
        for got, expected in zip(pool.map(reader.read, pages * 2), alone * 2, strict=True):
            assert_alike(got, expected)


@pytest.mark.parametrize("count", [1, 4])
def test_it_doubts_a_blurred_word_as_floating_point_does(reader, count):
    """A plain word is read right even through a miscomputed layer; a doubtful one shows it."""
    page = np.asarray(draw((120, 32), {"harbours": (60, 16)}, 24).filter(GaussianBlur(2.2)))
    quads = [geometry.rectangle(shift, 0, 112 + shift, 32) for shift in range(8)]

    def probabilities(backend):
        words = [(backend.upload(page), quad) for quad in quads]
        calls = [backend.recognize(words[i : i + count]) for i in range(0, len(words), count)]
        return np.exp([frames.log_probs for call in calls for frames in call])

    expected = probabilities(reader_on("cpu-float").backend)
    assert np.abs(probabilities(reader.backend) - expected).sum(2).mean() < 0.02


def test_a_dense_page_of_2000_words_loses_none(reader):
    page, centres = dense_page(40, 50)
    words = reader.read(np.asarray(page), recognize=False, scales=[1], min_score=0).words
    found = np.array([word.quad for word in words]).mean(1)

    assert np.linalg.norm(centres[:, None] - found, axis=2).min(1).max() < 10
