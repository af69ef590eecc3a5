"""Any gridnav policy, an LLM too, as an RLlib module that is never trained."""

import functools
import hashlib
from collections import OrderedDict
from typing import Any

import gymnasium
import numpy as np
import torch
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule

import gridnav

# RLlib never says that a team's episode has ended, so the longest idle players are forgotten.
_PLAYERS_KEPT = 4096


def policy_module(
    policy: gridnav.Policy | str, env_config: dict[str, Any] | None = None, *, seed: int = 0
) -> RLModuleSpec:
    """Wrap any gridnav policy, even a language model, as an RLlib module that is never trained.

    Use it as a fixed teammate, and leave it out of RLlib's `policies_to_train`. The module gets the
    tensor observation, and makes any text from that.

    Args:
        policy: An agent spec, which a checkpoint stores as text, so any file that it names must be
            there on every worker. A `gridnav.Policy` works too, and is pickled.
        env_config: The same `env_config` that RLlib's env has.
        seed: The seed of the policy's random choices.

    Returns:
        The module's spec, for a `MultiRLModuleSpec`.

    Raises:
        GridnavError: If the agent spec is wrong.

    Examples:
        >>> from ray.rllib.core.rl_module import MultiRLModuleSpec
        >>> teammate = gridnav_baselines.policy_module("astar", {"num_agents": 2})
        >>> spec = MultiRLModuleSpec(rl_module_specs={"teammate": teammate})
    """
    if isinstance(policy, str):
        gridnav.make_policy(policy).close()  # so that a wrong spec is refused here
    model = {"policy": policy, "env": dict(env_config or {}), "seed": seed, "max_seq_len": 1}
    return RLModuleSpec(FixedModule, model_config=model)


class FixedModule(TorchRLModule):
    """Each episode's recurrent state is the number of its Player, which holds the memory."""

    model_config: Any
    observation_space: Any
    action_space: Any

    def setup(self) -> None:
        self.anchor = torch.nn.Parameter(torch.zeros(1))  # RLlib finds the device through one
        self._players: OrderedDict[int, gridnav.Player] = OrderedDict()
        self._started = 0
        options = self.model_config["env"]
        if self.observation_space.shape[-1] == len(gridnav.Channel):
            self._setting = gridnav.parallel_env(**options).setting
        else:
            self._setting = gymnasium.make("gridnav/Maze-v0", **options).get_wrapper_attr("setting")

    @functools.cached_property
    def _policy(self) -> gridnav.Policy:
        given: gridnav.Policy | str = self.model_config["policy"]
        return gridnav.make_policy(given) if isinstance(given, str) else given

    def get_initial_state(self) -> dict[str, Any]:
        return {"player": np.zeros(1, np.int64)}

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Any]:
        observations = batch[Columns.OBS][:, 0].cpu().numpy().astype(np.uint8)
        numbers = [int(number) or self._start() for number in batch[Columns.STATE_IN]["player"]]
        actions = [self._act(*pair) for pair in zip(numbers, observations, strict=True)]
        return {
            Columns.ACTIONS: torch.tensor(actions)[:, None],
            Columns.STATE_OUT: {"player": torch.tensor(numbers)[:, None]},
        }

    def _start(self) -> int:
        self._started += 1
        digest = hashlib.sha256(f"{self.model_config['seed']} {self._started}".encode()).digest()
        self._players[self._started] = gridnav.Player(
            self._policy, self._setting, seed=int.from_bytes(digest[:4]) >> 1
        )
        if len(self._players) > _PLAYERS_KEPT:
            self._players.popitem(last=False)
        return self._started

    def _act(self, number: int, observation: Any) -> int:
        self._players.move_to_end(number)
        if self._players[number].is_over(observation):
            del self._players[number]
            return 0  # RLlib asks about the final observation too, and drops the answer
        action = self._players[number].act(observation)
        if action >= self.action_space.n:
            raise gridnav.GridnavError(
                "the policy made no move; for RLlib to play that, give the env extra_actions=True"
            )
        return action
