"""How the CPU back end shares a call's work among threads."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from quadtext.runtime.cpu.helpers import Helpers


@pytest.mark.parametrize("count", [0, 1, 3])
@pytest.mark.parametrize("items", [0, 1, 200])
def test_results_keep_their_order(count, items):
    with closing(Helpers(count)) as helpers:
        assert helpers.map(str, range(items)) == list(map(str, range(items)))


def test_a_call_is_helped_and_holds_up_no_other_call():
    busy, released = threading.Barrier(3, timeout=30), threading.Event()

    def slow(_):
        busy.wait()
        return released.wait(30)

    with closing(Helpers(1)) as helpers, ThreadPoolExecutor() as callers:
        long = callers.submit(helpers.map, slow, range(2))
        busy.wait()
        assert helpers.map(str, range(3)) == ["0", "1", "2"]
        released.set()
        assert long.result() == [True, True]


def test_a_helpers_error_reaches_the_caller():
    both = threading.Barrier(2, timeout=30)

    def work(_):
        both.wait()
        if threading.current_thread() is not threading.main_thread():
            raise MemoryError

    with closing(Helpers(1)) as helpers, pytest.raises(MemoryError):
        helpers.map(work, range(2))
