"""Training the CRNN: its batches, its loss and its validation."""

import random
from collections.abc import Iterator
from statistics import fmean

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from quadtext.recognition.alphabet import BLANK, Alphabet
from quadtext.recognition.crops import crop_widths, rectify
from quadtext.training.data.corpus import Source
from quadtext.training.data.echoing import Batch, relit, wobbled
from quadtext.training.data.word_samples import WordSample, WordSampler

_COLUMNS_PER_SAMPLE = 112
_SYNTHETIC_CHECKS = 600


class RecognizerTask:
    def __init__(
        self, sampler: WordSampler, held_out: list[Source], alphabet: Alphabet, batch_size: int
    ) -> None:
        self._sampler, self._alphabet = sampler, alphabet
        self._columns = batch_size * _COLUMNS_PER_SAMPLE
        self._checks = {
            source.name: [
                WordSample(rectify(word.image, word.quad, int(crop_widths(word.quad))), word.text)
                for word in source.words
            ]
            for source in held_out
            if source.words
        }
        rng = random.Random("validation")
        self._checks["synthetic"] = [sampler.synthetic(rng) for _ in range(_SYNTHETIC_CHECKS)]

    def batches(self, rng: random.Random) -> Iterator[Batch]:
        for samples in self._sampler.batches(rng, self._columns):
            texts = ["" if sample.upside_down else sample.text for sample in samples]
            yield {
                "images": torch.from_numpy(np.stack([sample.crop for sample in samples])),
                "labels": torch.tensor(self._alphabet.encode("".join(texts)), dtype=torch.long),
                "lengths": torch.tensor([len(text) for text in texts]),
                "upside_down": torch.tensor([float(sample.upside_down) for sample in samples]),
            }

    def varied(self, images: Tensor) -> Tensor:
        return relit(wobbled(images), invert=0.4)

    def losses(self, outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
        log_probs, logits = outputs
        frames = torch.full_like(batch["lengths"], log_probs.shape[1])
        ctc = functional.ctc_loss(
            log_probs.transpose(0, 1),
            batch["labels"],
            frames,
            batch["lengths"],
            reduction="none",
            zero_infinity=True,
        )
        # Dividing by frames, not by words, keeps batches of wide and narrow crops alike in weight.
        reading = 4 * (ctc * (1 - batch["upside_down"])).sum() / frames.sum()
        direction = functional.binary_cross_entropy_with_logits(logits, batch["upside_down"])
        return {"ctc": reading, "direction": 0.5 * direction}

    def validate(self, model: nn.Module) -> dict[str, float]:
        """Word accuracy, with case ignored, on each held-out set and on synthetic words."""
        figures = {name: self._accuracy(model, samples) for name, samples in self._checks.items()}
        return {"score": fmean(figures.values()), **figures}

    def _accuracy(self, model: nn.Module, samples: list[WordSample]) -> float:
        device, right = next(model.parameters()).device, 0
        for width in {sample.crop.shape[1] for sample in samples}:
            group = [sample for sample in samples if sample.crop.shape[1] == width]
            crops = torch.from_numpy(np.stack([sample.crop for sample in group])).to(device)
            for sample, path in zip(group, model(crops)[0].argmax(-1).cpu(), strict=True):
                labels = [label for label in path.unique_consecutive().tolist() if label != BLANK]
                right += self._alphabet.decode(labels).lower() == sample.text.lower()
        return right / len(samples)
