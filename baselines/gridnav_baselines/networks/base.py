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
from gridnav_baselines.config import NetworkConfig

Array = NDArray[Any]
Reader = Callable[[Array], Array]

_CACHE_BYTES = 2**28


class Network(nn.Module, ABC):
    """Maps a batch of inputs to (logits, values)."""

    # What its weights can play, besides the view and the moves that they were trained with.
    views: ClassVar[tuple[str, ...]] = ()
    moves: ClassVar[tuple[str, ...]] = ("tile", "cell")
    any_size: ClassVar[bool] = True
    team_aware: ClassVar[bool] = False

    def __init__(self, config: NetworkConfig, shape: tuple[int, int]) -> None:
        super().__init__()

    @classmethod
    def reader(cls, setting: gridnav.Setting, shape: tuple[int, int]) -> Reader | None:
        """A fresh function from one episode's observations to inputs; None if they are the same.

        This is the policy's memory. Training and evaluation both go through it.
        """
        return None

    @abstractmethod
    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]: ...


class FieldNetwork(Network):
    """A network that thinks about a maze once, and reads the answer off where the agent is.

    The field depends on the walls and the goal alone. It is made once for each distinct maze in a
    batch, and where no gradient is needed, kept until the weights change.
    """

    def __init__(self, config: NetworkConfig, shape: tuple[int, int]) -> None:
        super().__init__(config, shape)
        self._cache: dict[tuple[int, bytes], Tensor] = {}
        self._cached_version = -1

    @abstractmethod
    def field(self, observations: Tensor) -> Tensor:
        """(mazes, positions, features), from one observation of each maze."""

    @abstractmethod
    def read(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Logits and values, from the field's features at each agent's position."""

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        array = inputs.cpu().numpy().astype(np.uint8, copy=False)
        positions = array[..., Channel.AGENT].reshape(len(array), -1).argmax(1).tolist()
        mazes = array.copy()
        mazes[..., Channel.AGENT] = mazes[..., Channel.START] = 0
        keys = [(array.shape[2], maze.tobytes()) for maze in mazes]
        if torch.is_grad_enabled():
            rows = {key: row for row, key in enumerate(keys)}
            numbers = {key: number for number, key in enumerate(rows)}
            fields = self.field(inputs[list(rows.values())])
            return self.read(fields[[numbers[key] for key in keys], positions])

        version = sum(parameter._version for parameter in self.parameters())
        if version != self._cached_version or len(self._cache) * mazes[0].size * 4 > _CACHE_BYTES:
            self._cache, self._cached_version = {}, version
        if rows := {key: row for row, key in enumerate(keys) if key not in self._cache}:
            self._cache.update(zip(rows, self.field(inputs[list(rows.values())]), strict=True))
        here = [self._cache[key][at] for key, at in zip(keys, positions, strict=True)]
        return self.read(torch.stack(here))
