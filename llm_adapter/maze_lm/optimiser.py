"""How maze-lm's weights are updated: Muon for the layers' matrices, and AdamW for the rest."""

import collections
import math
from typing import Any

import torch

from llm_adapter.maze_lm.model import Model

_WARM_UP = 20  # steps
_MOMENTUM = 0.9
_NEWTON_SCHULZ = [(3.4445, -4.775, 2.0315)] * 5  # the coefficients of each iteration


class _Muon(torch.optim.Optimizer):
    """`torch.optim.Muon` computes in bfloat16, which takes half of a step's time on most CPUs."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        alike = collections.defaultdict(list)
        for matrix in group["params"]:
            if matrix.grad is None:  # in RL, when no episode of a step had an advantage
                continue
            mean = self.state[matrix].setdefault("momentum_buffer", torch.zeros_like(matrix))
            direction = matrix.grad.lerp(mean.lerp_(matrix.grad, 1 - _MOMENTUM), _MOMENTUM)
            wide = (matrix.T, direction.T) if len(matrix) > matrix.shape[1] else (matrix, direction)
            alike[wide[0].shape].append(wide)
        for shape, pairs in alike.items():
            updates = _orthogonalised(torch.stack([direction for _, direction in pairs]))
            for (matrix, _), update in zip(pairs, updates, strict=True):
                matrix.sub_(update, alpha=group["lr"] * 0.2 * math.sqrt(shape[1]))  # AdamW's size


def _orthogonalised(matrices: torch.Tensor) -> torch.Tensor:
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for first, third, fifth in _NEWTON_SCHULZ:
        gram = matrices @ matrices.mT
        factor = gram.baddbmm(gram, gram, beta=third, alpha=fifth)
        matrices = matrices.baddbmm(factor, matrices, beta=first)
    return matrices


class Optimiser:
    """Follows the gradients that the model holds, at a rate that rises, stays and falls."""

    def __init__(
        self, model: Model, learning_rate: float, adamw_factor: float, decay: float
    ) -> None:
        self._decay = decay  # the last share of the run, in which the rate falls to 0
        self._model, self._rates = model, (learning_rate, adamw_factor * learning_rate)
        matrices = [one for one in model.llama.model.layers.parameters() if one.ndim == 2]
        taken = set(map(id, matrices))
        rest = [one for one in model.parameters() if one.requires_grad and id(one) not in taken]
        self.parts: list[torch.optim.Optimizer] = [
            _Muon(matrices, {"lr": learning_rate}),
            torch.optim.AdamW(rest, weight_decay=0, betas=(0.9, 0.95), fused=True),
        ]

    def step(self, step: int, left: float) -> None:
        """Make update number `step`, counted from 1, with the share `left` of the run to go."""
        torch.nn.utils.clip_grad_norm_(self._model.parameters(), 1.0)
        for part, rate in zip(self.parts, self._rates, strict=True):
            part.param_groups[0]["lr"] = rate * min(1, step / _WARM_UP, left / self._decay)
            part.step()
            part.zero_grad()
