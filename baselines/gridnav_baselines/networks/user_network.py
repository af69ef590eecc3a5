"""A user's network: a plain `torch.nn.Module` that a config names as `py:module:Class`."""

import inspect
from typing import Any

import torch
from torch import Tensor, nn

import gridnav
from gridnav_baselines.config import OwnNetworkConfig
from gridnav_baselines.networks.base import Array, Network, Reader
from gridnav_baselines.padding import pad


class OwnNetwork(Network):
    """It is offered mazes of any size. Smaller ones are padded, as they are in training."""

    moves = ()

    def __init__(self, config: OwnNetworkConfig, shape: tuple[int, int]) -> None:
        super().__init__(config, shape)
        self._name = config.kind
        made = gridnav.import_object(config.kind.removeprefix("py:"))
        if not (inspect.isclass(made) and issubclass(made, nn.Module)):
            raise gridnav.GridnavError(f"{config.kind} is not a subclass of torch.nn.Module")
        try:
            self.own = made(tuple(shape), **(config.model_extra or {}))
            with torch.no_grad():  # this also gives lazy layers their shapes
                outputs = self.own.eval()(torch.zeros(2, *shape, 8))
        except Exception as error:
            raise gridnav.GridnavError(
                f"the network {config.kind} failed: {type(error).__name__}: {error}"
            ) from error
        self._check(outputs)
        self.own.train()

    def _check(self, outputs: Any) -> None:
        parts = outputs if isinstance(outputs, tuple | list) else [outputs]
        shapes = [tuple(getattr(part, "shape", ())) for part in parts]
        if shapes not in ([(2, 4), (2,)], [(2, 4), (2, 1)]):
            raise gridnav.GridnavError(
                f"the network {self._name} must return (logits, values), of shapes (batch, 4) and "
                f"(batch,); for a batch of 2 it gave {', '.join(map(str, shapes))}"
            )

    @classmethod
    def reader(cls, setting: gridnav.Setting, shape: tuple[int, int]) -> Reader | None:
        def padded(observation: Array) -> Array:
            return pad(observation, tuple(map(max, shape, observation.shape)))

        return None if setting.shapes == {shape} else padded

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        logits, values = self.own(inputs.float())
        return logits, values.reshape(-1)
