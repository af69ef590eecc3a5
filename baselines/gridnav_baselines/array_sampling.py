"""PPO's samples as arrays, from the env to the learner.

RLlib's own env runner and connectors handle each step of each env as Python objects, which takes
longer than a small network does. These two take their places. The algorithm, its loss and its
advantage estimate stay RLlib's.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from ray.rllib.connectors.connector_v2 import ConnectorV2
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.core.columns import Columns
from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner
from ray.rllib.evaluation.postprocessing import Postprocessing
from ray.rllib.utils.metrics import EPISODE_RETURN_MEAN
from ray.rllib.utils.postprocessing.value_predictions import compute_value_targets

from gridnav_baselines.networks.base import Array


def use_arrays(config: Any) -> None:
    """Have a PPOConfig sample and batch with this module's classes."""
    config.env_runners(env_runner_cls=ArrayEnvRunner)
    config.learners(learner_connector=_connector, add_default_connectors_to_learner_pipeline=False)


def _connector(observation_space: Any, action_space: Any) -> ConnectorV2:
    return _JoinRollouts(observation_space, action_space)


@dataclass(frozen=True)
class Rollouts:
    """One env runner's steps, env after env, under the names of RLlib's train batch."""

    columns: dict[str, Array]

    def __len__(self) -> int:
        return len(self.columns[Columns.ACTIONS])

    def env_steps(self) -> int:
        """As RLlib's episodes have it."""
        return len(self)


class ArrayEnvRunner(SingleAgentEnvRunner):
    """Samples `rollout_fragment_length` steps of each env, or one complete episode of each."""

    config: Any
    env: Any
    module: Any
    _observations: Array | None = None

    def sample(self, **_: Any) -> Any:
        env = self.env.env  # without RLlib's wrapper, which makes a dict for each env
        whole = self.config.batch_mode == "complete_episodes"
        if whole or self._observations is None:
            self._observations = env.reset(seed=self._seed)[0]
            self._ended = np.zeros(self.num_envs, bool)
            self._returns = np.zeros(self.num_envs)
        missing = self.num_envs * self.config.get_rollout_fragment_length(self.worker_index)
        steps, returns = [], []
        while not self._ended.all() if whole else missing > 0:
            step = self._decide(self._observations)
            # The step after an episode's last is the env's reset, and no part of any episode.
            step[Columns.LOSS_MASK] = real = ~self._ended
            missing -= real.sum()
            self._observations, rewards, terminated, truncated, _ = env.step(step[Columns.ACTIONS])
            self._returns = (self._returns + rewards) * real
            self._ended = terminated | truncated | (self._ended & whole)
            returns += self._returns[real & self._ended].tolist()
            steps.append(step | {Columns.REWARDS: rewards, Columns.TERMINATEDS: terminated & real})
        rollouts = self._with_targets(steps, self._decide(self._observations))
        self._increase_sampled_metrics(len(rollouts), len(returns))  # type: ignore[no-untyped-call]
        if returns:
            self.metrics.log_value(EPISODE_RETURN_MEAN, np.mean(returns), window=1)
        return [rollouts]

    @torch.no_grad()
    def _decide(self, observations: Array) -> dict[str, Array]:
        logits, values = self.module.network(torch.from_numpy(observations))
        chances = self.module.get_exploration_action_dist_cls().from_logits(logits)
        actions = chances.sample()
        return {
            Columns.OBS: observations,
            Columns.ACTION_DIST_INPUTS: logits.numpy(),
            Columns.ACTIONS: actions.numpy(),
            Columns.ACTION_LOGP: chances.logp(actions).numpy(),
            Columns.VF_PREDS: values.numpy(),
        }

    def _with_targets(self, steps: list[dict[str, Array]], last: dict[str, Array]) -> Rollouts:
        """The real steps, with their value targets. `last` gives the values to bootstrap from."""
        steps = [*steps, {name: np.zeros_like(one) for name, one in steps[0].items()} | last]
        columns = {
            name: np.stack([step[name] for step in steps], axis=1).reshape(-1, *one.shape[1:])
            for name, one in steps[0].items()
        }
        real = columns.pop(Columns.LOSS_MASK)
        columns[Postprocessing.VALUE_TARGETS] = compute_value_targets(
            values=columns[Columns.VF_PREDS],
            rewards=columns[Columns.REWARDS],
            terminateds=columns[Columns.TERMINATEDS],
            truncateds=np.append(~real[1:], True),
            gamma=self.config.gamma,
            lambda_=self.config.lambda_,
        )
        return Rollouts({name: column[real] for name, column in columns.items()})


class _JoinRollouts(ConnectorV2):
    """Makes the train batch, with its advantages standardised as RLlib's connector does."""

    def __call__(self, *, rl_module: Any, episodes: Any, **_: Any) -> Any:
        device = next(rl_module[DEFAULT_MODULE_ID].parameters()).device
        columns = {
            name: np.concatenate([one.columns[name] for one in episodes])
            for name in episodes[0].columns
        }
        advantages = columns[Postprocessing.VALUE_TARGETS] - columns[Columns.VF_PREDS]
        spread = max(1e-4, advantages.std())
        columns[Postprocessing.ADVANTAGES] = (advantages - advantages.mean()) / spread
        tensors = {name: torch.from_numpy(column).to(device) for name, column in columns.items()}
        return {DEFAULT_MODULE_ID: tensors}
