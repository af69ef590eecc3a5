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

_LATER_KEYS = {"shared"}


class NetworkPolicy(gridnav.Policy):
    """Plays a network. Each episode's memory is the network's reader, and a random generator."""

    batch_size = 128
    _temperature = 0.0  # for a policy that was pickled without one

    def __init__(
        self,
        network: Network,
        shape: tuple[int, int],
        accepts: Accepts,
        about: dict[str, Any],
        *,
        iterations: int | None = None,
        temperature: float = 0,
    ) -> None:
        network.play(iterations)
        self._temperature = temperature
        self.network = network
        self.team_aware = network.team_aware
        self._shape, self._accepts, self._about = shape, accepts, about

    @classmethod
    def from_weights(
        cls,
        description: Description,
        tensors: bytes,
        *,
        iterations: int | None = None,
        temperature: float | None = None,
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
            "network": config.network.model_dump(exclude=_unused_later_keys(config.network)),
            "weights": description.sha256[:16],
        }
        if iterations is not None:
            about["iterations"] = iterations
        temperature = config.temperature if temperature is None else temperature
        if temperature:
            about["temperature"] = temperature
        if description.trained_on_test or generates_test_mazes(config.env):
            about["trained_on_test"] = True
        if isinstance(network, OwnNetwork):
            about["source"] = gridnav.source_digest(type(network.own).__module__)
        return cls(
            network,
            description.shape,
            description.accepts,
            about,
            iterations=iterations,
            temperature=temperature,
        )

    def check(self, setting: gridnav.Setting) -> None:
        super().check(setting)
        self._accepts.check(setting)

    def describe(self) -> dict[str, Any]:
        return self._about

    def software_versions(self) -> dict[str, str]:
        # Under version 1, a conv net's default number of iterations was half of today's.
        is_conv = self._about.get("network", {}).get("kind") == "conv"
        return {"iteration_rules": "2"} if is_conv else {}

    def start(self, briefing: gridnav.Briefing) -> tuple[Reader, np.random.Generator]:
        reader = self.network.reader(briefing.setting, self._shape) or np.asarray
        return reader, np.random.default_rng(briefing.seed)

    def act(self, turns: Sequence[gridnav.Turn]) -> list[gridnav.Decision]:
        inputs = [turn.memory[0](turn.observation) for turn in turns]
        by_shape = defaultdict(list)
        for index, one in enumerate(inputs):
            by_shape[one.shape].append(index)
        actions: dict[int, int] = {}
        for indices in by_shape.values():
            with torch.no_grad():
                batch = torch.from_numpy(np.stack([inputs[i] for i in indices]))
                logits = self.network.logits(batch)
            scores = logits[:, : len(turns[0].choices)].numpy()
            if self._temperature:  # the best after Gumbel noise is a draw from the softmax
                noise = [turns[i].memory[1].gumbel(size=scores.shape[1]) for i in indices]
                scores = scores + self._temperature * np.array(noise)
            actions.update(zip(indices, scores.argmax(axis=1).tolist(), strict=True))
        return [gridnav.Decision(turn.choices[actions[i]]) for i, turn in enumerate(turns)]


def _unused_later_keys(network: gridnav.Options) -> set[str]:
    """Stored evaluations describe a network without these keys, while they have their defaults."""
    fields = type(network).model_fields
    return {
        key for key in _LATER_KEYS & fields.keys() if getattr(network, key) == fields[key].default
    }
