import json
import os
import signal
import subprocess
from functools import partial
from pathlib import Path

import psutil
import pytest
from PIL import Image
from typer.testing import CliRunner

from quadtext.datasets.labelled import read_labels
from quadtext_service.cli import app
from tests.support.pdfs import typed, with_slow_page, written
from tests.support.pictures import draw, labelled_set, saved, sign
from tests.support.servers import QUADTEXT, eventually


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def word(text):
    return draw((320, 128), {text: (160, 64)})


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in/deep").mkdir(parents=True)
    (tmp_path / "in/bad.jpg").write_text("no image")
    (tmp_path / "in/notes.txt").write_text("not looked at")
    for name in ("deep/sign.PNG", "deep/sign.jpg"):
        sign().save(tmp_path / "in" / name)
    return tmp_path / "in"


def records(done):
    return {Path(line["file"]).name: line for line in map(json.loads, done.stdout.splitlines())}


def test_read_goes_on_past_a_bad_file_and_gives_it_a_record(folder):
    done = run("read", folder, "--format", "jsonl")
    found = records(done)
    assert found.pop("bad.jpg")["error"]["code"] == "unsupported_image"
    assert [line["text"] for line in found.values()] == ["HOTEL\nMarket"] * 2
    assert done.stderr.count("bad.jpg") == done.exit_code == 1


def test_read_skips_nothing_silently_and_survives_links(tmp_path):
    inside, outside = tmp_path / "in", tmp_path / "elsewhere"
    for each in (inside, outside):
        each.mkdir()
    (outside / "linked.pdf").write_bytes(written(typed("NORTH")))
    (inside / "no-suffix").write_bytes(saved(word("SOUTH")))
    (inside / "BMW.txt").write_text("BMW")
    (inside / "._twin.jpg").write_text("a resource fork")
    os.mkfifo(inside / "pipe.png")
    links = {"link": outside, "up": inside, "self.png": "self.png", "gone.png": "nowhere"}
    for name, target in links.items():
        (inside / name).symlink_to(target)
    done = run("read", inside, "--format", "jsonl")

    assert {name: line.get("text") for name, line in records(done).items()} == {
        "gone.png": None,
        "linked.pdf": "NORTH",
        "no-suffix": "SOUTH",
        "self.png": None,
    }
    assert all(name in done.stderr for name in ("BMW.txt", "._twin.jpg", "pipe.png", "in/up"))


def icdar_words(out):
    return {path.name: read_labels(path)[0].text for path in out.glob("res_*")}


@pytest.mark.parametrize("first", [0, 1])
def test_no_input_ever_takes_the_name_of_another_s_output(tmp_path, first):
    out, two_pages = tmp_path / "out", {"save_all": True, "append_images": [word("SOUTH")]}
    files = [("a.tif", "NORTH", two_pages), ("a.page2.jpg", "HOTEL", {})][:: 1 - 2 * first]
    before = {}
    for name, text, options in [*files, ("A.bmp", "MARKET", {})]:
        word(text).save(tmp_path / name, **options)
        assert run("read", tmp_path, "--format", "icdar", "--out", out, "--force").exit_code == 0
        assert before.items() < icdar_words(out).items()
        before = icdar_words(out)
    assert sorted(before.values()) == ["HOTEL", "MARKET", "NORTH", "SOUTH"]


def test_a_second_run_redoes_only_what_has_changed(tmp_path):
    def written_by(*flags):
        for path in tmp_path.glob("*.read.pdf"):
            os.utime(path, (0, 0))
        run("read", tmp_path, "--format", "pdf", "--out", tmp_path, *flags)
        return "".join(sorted(p.name[0] for p in tmp_path.glob("*.pdf") if p.stat().st_mtime))

    for name in "abc":
        word("NORTH").save(tmp_path / f"{name}.png")
    (tmp_path / "d.png").write_text("no image yet")
    assert [written_by(), written_by()] == ["abc", ""]
    word("SOUTH").save(tmp_path / "b.png")
    word("SOUTH").save(tmp_path / "d.png")
    (tmp_path / "c.read.pdf").unlink()
    assert [written_by(), written_by("--min-score", 0.2)] == ["bcd", "abcd"]


def test_an_output_never_replaces_an_input(tmp_path):
    for name in ("a.png", "a.read.jpg"):
        word("NORTH").save(tmp_path / name)
    original = (tmp_path / "a.read.jpg").read_bytes()
    done = run("read", tmp_path, "--format", "picture", "--out", tmp_path)
    assert (done.exit_code, (tmp_path / "a.read.jpg").read_bytes()) == (1, original)


