"""Overload, stalls, deadlines and draining, on real sockets."""

import os
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import psutil
import pytest

from quadtext.errors import DeviceLostError
from quadtext.inputs.document import Document
from tests.support.in_process import SIGN, await_metric, begin_upload, in_process
from tests.support.pictures import saved, sign
from tests.support.servers import QUADTEXT, eventually, service


def test_a_full_queue_refuses_at_once_and_a_stalled_upload_gives_up_its_place():
    with in_process(max_requests=1, stall_seconds=2) as (server, _):
        stalled = begin_upload(server.port)
        await_metric(server, "admitted_requests 1.0")
        refused = begin_upload(server.port, sent=0).getresponse()

        assert (refused.status, refused.headers["Retry-After"]) == (503, "1")
        assert stalled.getresponse().status == 408
        assert server.post("/detect", content=SIGN).status_code == 200


def test_an_oversized_upload_is_refused_whether_or_not_it_says_its_length():
    with in_process(max_bytes=100_000) as (server, _):
        assert begin_upload(server.port, 0, 10**10).getresponse().status == 413
        assert server.post("/detect", content=iter([bytes(90_000)] * 9)).status_code == 413


def test_large_uploads_that_fill_the_budget_leave_room_for_a_photo():
    with in_process(upload_budget_bytes=1_000_000) as (server, _):
        large = begin_upload(server.port, 999_000, body=bytes(2_000_000))
        eventually(lambda: server.post("/detect", content=bytes(50_000)).status_code == 503)
        assert server.post("/detect", content=SIGN).status_code == 200
        large.close()


def test_abandoned_and_overdue_work_never_reaches_the_network():
    go, calls = threading.Event(), []
    with in_process(lambda _: (calls.append(1), go.wait(30)), deadline_seconds=3) as (
        server,
        _,
    ):
        first = begin_upload(server.port, len(SIGN))
        eventually(lambda: calls)
        leaving = begin_upload(server.port, len(SIGN))
        await_metric(server, "queue_depth 1.0")
        leaving.sock.shutdown(socket.SHUT_RDWR)
        await_metric(server, 'drops_total{reason="disconnect"} 1.0')

        assert server.post("/detect", content=SIGN).status_code == 504
        assert first.getresponse().status == 504
        go.set()
        await_metric(server, "admitted_requests 0.0")
        assert "quadtext_batch_size_sum 1.0" in server.get("/metrics").text


def test_a_wait_for_memory_is_seen_while_it_lasts():
    go = threading.Event()
    large = saved(sign().resize((2400, 1350)), "JPEG")
    room_for_one = round(1.1 * Document(large).pages[0].peak_bytes)
    with in_process(lambda _: go.wait(30), memory_budget_bytes=room_for_one) as (server, _):
        uploads = [begin_upload(server.port, None, body=large) for _ in range(3)]
        await_metric(server, "queue_depth 2.0")
        assert "quadtext_waiting_seconds_total 0.0\n" not in server.get("/metrics").text
        go.set()
        assert [upload.getresponse().status for upload in uploads] == [200] * 3
        await_metric(server, "queue_depth 0.0")


def test_a_lost_device_ends_the_server():
    def lose(_):
        raise DeviceLostError("gone")

    with in_process(lose) as (server, uvicorn):
        assert server.post("/detect", content=SIGN).status_code == 503
        eventually(lambda: uvicorn.failed and not uvicorn.servers[0].is_serving())


@pytest.mark.parametrize("processes", [1, 2])
def test_sigterm_answers_every_admitted_request(processes):
    with service(processes=processes) as server, ExitStack() as stack:
        eventually(lambda: server.log.count('"ready"') == processes)
        uploads = [begin_upload(server.port) for _ in range(4)]
        await_metric(server, "admitted_requests 4.0")
        server.process.terminate()
        eventually(lambda: server.log.count("draining") == processes)

        assert server.get("/readyz").status_code == 503
        assert server.post("/detect", content=SIGN).status_code == 503
        for upload in uploads:
            stack.callback(upload.close)
            upload.send(SIGN[100:])
            assert b"HOTEL" in upload.getresponse().read()
        server.process.wait(30)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the processes share one socket")
def test_connections_are_spread_over_the_processes_and_no_other_service_can_join_them():
    with service(processes=3) as server, ExitStack() as stack:
        eventually(lambda: server.log.count('"ready"') == 3)
        for _ in range(150):
            client = stack.enter_context(closing(HTTPConnection("127.0.0.1", server.port)))
            client.request("GET", "/healthz")
            client.getresponse().read()
        counts = [
            sum(each.status == psutil.CONN_ESTABLISHED for each in child.net_connections())
            for child in psutil.Process(server.process.pid).children()
        ]
        second = subprocess.run(
            [QUADTEXT, "serve", f"--port={server.port}"],
            env=os.environ | {"QUADTEXT_PROCESSES": "2"},
            capture_output=True,
            text=True,
            timeout=60,
        )

        # By chance, a process gets so few once in a million runs.
        assert sum(count > 22 for count in counts) == 3, counts
        assert second.returncode == 1
        assert "cannot listen" in second.stderr


def test_the_death_of_one_process_ends_them_all():
    with service(processes=2) as server:
        eventually(lambda: server.log.count('"ready"') == 2)
        children = psutil.Process(server.process.pid).children()
        max(children, key=lambda child: child.memory_info().rss).kill()
        assert server.process.wait(30) == 1
