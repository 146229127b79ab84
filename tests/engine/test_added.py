# ruff: noqa: RUF001
"""Recognisers that users add."""

import hashlib
import json
import os
import shutil
import subprocess
import threading
import tracemalloc
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image, ImageDraw, ImageFont

from quadtext.errors import BadOptionError, ModelError
from quadtext.models.manifest import SHIPPED, write_manifest
from quadtext.reader import Reader
from quadtext.runtime.added import open_recognizer
from quadtext.runtime.cpu.paddle import PaddleRecognizer
from tests.support.backends import HOSTED, REAL_GPUS, reader_on
from tests.support.paddle import HAN, recognizer
from tests.support.pictures import in_dejavu, saved, sign
from tests.support.servers import QUADTEXT, service

HEBREW = "אבגדהוזחטיכלמםנסעפצקרשת0123456789.()"
CHINESE = "这是中文的一个字"


@pytest.fixture(scope="module")
def page():
    """A line for the default recogniser, and one that it leaves."""
    return in_dejavu(["Welcome", "", "ברוכים הבאים לעיר"])


@pytest.fixture
def adding(reader, tmp_path):
    def add(text, entries=HAN, **options):
        path = recognizer(tmp_path / "model.onnx", text, entries, **options)
        return Reader(reader.model.path, reader.backend, recognizers=[path], threads=1)

    return add


def test_an_added_recogniser_reads_the_line_that_the_default_leaves(adding, page):
    result = adding(CHINESE).read(page, characters=True)
    assert result.text.split() == ["Welcome", CHINESE]
    assert "".join(each.text for each in result.words[1].characters) == CHINESE
    assert not result.unread


def test_a_latin_page_never_reaches_it(adding, reader, monkeypatch):
    added = adding(CHINESE)
    monkeypatch.setattr(PaddleRecognizer, "recognize", lambda *_: pytest.fail("it was run"))
    assert added.read(saved(sign())) == reader.read(saved(sign()))


@pytest.mark.parametrize(
    ("text", "sure"),
    [(CHINESE, 0.6), ("中", 0.999), ("abcabcab", 0.999)],
    ids=["doubtful", "too few characters", "nothing that the default lacks"],
)
def test_what_it_cannot_read_stays_unread(adding, page, text, sure):
    result = adding(text, HAN + "abc", sure=sure, rival="人").read(page)
    assert result.text == "Welcome"
    assert result.unread


def test_the_surest_of_several_reads_the_line(reader, page, tmp_path):
    paths = [
        recognizer(tmp_path / "a.onnx", CHINESE[::-1], sure=0.9),
        recognizer(tmp_path / "b.onnx", CHINESE),
    ]
    for order in paths, paths[::-1]:
        added = Reader(reader.model.path, reader.backend, recognizers=order, threads=1)
        assert added.read(page).text.split() == ["Welcome", CHINESE]


def test_right_to_left_text_comes_in_logical_order_and_matches_a_lexicon(adding, page):
    added = adding("(םלוע) 12.50ב םולש", HEBREW)
    assert added.read(page).text.split() == ["Welcome", "שלום", "ב12.50", "(עולם)"]
    assert added.read(page, lexicon=["שלום"], lexicon_mode="only").text == "שלום"


def test_a_lexicon_corrects_it_in_little_memory_with_20000_classes(adding, page):
    added = adding(CHINESE, [chr(0x4E00 + i) for i in range(20_000)], sure=0.9, rival="人")
    entry = CHINESE[:-1] + "人"
    tracemalloc.start()
    try:
        result = added.read(page, lexicon=[entry, "Welcome"], lexicon_mode="only")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert result.text.split() == ["Welcome", entry]
    assert peak < 100e6


def test_an_allowlist_may_hold_only_its_characters(adding):
    added, page = adding("中中中中中中", sure=0.6, rival="人"), in_dejavu(["ברוכים הבאים לעיר"])
    assert added.read(page, allowlist="人").text == "人人人人人人"
    with pytest.raises(BadOptionError, match="allowlist"):
        added.read(page, allowlist="ก")


