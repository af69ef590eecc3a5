"""The planner, whose search is built in. It learns what a move costs."""

import torch
from torch import Tensor, nn

from gridnav import Channel
from gridnav_baselines.config import NetworkConfig
from gridnav_baselines.networks.base import FieldNetwork
from gridnav_baselines.networks.paths import move_totals

_LOG_COST_LIMIT = 16.0


class MoveCost(nn.Module):
    """A move's log cost from its own blocked flag, in units of the cheaper kind of move.

    The four directions share it, since separate costs train unstably. It starts nearly flat, so
    an untrained planner walks at the goal as if there were no walls. `pace` multiplies how
    fast it learns.
    """

    def __init__(self, pace: float = 1.0) -> None:
        super().__init__()
        self._pace = pace
        output = nn.Linear(16, 1, bias=False)
        nn.init.normal_(output.weight, std=0.001)
        self.layers = nn.Sequential(nn.Linear(1, 16), nn.Tanh(), output)
        self.register_buffer("flags", torch.tensor([[-1.0], [1.0]]), persistent=False)

    def forward(self, blocked: Tensor) -> Tensor:
        free, wall = self.layers(self.flags)[:, 0]
        gap = (self._pace * (wall - free)).clamp(-_LOG_COST_LIMIT, _LOG_COST_LIMIT)
        return torch.where(blocked > 0, gap.relu(), (-gap).relu())


class Chooser(nn.Module):
    """Logits that fall with how much more a move costs in all than the best one."""

    def __init__(self, pace: float = 1.0) -> None:
        super().__init__()
        self._pace = pace
        self.log_sharpness = nn.Parameter(torch.zeros(()))

    def forward(self, totals: Tensor) -> tuple[Tensor, Tensor]:
        """The logits, and for a value head the logarithm of the least cost."""
        best = totals.min(-1, keepdim=True).values
        logits = -(self._pace * self.log_sharpness).exp() * torch.log1p(totals - best).float()
        return logits, torch.log1p(best.detach()).float()


class Planner(FieldNetwork):
    """Learned costs, a cheapest-path search over them, and a small value head."""

    def __init__(self, config: NetworkConfig, shape: tuple[int, int]) -> None:
        super().__init__(config, shape)
        self.cost = MoveCost()
        self.chooser = Chooser()
        self.value = nn.Sequential(nn.Linear(1, 16), nn.Tanh(), nn.Linear(16, 1))

    def field(self, observations: Tensor) -> Tensor:
        costs = self.cost(observations[..., :4]).exp()
        return move_totals(costs, observations[..., Channel.GOAL]).flatten(1, 2)

    def read(self, features: Tensor) -> tuple[Tensor, Tensor]:
        logits, log_cost = self.chooser(features)
        return logits, self.value(log_cost)[:, 0]
