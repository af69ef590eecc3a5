"""DQN's replay buffer."""

from collections import defaultdict, deque
from typing import Any

import numpy as np
from ray.rllib.env.single_agent_episode import SingleAgentEpisode
from ray.rllib.utils.replay_buffers.episode_replay_buffer import EpisodeReplayBuffer


class MazeEpisodeReplayBuffer(EpisodeReplayBuffer):
    """Replays together the steps that were sampled together in one maze.

    They share one pass of the network, where single steps would need one each. Nothing is sliced
    or copied when a batch is drawn, which is where RLlib's own buffer spends its time. RLlib looks
    for "EpisodeReplayBuffer" in a buffer's name.
    """

    def __init__(self, capacity: int = 10_000, *, seed: int | None = None, **_: Any) -> None:
        super().__init__(capacity)
        self._groups: deque[list[SingleAgentEpisode]] = deque()
        self._steps = 0
        self._random = np.random.default_rng(seed)

    def __len__(self) -> int:
        return self._steps

    def add(self, episodes: Any) -> None:  # type: ignore[override]
        by_walls = defaultdict(list)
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
            by_walls[episode.get_observations(0)[..., :4].tobytes()].append(rollout.to_numpy())
            self._steps += len(rollout)
        self._groups.extend(by_walls.values())
        while self._steps > self.capacity and len(self._groups) > 1:
            self._steps -= sum(map(len, self._groups.popleft()))

    def sample(self, num_items: int | None = None, **_: Any) -> Any:
        wanted, count = num_items or 1, len(self._groups)
        batch = []
        for index in self._random.choice(count, min(wanted, count), replace=False):
            batch += self._groups[index]
            wanted -= sum(map(len, self._groups[index]))
            if wanted <= 0:
                break
        return batch
