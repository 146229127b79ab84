"""The recogniser's samples, its loss and its output layer."""

import random
import unicodedata

import numpy as np
import pytest
import torch
from rapidfuzz.fuzz import ratio
from typer.testing import CliRunner

from quadtext import geometry
from quadtext.errors import BadOptionError
from quadtext.models.crnn import CRNN
from quadtext.recognition.alphabet import Alphabet
from quadtext.training.data.augmentation import curved
from quadtext.training.data.corpus import RealText, Source
from quadtext.training.data.line_samples import LineSampler, Precision, SyntheticLines
from quadtext.training.distillation import Teacher
from quadtext.training.output_layer import ComposedLinear, for_alphabet, plain_state
from quadtext.training.recognizer_task import RecognizerTask
from quadtext.training.synthetic.fonts import FontLibrary, font_families
from quadtext.training.synthetic.line_texts import as_labelled
from quadtext.training.synthetic.prose import Prose, capitals, read_texts
from quadtext.training.synthetic.shaping import shaped
from quadtext_service.cli import app
from tests.support.frames import ALPHABET, frames


@pytest.fixture(scope="module")
def synthetic(fonts):
    return SyntheticLines(ALPHABET, FontLibrary(font_families([fonts])), Prose(ALPHABET, {}), [])


@pytest.mark.parametrize(
    "kind", ["prose", "values", "code", "forms", "spacing", "plates", "notices"]
)
def test_drawn_lines_say_what_their_labels_do(reader, synthetic, kind):
    rng = random.Random(0)
    samples = list(filter(None, (synthetic.makers[kind](rng) for _ in range(30))))
    quads = [np.float32([[0, 0], [1, 0], [1, 1], [0, 1]]) * s.crop.shape[1::-1] for s in samples]
    outputs = reader.backend.recognize(
        [(s.crop, np.float32(q)) for s, q in zip(samples, quads, strict=True)]
    )
    alphabet = Alphabet(reader.model.manifest.alphabet)
    paths = (torch.from_numpy(o.log_probs).argmax(1).unique_consecutive() for o in outputs)
    read = [alphabet.decode(path[path > 0].tolist()) for path in paths]
    assert len(samples) > 15
    assert np.mean([ratio(s.text, text) for s, text in zip(samples, read, strict=True)]) > 85


def test_a_caseless_label_is_met_by_either_case_and_an_exact_one_is_not(synthetic):
    task = RecognizerTask(LineSampler([], synthetic, ALPHABET, 0), [], synthetic, ALPHABET, 1)
    log_probs = torch.from_numpy(frames("a", {"b": 0.5, "B": 0.5})).clamp(min=1e-9).log()[None]

    def loss(precision):
        batch = {
            "labels": torch.tensor(ALPHABET.encode("AB")),
            "lengths": torch.tensor([2]),
            "precision": torch.tensor([precision]),
            "upside_down": torch.zeros(1),
        }
        return task.losses((log_probs, torch.zeros(1)), batch)["ctc"].item()

    assert loss(Precision.CASELESS) == pytest.approx(0, abs=1e-4)
    assert loss(Precision.EXACT) > 10


def test_a_drawn_batch_teaches_by_its_labels_and_by_a_teacher(synthetic):
    student, earlier = CRNN(len(ALPHABET)), CRNN(len(ALPHABET))
    sampler, teacher = LineSampler([], synthetic, ALPHABET, 0), Teacher(earlier, ALPHABET, ALPHABET)
    task = RecognizerTask(sampler, [], synthetic, ALPHABET, 8, teacher)
    batch = next(each for each in task.batches(random.Random(0)) if each["taught"].any())
    losses = task.losses(student(batch["images"]), batch)
    assert len(batch["labels"]) == batch["lengths"].sum()
    assert all(0 < losses[name].item() < 1000 for name in ("ctc", "direction", "teacher"))


def test_real_words_make_half_of_the_score(synthetic):
    word = RealText(np.zeros((32, 32, 3), np.uint8), geometry.rectangle(0, 0, 32, 32), "A")
    sampler = LineSampler([], synthetic, ALPHABET, 0)
    task = RecognizerTask(sampler, [Source("photos", texts=[word])], synthetic, ALPHABET, 1)
    model = CRNN(len(ALPHABET)).eval()
    model.characters.bias.data[ALPHABET.classes["A"]] = 1000

    with torch.no_grad():
        figures = task.validate(model)
    assert figures["photos"] == 1
    assert 0.5 <= figures["score"] < 0.55