def test_languages_choose_among_the_recognisers(adding, page):
    added = adding(CHINESE)
    assert added.read(page, languages="zh-CN").text.split() == ["Welcome", CHINESE]
    english = added.read(page, languages="en")
    assert english.text == "Welcome"
    assert english.unread
    with pytest.raises(BadOptionError, match=r"'ko'.*--recognizer"):
        added.read(page, languages="ko")


@pytest.mark.parametrize("name", ["inference.yml", "model.txt", "ppocr_keys.txt"])
def test_the_dictionary_may_lie_beside_the_model(tmp_path, name):
    entries = ["\u3000", "0", "~", "=", "\u2022", "ch", *HAN]
    recognizer(tmp_path / "model.onnx", "中", entries, embedded=False)
    config = yaml.safe_dump({"PostProcess": {"character_dict": entries}}, allow_unicode=True)
    text = config if name.endswith(".yml") else "\ufeff" + "\r\n".join(entries) + "\r\n"
    (tmp_path / name).write_bytes(text.encode())
    assert open_recognizer(tmp_path, 1, "auto").alphabet.characters == f" 0~=\u2022\ufffd{HAN} "


def test_the_network_is_given_padded_bgr_from_minus_one_to_one(tmp_path, monkeypatch):
    paddle, seen = PaddleRecognizer(recognizer(tmp_path / "model.onnx", "中"), 1), []
    run = paddle._network.run
    monkeypatch.setattr(paddle._network, "run", lambda batch: seen.append(batch) or run(batch))
    red = np.full((60, 200, 3), (255, 0, 0), np.uint8)
    paddle.recognize([(red, np.float32([[10, 10], [90, 10], [90, 50], [10, 50]]))])
    assert seen[0].shape == (1, 3, 48, 320)
    assert seen[0][0, :, 24, 40].tolist() == [-1, -1, 1]
    assert not seen[0][..., 100:].any()


def test_a_model_folder_can_be_added(reader, tmp_path):
    """Its classes for small Latin letters are renamed as Georgian, and the default's as unknown."""
    manifest, latin = reader.model.manifest, "abcdefghijklmnopqrstuvwxyz"
    georgian = str.maketrans(latin, "".join(map(chr, range(0x10D0, 0x10D0 + 26))))
    for name, table in ("own", georgian), ("default", str.maketrans(latin, "\ufffd" * 26)):
        shutil.copytree(reader.model.path, tmp_path / name)
        renamed = manifest.model_copy(update={"alphabet": manifest.alphabet.translate(table)})
        write_manifest(tmp_path / name, renamed)
    added = Reader(tmp_path / "default", reader.backend, recognizers=tmp_path / "own", threads=1)
    result = added.read(in_dejavu(["market river"]), spelling=False)
    assert result.text == "market river".translate(georgian)


def test_what_is_no_such_model_gets_one_line_that_names_it(tmp_path, capfd):
    (tmp_path / "text.onnx").write_text("not a model")
    (tmp_path / "cut.onnx").write_bytes(recognizer(tmp_path / "cut.onnx", "中").read_bytes()[:200])
    (tmp_path / "empty").mkdir()
    recognizer(tmp_path / "bare.onnx", "中", embedded=False)
    recognizer(tmp_path / "short.onnx", "中", embedded=False)
    (tmp_path / "short.txt").write_text("a\nb\n")
    for source, cause in {
        tmp_path / "text.onnx": "not an ONNX file",
        tmp_path / "cut.onnx": "ONNX",
        tmp_path / "missing.onnx": "no such file",
        tmp_path / "empty": "0 .onnx files",
        tmp_path / "bare.onnx": "needs its dictionary",
        tmp_path / "short.onnx": "13 classes, and its dictionary 2",
        SHIPPED / "detector.onnx": "input is not",
    }.items():
        with pytest.raises(ModelError, match=f"{source.name}.*{cause}") as caught:
            open_recognizer(source, 1, "auto")
        assert "\n" not in str(caught.value)
    assert not capfd.readouterr().err


