"""The team network. Distances are given to it; who gives way, and how, is learned."""

import torch
from torch import Tensor, nn

import gridnav
from gridnav_baselines.config import NetworkConfig
from gridnav_baselines.networks.base import Network, Reader
from gridnav_baselines.networks.traffic import NEAREST, OWN, PAIR, Traffic


class _Scorer(nn.Module):
    """Features of each action, from the action itself and the set of agents nearby."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.pair = nn.Sequential(
            nn.Linear(OWN + PAIR, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        )
        self.action = nn.Sequential(nn.Linear(OWN + width, width), nn.ReLU())

    def forward(self, inputs: Tensor) -> Tensor:
        own, pairs = inputs[..., :OWN], inputs[..., OWN:].unflatten(-1, (NEAREST, PAIR))
        each = self.pair(torch.cat([own[..., None, :].expand(-1, -1, NEAREST, -1), pairs], dim=-1))
        others = (each * pairs[..., :1]).sum(-2)  # the first feature says whether one is there
        features: Tensor = self.action(torch.cat([own, others], dim=-1))
        return features


class TeamNetwork(Network):
    """One small network scores each action. The value reads the features of staying."""

    team_aware = True

    def __init__(self, config: NetworkConfig, shape: tuple[int, int]) -> None:
        super().__init__(config, shape)
        self.policy = nn.Sequential(_Scorer(config.width), nn.Linear(config.width, 1))
        self.value = nn.Sequential(_Scorer(config.width), nn.Linear(config.width, 1))

    @classmethod
    def reader(cls, setting: gridnav.Setting, shape: tuple[int, int]) -> Reader:
        return Traffic()

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        return self.policy(inputs)[..., 0], self.value(inputs[:, 4:])[:, 0, 0]
