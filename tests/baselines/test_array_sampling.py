"""Sampling by arrays gives PPO the batch that RLlib's own connectors would make of the steps."""

import numpy as np
import pytest
import torch
from ray import tune
from ray.rllib.env.single_agent_episode import SingleAgentEpisode

import gridnav
from gridnav import Channel
from gridnav_baselines import algorithm
from gridnav_baselines.config import TrainingConfig
from gridnav_baselines.envs import make_training_env


@pytest.mark.parametrize("envs_per_maze", [1, 4])
def test_the_batch_is_that_of_rllibs_connectors(ray_running, monkeypatch, envs_per_maze):
    values = gridnav.read_config("ppo-sparse") | {"num_envs": 32, "envs_per_maze": envs_per_maze}
    values["env"] |= {"maze_sizes": "3", "max_turns": 12}
    config = TrainingConfig.parse(values | {"rollout_steps": 16})
    config.rllib["train_batch_size_per_learner"] = 512
    tune.register_env(algorithm.ENV_NAME, make_training_env)
    ours = algorithm.rllib_config(config, (7, 7), 0).build_algo()
    env, played = ours.env_runner.env.env, []
    step = env.step
    monkeypatch.setattr(env, "step", lambda actions: played.append(step(actions)) or played[-1])
    (rollouts,) = ours.env_runner.sample()
    learner = ours.learner_group._learner
    batch = learner._learner_connector(rl_module=learner.module, batch={}, episodes=[rollouts])
    batch = batch["default_policy"]
    ours.stop()

    episodes, row = [], 0
    for index in range(32):
        episode = None
        for number, (seen, rewards, terminated, truncated, _) in enumerate(played):
            if episode is not None and episode.is_done:
                if envs_per_maze > 1:
                    break
                episode = None
                continue  # the env's reset
            if episode is None:
                first = batch["obs"][row].numpy()
                assert not number or (first == played[number - 1][0][index]).all()
                episodes.append(episode := SingleAgentEpisode())
                episode.add_env_reset(first)
            ends = {"terminated": terminated[index], "truncated": truncated[index]}
            episode.add_env_step(seen[index], int(batch["actions"][row]), rewards[index], **ends)
            row += 1
    assert row == len(rollouts)
    assert {episode.is_terminated for episode in episodes} == {True, False}
    assert not (batch["obs"][..., Channel.AGENT] & batch["obs"][..., Channel.GOAL]).any()

    monkeypatch.setattr(algorithm, "use_arrays", lambda _: None)
    stock = algorithm.rllib_config(config, (7, 7), 0).build_algo()
    plain = stock.learner_group._learner
    plain.module.set_state(learner.module.get_state())
    episodes = [episode.to_numpy() for episode in episodes]
    expected = plain._learner_connector(rl_module=plain.module, batch={}, episodes=episodes)
    stock.stop()
    expected = expected["default_policy"]
    kept = expected["loss_mask"]
    for name in ("obs", "actions", "value_targets"):
        torch.testing.assert_close(batch[name], expected[name][kept], check_dtype=False)
    # RLlib standardises before it masks the steps that it added, which shifts and scales them all.
    assert np.corrcoef(batch["advantages"], expected["advantages"][kept])[0, 1] > 0.99999
