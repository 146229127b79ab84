"""Fitting the proposals' two rankers by gradient boosting."""

import random
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from rich.progress import track

from quadtext import geometry
from quadtext.arrays import Floats, sigmoid
from quadtext.datasets import labelled
from quadtext.datasets.labels import DONT_CARE, Photo
from quadtext.errors import DatasetError
from quadtext.inputs.document import load_first_page
from quadtext.proposals.features import group_features, heat_features
from quadtext.proposals.ranking import RANKERS, Rankers, Tree
from quadtext.proposals.search import find_groups, heat_map
from quadtext.reader import Reader
from quadtext.runtime import scheduler
from quadtext.steps import Plan

_BINS = 32
# Of each photo: groups in its hot places, and (from one photo in so many) groups anywhere.
_HOT_GROUPS, _ANY_GROUPS, _WHOLE_EVERY = 600, 2500, 15


def train_rankers(reader: Reader, data: Sequence[Path], out: Path, minutes: float) -> Path:
    """Gather groups from the training photos for at most `minutes`, and fit both rankers."""
    sets = [labelled.read_photos(folder) for folder in data if not labelled.holds_words(folder)]
    photos = [photo for photos in sets for photo in photos if not labelled.is_held_out(photo.path)]
    random.Random(0).shuffle(photos)
    end, samples = time.monotonic() + 60 * minutes, []
    for number, photo in enumerate(track(photos, "Gathering groups")):
        samples += _samples(reader, photo, whole=number % _WHOLE_EVERY == 0)
        if time.monotonic() > end:
            break
    if not any(len(targets) for _, _, targets in samples):
        raise DatasetError("the rankers need labelled photos with words in them: give --data")
    own, heat, targets = (np.concatenate(part, -1) for part in zip(*samples, strict=True))
    rankers = Rankers(
        paper=boost(own, targets, count=200, depth=1, rate=0.5),
        heatmap=boost(np.vstack([own, heat]), targets, count=120, depth=6, rate=0.25),
    )
    out.mkdir(parents=True, exist_ok=True)
    (out / RANKERS).write_text(rankers.model_dump_json() + "\n")
    return out / RANKERS


def _samples(reader: Reader, photo: Photo, *, whole: bool) -> list[tuple[Floats, Floats, Floats]]:
    page, rng = load_first_page(photo.path), np.random.default_rng(0)
    thresholds = reader.model.manifest.thresholds
    heat = scheduler.run(reader.backend, Plan(page, heat_map(page, thresholds)))
    truths = np.array([geometry.bounds(label.outline) for label in photo.labels]).reshape(-1, 4)
    wanted = np.array([label.text != DONT_CARE for label in photo.labels], bool)
    samples = []
    for pruning, count in [(heat, _HOT_GROUPS)] + [(None, _ANY_GROUPS)] * whole:
        groups = scheduler.run(reader.backend, Plan(page, find_groups(page, pruning)))
        groups = groups.take(rng.permutation(len(groups))[:count])
        fit = geometry.box_ious(groups.padded_boxes(), truths[wanted]).max(1, initial=0)
        # A tight box is worth more than one that barely counts.
        targets = ((fit - 0.4) / 0.4).clip(0, 1)
        samples.append((group_features(groups), heat_features(groups, heat), targets))
    return samples


def boost(features: Floats, targets: Floats, *, count: int, depth: int, rate: float) -> list[Tree]:
    """Newton steps on the logistic loss, for (F, N) features and (N,) targets from 0 to 1."""
    edges = np.quantile(features, np.arange(1, _BINS) / _BINS, axis=1).T.astype(np.float32)
    bins = np.array([np.searchsorted(*pair) for pair in zip(edges, features, strict=True)])
    prior = np.log((targets.sum() + 1) / (len(targets) - targets.sum() + 1))
    trees, logits = [Tree(questions=[], leaves=[prior])], np.full(len(targets), prior)
    rng = np.random.default_rng(0)
    for _ in range(count):
        chances = sigmoid(logits)
        slopes, curves = targets - chances, chances * (1 - chances)
        leaf, questions = np.zeros(len(targets), np.intp), []
        for level in range(depth):
            tried = rng.permutation(len(bins))[: len(bins) // 3 + 1]
            slots = leaf * _BINS
            gains = np.array([_gains(slots + bins[f], slopes, curves, 2**level) for f in tried])
            row, edge = np.unravel_index(gains.argmax(), gains.shape)
            questions.append((int(tried[row]), float(edges[tried[row], edge])))
            leaf = 2 * leaf + (bins[tried[row]] > edge)
        slope, curve = (np.bincount(leaf, each, 2**depth) for each in (slopes, curves))
        leaves = (rate * slope / (curve + 10)).clip(-1, 1).round(3)
        trees.append(Tree(questions=questions, leaves=leaves.tolist()))
        logits += leaves[leaf]
    return trees


def _gains(slots: Floats, slopes: Floats, curves: Floats, leaves: int) -> Floats:
    """The fall in loss from splitting every leaf at each edge of one feature."""
    slope, curve = (
        np.bincount(slots, each, leaves * _BINS).reshape(leaves, _BINS).cumsum(1)
        for each in (slopes, curves)
    )
    above = (slope[:, -1:] - slope) ** 2 / (curve[:, -1:] - curve + 10)
    return np.asarray((slope**2 / (curve + 10) + above).sum(0)[:-1])
