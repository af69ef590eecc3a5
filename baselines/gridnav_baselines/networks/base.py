"""What the networks share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

import gridnav
from gridnav import Channel
from gridnav_baselines.config import AnyNetworkConfig

Array = NDArray[Any]
Reader = Callable[[Array], Array]
Visit = Callable[[Tensor], Tensor]  # from a state, (height, width, channels), to its replacement

_CACHE_BYTES = 2**28
# A tile's eight channels, read as one word, without those that differ between starts.
_SCENERY = ~np.uint64(0xFF << 8 * Channel.AGENT | 0xFF << 8 * Channel.START)


class Network(nn.Module, ABC):
    """Maps a batch of inputs to (logits, values)."""

    # What its weights can play, besides the view and the moves that they were trained with.
    views: ClassVar[tuple[str, ...]] = ()
    moves: ClassVar[tuple[str, ...]] = ("tile", "cell")
    any_size: ClassVar[bool] = True
    team_aware: ClassVar[bool] = False

    def __init__(self, config: AnyNetworkConfig, shape: tuple[int, int]) -> None:
        super().__init__()

    @classmethod
    def reader(cls, setting: gridnav.Setting, shape: tuple[int, int]) -> Reader | None:
        """A fresh function from one episode's observations to inputs; None if they are the same.

        This is the policy's memory. Training and evaluation both go through it.
        """
        return None

    @abstractmethod
    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]: ...

    def logits(self, inputs: Tensor) -> Tensor:
        """The policy alone, which is all that play needs."""
        return self.forward(inputs)[0]

    def play(self, iterations: int | None = None) -> None:
        """Get ready to play. A recurrent network runs `iterations`, or enough for each maze."""
        if iterations is not None:
            raise gridnav.GridnavError("iterations is for recurrent networks, and this is not one")
        self.eval()

    def visiting(self, observation: Tensor, visit: Visit) -> Tensor:
        """The logits on every tile, when each iteration's state passes through `visit`."""
        raise gridnav.GridnavError("only recurrent networks, of kind latch or conv, have a state")


class Field(nn.Module, ABC):
    """A module that thinks about a maze once, and reads the answer off where the agent is.

    The field depends on the walls and the goal alone. It is made once for each distinct maze in a
    batch, and where no gradient is needed, kept until the weights change.
    """

    def __init__(self) -> None:
        super().__init__()
        self._cache: dict[tuple[int, bytes], Tensor] = {}
        self._cached_version = -1

    @abstractmethod
    def field(self, observations: Tensor) -> Tensor:
        """(mazes, positions, features), from one observation of each maze."""

    def at_agents(self, inputs: Tensor) -> Tensor:
        """The field's features at the position of each observation's agent."""
        array = np.ascontiguousarray(inputs.cpu().numpy(), np.uint8)
        positions = array[..., Channel.AGENT].reshape(len(array), -1).argmax(1)
        mazes = array.view("<u8").reshape(len(array), -1) & _SCENERY
        # Neighbours in a batch often share a maze, so only the first of each run is looked up.
        changes = np.append(True, (mazes[1:] != mazes[:-1]).any(axis=1))
        firsts = np.flatnonzero(changes).tolist()
        keys = [(array.shape[2], mazes[row].tobytes()) for row in firsts]
        rows = dict(zip(keys, firsts, strict=True))
        if torch.is_grad_enabled():
            numbers = {key: number for number, key in enumerate(rows)}
            fields = self.field(inputs[list(rows.values())])
            return fields[np.array([numbers[key] for key in keys])[changes.cumsum() - 1], positions]

        version = sum(parameter._version for parameter in self.parameters())
        if version != self._cached_version:
            self._cache, self._cached_version = {}, version
        if new := {key: row for key, row in rows.items() if key not in self._cache}:
            if len(self._cache) * mazes[0].nbytes * 4 > _CACHE_BYTES:
                self._cache = {key: self._cache[key] for key in rows if key not in new}
            fields = self.field(inputs[list(new.values())])
            self._cache.update(zip(new, map(torch.clone, fields), strict=True))
        runs = torch.from_numpy(positions).tensor_split(firsts[1:])
        return torch.cat([self._cache[key][run] for key, run in zip(keys, runs, strict=True)])


class FieldNetwork(Network, Field):
    """A network whose policy and value are read from one field."""

    @abstractmethod
    def read(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Logits and values, from the field's features at each agent's position."""

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        return self.read(self.at_agents(inputs))
