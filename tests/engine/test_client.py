import httpx
import pytest

from quadtext import client, errors
from quadtext.client import AsyncClient, Client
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
