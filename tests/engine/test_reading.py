"""The shipped model, through the library."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from quadtext import self_check
from quadtext.detection.levels import Level
from quadtext.detection.marks import is_nearly_blank, marked_cells
from quadtext.detection.nms import Detections
from quadtext.errors import BackendError, BadOptionError, ModelError
from quadtext.models.manifest import SHIPPED
from quadtext.reader import Reader
from quadtext.runtime.cpu.cores import usable_cores
from tests.support.pictures import SIGN_WORDS, assert_reads, dense_page, draw, saved, sign

SIGN = saved(sign())


@pytest.mark.parametrize("degrees", range(0, 360, 45))
def test_a_turned_word_is_read_with_its_direction(reader, degrees):
    image = draw((400, 400), {"GARDEN": (200, 200)}).rotate(
        degrees, Image.BICUBIC, fillcolor="white"
    )
    [word] = reader.read(np.asarray(image)).words
    assert word.text == "GARDEN"
    assert abs((word.angle - degrees + 180) % 360 - 180) < 12


@pytest.mark.parametrize("text", ["6", "9", "69", "896"])
def test_sixes_and_nines_stay_upright(reader, text):
    assert reader.read(np.asarray(draw((300, 200), {text: (150, 100)}))).text == text


@pytest.mark.parametrize(
    ("size", "height"),
    [((150, 40), 40), ((1400, 800), 14), ((1400, 800), 240), ((8000, 6000), 300)],
)
def test_words_of_any_size_in_images_of_any_size(reader, size, height):
    image = draw(size, {"NORTH": (size[0] / 2, size[1] / 2)}, height)
    assert reader.read(np.asarray(image)).text == "NORTH"


@pytest.mark.parametrize("wide", [False, True])
def test_a_long_strip_loses_and_repeats_no_word_at_its_seams(reader, wide):
    places = [(150 + 230 * i, 150)[:: 1 if wide else -1] for i in range(26)]
    image = draw((6100, 300)[:: 1 if wide else -1], [("HOTEL", place) for place in places], 32)
    assert reader.read(np.asarray(image)).text.split() == ["HOTEL"] * 26


def test_a_crowded_page_keeps_its_words_by_default(reader):
    assert 0.98 * 900 < len(reader.read(np.asarray(dense_page(25, 36)[0])).words) <= 900


@pytest.mark.parametrize(("text", "height"), [("information", 15), ("WINDOW", 12)])
@pytest.mark.parametrize("y", range(200, 216, 3))
def test_a_lone_line_of_small_print_is_read_wherever_it_lies(reader, y, text, height):
    assert reader.read(np.asarray(draw((1300, 600), {text: (650, y)}, height))).text == text


def test_letters_mark_a_blank_page_but_a_rule_does_not_and_noise_is_not_blank():
    page = np.array(draw((800, 410), {"Exit": (400, 96)}, 14))
    page[300:302] = 0
    seen = Level(0.5, Detections.joined([]), np.zeros(0, bool), np.zeros((26, 50), np.float32))
    rows, columns = marked_cells(page, seen).nonzero()
    assert set(rows) == {5, 6}
    assert {24, 25} <= set(columns) <= {23, 24, 25, 26}
    noise = np.random.default_rng(0).integers(0, 256, page.shape, np.uint8)
    assert is_nearly_blank(page)
    assert not is_nearly_blank(noise)


def test_a_region_keeps_the_whole_images_coordinates(reader):
    assert_reads(
        reader.read(SIGN, region=(300, 180, 9999, 9999)).words, {"Market": SIGN_WORDS["Market"]}
    )
    with pytest.raises(BadOptionError, match="region"):
        reader.read(SIGN, region=(700, 0, 800, 100))


def test_scales_give_each_word_once(reader):
    assert_reads(reader.read(SIGN, scales=[0.5, 1, 1.5]).words)


def test_without_recognition_there_are_quads_alone(reader):
    words = reader.read(SIGN, recognize=False).words
    assert [(w.text, w.recognition_score, w.score) for w in words] == [
        (None, None, w.detection_score) for w in words
    ]
    assert len(words) == 2


def test_min_score_and_characters(reader):
    low, high = sorted(reader.read(SIGN).words, key=lambda word: word.score)
    [kept] = reader.read(SIGN, min_score=low.score + 1e-4, characters=True).words
    assert "".join(character.text for character in kept.characters) == high.text


def test_a_listed_word_takes_the_lexicons_spelling(reader):
    assert reader.read(SIGN, lexicon=["hOtel", "zebra"]).text == "hOtel\nMarket"
    assert (
        reader.read(SIGN, lexicon=["hOtel", "zebra"], lexicon_mode="only", min_score=0).text
        == "hOtel"
    )


def test_the_allowlist_acts_while_decoding(reader):
    image = np.asarray(draw((400, 200), {"2O4O": (200, 100)}))
    assert reader.read(image, allowlist="0123456789", min_score=0).text == "2040"


def test_the_fast_model_reads_too():
    assert_reads(Reader(model="fast").read(SIGN).words)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format_version": 99}, "format 99"), ({"sha256": {"detector.onnx": "0"}}, "its hash")],
)
def test_a_model_folder_that_cannot_be_trusted_is_refused(tmp_path, change, message):
    manifest = shutil.copytree(SHIPPED, tmp_path / "model") / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | change))
    with pytest.raises(ModelError, match=message):
        Reader(tmp_path / "model", "cpu")


def test_a_folder_with_only_the_first_releases_fields_and_files_reads(tmp_path):
    folder = shutil.copytree(SHIPPED, tmp_path / "model", ignore=shutil.ignore_patterns("*.npz"))
    fields = json.loads((folder / "manifest.json").read_bytes())
    fields["sha256"] = {name: v for name, v in fields["sha256"].items() if (folder / name).exists()}
    first = {"zoom": 1, "candidate": 0.33, "heat": 0.25, "detection": 0.4, "multi_scale": 0.7}
    first |= {"fused": 0.4, "lexicon": 0.2, "proposal": 0.4, "preference": 0.01, "spotting": 0.005}
    fields |= {"format_version": 1, "calibration": [3.79, 1.52], "thresholds": first, "presets": {}}
    (folder / "manifest.json").write_text(json.dumps(fields))
    assert_reads(Reader(folder).read(SIGN).words)


def test_the_self_check_fails_a_back_end_that_reads_wrongly():
    reader = Reader(backend="cpu")
    reader.backend.upload = lambda page: page[::-1].copy()
    with pytest.raises(BackendError, match="built-in image"):
        self_check.check(reader)


@pytest.mark.parametrize(
    "files",
    [
        {"cpu.max": "50000 100000"},
        {"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"},
    ],
)
def test_threads_follow_the_cpu_quota(tmp_path, files):
    (tmp_path / "sys/fs/cgroup/cpu").mkdir(parents=True)
    for name, text in files.items():
        (tmp_path / "sys/fs/cgroup" / name).write_text(text)
    assert usable_cores(tmp_path) == 1


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import quadtext.client", {"numpy", "cv2", "openvino"}),
        ("import quadtext_service.cli", {"numpy", "fastapi"}),
        (
            "import quadtext_service.app as a; a.create_app(a.Settings(backend='cpu'))",
            {"torch", "onnx", "scipy", "openvino_telemetry"},
        ),
    ],
)
def test_each_entry_point_loads_only_what_it_needs(code, absent):
    output = subprocess.check_output(
        [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True
    )
    assert not absent & set(output.split())
