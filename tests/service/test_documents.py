"""PDFs, output formats and streams of pages, over HTTP."""

import io
import json
import threading
import time
from contextlib import suppress
from xml.etree import ElementTree

import psutil
import pytest
from PIL import Image

from quadtext.client import Client
from quadtext_service.pace import Pace
from tests.support import pdfs
from tests.support.in_process import await_metric, begin_upload, in_process
from tests.support.pictures import dense_page, draw, saved
from tests.support.servers import eventually

TEXTS = ["NORTH", "SOUTH", "HOTEL"]
PDF = pdfs.written(pdfs.typed(*TEXTS))
STREAM = "/detect?format=ndjson"


def tiff(*pages):
    return saved(pages[0], "TIFF", save_all=True, append_images=pages[1:], compression="tiff_lzw")


def signs(*widths):
    return tiff(*(draw((width, 100), {"HOTEL": (100, 50)}) for width in widths))


def lines_of(body):
    return list(map(json.loads, body.splitlines()))


@pytest.mark.parametrize(
    ("name", "media_type", "texts"),
    [
        ("json", "application/json", lambda reply: reply.json()["text"]),
        ("text", "text/plain", lambda reply: reply.text),
        (
            "hocr",
            "application/xhtml+xml",
            lambda reply: " ".join(ElementTree.XML(reply.content).find("{*}body").itertext()),
        ),
        (
            "alto",
            "application/xml",
            lambda reply: " ".join(
                word.get("CONTENT")
                for word in ElementTree.XML(reply.content).iterfind(".//{*}String")
            ),
        ),
    ],
)
def test_each_format_holds_the_chosen_pages_of_a_pdf(server, name, media_type, texts):
    reply = server.post(f"/detect?format={name}&pages=1,3", content=PDF)
    assert reply.headers["content-type"].partition(";")[0] == media_type
    assert texts(reply).split() == ["NORTH", "HOTEL"]


def test_a_scan_comes_back_as_a_searchable_pdf(server):
    reply = server.post("/detect", files={"file": signs(200, 300)}, data={"format": "pdf"})
    assert reply.headers["content-type"] == "application/pdf"
    assert [[text for text, _ in page] for page in pdfs.words_in(reply.content)] == [["HOTEL"]] * 2


def test_every_route_takes_a_pdf_with_pages_and_dpi(server):
    replies = {
        route: server.post(f"/{route}?pages=2-3&dpi=144", content=PDF)
        for route in ("detect", "proposals", "heatmap", "preview")
    }
    pages = [{"width": 432, "height": 288, "dpi": 144, "number": number} for number in (2, 3)]

    assert replies["detect"].json()["pages"] == replies["proposals"].json()["pages"] == pages
    for route in ("heatmap", "preview"):
        assert Image.open(io.BytesIO(replies[route].content)).size == (432, 288)
    assert replies["preview"].headers["x-page-count"] == "3"


def test_a_file_over_the_plain_limit_names_streaming_and_still_shows_its_first_page(server):
    long = pdfs.written(pdfs.typed(*["A"] * 101))
    refused = server.post("/detect?format=text", content=long)

    assert refused.status_code == 413
    assert "101 pages" in refused.json()["error"]["message"]
    assert "format=ndjson" in refused.json()["error"]["message"]
    assert server.post("/heatmap?dpi=72", content=long).status_code == 200


def test_a_stream_has_a_line_for_each_page_and_one_for_its_end(server):
    reply = server.post(STREAM, content=PDF)
    *pages, last = lines_of(reply.text)

    assert reply.headers["content-type"] == "application/x-ndjson"
    assert pages == [server.post(f"/detect?pages={n}", content=PDF).json() for n in (1, 2, 3)]
    assert last == {"done": True, "pages": 3}
    with Client(server.url) as client:
        assert [page.text for page in client.detect_pages(PDF)] == TEXTS


def test_a_stream_outlasts_the_deadline_and_goes_on_past_failed_pages():
    def detect(canvases):
        width = canvases[0][0].shape[1]
        if width == 201:
            raise ValueError("a secret")
        if width in pauses:
            time.sleep(pauses.pop(width))

    pauses = {202: 2.5}
    with in_process(detect, deadline_seconds=2) as (server, _):
        reply = server.post(STREAM, content=signs(200, 201, 202, 203))
    first, broken, late, fourth, last = lines_of(reply.text)

    assert (first["text"], fourth["text"], last["pages"]) == ("HOTEL", "HOTEL", 4)
    assert (broken["page"], broken["error"]["code"]) == (2, "internal_error")
    assert (late["page"], late["error"]["code"]) == (3, "deadline_exceeded")
    assert late["error"]["request_id"] == reply.headers["x-request-id"]
    assert "secret" not in reply.text


def test_a_page_is_sent_before_the_next_is_read_and_draining_ends_the_stream_with_an_error():
    go = threading.Event()

    def detect(canvases):
        if canvases[0][0].shape[1] == 201:
            go.wait(30)

    with in_process(detect, drain_seconds=0.2) as (server, uvicorn):
        reply = begin_upload(server.port, None, body=signs(200, 201), path=STREAM).getresponse()
        assert json.loads(reply.readline())["text"] == "HOTEL"
        uvicorn.should_exit = True
        [last] = lines_of(reply.read())
        go.set()
    assert last["error"]["code"] == "overloaded"


def test_a_client_that_does_not_read_stops_the_reading_and_is_dropped():
    body = tiff(*[dense_page(8, 10)[0]] * 60)
    with in_process(stall_seconds=1) as (server, _):
        upload = begin_upload(server.port, None, body=body, path=STREAM + "&characters=true")
        await_metric(server, 'drops_total{reason="unread_reply"} 1.0')
        await_metric(server, "admitted_requests 0.0")
        read = server.get("/metrics").text.partition('stage_seconds_count{stage="decode"} ')[2]
        upload.close()
    assert float(read.split()[0]) < 30


def test_a_caller_who_leaves_stops_a_slow_pdf_at_once():
    def drawing():
        with suppress(psutil.NoSuchProcess):
            return any(child.cpu_percent(0.3) > 5 for child in psutil.Process().children())

    body = pdfs.written(pdfs.with_slow_page(pdfs.typed("NORTH")))
    with in_process() as (server, _):
        upload = begin_upload(server.port, None, body=body, path=STREAM)
        reply = upload.getresponse()
        reply.readline()
        eventually(drawing)
        reply.close(), upload.close()
        eventually(lambda: drawing() is False, 5)


def test_a_plain_request_that_cannot_finish_is_refused_early():
    calls = []
    with in_process(lambda _: (calls.append(1), time.sleep(0.3)), deadline_seconds=10) as (
        server,
        _,
    ):
        reply = server.post("/detect", content=signs(*[200] * 100))

    assert reply.status_code == 504
    assert "100 pages would take about" in reply.json()["error"]["message"]
    assert "format=ndjson" in reply.json()["error"]["message"]
    assert len(calls) < 10


@pytest.mark.parametrize(("seconds", "refused_by"), [(59, None), (66, 40), (80, 7), (600, 7)])
def test_the_pace_refuses_only_what_cannot_finish(seconds, refused_by):
    pace, refusals = Pace([1] * 100, deadline=60), []
    for page in range(100):
        pace.begin(1, page * seconds / 100)
        if pace.hopeless(now := (page + 1) * seconds / 100):
            refusals.append(now)
    assert refusals[0] <= refused_by if refused_by else not refusals
