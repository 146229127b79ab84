import asyncio
import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quadtext.errors import DeviceLostError, OverloadedError
from quadtext_service.batcher import Batcher, Policy, Usage


class Worker:
    """Holds the item "first" until told to go on, so that a queue can build up behind it."""

    def __init__(self, **policy):
        self.batches, self.busy, self.go = [], threading.Event(), threading.Event()
        self.batcher = Batcher(self, Policy(**{"workers": 1, "items": 8, "cost": 100} | policy))

    def __call__(self, items):
        if items == ["first"]:
            self.busy.set()
            self.go.wait(20)
            return
        self.batches.append(list(items))
        for item in items:
            if isinstance(item, Exception):
                raise item

    async def queue(self, items, costs=None, first=None):
        self.first = asyncio.create_task(self.batcher.submit("first", 1, first))
        await asyncio.to_thread(self.busy.wait, 20)
        pairs = zip(items, costs or [1] * len(items), strict=True)
        tasks = [asyncio.create_task(self.batcher.submit(*pair)) for pair in pairs]
        await asyncio.sleep(0)
        return tasks

    async def finish(self, tasks):
        self.go.set()
        outcomes = await asyncio.gather(self.first, *tasks, return_exceptions=True)
        self.batcher.close()
        return outcomes[1:]


@given(st.lists(st.integers(1, 150), max_size=25), st.integers(1, 6))
async def test_batches_keep_order_and_are_as_full_as_their_caps_allow(costs, most):
    worker = Worker(items=most)
    await worker.finish(await worker.queue(range(len(costs)), costs))

    assert [item for batch in worker.batches for item in batch] == list(range(len(costs)))
    for batch in worker.batches:
        start, end = batch[0], batch[-1] + 1
        assert len(batch) == 1 or (len(batch) <= most and sum(costs[start:end]) <= 100)
        assert len(batch) == most or end == len(costs) or sum(costs[start : end + 1]) > 100


async def test_a_failing_item_spares_its_batch():
    worker, fault = Worker(), ValueError()
    assert await worker.finish(await worker.queue(["a", fault, "b"])) == [None, fault, None]
    assert list(map(len, worker.batches)) == [3, 1, 1, 1]


async def test_a_lost_device_fails_its_batch_and_the_health_check():
    worker, fault = Worker(), DeviceLostError()
    tasks = await worker.queue(["a", fault])
    assert worker.batcher.healthy
    worker.go.set()
    assert await asyncio.gather(*tasks, return_exceptions=True) == [fault, fault]
    assert not worker.batcher.healthy
    await worker.finish([])


async def test_work_whose_caller_has_left_is_dropped():
    worker = Worker()
    tasks = await worker.queue(["left", "stayed"])
    tasks[0].cancel()
    await asyncio.wait(tasks[:1])
    await worker.finish(tasks)
    assert worker.batches == [["stayed"]]


@pytest.mark.parametrize("first", [0, 0.1, 9])
async def test_each_kind_of_request_has_a_worker_and_batches_of_its_own(first):
    worker = Worker()
    await worker.queue([], first=Usage(had=first))
    tasks = {
        (had, number): asyncio.create_task(worker.batcher.submit(had, 1, Usage(had=had)))
        for number in range(2)
        for had in (9, 0.1, 0)
    }
    others = [task for (had, _), task in tasks.items() if had != first]
    await asyncio.wait_for(asyncio.gather(*others), 10)

    assert len(worker.batcher) == 2
    await worker.finish(tasks.values())
    assert all(len(set(batch)) == 1 for batch in worker.batches)


async def test_the_request_that_has_had_least_goes_first():
    worker = Worker(items=1)
    await worker.queue([], first=Usage(had=9))
    tasks = [asyncio.create_task(worker.batcher.submit(n, 1, Usage(had=n))) for n in (1.9, 0.5)]
    await asyncio.sleep(0)
    await worker.finish(tasks)
    assert worker.batches == [[0.5], [1.9]]


async def test_a_long_request_is_served_under_an_endless_crowd_of_short_ones():
    batcher = Batcher(lambda _: time.sleep(0.01), Policy(workers=1, items=1, cost=1))

    async def keep_sending():
        while True:
            await batcher.submit("photo", 1)

    crowd = [asyncio.create_task(keep_sending()) for _ in range(8)]
    await asyncio.sleep(0)
    await asyncio.wait_for(batcher.submit("long", 1, Usage(had=0.5)), 20)
    for task in crowd:
        task.cancel()
    await asyncio.wait(crowd)
    batcher.close()


async def test_the_window_is_spent_only_on_items_that_are_on_their_way():
    worker = Worker(window=3600)
    await asyncio.wait_for(worker.batcher.submit("alone", 1), 20)
    with worker.batcher.announce():
        early = asyncio.create_task(worker.batcher.submit("early", 1))
        await asyncio.sleep(0.05)
        late = asyncio.create_task(worker.batcher.submit("late", 1))
        await asyncio.sleep(0)
    await asyncio.wait_for(asyncio.gather(early, late), 20)
    worker.batcher.close()

    assert worker.batches == [["alone"], ["early", "late"]]
    with pytest.raises(OverloadedError):
        await worker.batcher.submit("after closing", 1)
