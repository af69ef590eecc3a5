"""A network as a policy."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import safetensors.torch
import torch

import gridnav
from gridnav_baselines.config import generates_test_mazes
from gridnav_baselines.networks import build_network
from gridnav_baselines.networks.base import Network, Reader
from gridnav_baselines.networks.user_network import OwnNetwork
from gridnav_baselines.weights_format import Accepts, Description


class NetworkPolicy(gridnav.Policy):
    """Plays a network greedily. Each episode's memory is the network's reader."""

    batch_size = 128

    def __init__(
        self,
        network: Network,
        shape: tuple[int, int],
        accepts: Accepts,
        about: dict[str, Any],
        *,
        iterations: int | None = None,
    ) -> None:
        network.play(iterations)
        self.network = network
        self.team_aware = network.team_aware
        self._shape, self._accepts, self._about = shape, accepts, about

    @classmethod
    def from_weights(
        cls, description: Description, tensors: bytes, *, iterations: int | None = None
    ) -> "NetworkPolicy":
        """Build the described network, and load every one of its weights or raise."""
        config = description.config
        with torch.random.fork_rng(devices=[]):
            network = build_network(config.network, description.shape)
        try:
            network.load_state_dict(safetensors.torch.load(tensors), strict=True)
        except (RuntimeError, safetensors.SafetensorError) as error:
            raise gridnav.GridnavError(
                f"the weights don't fit the {config.network.kind} network described: {error}"
            ) from None
        about: dict[str, Any] = {
            "policy": f"{config.algorithm}-{config.network.kind}",
            "network": config.network.model_dump(),
            "weights": description.sha256[:16],
        }
        if iterations is not None:
            about["iterations"] = iterations
        if description.trained_on_test or generates_test_mazes(config.env):
            about["trained_on_test"] = True
        if isinstance(network, OwnNetwork):
            about["source"] = gridnav.source_digest(type(network.own).__module__)
        return cls(network, description.shape, description.accepts, about, iterations=iterations)

    def check(self, setting: gridnav.Setting) -> None:
        super().check(setting)
        self._accepts.check(setting)

    def describe(self) -> dict[str, Any]:
        return self._about

    def software_versions(self) -> dict[str, str]:
        # Under version 1, a conv net's default number of iterations was half of today's.
        is_conv = self._about.get("network", {}).get("kind") == "conv"
        return {"iteration_rules": "2"} if is_conv else {}

    def start(self, briefing: gridnav.Briefing) -> Reader:
        return self.network.reader(briefing.setting, self._shape) or np.asarray

    def act(self, turns: Sequence[gridnav.Turn]) -> list[gridnav.Decision]:
        inputs = [turn.memory(turn.observation) for turn in turns]
        by_shape = defaultdict(list)
        for index, one in enumerate(inputs):
            by_shape[one.shape].append(index)
        actions: dict[int, int] = {}
        for indices in by_shape.values():
            with torch.no_grad():
                batch = torch.from_numpy(np.stack([inputs[i] for i in indices]))
                logits = self.network.logits(batch)
            best = logits[:, : len(turns[0].choices)].argmax(dim=1).tolist()
            actions.update(zip(indices, best, strict=True))
        return [gridnav.Decision(turn.choices[actions[i]]) for i, turn in enumerate(turns)]
