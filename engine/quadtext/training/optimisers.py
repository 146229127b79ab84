"""Muon for the weight matrices of hidden layers, and AdamW for the rest."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

_WEIGHT_DECAY = 0.04


def _matrix(tensor: Tensor) -> Tensor:
    """A 2-D view of a channels-last kernel; Muon takes no other shape."""
    return tensor.permute(0, 2, 3, 1).view(len(tensor), -1) if tensor.dim() == 4 else tensor


class Optimiser:
    def __init__(self, model: nn.Module) -> None:
        """The model must be in channels-last format. Layers with a bias count as output layers."""
        self._hidden = [
            weight
            for module in model.modules()
            if isinstance(module, nn.LSTM)
            or (isinstance(module, nn.Conv2d) and module.bias is None)
            for weight in module.parameters()
            if weight.requires_grad and weight.dim() > 1 and weight.shape[1] > 3
        ]
        self._matrices = [_matrix(weight.detach()) for weight in self._hidden]
        self._learning = [weight for weight in model.parameters() if weight.requires_grad]
        others = [w for w in self._learning if not any(w is hidden for hidden in self._hidden)]
        self._parts: list[torch.optim.Optimizer] = [
            torch.optim.Muon(
                self._matrices, weight_decay=_WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"
            ),
            torch.optim.AdamW(others, betas=(0.9, 0.99), weight_decay=0, fused=True),
        ]

    def step(self, rate: float) -> None:
        """Apply the gradients, unless they overflowed, and clear them."""
        if torch.isfinite(nn.utils.clip_grad_norm_(self._learning, 5.0)):
            for matrix, weight in zip(self._matrices, self._hidden, strict=True):
                matrix.grad = None if weight.grad is None else _matrix(weight.grad)
            for part in self._parts:
                part.param_groups[0]["lr"] = rate
                part.step()
        for weight in self._learning:
            weight.grad = None

    def state(self) -> dict[str, Tensor]:
        return dict(self._slots())

    def restore(self, saved: dict[str, Tensor]) -> None:
        for name, value in saved.items():
            part, index, key = name.split(".")
            optimiser = self._parts[int(part)]
            weight = optimiser.param_groups[0]["params"][int(index)]
            like = torch.empty_like(weight) if value.dim() else value.to(weight.device)
            optimiser.state[weight][key] = like.copy_(value)

    def _slots(self) -> Iterator[tuple[str, Tensor]]:
        for number, part in enumerate(self._parts):
            for index, slots in part.state_dict()["state"].items():
                for key, value in slots.items():
                    yield f"{number}.{index}.{key}", value
