import json
import threading

import httpx
import pytest

from quadtext import client, errors
from quadtext.client import AsyncClient, Client
from quadtext.schema import Options, ProposalOptions
from tests.support.pdfs import typed, words_in, written
from tests.support.pictures import assert_reads, saved, sign

EMPTY = {"pages": [], "words": [], "lines": [], "text": ""}


def test_the_client_calls_every_route(server):
    with Client(server.url) as caller:
        assert_reads(caller.detect(saved(sign()), scales=[1, 0.5], lexicon=["HOTEL"]).words)
        assert len(caller.propose(saved(sign()), limit=3).proposals) == 3
        assert caller.heat_map(saved(sign())).startswith(b"\x89PNG")
        with pytest.raises(errors.UnsupportedImageError) as refusal:
            caller.detect(b"plain text")
    assert refusal.value.request_id


async def test_the_async_client_reads_a_file(server, tmp_path):
    sign().save(tmp_path / "sign.jpg")
    async with AsyncClient(server.url) as caller:
        assert_reads((await caller.detect(tmp_path / "sign.jpg")).words)


def busy(times):
    replies = [httpx.Response(503, headers={"Retry-After": "7"}) for _ in range(times)]
    replies.append(httpx.Response(200, json=EMPTY))
    return httpx.MockTransport(lambda _: replies.pop(0))


async def test_both_clients_wait_as_long_as_retry_after_says(monkeypatch):
    waits = []

    async def note(seconds):
        waits.append(seconds)

    monkeypatch.setattr(client.time, "sleep", waits.append)
    monkeypatch.setattr(client.asyncio, "sleep", note)
    Client(transport=busy(2)).detect(b"x")
    await AsyncClient(transport=busy(1)).detect(b"x")
    with pytest.raises(errors.OverloadedError):
        Client(transport=busy(2), retries=1).detect(b"x")

    assert [7 <= wait <= 10.5 for wait in waits] == [True] * 4


def test_the_client_has_a_keyword_for_every_option():
    assert {*client.DetectOptions.__annotations__, "format"} == set(Options.model_fields)
    assert set(client.ProposeOptions.__annotations__) == set(ProposalOptions.model_fields)


async def test_both_clients_iterate_over_pages_and_fetch_files(server):
    data = written(typed("NORTH", "SOUTH", "MARKET"))
    with Client(server.url) as caller:
        pages = list(caller.detect_pages(data, pages=[1, 3], dpi=144))
        assert caller.detect(data, format="text", pages=2) == b"SOUTH\n"
        assert caller.detect(data, format="ndjson", pages=2).count(b"\n") == 2
        assert words_in(caller.detect(saved(sign()), format="pdf"))[0][0][0] == "HOTEL"
        with pytest.raises(errors.BadOptionError, match="only 3"):
            next(caller.detect_pages(data, pages=4))
    async with AsyncClient(server.url) as caller:
        assert [page async for page in caller.detect_pages(data, pages="1,3", dpi=144)] == pages
    assert [(page.pages[0].number, page.text) for page in pages] == [(1, "NORTH"), (3, "MARKET")]


PAGE = EMPTY | {"text": "a\u2028b"}
FAULT = {"error": {"code": "bad_image", "message": "page 2: damaged", "request_id": "r"}}
DONE = {"done": True, "pages": 3}


def streaming(*lines):
    body = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines).encode()
    return httpx.MockTransport(lambda _: httpx.Response(200, content=body))


def test_a_page_that_fails_is_raised_unless_the_caller_takes_it():
    caller, faults = Client(transport=streaming(PAGE, FAULT | {"page": 2}, PAGE, DONE)), []
    assert [page.text for page in caller.detect_pages(b"x", on_error=faults.append)] == [
        "a\u2028b"
    ] * 2
    assert [(type(fault), fault.page) for fault in faults] == [(errors.BadImageError, 2)]
    with pytest.raises(errors.BadImageError):
        list(caller.detect_pages(b"x"))


@pytest.mark.parametrize(
    ("end", "kind"), [([], errors.ServiceError), ([FAULT], errors.BadImageError)]
)
async def test_a_stream_without_its_last_line_cannot_pass_for_whole(end, kind):
    transport = streaming(PAGE, *end)
    with pytest.raises(kind):
        list(Client(transport=transport).detect_pages(b"x", on_error=print))
    with pytest.raises(kind):
        Client(transport=transport).detect(b"x", format="ndjson")
    with pytest.raises(kind):
        [page async for page in AsyncClient(transport=transport).detect_pages(b"x")]


def test_a_slow_caller_does_not_stall_the_stream():
    sent = threading.Event()

    def body():
        yield from (json.dumps(line).encode() + b"\n" for line in (PAGE, PAGE, PAGE, DONE))
        sent.set()

    transport = httpx.MockTransport(lambda _: httpx.Response(200, content=body()))
    pages = Client(transport=transport).detect_pages(b"x")
    next(pages)
    assert sent.wait(10)
    assert len(list(pages)) == 2