def test_a_crop_that_fails_to_draw_is_skipped_but_not_for_ever(fonts):
    def broken(rng):
        raise OSError("bad outline")

    lines = SyntheticLines(ALPHABET, FontLibrary(font_families([fonts])), Prose(ALPHABET, {}), [])
    lines.makers["plates"], rng = broken, random.Random(0)
    sampler = LineSampler([], lines, ALPHABET, 0)
    with pytest.warns(RuntimeWarning, match="bad outline"):
        assert all(len(sampler.sample(rng).crop) == 32 for _ in range(150))
    lines.makers = dict.fromkeys(lines.makers, broken)
    with pytest.warns(RuntimeWarning), pytest.raises(OSError, match="bad outline"):
        LineSampler([], lines, ALPHABET, 0).sample(rng)


@pytest.mark.parametrize(
    ("printed", "label"),
    [("Tea......4.50", "Tea 4.50"), ("Tea . . . . . -4", "Tea -4"), ("So... .5", "So... .5")],
)
def test_a_dot_leader_is_labelled_as_a_space(printed, label):
    assert as_labelled(printed) == label


def test_arabic_is_joined_and_drawn_from_the_right():
    positions = [unicodedata.name(glyph).split()[-2] for glyph in shaped("كتاب")]
    assert positions == ["LETTER", "FINAL", "MEDIAL", "INITIAL"]
    assert shaped("word") == "word"


def test_a_curved_word_keeps_all_its_ink_inside_the_crop():
    image = np.zeros((200, 400), np.uint8)
    image[88:112, 104:296] = 255
    for seed in range(20):
        crop = curved(random.Random(seed), image, geometry.rectangle(100, 80, 300, 120), 6)
        tops = (crop > 128).argmax(0)[crop.max(0) > 128]
        assert crop[[0, -1]].max() < 128
        assert len(tops) > 0.8 * crop.shape[1]
        assert np.ptp(tops) > 3


def test_a_set_is_known_by_its_labels_as_one_of_lines_or_of_capitals():
    def source(*texts):
        return Source("set", texts=[RealText(np.zeros(0), np.zeros(0), text) for text in texts])

    receipt, street = source("TOTAL DUE", "4.20"), source("Exit", "BANK")
    assert (receipt.of_lines, receipt.is_caseless) == (True, True)
    assert (street.of_lines, street.is_caseless) == (False, False)


def test_an_accent_is_learnt_for_all_its_letters_and_saved_as_a_plain_layer():
    old, new = Alphabet("acz"), Alphabet("aczčž")
    plain = for_alphabet(torch.nn.Linear(4, len(old)), old, new)
    model, inputs = torch.nn.Sequential(ComposedLinear(plain, new)), torch.ones(1, 4)
    before = model(inputs).detach()[0]
    model(inputs)[0, new.classes["č"]].backward()
    model[0].parts.data += model[0].parts.grad
    gain = model(inputs).detach()[0] - before
    saved = torch.nn.Sequential(torch.nn.Linear(4, len(new)))
    saved.load_state_dict(plain_state(model))

    assert before[new.classes["ž"]] < before[new.classes["z"]]
    assert gain[new.classes["ž"]] > gain[new.classes["z"]] == 0
    torch.testing.assert_close(saved(inputs), model(inputs))


def test_a_users_own_text_file_adds_its_language(tmp_path):
    (tmp_path / "ka.txt").write_text("\ufeffგამარჯობა მეგობარო\r\n\r\n", "utf-8")
    prose = Prose(Alphabet(" აბგემორჯ"), read_texts([tmp_path]))
    assert prose.languages == ["ka"]
    assert prose.word(random.Random(0), "ka") in ("გამარჯობა", "მეგობარო")


def test_capitals_follow_the_language():
    assert (capitals("giriş", "tr"), capitals("πόλη", "el")) == ("GİRİŞ", "ΠΟΛΗ")


@pytest.mark.parametrize(
    "command", ["train recognizer --minutes 1 --out {0}/run", "export {0} {0}/model"]
)
def test_a_test_set_is_refused_unless_it_is_meant(tmp_path, command):
    (tmp_path / "Test").mkdir()
    arguments = [*command.format(tmp_path).split(), "--data", f"{tmp_path}/Test/."]
    refused, meant = (
        CliRunner().invoke(app, arguments + more).exception for more in ([], ["--allow-test-data"])
    )
    assert isinstance(refused, BadOptionError)
    assert "--allow-test-data" in str(refused)
    assert "no images" in str(meant) or "has none of" in str(meant)
