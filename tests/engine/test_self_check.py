"""A model folder or back end that would fail later is refused at the start."""

import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from quadtext import self_check
from quadtext.errors import BackendError, ModelError
from quadtext.models.manifest import MANIFEST, SHIPPED, ModelFolder, digest
from quadtext.reader import Reader
from quadtext.runtime.cpu.backend import CpuBackend
from tests.support.pictures import assert_reads, saved, sign
from tests.support.servers import QUADTEXT


@pytest.fixture
def folder(tmp_path):
    yield shutil.copytree(SHIPPED, tmp_path / "model")
    shutil.rmtree(tmp_path / "model")


def edit_manifest(folder, **fields):
    path = folder / MANIFEST
    path.write_text(json.dumps(json.loads(path.read_bytes()) | fields))


def cut_short(path):
    path.write_bytes(path.read_bytes()[:1000])


def cut_short_before_hashing(path):
    cut_short(path)
    hashes = ModelFolder.open().manifest.sha256 | {path.name: digest(path)}
    edit_manifest(path.parent, sha256=hashes)


@pytest.mark.parametrize("damage", [cut_short_before_hashing, Path.unlink])
@pytest.mark.parametrize("name", ModelFolder.open().manifest.sha256)
def test_a_damaged_file_is_refused_at_the_start_or_never_needed(reader, folder, name, damage):
    damage(folder / name)
    try:
        # Only a graph's damage is worth compiling the networks again for.
        damaged = Reader(folder, "cpu" if name.endswith(".onnx") else reader.backend)
        self_check.check(damaged)
    except (ModelError, BackendError):
        return
    assert name.endswith((".onnx", ".safetensors"))
    assert_reads(damaged.read(saved(sign()), detector="both").words)


def test_the_service_exits_with_one_line_that_names_damaged_rankers(folder):
    cut_short(folder / "rankers.json")
    command = [QUADTEXT, "serve", "--port", "0", "--model-dir", folder]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert ended.returncode == 1
    assert "rankers.json" in ended.stderr.splitlines()[-1]
    assert "Traceback" not in ended.stderr


def blind(backend):
    backend.upload = np.zeros_like


def upside_down(backend):
    backend.upload = lambda page: page[::-1].copy()


def without_quads(backend):
    detect = backend.detect
    backend.detect = lambda canvases: [
        replace(output, words=output.words.take(np.zeros(len(output.words), bool)))
        for output in detect(canvases)
    ]


def reading_blank_crops(backend):
    recognize = backend.recognize
    backend.recognize = lambda crops: recognize([(page * 0, *rest) for page, *rest in crops])


@pytest.mark.parametrize("fault", [blind, upside_down, without_quads, reading_blank_crops])
def test_without_known_words_a_faulty_back_end_still_fails(folder, fault):
    edit_manifest(folder, known_words=[])
    with Reader(folder, "cpu") as reader:
        fault(reader.backend)
        with pytest.raises(BackendError, match="built-in image"):
            self_check.check(reader)


def test_a_fault_that_the_reference_shares_fails_too(folder, monkeypatch):
    edit_manifest(folder, known_words=[])
    monkeypatch.setattr(CpuBackend, "upload", lambda _, page: np.zeros_like(page))
    with Reader(folder, "cpu") as reader, pytest.raises(BackendError, match="does not see"):
        self_check.check(reader)


def test_a_model_that_is_sure_of_no_word_passes_only_on_a_sound_back_end(folder, monkeypatch):
    edit_manifest(folder, known_words=[])
    monkeypatch.setattr(self_check, "sure_words", lambda _: [])
    with Reader(folder, "cpu") as reader:
        self_check.check(reader)
        upside_down(reader.backend)
        with pytest.raises(BackendError, match="does not see"):
            self_check.check(reader)
