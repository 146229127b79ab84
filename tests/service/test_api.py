"""The real server, with the shipped weights."""

import base64
import gzip
import io
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from quadtext.schema import Result
from tests.support.pictures import assert_reads, draw, saved, sign
from tests.support.servers import service

SIGN = saved(sign())
ENCODED = base64.b64encode(SIGN).decode()
GZIP = {"content-encoding": "gzip"}
FORM_TYPE = {"content-type": "multipart/form-data; boundary=b"}
OPEN_FORM = (
    b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n%s\r\n'
    b'--b\r\nContent-Disposition: form-data; name="min_score"\r\n\r\n0.9\r\n' % SIGN
)


@pytest.mark.parametrize(
    "body",
    [
        {"files": {"file": ("wrong.jpg", SIGN, "text/plain")}},
        {"json": {"image": ENCODED}},
        {"json": {"image": "data:image/png;base64," + base64.encodebytes(SIGN).decode()}},
        {"content": SIGN},
        {"content": SIGN, "headers": {"content-type": "application/x-www-form-urlencoded"}},
    ],
)
def test_every_body_form_reads_words_at_known_places(server, body):
    result = Result.model_validate_json(server.post("/detect", **body).content)
    assert_reads(result.words)
    assert (result.text, result.pages[0].width) == ("HOTEL\nMarket", 640)


def test_each_page_of_a_tiff_is_read(server):
    pages = [draw((300, 200), {text: (150, 100)}) for text in ("NORTH", "", "SOUTH")]
    body = saved(pages[0], "TIFF", save_all=True, append_images=pages[1:])
    words = server.post("/detect", content=body).json()["words"]
    assert [(word["page"], word["text"]) for word in words] == [(0, "NORTH"), (2, "SOUTH")]


def test_a_lexicon_may_be_large_or_a_file(server):
    lexicon = "\r\n".join(["\ufeffHotel", *(f"entry{n}" for n in range(150_000))])
    for form in (
        {"data": {"lexicon": lexicon}, "files": {"file": SIGN}},
        {"files": {"file": SIGN, "lexicon": lexicon.encode()}},
    ):
        assert server.post("/detect", **form).json()["text"] == "Hotel\nMarket"


@pytest.mark.parametrize(
    ("route", "body", "status", "cause"),
    [
        ("/detect", {}, 400, "empty"),
        ("/detect", {"content": SIGN[:900]}, 400, "cut short"),
        ("/detect", {"files": {"image": SIGN}}, 400, "'file'"),
        ("/detect", {"json": {"image": "file.png?"}}, 400, "base64"),
        ("/detect", {"content": OPEN_FORM, "headers": FORM_TYPE}, 400, "closing boundary"),
        ("/detect", {"content": gzip.compress(SIGN), "headers": GZIP}, 415, "Content-Encoding"),
        ("/detect", {"json": [1]}, 400, "'image'"),
        ("/detect", {"content": b"%PDF-1.4"}, 400, "PDF"),
        ("/detect", {"json": {"image": ENCODED, "lexicon": ["a"] * 200_001}}, 413, "200,000"),
        ("/detect?colour=red", {"content": SIGN}, 422, "colour"),
        ("/detect?scales=9", {"content": SIGN}, 422, "scales"),
        ("/detect?min_score=nan", {"content": SIGN}, 422, "min_score"),
        ("/detect?min_score=0", {"json": {"image": ENCODED, "min_score": 0}}, 422, "twice"),
        ("/proposals?limit=-1", {"content": SIGN}, 422, "limit"),
        ("/heatmap?limit=1", {"content": SIGN}, 422, "limit"),
        ("/nowhere", {}, 404, "Not Found"),
    ],
)
def test_a_refusal_is_json_and_names_its_cause(server, route, body, status, cause):
    reply = server.post(route, **body)
    assert reply.status_code == status
    assert cause in reply.json()["error"]["message"]
    assert reply.json()["error"]["request_id"] == reply.headers["x-request-id"]


def test_bad_uploads_do_not_change_the_replies_beside_them(server):
    def send(body):
        reply = server.post("/detect", content=body, headers={"x-request-id": "same"})
        return reply.status_code, reply.json()

    bodies = [SIGN, SIGN[:900], saved(sign(ink="red"), "JPEG"), b"text"]
    alone = list(map(send, bodies))
    with ThreadPoolExecutor(12) as pool:
        assert list(pool.map(send, bodies * 6)) == alone * 6


def test_proposals_and_the_heat_map(server):
    found = server.post("/proposals?limit=5", content=SIGN).json()
    picture = Image.open(io.BytesIO(server.post("/heatmap", content=SIGN).content))

    assert [sorted(each) for each in found["proposals"]] == [["box", "page", "quad", "score"]] * 5
    assert (picture.format, picture.mode, picture.size) == ("PNG", "L", (640, 360))


@pytest.mark.parametrize("size", [(1, 1_000_001), (1_000_001, 1)])
def test_a_heat_map_may_be_over_a_million_pixels_long(server, size):
    reply = server.post("/heatmap", content=saved(Image.new("L", size, 255)))
    assert Image.open(io.BytesIO(reply.content)).size == size


def test_logs_are_json_with_request_ids_and_hold_nothing_of_an_upload(server):
    form = {"files": {"file": ("passport.png", SIGN)}, "headers": {"x-request-id": 'say-"hi"'}}
    server.post("/detect?allowlist=HOTELMarket", **form)
    server.get("/info")

    assert 'say-"hi"' in [json.loads(line).get("request_id") for line in server.log.splitlines()]
    assert "HOTEL" not in server.log
    assert "passport" not in server.log


def test_info_and_metrics_show_the_back_end_and_the_work(server):
    server.post("/detect", content=SIGN)
    info, metrics = server.get("/info").json(), server.get("/metrics").text

    assert f'quadtext_info{{backend="{info["backend"]}"' in metrics
    assert 'quadtext_requests_total{route="/detect",status="200"}' in metrics
    assert 'quadtext_stage_seconds_count{stage="recognize"}' in metrics
    assert 'quadtext_backend_failed{backend="tensorrt"} 0.0' in metrics
    assert info["limits"]["max_pixels"] == 250_000_000


def test_no_origin_is_allowed_by_default(server):
    reply = server.get("/info", headers={"origin": "https://app.example"})
    assert "access-control-allow-origin" not in reply.headers


def test_keys_and_origins_are_settings():
    origin = {"origin": "https://app.example"}
    with service(api_keys="one,two", cors_origins=origin["origin"]) as server:
        refused = server.post(
            "/detect", content=SIGN, headers=origin | {"authorization": "Bearer on"}
        )
        admitted = server.post("/detect", content=SIGN, headers={"authorization": "Bearer two"})
        others = [server.get(path).status_code for path in ("/healthz", "/info", "/metrics")]

    assert (refused.status_code, admitted.status_code, others) == (401, 200, [200, 401, 401])
    assert refused.headers["access-control-allow-origin"] == origin["origin"]


def test_schemathesis_finds_no_500_and_no_reply_outside_the_schema(server, tmp_path):
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    command = [sys.executable, "-m", "schemathesis.cli", "run", server.url + "/openapi.json"]
    command += ["--checks", checks, "--max-examples", "30", "--seed", "1"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert done.returncode == 0, done.stdout + done.stderr
    assert "Tested: 8" in done.stdout
