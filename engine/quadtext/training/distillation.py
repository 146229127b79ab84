"""Knowledge distillation from an earlier recogniser, against forgetting how to read photos.

A short run sees far fewer signs than that one did, and labels alone do not keep what it knows.
"""

import torch
from torch import Tensor, nn

from quadtext.recognition.alphabet import BLANK, Alphabet

_TEMPERATURE = 1.5


class Teacher:
    def __init__(self, model: nn.Module, own: Alphabet, student: Alphabet) -> None:
        self._model, self._own = model.eval().requires_grad_(False), own
        shared = [c for c in own.characters if student.spells(c)]
        self._classes = [BLANK, *own.encode("".join(shared))]
        self._students_classes = [BLANK, *student.encode("".join(shared))]

    def knows(self, text: str) -> bool:
        return self._own.spells(text)

    def divergence(self, crops: Tensor, log_probs: Tensor) -> Tensor:
        """The KL divergence of the student's frames from the teacher's, summed over the frames."""
        with torch.no_grad():
            target = (self._model(crops)[0][..., self._classes] / _TEMPERATURE).log_softmax(-1)
        student = (log_probs / _TEMPERATURE).log_softmax(-1)[..., self._students_classes]
        return torch.sum(target.exp() * (target - student)) * _TEMPERATURE**2
