"""The budgets, and the estimates that are charged to them."""

import asyncio
import gc
import tracemalloc
import weakref
from contextlib import contextmanager

import pytest
from hypothesis import given
from hypothesis import strategies as st

from load_tests import samples
from quadtext.inputs.document import Document
from quadtext.proposals.tasks import ProposalTask, plan_heat_png
from quadtext.runtime import scheduler
from quadtext.schema import ProposalOptions
from quadtext_service import costs
from quadtext_service.budget import Budget, MemoryBudget
from tests.support import pdfs
from tests.support.in_process import SIGN, in_process
from tests.support.pictures import dense_page, saved
from tests.support.servers import eventually


@given(st.lists(st.integers(1, 15), max_size=12))
async def test_a_budget_is_never_overdrawn_and_serves_in_order(amounts):
    budget, held, served = Budget(10), [], []

    async def claim(number, amount):
        taken = await budget.take(amount)
        held.append(amount)
        served.append(number)
        assert len(held) == 1 or sum(held) <= 10
        await asyncio.sleep(0)
        held.remove(amount)
        budget.give_back(taken)

    await asyncio.gather(*(claim(*pair) for pair in enumerate(amounts)))
    assert (served, budget.free) == (list(range(len(amounts))), 10)


@given(st.lists(st.tuples(st.integers(0, 940), st.booleans(), st.booleans()), max_size=14))
async def test_any_mix_of_claims_stays_within_the_memory_and_all_are_served(claims):
    memory, held = MemoryBudget(1000), {}

    async def claim(number, amount, long):
        async with memory.reserve(amount, long=long) as lease:
            try:
                for held[number] in (amount, amount // 3):
                    lease.shrink(held[number])
                    assert sum(held.values()) <= 1000
                    await asyncio.sleep(0)
            finally:
                del held[number]

    tasks = [asyncio.create_task(claim(n, size, long)) for n, (size, long, _) in enumerate(claims)]
    await asyncio.sleep(0)
    staying = [
        task
        for task, (*_, leaves) in zip(tasks, claims, strict=True)
        if not (leaves and task.cancel())
    ]
    await asyncio.wait_for(asyncio.gather(*staying), 10)
    await asyncio.wait_for(claim(-1, 940, True), 10)


async def test_photos_get_memory_while_long_requests_wait_for_it():
    memory = MemoryBudget(1000)

    async def claim(amount, long):
        async with memory.reserve(amount, long=long):
            pass

    async with memory.reserve(790, long=True):
        pages = asyncio.create_task(claim(15, True))
        await asyncio.wait_for(asyncio.gather(claim(15, False), claim(100, False)), 10)
        assert (memory.waiting, pages.done()) == (1, False)
    await pages


@contextmanager
def within(peak, kept=None):
    tracemalloc.start()
    try:
        yield
        now, most = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert most <= peak
    assert kept is None or now <= kept


@pytest.mark.parametrize(("length", "letters"), [(5, ""), (40, ""), (40, "éÉ😀")])
def test_a_lexicon_takes_no_more_than_it_is_charged(reader, length, letters):
    reader.task(lexicon="warm")
    text = samples.lexicon(20_000, length, letters)
    with within(*costs.lexicon(text, 200_000)):
        task = reader.task(lexicon=text)
    assert task.options.lexicon


@pytest.mark.parametrize("options", [{}, {"characters": True}, {"format": "alto"}])
def test_a_page_and_its_reply_take_no_more_than_they_are_charged(reader, options):
    task, document = reader.task(**options), Document(saved(dense_page(12, 20)[0]))
    plan = lambda: task.plan(document.decode(0))  # noqa: E731
    page = scheduler.run(reader.backend, plan())
    with within(costs.reading(document.pages[0]), costs.kept_page(page)):
        page = scheduler.run(reader.backend, plan())
        gc.collect()
    with within(costs.written_pages([page], task.options)):
        assert b"".join(task.write([page], document))


def test_proposals_and_heat_maps_take_no_more_than_they_are_charged(reader):
    document, thresholds = Document(saved(dense_page(12, 20)[0])), reader.model.manifest.thresholds
    task = ProposalTask(ProposalOptions(limit=0), reader.model.rankers, thresholds)
    [info] = document.pages
    with within(costs.reading(info) + costs.proposal_search(info)):
        found = scheduler.run(reader.backend, task.plan(document.page(0)))
    with within(costs.written_proposals(len(found.scores))):
        task.result([found]).model_dump_json().encode()
    with within(costs.heat_map(info)):
        scheduler.run(reader.backend, plan_heat_png(document.decode(0), thresholds))


def test_opening_a_pdf_is_charged_its_limit():
    with Document(data := pdfs.written(pdfs.typed("A"))) as document:
        assert document.source.base_bytes <= costs.opening(data)


def test_a_failed_request_leaves_no_pixels_for_the_collector():
    pages = []

    def fail(canvases):
        pages.append(weakref.ref(canvases[0][0]))
        raise ValueError

    gc.disable()
    try:
        with in_process(fail) as (server, _):
            assert server.post("/detect", content=SIGN).status_code == 500
            eventually(lambda: pages[0]() is None, 5)
    finally:
        gc.enable()


def test_a_page_that_the_budget_cannot_hold_is_refused():
    with in_process(memory_budget_bytes=50_000_000) as (server, _):
        refused = server.post("/detect", content=saved(samples.page(0, 500)))
        assert (refused.status_code, "memory" in refused.text) == (413, True)
        assert server.post("/detect", content=SIGN).status_code == 200
