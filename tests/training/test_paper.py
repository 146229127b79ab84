import json
import math
import random

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from quadtext import geometry
from quadtext.detection.default_boxes import decode_quads
from quadtext.models import paper
from quadtext.models.checkpoints import Header
from quadtext.training import paper_task
from quadtext.training.data.corpus import Scene, load_corpus
from quadtext.training.export.folder import export_folder
from quadtext.training.loop import Run, Schedule
from tests.support.pictures import labelled_set
from tests.support.servers import service


@pytest.mark.parametrize("architecture", paper.FORMS)
def test_six_layers_predict_20_boxes_a_cell(architecture):
    with torch.device("meta"):
        model = paper.PaperTextBoxes(architecture)
        logits, offsets, _, heat, _ = model(torch.zeros((1, 384, 384, 3), dtype=torch.uint8))
    count = 20 * sum(side**2 for side in (48, 24, 12, 6, 3, 2))

    assert len(model.default_boxes.all(384, 384)) == count
    assert (logits.shape, offsets.shape, heat.shape) == ((1, count), (1, count, 8), (1, 48, 48))


@given(st.floats(-35, 35), st.integers(0, 3), st.booleans())
def test_both_forms_decode_to_the_quad_in_eq_4s_order(degrees, quarters, rotated):
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    quads = np.float32(geometry.rectangle(10, 10, 90, 40) @ [[cos, sin], [-sin, cos]])[None]
    boxes = np.float32([[40, 30, 60, 15]])
    ordered = paper_task.ordered(geometry.turned(quads, quarters))
    raw = paper_task.encode(ordered, boxes, rotated=rotated)[:, 4:]
    if rotated:
        offsets = paper.rotated_as_quad_offsets(
            torch.tensor(raw), torch.tensor(boxes[:, 2:])
        ).numpy()
    else:
        offsets = raw / 2
    np.testing.assert_allclose(decode_quads(offsets, boxes), quads, atol=0.01)


@pytest.mark.parametrize("negatives", [3, 6])
def test_eq_5_counts_the_positives_and_the_hardest_negatives(negatives):
    raw = torch.zeros((1, 20, 14))
    raw[0, :, 1] = torch.arange(20) / 10
    words = torch.tensor([[0] + [-1] * 18 + [-2]])
    losses = paper_task.paper_losses(
        raw, {"words": words, "offsets": torch.ones((1, 12))}, negatives
    )

    hardest = sum(math.log1p(math.exp(n / 10)) for n in range(19 - negatives, 19))
    assert losses["confidence"].item() == pytest.approx(math.log(2) + hardest)
    assert losses["place"].item() == pytest.approx(0.2 * 12 * 0.5)


def test_crops_keep_a_small_word_and_its_label_together():
    image = np.zeros((400, 600, 3), np.uint8)
    image[300:320, 500:560] = 255
    scene = Scene(image, geometry.rectangle(500, 300, 560, 320)[None], np.ones(1, bool))
    crops = [paper_task.random_crop(random.Random(seed), scene, 128) for seed in range(30)]
    kept = [crop for crop in crops if crop.wanted.any()]

    assert len(kept) > 20
    for crop in kept:
        x, y = crop.quads[0].mean(0).astype(int)
        assert crop.image[y, x, 0] > 150


@pytest.mark.paper
@pytest.mark.parametrize("architecture", paper.FORMS)
def test_each_form_learns_a_few_images_exports_and_serves(architecture, tmp_path):
    source = load_corpus([labelled_set(tmp_path / "set", 3, (128, 64), 22)], held_out=None)[0]
    torch.manual_seed(0)
    model = paper.PaperTextBoxes(architecture)
    model.trunk.load_pretrained()

    class FewImages(paper_task.PaperTask):
        def batches(self, rng):
            self._boxes = model.default_boxes.all(64, 128)
            while True:
                yield self.collate(source.scenes)

    task = FewImages(model, paper_task.STAGES[2], None, lambda _: {"score": 0}, 3, 64)
    run = Run(
        tmp_path / "detector.safetensors",
        model,
        Header(architecture),
        torch.device("cpu"),
        muon=False,
    )
    run.train(task, Schedule(30, 3e-4, 1e-6, last_step=80), workers=0)
    export_folder(tmp_path, tmp_path / "model")

    with service(model_dir=tmp_path / "model") as server:
        for photo in source.photos:
            words = server.post("/detect?scales=1", content=photo.path.read_bytes()).json()["words"]
            best = max(words, key=lambda word: word["score"])
            print(json.dumps(best))
            assert best["text"] == photo.labels[0].text
            assert geometry.iou(np.float32(best["quad"]), photo.labels[0].quad) > 0.7
