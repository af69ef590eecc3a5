"""DQN's replay buffer."""

from collections import deque
from typing import Any

import numpy as np
from ray.rllib.env.single_agent_episode import SingleAgentEpisode
from ray.rllib.utils.replay_buffers.episode_replay_buffer import EpisodeReplayBuffer


class WholeEpisodeReplayBuffer(EpisodeReplayBuffer):
    """Replays whole rollouts, drawn uniformly, where RLlib's buffer replays single steps.

    The steps of a rollout share a maze, and so one pass of the network. Nothing is sliced or
    copied when a batch is drawn, which is where RLlib's buffer spends its time. RLlib looks for
    "EpisodeReplayBuffer" in a buffer's name.
    """

    def __init__(self, capacity: int = 10_000, *, seed: int | None = None, **_: Any) -> None:
        super().__init__(capacity)
        self._rollouts: deque[SingleAgentEpisode] = deque()
        self._steps = 0
        self._random = np.random.default_rng(seed)

    def __len__(self) -> int:
        return self._steps

    def add(self, episodes: Any) -> None:
        for episode in episodes:
            ones = [1] * len(episode)
            rollout = SingleAgentEpisode(
                observations=list(episode.get_observations()),
                actions=list(episode.get_actions()),
                rewards=list(episode.get_rewards()),
                terminated=episode.is_terminated,
                truncated=episode.is_truncated,
                extra_model_outputs={"n_step": ones, "weights": ones},
                len_lookback_buffer=0,
            )
            self._rollouts.append(rollout.to_numpy())
            self._steps += len(rollout)
        while self._steps > self.capacity and len(self._rollouts) > 1:
            self._steps -= len(self._rollouts.popleft())

    def sample(self, num_items: int | None = None, **_: Any) -> Any:
        wanted, count = num_items or 1, len(self._rollouts)
        batch = []
        for index in self._random.choice(count, min(wanted, count), replace=False):
            batch.append(self._rollouts[index])
            wanted -= len(batch[-1])
            if wanted <= 0:
                break
        return batch
