# ruff: noqa: RUF001
"""The recogniser's output layer during training, in which related characters share weights."""

from unicodedata import normalize

import torch
from torch import Tensor, nn
from torch.nn import functional

from quadtext.recognition.alphabet import PLAIN_FORMS, Alphabet

# The shared weights learn so many times as fast as the rest of the network.
_GAIN = 8
# A new class starts this far below its model, in logits, so that it spoils no reading at first.
_HANDICAP = 9
# Characters that Unicode does not decompose, and the known ones that they most resemble.
_RESEMBLES = PLAIN_FORMS | dict(
    zip(
        "łŁđĐħĦŧŦıŋŊəƏ„«»•·×§²³₽№БГДЗИЛПУФЦЧШЩЪЫЬЭЯЄбвгдзиклмнптфцчшщъыьэяєћђџљњЋЂЏЉЊҐґЖжЮю"
        "ΔΘΛΞΣΨΩαβγδεζηθιλμξπρσςτυφχψω",
        "lLdÐhHtTinNeE,<>..xS23PN6TA3NAHYOU4WWbbb3RC6Brg3uknMHnmpuywwbbb3RchhubbhhUbbTrXxOo"
        "AOAEEYOaßyde3n0iAu3npoctupxww",
        strict=True,
    )
)


class ComposedLinear(nn.Module):
    """A class's weights are its own, plus those of its base letter and of each of its accents.

    So a rare letter such as ẫ learns from every a, circumflex and tilde.
    """

    membership: Tensor

    def __init__(self, plain: nn.Linear, alphabet: Alphabet) -> None:
        super().__init__()
        self.weight, self.bias = plain.weight, plain.bias
        decomposed = ["", *(normalize("NFD", character) for character in alphabet.characters)]
        parts = sorted(set("".join(decomposed)))
        membership = [[float(part in each) for part in parts] for each in decomposed]
        self.register_buffer("membership", torch.tensor(membership), persistent=False)
        self.parts = nn.Parameter(torch.zeros(len(parts), plain.in_features))

    def forward(self, frames: Tensor) -> Tensor:
        return functional.linear(frames, self.summed(), self.bias)

    def summed(self) -> Tensor:
        return self.weight + _GAIN * self.membership @ self.parts


@torch.no_grad()
def plain_state(model: nn.Module) -> dict[str, Tensor]:
    """The model's tensors, with each composed layer as the linear one that it amounts to."""
    state = dict(model.state_dict())
    for name, layer in model.named_modules():
        if isinstance(layer, ComposedLinear):
            state[f"{name}.weight"] = layer.summed()
            del state[f"{name}.parts"]
    return state


@torch.no_grad()
def for_alphabet(layer: nn.Linear, old: Alphabet, new: Alphabet) -> nn.Linear:
    """Known characters keep their weights. A new one starts from the known one most like it."""
    changed = nn.Linear(layer.in_features, len(new))
    # A character that is like no other starts as an unlikely average of them all.
    changed.weight[:], changed.bias[:] = layer.weight.mean(0), layer.bias.mean() - _HANDICAP
    changed.weight[0], changed.bias[0] = layer.weight[0], layer.bias[0]
    for row, character in enumerate(new.characters, 1):
        parts = normalize("NFD", character)
        models = [character, *(normalize("NFC", parts[0] + mark) for mark in parts[1:]), parts[0]]
        model = next(filter(old.classes.__contains__, [*models, _RESEMBLES.get(parts[0])]), None)
        if model is not None:
            changed.weight[row] = layer.weight[old.classes[model]]
            changed.bias[row] = layer.bias[old.classes[model]] - _HANDICAP * (model != character)
    return changed
