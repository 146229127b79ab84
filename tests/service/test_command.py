import json
import os
import subprocess

import pytest
from PIL import Image
from typer.testing import CliRunner

from quadtext.datasets.labelled import read_labels
from quadtext_service.cli import app
from tests.support.pictures import draw, labelled_set, sign
from tests.support.servers import QUADTEXT


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in/deep").mkdir(parents=True)
    (tmp_path / "in/bad.jpg").write_text("no image")
    (tmp_path / "in/notes.txt").write_text("not looked at")
    for name in ("deep/sign.PNG", "deep/sign.jpg"):
        sign().save(tmp_path / "in" / name)
    return tmp_path / "in"


def test_read_goes_on_past_a_bad_file_and_fails_for_it(folder):
    done = run("read", folder, "--format", "jsonl")
    assert [json.loads(line)["text"] for line in done.stdout.splitlines()] == ["HOTEL\nMarket"] * 2
    assert done.stderr.count("\n") == done.stderr.count("bad.jpg") == done.exit_code == 1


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
