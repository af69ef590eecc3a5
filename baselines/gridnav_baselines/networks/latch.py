"""A learned local update on a state that latches. `ppo-sparse` is this network.

Every tile has a state, which starts at 0. Each iteration does the same on all tiles:

    state += (1 - state) * gate * clamp(W @ states nearby + w * is_goal, 0, 1)

`gate` is a learned function of the tile's four wall flags, which starts the same on wall and
floor. Nothing says what a channel means, where a signal may pass, or which way to walk.
"""

import itertools
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

import gridnav
from gridnav import Channel
from gridnav_baselines.config import LatchConfig
from gridnav_baselines.networks.base import Field, Network, Reader, Visit
from gridnav_baselines.networks.maps import TileMap
from gridnav_baselines.networks.symmetry import (
    DIAGONALS,
    DIRECTIONS,
    SCALAR,
    TiedMatrix,
    joined,
    product,
)

_OFFSETS = ((0, 0), *gridnav.MOVES.values(), (-1, -1), (-1, 1), (1, -1), (1, 1))
# Weights that start larger can fill the whole state with 1s, which passes no gradient.
_FIRST_GAIN = 0.6
_SETTLED = 1e-5  # a smaller change of state wakes no neighbour


class _Tiles(NamedTuple):
    """A batch of mazes as rows of state.

    A tile whose gate is shut stays at 0, so it needs no row. The last row stands for all such
    tiles, and for those off the grid.
    """

    rows: Tensor  # (tiles, reach): the rows of each tile and of its neighbours
    links: Tensor  # (rows, reach): the same for each row
    gate: Tensor  # (rows, 1)
    drive: Tensor  # (rows, width): the input that doesn't depend on the state
    flags: Tensor  # (tiles, 5): 1, and the wall flags


