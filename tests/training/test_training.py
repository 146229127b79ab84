import itertools
import json
import multiprocessing
import random
from dataclasses import replace

import cv2
import numpy as np
import pytest
import shapely
import torch

from quadtext import geometry
from quadtext.datasets import labelled
from quadtext.errors import ModelError
from quadtext.models import checkpoints
from quadtext.models.manifest import SHIPPED, ModelFolder
from quadtext.reader import Reader
from quadtext.recognition.alphabet import DEFAULT_CHARACTERS, Alphabet
from quadtext.recognition.crops import rectify
from quadtext.recognition.language_model import LANGUAGE_MODEL
from quadtext.training import launch
from quadtext.training.data import scene_samples
from quadtext.training.data.corpus import RealText, Scene, Source, load_corpus
from quadtext.training.data.hard_examples import mistakes
from quadtext.training.data.real_lines import joined_words
from quadtext.training.data.scene_samples import SceneSampler, clipped
from quadtext.training.detector_loss import candidates, quad_fit
from quadtext.training.export.folder import export_folder
from quadtext.training.export.graphs import ServedDetector, check_parity
from quadtext.training.hogwild import Hogwild
from quadtext.training.loop import Schedule
from quadtext.training.optimisers import Optimiser, _orthogonalised
from quadtext.training.synthetic.fonts import FontLibrary, font_families
from quadtext.training.synthetic.pages import PageWriter
from quadtext.training.synthetic.prose import Prose
from quadtext.training.synthetic.scenes import SignWriter
from quadtext.training.synthetic.texts import Texts
from tests.support.pictures import SIGN_WORDS, assert_reads, labelled_set, saved, sign


def scene_sampler(corpus, fonts):
    library, prose = FontLibrary(font_families([fonts])), Prose(Alphabet(), {})
    writer = SignWriter(library, Texts(Alphabet()), prose)
    return SceneSampler(corpus, writer, PageWriter(library, prose))


def test_the_shipped_graphs_compute_what_the_shipped_checkpoints_do():
    model = ModelFolder.open()
    detector, _ = checkpoints.load(model.file("detector.safetensors"))
    recognizer, header = checkpoints.load(model.file("recognizer.safetensors"))
    check_parity(ServedDetector(detector).eval(), model.file("detector.onnx"), (1, 128, 192, 3))
    check_parity(recognizer, model.file("recognizer.onnx"), (2, 32, 96, 3))

    assert header.alphabet == model.manifest.alphabet
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 40e6
    recognizer.characters.bias.data[5] += 0.1
    with pytest.raises(ModelError, match="differs"):
        check_parity(recognizer, model.file("recognizer.onnx"), (2, 32, 96, 3))


def test_fine_tuning_with_a_new_alphabet_resumes_exports_and_reads(tmp_path, fonts):
    data, run = labelled_set(tmp_path / "set", 12), tmp_path / "run"
    for network in ("detector", "recognizer"):
        recipe = launch.Recipe(network, run, [data], Schedule(9), SHIPPED, [fonts], batch_size=4)
        for last in (2, 3):
            schedule = Schedule(9, 1e-4, last_step=last)
            launch.train(replace(recipe, schedule=schedule, alphabet="ǂ" + DEFAULT_CHARACTERS))
        first, second = map(json.loads, (run / f"{network}.jsonl").read_text().splitlines())
        assert first["samples"] < second["samples"]
        assert checkpoints.read_tensors(run / f"{network}.resume")[1]["step"] == 3
    manifest = export_folder(run, tmp_path / "model")

    assert "ǂ" in manifest.alphabet
    assert LANGUAGE_MODEL not in manifest.sha256
    assert_reads(Reader(tmp_path / "model").read(saved(sign())).words)


