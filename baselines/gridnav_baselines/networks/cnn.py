"""RLlib's own CNN encoder with linear heads, as in its default module: the naive reference."""

from typing import Any

from torch import Tensor, nn

import gridnav
from gridnav_baselines.config import NetworkConfig
from gridnav_baselines.networks.base import Array, Network, Reader
from gridnav_baselines.padding import pad


class DefaultCnn(Network):
    """It reads observations of one shape, so smaller mazes are padded and larger ones refused."""

    moves = ()
    any_size = False

    def __init__(self, config: NetworkConfig, shape: tuple[int, int]) -> None:
        from ray.rllib.core.models.configs import CNNEncoderConfig

        super().__init__(config, shape)
        # RLlib has default filters only for Atari's shapes.
        filters: Any = [[config.width, 3, 1], [config.width, 3, 2], [2 * config.width, 3, 2]]
        encoder = CNNEncoderConfig(input_dims=(*shape, 8), cnn_filter_specifiers=filters)
        self.encoder = encoder.build("torch")
        self.heads = nn.Linear(encoder.output_dims[0], 5)

    @classmethod
    def reader(cls, setting: gridnav.Setting, shape: tuple[int, int]) -> Reader | None:
        def padded(observation: Array) -> Array:
            return pad(observation, shape)

        return None if setting.shapes == {shape} else padded

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        outputs = self.heads(self.encoder({"obs": inputs.float()})["encoder_out"])
        return outputs[:, :4], outputs[:, 4]
