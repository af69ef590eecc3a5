"""The explorer for the local view: a remembered map, and a planner that prices the unseen."""

import torch
from torch import Tensor, nn

import gridnav
from gridnav import Channel
from gridnav_baselines.config import NetworkConfig
from gridnav_baselines.networks.base import Network, Reader
from gridnav_baselines.networks.maps import TileMap
from gridnav_baselines.networks.paths import move_totals
from gridnav_baselines.networks.planner import Chooser, MoveCost

_INPUTS = [channel for channel in range(8) if channel != Channel.AGENT]
# Dearer guesses also make the policy surer of itself. If they learn as fast as the wall's cost and
# the sharpness, they run to their limit for that reason alone, and it explores like a greedy DFS.
_PACE, _GUESS_PACE = 20.0, 0.2


class Explorer(Network):
    """Known moves cost what the planner's do. A conv net prices each move not yet seen.

    The prices depend on the map and not on where the agent stands. So it follows one plan until
    it sees something new, and can't walk in circles.
    """

    views = ("full", "local")

    def __init__(self, config: NetworkConfig, shape: tuple[int, int]) -> None:
        super().__init__(config, shape)
        width = config.width
        self.cost = MoveCost(_PACE)
        self.chooser = Chooser(_PACE)
        self.trunk = nn.Sequential(
            nn.Conv2d(len(_INPUTS) + 2, width, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(width, width, 3, padding=2, dilation=2),
            nn.ReLU(),
        )
        self.guess = nn.Linear(width, 4)
        nn.init.zeros_(self.guess.weight)
        nn.init.zeros_(self.guess.bias)
        self.value = nn.Sequential(nn.Linear(4, 32), nn.Tanh(), nn.Linear(32, 1))

    @classmethod
    def reader(cls, setting: gridnav.Setting, shape: tuple[int, int]) -> Reader:
        return TileMap(setting)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        count, height, width, _ = inputs.shape
        odd = inputs.new_zeros((count, height, width, 2))
        odd[:, 1::2, :, 0] = odd[:, :, 1::2, 1] = 1
        planes = torch.cat([inputs[..., _INPUTS], odd], dim=-1).float().permute(0, 3, 1, 2)
        # Log costs within -1 and 1, so that no guess ever outweighs a wall.
        guesses = (_GUESS_PACE * self.guess(self.trunk(planes).permute(0, 2, 3, 1))).tanh()

        blocked, seen = inputs[..., :4], inputs[..., Channel.VISIBLE]
        rim = nn.functional.pad(seen, (1, 1, 1, 1))
        aims = rim[:, :-2, 1:-1], rim[:, 2:, 1:-1], rim[:, 1:-1, :-2], rim[:, 1:-1, 2:]
        known = (torch.stack(aims, dim=-1) + seen[..., None] + blocked) > 0
        costs = (self.cost(blocked) + guesses * ~known).exp()
        goal = inputs[..., Channel.GOAL].flatten(1).argmax(1)
        here = inputs[..., Channel.AGENT].flatten(1).argmax(1)
        totals = move_totals(costs, inputs[..., Channel.GOAL]).flatten(1, 2)
        logits, log_cost = self.chooser(totals[torch.arange(count), here])

        gap = (here // width - goal // width).abs() + (here % width - goal % width).abs()
        facts = [log_cost[:, 0] - 3, log_cost[:, 0].exp().clamp(max=100) / 20, gap / 10]
        facts.append(4 * seen.float().mean((1, 2)))
        return logits, self.value(torch.stack(facts, dim=1))[:, 0]