def test_hogwild_moves_the_leaders_weights_and_ends_with_the_block():
    model = torch.nn.Linear(1, 1)
    model.bias.data.zero_()
    stream = itertools.repeat({"images": torch.zeros(3)})
    hogwild, samples = Hogwild(model, [stream], lambda _, rate: model.bias.data.add_(rate)), 0
    with hogwild:
        while model.bias.item() < 10:
            samples += hogwild.follow(1)
        samples += hogwild.follow(1)

    assert samples >= 3 * 9
    assert not multiprocessing.active_children()
    with pytest.raises(ChildProcessError, match="resumes"):
        hogwild.follow(1)


def test_two_processes_train_one_network(tmp_path, fonts):
    schedule = Schedule(9, 1e-4, last_step=30)
    recipe = launch.Recipe("recognizer", tmp_path, [], schedule, SHIPPED, [fonts], batch_size=4)
    before = checkpoints.load(SHIPPED / "recognizer.safetensors")[1]
    alone, both = (
        checkpoints.load(launch.train(replace(recipe, out=tmp_path / str(n), processes=n)))[1]
        for n in (1, 2)
    )
    assert before.samples < alone.samples < both.samples


def test_mistakes_are_the_false_words_and_the_missed_ones():
    detector, _ = checkpoints.load(SHIPPED / "detector.safetensors")
    right, blank = geometry.rectangle(136, 70, 264, 110), geometry.rectangle(20, 300, 120, 330)
    photo = Scene(np.asarray(sign()), np.stack([right, blank]), np.ones(2, bool))
    false, missed = mistakes(detector, [photo], 1)[photo]

    assert np.hypot(*(false.mean(0) - SIGN_WORDS["Market"])) < 12
    np.testing.assert_array_equal(missed, blank)


def test_a_pickle_is_not_loaded(tmp_path):
    torch.save({}, tmp_path / "detector.safetensors")
    with pytest.raises(ModelError, match="not a quadtext checkpoint"):
        checkpoints.load(tmp_path / "detector.safetensors")


def test_validation_images_are_never_trained_on(tmp_path):
    data = labelled_set(tmp_path, 30)
    training, held_out = (
        {photo.path for photo in load_corpus([data], held_out=part)[0].photos}
        for part in (False, True)
    )
    assert len(training | held_out) == 30 == len(training) + len(held_out)
    assert 0 < len(held_out) < len(training)
    assert len(labelled.training_texts(data)) == len(training)


def test_only_words_that_follow_closely_on_a_line_are_paired():
    image = np.zeros((99, 400, 3), np.uint8)
    places = {"ONE": (0, 0), "TWO": (68, 1), "BELOW": (136, 22), "FAR": (300, 0)}
    words = [
        RealText(image, geometry.rectangle(x, y, x + 60, y + 20), t) for t, (x, y) in places.items()
    ]
    [pair] = joined_words(Source("set", texts=words))
    assert pair.text == "ONE TWO"
    assert geometry.iou(pair.quad, geometry.rectangle(0, 0, 128, 21)) > 0.93


def test_a_mosaics_labels_stay_on_their_words(tmp_path, fonts, monkeypatch):
    monkeypatch.setattr(scene_samples, "_FADED_SHARE", 0)
    corpus = load_corpus([labelled_set(tmp_path, 6)], held_out=None)
    sampler, rng = scene_sampler(corpus, fonts), random.Random(0)
    scenes = [sampler._mosaic(rng, 256, 512) for _ in range(10)]
    contrasts = [
        np.ptp(rectify(scene.image, geometry.grown(quad, -0.2), 96)[..., 0])
        for scene in scenes
        for quad in scene.quads[scene.wanted]
    ]
    assert len(contrasts) > 30
    assert min(contrasts) > 40
    assert all((geometry.signed_areas(scene.quads[scene.wanted]) > 0).all() for scene in scenes)