def test_the_service_lists_it_and_reads_with_it(page, tmp_path):
    path = recognizer(tmp_path / "my model.onnx", CHINESE)
    with service(recognizers=path, threads=1) as server:
        info, data = server.get("/info").json(), saved(Image.fromarray(page))
        assert {"en", "zh"} <= set(info["languages"])
        assert [(r["name"], r["languages"]) for r in info["recognizers"]] == [(str(path), ["zh"])]
        assert CHINESE in server.post("/detect?languages=zh", content=data).json()["text"]
        assert server.post("/detect?languages=ko", content=data).status_code == 422


def test_the_command_downloads_a_name_from_a_stand_in_for_the_hub(page, tmp_path):
    model = recognizer(tmp_path / "model.onnx", CHINESE).read_bytes()
    commit, agents, digest = "a" * 40, [], hashlib.sha256(model).hexdigest()
    listing = {"id": "maker/zh", "sha": commit, "siblings": [{"rfilename": "inference.onnx"}]}
    tree = [{"type": "file", "path": "inference.onnx", "size": len(model), "oid": digest[:40]}]

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            agents.append(self.headers["User-Agent"])
            about = json.dumps(tree if "/tree/" in self.path else listing).encode()
            body = model if "/resolve/" in self.path else about
            self.send_response(200 if "maker/zh" in self.path else 404)
            headers = {"Content-Length": len(body), "ETag": digest[:40], "X-Repo-Commit": commit}
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body * (self.command == "GET"))

        do_HEAD = do_GET

    Image.fromarray(page).save(tmp_path / "page.png")
    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        variables = {name: value for name, value in os.environ.items() if "HF_" not in name} | {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HOME": str(tmp_path / "cache"),
            "no_proxy": "127.0.0.1",
        }
        command = [QUADTEXT, "read", tmp_path / "page.png", "--recognizer"]
        found, absent = (
            subprocess.run([*command, name], env=variables, capture_output=True, text=True)
            for name in ("maker/zh", "maker/none")
        )
        hub.shutdown()
    assert found.stdout.split() == ["Welcome", CHINESE], found.stderr
    # With telemetry on, the client reports the version of PyTorch.
    assert not any("torch" in agent for agent in agents)
    assert absent.returncode == 1
    [line] = absent.stderr.splitlines()
    assert "'maker/none'" in line


def test_a_real_recogniser_reads_rows_and_columns_and_makes_up_no_korean(reader):
    """QUADTEXT_TEST_RECOGNIZER names a PP-OCR recogniser that reads Chinese, and no Korean."""
    path = Path.home() / ".cache/quadtext/fonts/NotoSansCJK-Regular.ttc"
    if not (source := os.environ.get("QUADTEXT_TEST_RECOGNIZER")) or not path.is_file():
        pytest.skip("needs QUADTEXT_TEST_RECOGNIZER and the fetched fonts")
    added = Reader(reader.model.path, reader.backend, recognizers=source, threads=1)

    def read(*texts, **options):
        image = Image.new("RGB", (480, 420), "white")
        for place, text in texts:
            ImageDraw.Draw(image).text(
                place, text, "black", ImageFont.truetype(path, 32), **options
            )
        return added.read(np.asarray(image))

    rows = read(((30, 40), "1993年11月3日"), ((30, 140), "안녕하세요 서울"))
    assert rows.text == "1993年11月3日"
    assert rows.unread
    columns = ["春眠不觉晓处处闻啼鸟", "夜来风雨声", "花落知多少"]
    placed = [((400 - 60 * i, 30), text) for i, text in enumerate(columns)]
    assert read(*placed, direction="ttb").text.split() == columns


@pytest.mark.parametrize("name", [*HOSTED, *REAL_GPUS])
def test_it_reads_beside_a_gpu_back_end(name, page, tmp_path):
    path = recognizer(tmp_path / "model.onnx", CHINESE)
    added = Reader(None, reader_on(name).backend, recognizers=path, threads=1)
    assert added.read(page).text.split() == ["Welcome", CHINESE]