def test_printed_records_resume_after_a_cut_line(folder, tmp_path):
    log = tmp_path / "words.jsonl"
    log.write_text(run("read", folder, "--format", "jsonl").stdout[:-20])
    more = run("read", folder, "--format", "jsonl", "--resume", log).stdout.splitlines()
    assert more[0] == ""
    assert [Path(json.loads(line)["file"]).name for line in more[1:]] == ["bad.jpg", "sign.jpg"]


def test_read_takes_pages_and_dpi_and_prints_one_file_in_any_format(tmp_path):
    (path := tmp_path / "a.pdf").write_bytes(written(typed("NORTH", "SOUTH")))
    alto = run("read", path, "--format", "alto", "--pages", 2, "--dpi", 144).stdout
    assert 'PHYSICAL_IMG_NR="2" WIDTH="432"' in alto
    assert ("SOUTH" in alto, "NORTH" in alto) == (True, False)
    run("read", path, "--format", "icdar", "--pages", 2, "--out", tmp_path)
    assert icdar_words(tmp_path) == {"res_a.page2.txt": "SOUTH"}


def test_an_interrupt_does_not_wait_for_the_file_under_way(tmp_path):
    word("NORTH").save(tmp_path / "a.png")
    (tmp_path / "b.pdf").write_bytes(written(with_slow_page(typed("SOUTH"))))
    out, patient = tmp_path / "out", os.environ | {"QUADTEXT_PDF_PAGE_SECONDS": "60"}
    # A shell's background job ignores SIGINT, and so would its children.
    heeding = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    command = [QUADTEXT, "read", tmp_path, "--out", out]
    with subprocess.Popen(command, env=patient, preexec_fn=heeding) as process:
        eventually((out / "a.read.txt").exists)
        children = eventually(psutil.Process(process.pid).children)
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == 130
    eventually(lambda: all(not c.is_running() or c.status() == "zombie" for c in children), 10)
    assert sorted(path.name for path in out.iterdir()) == [".quadtext-read.sqlite", "a.read.txt"]


def test_read_writes_a_file_for_each_image_and_overwrites_none(folder, tmp_path):
    for kind in ("icdar", "picture"):
        assert run("read", folder / "deep", "--format", kind, "--out", tmp_path).exit_code == 0
    for stem in ("sign", "sign-2"):
        assert [x.text for x in read_labels(tmp_path / f"res_{stem}.txt")] == ["HOTEL", "Market"]
        assert Image.open(tmp_path / f"{stem}.read.jpg").size == (640, 360)


def test_text_that_looks_like_a_formula_stays_text_in_an_icdar_file(tmp_path):
    draw((400, 200), {"@HOME": (200, 100)}).save(tmp_path / "a.png")
    (tmp_path / "words").write_text("@HOME")
    run("read", tmp_path, "--format", "icdar", "--out", tmp_path, "--lexicon", tmp_path / "words")
    assert (tmp_path / "res_a.txt").read_text().endswith(", @HOME\n")


def test_propose(folder):
    done = run("propose", folder / "deep/sign.jpg", "--limit", 4)
    assert len(json.loads(done.stdout)["proposals"]) == 4


def test_evaluate_scores_a_set_and_draws_its_reports(tmp_path):
    data, report = labelled_set(tmp_path / "set", 2), tmp_path / "report"
    words = json.loads(run("evaluate", data, "--report", report).stdout)
    found = json.loads(run("evaluate", data, "--protocol", "proposals", "--report", report).stdout)

    assert words["end_to_end"]["f"] == found["recall"]["early_pruning/heatmap"]["100"] == 1
    names = {"errors", "precision-recall", "recall", "suppression", "best-iou"}
    assert {path.stem for path in report.glob("*.png")} == names


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["serve", "--backend", "cuda"], "the cuda back end cannot run"),
        (["build-engine"], "the tensorrt back end cannot run"),
        (["serve", "--model-dir", "nowhere"], "not a model folder"),
        (["serve", "--port", "70000"], "port"),
    ],
)
def test_what_cannot_start_says_why_in_one_line(arguments, cause):
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(
        [QUADTEXT, *arguments], capture_output=True, text=True, env=hidden, timeout=60
    )
    assert done.returncode == done.stderr.count("\n") == 1
    assert cause in done.stderr
