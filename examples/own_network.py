"""A network of your own. own_network.toml names it.

gridnav train ppo --config own_network.toml --out runs/compass
gridnav compare --agent rllib:runs/compass --agent greedy --tier easy
"""

import torch
from torch import nn

from gridnav import Channel


class Compass(nn.Module):
    """Reads only the walls around the agent and the goal's direction, so it fits any size."""

    def __init__(self, shape, hidden=32):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(6, hidden), nn.Tanh(), nn.Linear(hidden, 5))

    def forward(self, observations):  # floats, (batch, height, width, 8)
        agent, goal = observations[..., Channel.AGENT], observations[..., Channel.GOAL]
        walls = (observations[..., :4] * agent[..., None]).sum(dim=(1, 2))
        # Summed along an axis, the running total is positive if the agent comes before the goal.
        way = [(agent - goal).sum(across).cumsum(1).sum(1).sign() for across in (2, 1)]
        outputs = self.layers(torch.cat([walls, torch.stack(way, dim=1)], dim=1))
        return outputs[:, :4], outputs[:, 4]  # logits and values