class LatchField(Field):
    """The recurrence, and a head that reads the states near a tile and that tile's walls."""

    def __init__(self, config: LatchConfig, outputs: Tensor) -> None:
        super().__init__()
        self.config = config
        self.playing = False
        self.asked: int | None = None
        # Half of the channels are numbers. The others come in fours, which turn with the maze.
        state = joined(*[SCALAR] * (config.width // 2), *[DIRECTIONS] * (config.width // 8))
        flags = joined(SCALAR, DIRECTIONS)
        places = joined(flags, DIAGONALS) if config.diagonals else flags
        self._offsets = _OFFSETS[: places.shape[1]]
        nearby, hidden = product(places, state), joined(*[SCALAR] * 4, *[DIRECTIONS] * 4)

        def matrix(inputs: Tensor, outputs: Tensor, gain: float) -> TiedMatrix:
            std = gain / inputs.shape[1] ** 0.5
            return TiedMatrix(inputs, outputs, std=std, tied=config.symmetric)

        layers = 1 if config.recurrent else config.iterations
        self.updates = nn.ModuleList(matrix(nearby, state, _FIRST_GAIN) for _ in range(layers))
        self.goal = matrix(SCALAR, state, 1)
        self.goal.weight.data.abs_()  # the clamp would pass no gradient to a negative weight
        self.gate = matrix(flags, SCALAR, 0) if config.gated else None
        self.walls = None if config.gated else matrix(DIRECTIONS, state, 0)
        self.bias = None if config.quiet else matrix(SCALAR, state, 0)
        self.hidden = matrix(joined(nearby, flags), hidden, 1)
        self.output = matrix(hidden, outputs, 0.1)

    def field(self, observations: Tensor, visit: Visit | None = None) -> Tensor:
        tiles = self._tiles(observations, every_tile=visit is not None)
        if visit:
            state = self._visited(tiles, observations, visit)
        elif self.playing and self.config.recurrent:
            state = self._spread(tiles, self._limit(observations))
        else:
            state = torch.zeros_like(tiles.drive)
            matrices = itertools.cycle([update() for update in self.updates])
            for matrix in itertools.islice(matrices, self.config.iterations):
                nearby = _gather(state, tiles.links)
                state = self._update(state, nearby, matrix, tiles.gate, tiles.drive)
        seen = torch.cat([_gather(state, tiles.rows), tiles.flags], dim=1)
        outputs: Tensor = (seen @ self.hidden()).relu() @ self.output()
        return outputs.view(len(observations), -1, outputs.shape[1])

    def _visited(self, tiles: _Tiles, observations: Tensor, visit: Visit) -> Tensor:
        """The recurrence of play, on every tile of one maze."""
        state, matrix = torch.zeros_like(tiles.drive), self.updates[0]()
        for _ in range(self._limit(observations)):
            new = self._update(state, _gather(state, tiles.links), matrix, tiles.gate, tiles.drive)
            new[:-1] = visit(new[:-1].unflatten(0, observations.shape[1:3])).flatten(0, 1)
            state, change = new, (new - state).abs().max()
            if change <= _SETTLED and not self.asked:
                break
        return state

    def _limit(self, observations: Tensor) -> int:
        """A signal moves a tile in an iteration, and no route is longer than there are tiles."""
        _, height, width, _ = observations.shape
        return self.asked or max(self.config.iterations, height * width)

    def _update(
        self, state: Tensor, nearby: Tensor, matrix: Tensor, gate: Tensor, drive: Tensor
    ) -> Tensor:
        written = gate * functional.hardtanh(torch.addmm(drive, nearby, matrix), 0, 1)
        return torch.addcmul(state, 1 - state, written) if self.config.latching else written

    def _spread(self, tiles: _Tiles, limit: int) -> Tensor:
        """The same recurrence in place, on only those rows near which something has changed."""
        state, matrix = torch.zeros_like(tiles.drive), self.updates[0]()
        awake = torch.arange(len(state), device=state.device)
        for _ in range(limit):
            links, gate, drive, old = (
                one.index_select(0, awake) for one in (tiles.links, tiles.gate, tiles.drive, state)
            )
            state[awake] = new = self._update(old, _gather(state, links), matrix, gate, drive)
            awake = links[(new - old).abs().amax(dim=1) > _SETTLED].unique()
            if not len(awake):
                break
        return state

    def _tiles(self, observations: Tensor, *, every_tile: bool = False) -> _Tiles:
        mazes, height, width, _ = observations.shape
        seen = observations.flatten(0, 2).float()
        flags = functional.pad(seen[:, :4], (1, 0), value=1)
        drive = seen[:, Channel.GOAL, None] @ self.goal()
        if self.bias:
            drive = drive + self.bias()
        if self.gate:
            gate = functional.hardtanh(0.5 + (2 * flags - 1) @ self.gate(), 0, 1)
        elif self.walls:
            gate, drive = torch.ones_like(drive[:, :1]), drive + seen[:, :4] @ self.walls()
        kept = (gate[:, 0] > 0) | every_tile
        last = int(kept.sum())
        numbers = torch.where(kept, kept.cumsum(0) - 1, last).view(mazes, height, width)
        rimmed = functional.pad(numbers, (1, 1, 1, 1), value=last)
        shifted = [rimmed[:, 1 + y :, 1 + x :][:, :height, :width] for y, x in self._offsets]
        rows = torch.stack(shifted, dim=-1).flatten(0, 2)
        one_more = (0, 0, 0, 1)
        return _Tiles(
            rows=rows,
            links=functional.pad(rows[kept], one_more, value=last),
            gate=functional.pad(gate[kept], one_more),
            drive=functional.pad(drive[kept], one_more),
            flags=flags,
        )


def _gather(state: Tensor, rows: Tensor) -> Tensor:
    return state.index_select(0, rows.flatten()).view(len(rows), -1)


class LatchNetwork(Network):
    """One recurrence for the policy and the value or, if it is not shared, one for each."""

    def __init__(self, config: LatchConfig, shape: tuple[int, int]) -> None:
        super().__init__(config, shape)
        self.actor = LatchField(config, joined(DIRECTIONS, SCALAR) if config.shared else DIRECTIONS)
        self.critic = None if config.shared else LatchField(config, SCALAR)

    @classmethod
    def reader(cls, setting: gridnav.Setting, shape: tuple[int, int]) -> Reader | None:
        return TileMap(setting) if setting.moves == "cell" else None

    def play(self, iterations: int | None = None) -> None:
        super().play(None if self.actor.config.recurrent else iterations)
        self.actor.playing, self.actor.asked = True, iterations

    def visiting(self, observation: Tensor, visit: Visit) -> Tensor:
        if not self.actor.config.recurrent:
            return super().visiting(observation, visit)
        return self.actor.field(observation[None], visit)[0, :, :4]

    def logits(self, inputs: Tensor) -> Tensor:
        return self.actor.at_agents(inputs)[:, :4]

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        outputs = self.actor.at_agents(inputs)
        return outputs[:, :4], (self.critic.at_agents(inputs) if self.critic else outputs)[:, -1]
