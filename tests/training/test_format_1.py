"""What the release with format 1 stored still opens. Its own code and model write the files."""

import os
import subprocess
import sys

import numpy as np

from quadtext import self_check
from quadtext.models import checkpoints
from quadtext.reader import Reader
from quadtext.training import launch
from quadtext.training.export.folder import export_folder
from quadtext.training.loop import Schedule
from tests.support.pictures import assert_reads, draw, in_dejavu, saved, sign

TRAIN = """
import sys
from pathlib import Path
from quadtext.manifest import SHIPPED
from quadtext.training import launch
from quadtext.training.loop import Schedule

run, fonts = map(Path, sys.argv[1:])
schedule = Schedule(9, 1e-4, last_step=2)
launch.train(launch.Recipe("recognizer", run, [], schedule, SHIPPED, [fonts], batch_size=4))
"""


def test_its_model_folder_opens_whole(released):
    self_check.check(released)
    assert not released.model.manifest.reads_lines
    assert_reads(released.read(saved(sign())).words)
    assert released.propose(saved(sign())).proposals
    assert_reads(Reader(released.model.path, model="fast").read(saved(sign())).words)


def test_its_language_model_changes_no_number(released):
    page = in_dejavu(["-318.53", "6.213", "W1NTER", "-7.05", "-42.10"])
    assert released.read(page).text == released.read(page, spelling=False).text


def test_its_words_are_matched_as_a_phrase(released):
    page = np.asarray(draw((640, 200), {"Visit New York": (320, 100)}))
    assert released.read(page, lexicon=["NEW YORK"], lexicon_mode="only").text == "NEW YORK"


def test_its_training_run_resumes_and_exports(release, fonts, tmp_path):
    run, old = tmp_path / "run", os.environ | {"PYTHONPATH": str(release)}
    subprocess.run([sys.executable, "-c", TRAIN, run, fonts], env=old, check=True)
    assert checkpoints.load(run / "recognizer.safetensors")[1].format_version == 1
    schedule, start = Schedule(9, 1e-4, last_step=3), release / "quadtext/weights"
    launch.train(launch.Recipe("recognizer", run, [], schedule, start, [fonts], batch_size=4))

    assert checkpoints.read_tensors(run / "recognizer.resume")[1]["step"] == 3
    assert not export_folder(run, tmp_path / "model").reads_lines
    assert_reads(Reader(tmp_path / "model").read(saved(sign())).words)