def test_a_hidden_layer_steps_as_under_pytorchs_muon():
    torch.manual_seed(0)
    conv = torch.nn.Conv2d(8, 16, 3, bias=False)
    matrix = torch.nn.Parameter(conv.weight.detach().flatten(1).clone())
    ours = Optimiser(torch.nn.Sequential(conv, torch.nn.BatchNorm2d(16)))
    theirs = torch.optim.Muon([matrix], 0.1, 0.04, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        conv.weight.grad = 0.1 * torch.randn_like(conv.weight)
        matrix.grad = conv.weight.grad.flatten(1).clone()
        ours.step(0.1)
        theirs.step()
    torch.testing.assert_close(conv.weight.flatten(1), matrix, atol=5e-3, rtol=0)


def test_matrices_orthogonalised_together_come_out_as_they_do_alone():
    torch.manual_seed(0)
    matrices = [torch.randn(shape) for shape in ((8, 40), (30, 12), (16, 16))]
    for matrix, together in zip(matrices, _orthogonalised(matrices), strict=True):
        torch.testing.assert_close(together, _orthogonalised([matrix])[0], atol=0.03, rtol=0)


def test_a_words_candidates_are_the_boxes_centred_in_its_middle():
    layout, rng = ModelFolder.open().manifest.default_boxes, np.random.default_rng(0)
    boxes, finest = layout.all(128, 192), layout.level_starts(128, 192)[1]
    quads = np.stack(
        [
            cv2.boxPoints((rng.uniform(-9, 199, 2), rng.uniform(16, (90, 40)), rng.uniform(0, 360)))
            for _ in range(60)
        ]
    )
    words, numbers = candidates(quads, layout, boxes, (128, 192))
    for word, quad in enumerate(quads):
        middle = quad.mean(0) + 0.66 * (quad - quad.mean(0))
        inside = shapely.contains_xy(shapely.Polygon(middle), boxes[:finest, :2])
        assert (
            numbers[(words == word) & (numbers < finest)].tolist() == inside.nonzero()[0].tolist()
        )


def test_batch_norm_keeps_its_statistics_in_the_last_part_of_a_run(tmp_path, fonts):
    name = "features.0.1.running_mean"
    before = checkpoints.read_tensors(SHIPPED / "recognizer.safetensors")[0][name]
    schedule = Schedule(9, 1e-4, last_step=2)
    recipe = launch.Recipe("recognizer", tmp_path, [], schedule, SHIPPED, [fonts], batch_size=4)
    for share, kept in ((0.5, False), (1, True)):
        settling = replace(schedule, settle=share)
        path = launch.train(replace(recipe, out=tmp_path / str(share), schedule=settling))
        assert checkpoints.read_tensors(path)[0][name].equal(before) == kept


def test_the_fit_of_a_quad_is_its_iou_from_any_starting_corner():
    truth, shifted = geometry.rectangle(0, 0, 100, 20), geometry.rectangle(10, 0, 110, 20)
    forms = torch.tensor(np.stack([geometry.turned(shifted, turn) for turn in range(4)]))
    fit, _ = quad_fit(forms, torch.tensor(truth).expand(4, 4, 2))
    np.testing.assert_allclose(fit, geometry.iou(truth, shifted), atol=1e-3)


def test_a_word_at_a_crops_edge_is_cut_or_becomes_dont_care():
    quads = np.stack([geometry.rectangle(x, 10, x + 100, 30) for x in (10, 140, 190, 300)])
    scene = clipped(Scene(np.zeros((50, 200, 3), np.uint8), quads, np.ones(4, bool)))
    assert scene.wanted.tolist() == [True, True, False]
    assert scene.quads[1, :, 0].max() == pytest.approx(200, abs=4)


def test_synthetic_labels_lie_where_the_shipped_detector_sees_text(reader, fonts):
    sampler = scene_sampler([], fonts)
    rng, heats = random.Random(0), []
    for scene in (sampler.synthetic(rng, 256, 256) for _ in range(10)):
        x, y = scene.quads[scene.wanted].mean(1).clip(0, 255).astype(int).T
        heats += list(reader.heat_map(scene.image)[y, x])
    assert len(heats) > 20
    assert np.median(heats) > 128
