"""One GPU for several serving processes, and for many batches at once."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image

from quadtext import geometry
from quadtext.detection import canvases
from quadtext.schema import Result
from tests.support.backends import REAL_GPUS, reader_on
from tests.support.pictures import assert_reads, dense_page, saved, sign
from tests.support.servers import eventually, free_port, running

COMMAND = "import quadtext_service.cli as cli; cli.main()"
STAND_IN = """
from benchmarks.replay import open_replay
from quadtext.runtime import choice
choice._obstacle, choice._open = lambda name: None, lambda name, _, model: open_replay(model)
"""
# The device is lost at the first canvas of 1280 by 1280.
FAILING = """
from benchmarks.replay import Replay
start = Replay.start
def failing_start(self, size, addresses):
    if size == (1280, 1280):
        self._real._device.lost = True
        self._real.is_idle(0)
    start(self, size, addresses)
Replay.start = failing_start
"""


@contextmanager
def two_processes(prelude):
    port, environment = free_port(), os.environ | {"QUADTEXT_PROCESSES": "2"}
    command = [sys.executable, "-c", prelude + COMMAND, "serve", "--backend=cuda", f"--port={port}"]
    with running(command, port, env=environment, cwd=Path(__file__).parents[2]) as server:
        eventually(lambda: server.log.count('"ready"') == 2)
        yield server


@pytest.mark.parametrize(
    "prelude",
    [
        pytest.param(STAND_IN, id="host", marks=pytest.mark.gpu_build),
        pytest.param("", id="cuda", marks=pytest.mark.gpu),
    ],
)
def test_the_command_serves_from_processes_that_leave_the_gpu_to_their_parent(prelude):
    image = saved(sign())
    with two_processes(prelude) as server:
        with ThreadPoolExecutor(6) as pool:
            replies = list(pool.map(lambda _: server.post("/detect", content=image), range(30)))
        children = psutil.Process(server.process.pid).children()
        libraries = {each.path for child in children for each in child.memory_maps()}

        assert server.get("/info").json()["backend"] == "cuda"
        for reply in replies:
            assert_reads(Result.model_validate_json(reply.content).words)
        assert not [path for path in libraries if "libtorch" in path or "libcuda" in path]
        assert "without CUDA graphs" not in server.log
    assert server.process.returncode == 0


@pytest.mark.gpu_build
def test_a_lost_device_ends_every_process_of_the_service():
    with two_processes(STAND_IN + FAILING) as server:
        children = psutil.Process(server.process.pid).children()
        reply = server.post("/detect?scales=1", content=saved(Image.new("RGB", (1280, 1280))))

        assert (reply.status_code, reply.json()["error"]["code"]) == (503, "device_lost")
        assert server.process.wait(60) == 1
        assert "illegal memory access" in server.log
        eventually(lambda: not any(map(is_alive, children)))


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize("name", REAL_GPUS)
def test_batches_on_all_lanes_at_once_give_what_each_input_gives_alone(name):
    backend, page = reader_on(name).backend, np.asarray(dense_page(20, 12)[0])
    boxes = [(0, 0, wide, tall) for wide in (200, 440) for tall in (60, 120, 190, 250)]
    looks = [(page, canvases.lay_out([box], 1, page)[0]) for box in boxes]
    words = [(page, geometry.rectangle(0, 9, wide, 39)) for wide in range(30, 330, 25)]

    def heat(some):
        return [output.heat for output in backend.detect(some)]

    def frames(some):
        return [np.exp(output.log_probs) for output in backend.recognize(some)]

    alone = {run: [run([x])[0] for x in items] for run, items in ((heat, looks), (frames, words))}

    def worst_gap(seed):
        run, items = (heat, looks) if seed % 2 else (frames, words)
        chosen = np.random.default_rng(seed).integers(0, len(items), 10)
        outputs = zip(run([items[i] for i in chosen]), chosen, strict=True)
        return np.max([np.abs(got - alone[run][i]).max() for got, i in outputs])

    with ThreadPoolExecutor(3) as pool:
        assert np.max(list(pool.map(worst_gap, range(400)))) < 0.05
