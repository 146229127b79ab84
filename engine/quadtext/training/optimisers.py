"""Muon for the weight matrices of hidden layers, and AdamW for the rest."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

_WEIGHT_DECAY = 0.04
_MOMENTUM = 0.95


def has_bfloat16(device: torch.device) -> bool:
    """A processor without it emulates it, at about a thirtieth of FP32's speed."""
    return device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Five Newton-Schulz steps bring every singular value to about 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    matrix = matrix.bfloat16() if has_bfloat16(matrix.device) else matrix
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(
            gram.addmm(gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445
        )
    return matrix


class _Muon(torch.optim.Optimizer):
    """PyTorch's own takes no kernels, and always computes in bfloat16."""

    def __init__(self, weights: list[nn.Parameter]) -> None:
        super().__init__(weights, {"lr": 0.0})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        rate = self.param_groups[0]["lr"]
        for weight in self.param_groups[0]["params"]:
            if weight.grad is not None:
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                ahead = weight.grad.lerp(momentum.lerp_(weight.grad, 1 - _MOMENTUM), _MOMENTUM)
                update = _orthogonalised(ahead.flatten(1))
                # Scaled to the size of an AdamW step, so that one rate serves both.
                length = rate * 0.2 * max(update.shape) ** 0.5
                weight.mul_(1 - rate * _WEIGHT_DECAY).sub_(
                    update.reshape(weight.shape), alpha=length
                )


class Optimiser:
    def __init__(self, model: nn.Module, *, muon: bool = True) -> None:
        """Layers with a bias count as output layers. Without `muon`, this is plain Adam."""
        hidden = [
            weight
            for module in model.modules()
            if isinstance(module, nn.LSTM)
            or (isinstance(module, nn.Conv2d) and module.bias is None)
            for weight in module.parameters()
            if muon and weight.requires_grad and weight.dim() > 1 and weight.shape[1] > 3
        ]
        self._learning = [weight for weight in model.parameters() if weight.requires_grad]
        others = [w for w in self._learning if not any(w is each for each in hidden)]
        self._parts: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(others, betas=(0.9, 0.99), weight_decay=0, fused=True),
            *([_Muon(hidden)] if hidden else []),
        ]

    def step(self, rate: float) -> None:
        """Apply the gradients, unless they overflowed, and clear them."""
        if torch.isfinite(nn.utils.clip_grad_norm_(self._learning, 5.0)):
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
