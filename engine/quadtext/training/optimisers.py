"""Muon for the weight matrices of hidden layers, and AdamW for the rest."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

_WEIGHT_DECAY = 0.04
_MOMENTUM = 0.95


def has_bfloat16(device: torch.device) -> bool:
    """A processor without it emulates it, at about a thirtieth of FP32's speed."""
    return device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()


def _orthogonalised(matrices: list[Tensor]) -> list[Tensor]:
    """Five Newton-Schulz steps bring every singular value to about 1.

    The matrices go through together, padded with zeros, which change nothing.
    """
    wide = [each.T if len(each) > each.shape[1] else each for each in matrices]
    stack = wide[0].new_zeros(len(wide), *map(max, zip(*(m.shape for m in wide), strict=True)))
    places = [(i, slice(len(each)), slice(each.shape[1])) for i, each in enumerate(wide)]
    torch._foreach_copy_([stack[place] for place in places], wide)
    stack /= torch.linalg.matrix_norm(stack, keepdim=True) + 1e-7
    stack = stack.bfloat16() if has_bfloat16(stack.device) else stack
    for _ in range(5):
        gram = stack @ stack.mT
        stack = stack.baddbmm(
            gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), stack, beta=3.4445
        )
    return [
        stack[place].T if len(each) > each.shape[1] else stack[place]
        for place, each in zip(places, matrices, strict=True)
    ]


class _Muon(torch.optim.Optimizer):
    """PyTorch's own takes no kernels, and always computes in bfloat16."""

    def __init__(self, weights: list[nn.Parameter]) -> None:
        super().__init__(weights, {"lr": 0.0})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        rate = self.param_groups[0]["lr"]
        weights = [weight for weight in self.param_groups[0]["params"] if weight.grad is not None]
        gradients = [weight.grad for weight in weights]
        for weight in weights:
            if not self.state[weight]:
                self.state[weight]["momentum"] = torch.zeros_like(weight)
        momenta = [self.state[weight]["momentum"] for weight in weights]
        torch._foreach_lerp_(momenta, gradients, 1 - _MOMENTUM)
        torch._foreach_lerp_(gradients, momenta, _MOMENTUM)
        torch._foreach_mul_(weights, 1 - rate * _WEIGHT_DECAY)
        # A GPU's time goes by the number of calls, and a CPU's by the padding.
        ahead = [gradient.flatten(1) for gradient in gradients]
        groups = [ahead] if ahead[0].is_cuda else [[each] for each in ahead]
        updates = (update for group in groups for update in _orthogonalised(group))
        for weight, update in zip(weights, updates, strict=True):
            # Scaled to the size of an AdamW step, so that one rate serves both.
            weight.sub_(update.reshape(weight.shape), alpha=rate * 0.2 * max(update.shape) ** 0.5)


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
