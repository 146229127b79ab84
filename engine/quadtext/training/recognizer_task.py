"""Training the CRNN: its batches, its loss and its validation."""

import random
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import chain, groupby, islice
from statistics import fmean

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from quadtext.recognition.alphabet import BLANK, PLAIN_FORMS, Alphabet
from quadtext.recognition.crops import crop_widths, rectify
from quadtext.training.data.corpus import Source
from quadtext.training.data.echoing import Batch, relit, wobbled
from quadtext.training.data.line_samples import LineSample, LineSampler, Precision, SyntheticLines
from quadtext.training.distillation import Teacher

_COLUMNS_PER_SAMPLE = 112
# Validation takes at most so many pixel columns of a labelled set, and 250 of each synthetic kind.
_VALIDATION_COLUMNS, _SYNTHETIC_CHECKS = 150_000, 250


class RecognizerTask:
    def __init__(
        self,
        sampler: LineSampler,
        held_out: list[Source],
        unseen_fonts: SyntheticLines,
        alphabet: Alphabet,
        batch_size: int,
        teacher: Teacher | None = None,
    ) -> None:
        self._sampler, self._alphabet, self._teacher = sampler, alphabet, teacher
        self._columns = batch_size * _COLUMNS_PER_SAMPLE
        self._merged = [_merged_classes(alphabet, each) for each in Precision]
        self._merged_on = cache(lambda device: torch.tensor(self._merged, device=device))
        self._photo_sets = [each.name for each in held_out if each.texts and not each.of_lines]
        self._checks = {source.name: _real_checks(source) for source in held_out if source.texts}
        for kind, make in unseen_fonts.makers.items():
            rng, count = random.Random(kind), min(_SYNTHETIC_CHECKS, 4 * batch_size)
            drawn = filter(None, (make(rng) for _ in range(2 * count)))
            if samples := [sample for sample in islice(drawn, count) if sample.text]:
                self._checks[kind] = samples

    def batches(self, rng: random.Random) -> Iterator[Batch]:
        for samples in self._sampler.batches(rng, self._columns):
            labels = [self._labels(sample) for sample in samples]
            yield {
                "images": torch.from_numpy(np.stack([sample.crop for sample in samples])),
                "labels": torch.tensor(list(chain.from_iterable(labels)), dtype=torch.long),
                "lengths": torch.tensor([len(each) for each in labels]),
                "precision": torch.tensor([int(sample.precision) for sample in samples]),
                "taught": torch.tensor(list(map(self._is_taught, samples))),
                "upside_down": torch.tensor([float(sample.upside_down) for sample in samples]),
            }

    def varied(self, images: Tensor) -> Tensor:
        return relit(wobbled(images), invert=0.4)

    def losses(self, outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
        log_probs, logits = outputs
        # Classes that a label does not tell apart count as one.
        targets = self._merged_on(log_probs.device)[batch["precision"]][:, None].expand_as(
            log_probs
        )
        probs = torch.full_like(log_probs, 1e-20).scatter_add(
            2, targets, log_probs.clamp(min=-45).exp()
        )
        count, length, _ = log_probs.shape
        frames = torch.full_like(batch["lengths"], length)
        ctc = functional.ctc_loss(
            probs.log().transpose(0, 1),
            batch["labels"],
            frames,
            batch["lengths"],
            reduction="none",
            zero_infinity=True,
        )
        # Dividing by frames, not by words, keeps batches of wide and narrow crops alike in weight.
        reading = 4 * (ctc * (1 - batch["upside_down"])).sum() / (count * length)
        direction = functional.binary_cross_entropy_with_logits(logits, batch["upside_down"])
        losses = {"ctc": reading, "direction": 0.5 * direction}
        if self._teacher:
            # cuDNN plans anew for each size of batch, so there are only a few.
            rows, step = batch["taught"].nonzero()[:, 0], max(count // 8, 1)
            if len(rows := rows[: len(rows) // step * step]):
                divergence = self._teacher.divergence(batch["images"][rows], log_probs[rows])
                losses["teacher"] = 3 * divergence / (count * length)
        return losses

    def validate(self, model: nn.Module) -> dict[str, float]:
        """Word accuracy on each held-out set, with case ignored, and in held-out fonts.

        The sets of real words together make half of the score.
        """
        figures = {name: self._accuracy(model, samples) for name, samples in self._checks.items()}
        real = [figures[name] for name in self._photo_sets]
        others = [figure for name, figure in figures.items() if name not in self._photo_sets]
        return {"score": fmean(fmean(half) for half in (real, others) if half), **figures}

    def _is_taught(self, sample: LineSample) -> bool:
        upright = sample.of_photo and not sample.upside_down
        return bool(self._teacher and upright and self._teacher.knows(sample.text))

    def _labels(self, sample: LineSample) -> list[int]:
        merged, text = self._merged[sample.precision], "" if sample.upside_down else sample.text
        return [merged[label] for label in self._alphabet.encode(text)]

    def _accuracy(self, model: nn.Module, samples: list[LineSample]) -> float:
        device, right, total = next(model.parameters()).device, 0, 0
        for width in {sample.crop.shape[1] for sample in samples}:
            group = [sample for sample in samples if sample.crop.shape[1] == width]
            crops = torch.from_numpy(np.stack([sample.crop for sample in group])).to(device)
            # Without cuDNN, an LSTM takes a GPU as long for one crop as for hundreds.
            parts = torch.split(crops, 512 if device.type == "cuda" else 32)
            paths = torch.cat([model(part)[0].argmax(-1) for part in parts]).tolist()
            for sample, path in zip(group, paths, strict=True):
                merged = self._merged[sample.precision]
                labels = [merged[label] for label, _ in groupby(path) if merged[label] != BLANK]
                read = self._alphabet.decode(labels).split()
                total += len(sample.text.split())
                if self._alphabet.spells(sample.text):
                    truth = self._alphabet.decode(self._labels(sample)).split()
                    right += (Counter(truth) & Counter(read)).total()
        return right / total


def _merged_classes(alphabet: Alphabet, precision: Precision) -> list[int]:
    """For each class, the one that stands for it in labels of this precision."""
    forms = list(alphabet.characters)
    if precision == Precision.ALL_UNKNOWN:  # The blank counts as a wrong character.
        return [1, *range(1, len(alphabet))]
    if precision >= Precision.PLAIN_MARKS:
        forms = [PLAIN_FORMS.get(character, character) for character in forms]
    if precision >= Precision.CASELESS:
        forms = [c.upper() if c < "\u0250" else c for c in forms]  # Others' capitals may be shared.
    return [BLANK, *(alphabet.classes.get(form, own) for own, form in enumerate(forms, 1))]


def _real_checks(source: Source) -> list[LineSample]:
    widths = crop_widths(np.stack([each.quad for each in source.texts])).tolist()
    step = sum(widths) // _VALIDATION_COLUMNS + 1
    return [
        LineSample(rectify(each.image, each.quad, width), each.text, Precision.CASELESS)
        for each, width in zip(source.texts[::step], widths[::step], strict=True)
    ]
