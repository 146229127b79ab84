import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.cluster.hierarchy import linkage

from quadtext import geometry
from quadtext.detection.heat import HeatMap
from quadtext.errors import ModelError
from quadtext.proposals import ranking
from quadtext.proposals.features import GROUP_FEATURES
from quadtext.proposals.grouping import hierarchy
from quadtext.proposals.ranking import parse_rankers
from quadtext.proposals.regions import Regions, find_regions
from quadtext.training.rankers import boost
from tests.support.pictures import SIGN_WORDS, assert_reads, draw, sign

PAGE = np.asarray(sign())


@pytest.mark.parametrize(("ink", "paper"), [(30, 200), (200, 30)])
def test_a_bar_is_measured_in_either_polarity(ink, paper):
    tile = np.full((100, 100, 3), paper, np.uint8)
    tile[20:60, 30:36] = ink
    regions = next(find_regions(tile, (1000, 500), 1, 10_000))
    inside, outside = (ink, paper) if ink > paper else (255 - ink, 255 - paper)

    np.testing.assert_array_equal(regions.boxes, [[1030, 520, 1036, 560]])
    np.testing.assert_allclose(regions.cues, [[inside, outside, 170, 5.5, 40]], atol=0.1)


@given(st.integers(0, 2**31), st.integers(2, 10))
def test_the_hierarchy_is_single_linkage_and_its_features_follow_its_members(seed, count):
    rng = np.random.default_rng(seed)
    ys, areas = rng.uniform(0, 500, count), rng.uniform(1, 9, count)
    outlines = np.stack([np.zeros(count), ys], 1)[:, None].repeat(8, 1)
    groups = hierarchy(Regions(np.zeros(count, int), outlines, np.ones((count, 5)), areas), 0)
    members = [[index] for index in range(count)]
    for first, second, *_ in linkage(ys[:, None], "single").astype(int):
        members.append(members[first] + members[second])

    ours = [groups.order[a : a + n] for a, n in zip(groups.starts, groups.sizes, strict=True)]
    assert list(map(sorted, ours)) == list(map(sorted, members))
    np.testing.assert_allclose(groups.means(areas), [areas[each].mean() for each in members])
    np.testing.assert_allclose(groups.boxes[:, 3], [ys[each].max() for each in members], 1e-5)


def test_heat_is_averaged_over_a_box():
    heat = HeatMap(np.pad(np.ones((4, 4), np.float32), 4), 8)
    boxes = np.array([[40, 40, 56, 56], [0, 0, 96, 96], [0, 0, 16, 16], [200, 200, 300, 300]])
    np.testing.assert_allclose(heat.means(boxes), [1, 1 / 9, 0, 0], atol=0.01)


@pytest.mark.parametrize("depth", [1, 3])
def test_boosted_trees_learn_a_rule(depth):
    features = np.random.default_rng(0).random((3, 2000), np.float32)
    wanted = (features[0] > 0.5) & (features[2] < 0.7)
    trees = boost(features, wanted.astype(float), count=40, depth=depth, rate=0.5)
    assert ((ranking.scores(trees, features) > 0.5) == wanted).mean() > 0.97


@pytest.mark.parametrize("ranker", ["heatmap", "paper"])
@pytest.mark.parametrize(
    "strategy", ["early_pruning", "late_suppression", "mean_probability", "baseline"]
)
def test_every_strategy_covers_the_words_best_first_and_without_duplicates(
    reader, strategy, ranker
):
    found = reader.propose(PAGE, strategy=strategy, ranker=ranker, limit=0).proposals
    words = geometry.bounds(np.array([word.quad for word in reader.read(PAGE).words]))
    scores, boxes = [each.score for each in found], [each.box for each in found]

    assert len(words) == len(SIGN_WORDS)
    assert geometry.box_ious(words, np.array(boxes)).max(1).min() > 0.6
    assert scores == sorted(scores, reverse=True)
    assert len(set(boxes)) == len(boxes)


@pytest.fixture(scope="module")
def tilted(reader):
    """Of a tilted word's first ten proposals, the best one's IoU and quad."""
    image = draw((500, 400), {"STATION": (250, 200)}).rotate(20, Image.BICUBIC, fillcolor="white")
    [word] = reader.read(np.asarray(image)).words
    found = reader.propose(np.asarray(image), limit=10).proposals
    return max((geometry.iou(*np.float32([word.quad, each.quad])), each.quad) for each in found)


def test_a_tilted_word_comes_early_and_has_a_tilted_quad(tilted):
    iou, quad = tilted
    x, y = np.subtract(quad[1], quad[0])

    assert iou > 0.5
    assert np.degrees(np.arctan2(-y, x)) == pytest.approx(20, abs=4)


@pytest.mark.xfail(strict=True, raises=AssertionError, reason="its IoU is 0.63")
def test_a_tilted_words_proposal_fits_it_closely(tilted):
    assert tilted[0] > 0.65


@pytest.mark.parametrize("strategy", ["early_pruning", "baseline"])
@pytest.mark.parametrize("size", [(1, 1), (3, 900), (360, 640)])
def test_a_blank_image_has_no_proposals(reader, strategy, size):
    assert reader.propose(np.full((*size, 3), 255, np.uint8), strategy=strategy).proposals == []


@pytest.mark.parametrize("detector", ["proposals", "both"])
def test_each_word_is_read_once_from_proposals(reader, detector):
    assert_reads(reader.read(PAGE, detector=detector, lexicon=list(SIGN_WORDS)).words)


def test_the_heat_map_is_hot_on_words_and_cold_elsewhere(reader):
    heat = reader.heat_map(PAGE)
    assert heat.shape == PAGE.shape[:2]
    assert min(heat[y, x] for x, y in SIGN_WORDS.values()) > 150
    assert heat[200:, :250].max() < 30


@pytest.mark.parametrize(
    "tree",
    [
        {"questions": [[0, 1]], "leaves": [0]},
        {"questions": [[0, 1]] * 9, "leaves": [0] * 512},
        {"questions": [[GROUP_FEATURES, 1]], "leaves": [0, 1]},
        {"questions": [[-99, 1]], "leaves": [0, 1]},
        {"questions": [[0, 1]], "leaves": [0, float("nan")]},
    ],
)
def test_rankers_that_could_not_be_applied_are_refused(tmp_path, tree):
    (path := tmp_path / "rankers.json").write_text(json.dumps({"paper": [tree], "heatmap": []}))
    with pytest.raises(ModelError, match="damaged"):
        parse_rankers(path)
