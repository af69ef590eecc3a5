"""A recurrent conv net with no search built in. If it searches, it has learned to."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

import gridnav
from gridnav import Channel
from gridnav_baselines.config import NetworkConfig
from gridnav_baselines.networks.base import FieldNetwork, Reader, Visit
from gridnav_baselines.networks.maps import TileMap

_HARD_CELLS = 36
# Training's count falls short of the longest routes, which are those of mazes with no loops.
_MARGIN_IN_PLAY = 2


class _Conv(nn.Linear):
    """A 3x3 convolution whose weights are stored as a matrix, which is what Muon takes."""

    def __init__(self, inputs: int, outputs: int, *, bias: bool = True) -> None:
        super().__init__(9 * inputs, outputs, bias=bias)

    def filters(self) -> Tensor:
        return self.weight.view(self.out_features, 3, 3, -1).permute(0, 3, 1, 2)


class RecurrentConv(FieldNetwork):
    """A stem from tiles to cells, one gated 3x3 convolution applied many times, and a read-out.

    The walls and the goal are fed back at each application. The agent's position is not an input:
    it only says where the answer is read. Mazes larger than hard get more applications.
    """

    def __init__(self, config: NetworkConfig, shape: tuple[int, int]) -> None:
        super().__init__(config, shape)
        width, self._iterations = config.width, config.iterations
        self.stem = _Conv(5, width)
        self.recall = nn.Linear(width, 2 * width)
        self.recur = _Conv(width, 2 * width, bias=False)
        self.to_tiles = _Conv(width, 2 * width, bias=False)  # used transposed
        self.head = nn.Linear(width, 5)
        self._asked: int | None = None
        self._margin = 1
        with torch.no_grad():
            self.recur.weight *= 2  # with the default, a signal dies within a few cells

    @classmethod
    def reader(cls, setting: gridnav.Setting, shape: tuple[int, int]) -> Reader | None:
        return TileMap(setting) if setting.moves == "cell" else None

    def play(self, iterations: int | None = None) -> None:
        super().play()
        self._asked, self._margin = iterations, _MARGIN_IN_PLAY

    def visiting(self, observation: Tensor, visit: Visit) -> Tensor:
        return self.field(observation[None], visit)[0, :, :4]

    def field(self, observations: Tensor, visit: Visit | None = None) -> Tensor:
        _, height, width, _ = observations.shape
        # Walls are -1 or 1. The goal is one tile among many, and is made to stand out.
        walls, goal = observations[..., :4], observations[..., Channel.GOAL, None]
        tiles = torch.cat([2.0 * walls - 1, 8.0 * goal], dim=-1)
        # A loaded maze can have sides that are even, or too short for the stem.
        right, below = (max(3, side | 1) - side for side in (width, height))
        tiles = functional.pad(tiles, (0, 0, 0, right, 0, below)).permute(0, 3, 1, 2)
        cells = functional.conv2d(tiles, self.stem.filters(), self.stem.bias, stride=2).relu()
        recalled = self.recall(cells.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)
        hidden, filters = torch.zeros_like(cells), self.recur.filters()
        size = max(1.0, cells.shape[2] * cells.shape[3] / _HARD_CELLS)
        enough = self._margin * math.ceil(self._iterations * size**0.8)  # about as routes grow
        for _ in range(self._asked or enough):
            mixed = functional.conv2d(hidden, filters, padding=1) + recalled
            gate, candidate = mixed.chunk(2, dim=1)
            hidden = torch.lerp(hidden, candidate.tanh(), gate.sigmoid())
            if visit:
                hidden = visit(hidden[0].permute(1, 2, 0)).permute(2, 0, 1)[None]
        both = torch.cat([hidden, cells], dim=1)
        features = functional.conv_transpose2d(both, self.to_tiles.filters(), stride=2)
        outputs: Tensor = self.head(features[:, :, :height, :width].permute(0, 2, 3, 1).relu())
        return outputs.flatten(1, 2)

    def read(self, features: Tensor) -> tuple[Tensor, Tensor]:
        return features[:, :4], features[:, 4]
