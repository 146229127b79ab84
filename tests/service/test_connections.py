"""Clients that are silent, slow or too many, on real sockets."""

import socket
import time
from contextlib import ExitStack, suppress
from http.client import HTTPConnection, HTTPResponse

import pytest

from tests.support.in_process import SIGN, await_metric, in_process
from tests.support.pictures import dense_page, saved
from tests.support.servers import eventually, free_port, service

HEALTH = b"GET /healthz HTTP/1.1\r\nHost: x\r\n"
# Its reply is about a megabyte.
PAGE = saved(dense_page(12, 22)[0])
LARGE = b"POST /proposals?limit=0&strategy=baseline HTTP/1.1\r\nHost: x\r\n"
LARGE += b"Content-Length: %d\r\n\r\n%s" % (len(PAGE), PAGE)


def connect(server, sent=b""):
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 20_000)
    client.settimeout(15)
    client.connect(("127.0.0.1", server.port))
    client.sendall(sent)
    return client


def rest_of(client):
    """All that arrives until the server ends the connection."""
    data = b""
    with suppress(ConnectionResetError):
        while chunk := client.recv(1 << 20):
            data += chunk
    return data


def reply_on(client):
    reply = HTTPResponse(client)
    reply.begin()
    return reply


@pytest.fixture(scope="module")
def impatient():
    with service(stall_seconds=1, max_bytes=1_000_000) as server:
        yield server


def test_silent_and_half_sent_requests_are_dropped_and_logged(impatient):
    whole = HEALTH + b"\r\n"
    sent = [b"", b"POST /det", HEALTH, whole + b"GET /he", HEALTH + b"Content-Length: 9\r\n\r\nab"]
    with ExitStack() as stack:
        clients = [stack.enter_context(connect(impatient, each)) for each in sent]
        idle, blank = (stack.enter_context(connect(impatient, whole)) for _ in range(2))
        reply_on(idle).read(), reply_on(blank).read()
        blank.sendall(b"\r\n")

        answered = [rest_of(client).count(b"200 OK") for client in [*clients, blank]]
        assert answered == [0, 0, 0, 1, 1, 0]
        eventually(lambda: '"unsent_request"' in impatient.log, 5)
        idle.sendall(whole)
        assert reply_on(idle).status == 200


def test_a_stalled_upload_loses_its_connection(impatient):
    head = b"POST /detect HTTP/1.1\r\nHost: x\r\nContent-Length: 900\r\n\r\nab"
    with connect(impatient, head) as client:
        assert rest_of(client).startswith(b"HTTP/1.1 408")


def test_endless_headers_are_refused(impatient):
    with connect(impatient, HEALTH + b"Cookie: " + b"a" * 110_000) as client:
        assert b"headers are over" in rest_of(client)


def test_a_reply_that_is_never_read_is_dropped_and_one_that_is_read_slowly_is_not(impatient):
    with connect(impatient, LARGE) as deaf, connect(impatient, LARGE) as slow:
        reply, taken = reply_on(slow), 0
        length = int(reply.headers["content-length"])
        assert length > 500_000
        while chunk := reply.read(length // 30):
            taken += len(chunk)
            time.sleep(0.1)

        assert taken == length
        await_metric(impatient, 'drops_total{reason="unread_reply"} 1.0')
        await_metric(impatient, "admitted_requests 0.0")
        assert len(rest_of(deaf)) < length


def test_a_refused_expectation_closes_its_connection_and_a_met_one_keeps_it(impatient):
    head = b"POST /detect HTTP/1.1\r\nHost: x\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n"
    with connect(impatient, head % 10**8) as client:
        reply = reply_on(client)
        assert (reply.status, reply.will_close) == (413, True)
    with connect(impatient, head % 4) as client:
        assert b"100 Continue" in client.recv(100)
        client.sendall(b"text")
        reply = reply_on(client)
        assert (reply.status, reply.will_close) == (415, False)


def test_a_connection_outlives_a_refused_upload(impatient):
    connection = HTTPConnection("127.0.0.1", impatient.port)
    for body, status in ((bytes(3_000_000), 413), (SIGN, 200)):
        connection.request("POST", "/detect", body)
        reply = connection.getresponse()
        assert (reply.status, reply.will_close, bool(reply.read())) == (status, False, True)
    connection.close()


def test_idle_connections_give_way_at_the_limit_and_end_with_their_keep_alive():
    with in_process(max_connections=5, keep_alive_seconds=1) as (server, _), ExitStack() as stack:
        silent = [stack.enter_context(connect(server)) for _ in range(8)]

        assert server.get("/healthz").status_code == 200
        assert 'drops_total{reason="connection_limit"} 4.0' in server.get("/metrics").text
        assert rest_of(silent[0]) == b""
        silent[-1].sendall(HEALTH + b"\r\n")
        assert b"200 OK" in rest_of(silent[-1])


def test_draining_waits_for_a_reply_that_is_being_downloaded():
    with in_process() as (server, uvicorn), connect(server, LARGE) as client:
        reply = reply_on(client)
        uvicorn.should_exit = True
        time.sleep(4)  # Longer than uvicorn's own grace.

        assert server.get("/readyz").status_code == 503
        assert len(reply.read()) == int(reply.headers["content-length"])


@pytest.mark.parametrize("processes", [1, 2])
def test_the_metrics_port_needs_no_key_and_serves_nothing_else(processes):
    port = free_port()
    with service(api_keys="one", metrics_port=port, processes=processes) as server:
        assert server.get("/metrics").status_code == 401
        server.port = port
        assert "quadtext_queue_depth" in server.get("/metrics").text
        assert server.get("/info").status_code == 404
        assert server.post("/detect", content=SIGN).status_code == 404
