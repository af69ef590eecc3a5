"""A gridnav preset's network, env and settings in Stable-Baselines3's PPO."""

import numpy as np
import torch
from gymnasium.spaces import Box
from stable_baselines3 import PPO
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.vec_env import VecEnv

from gridnav_baselines.networks import build_network
from gridnav_baselines.optimizers import optimizers
from gridnav_baselines.read_vector import ReadVector


class Envs(VecEnv):
    """The training env, reset within the step that ends an episode, as SB3 wants it.

    Shared mazes are dealt anew every `round_steps` steps, and other episodes end by themselves.
    """

    def __init__(self, config, round_steps):
        self._env = ReadVector(
            config.network.kind, config.num_envs, config.envs_per_maze, config.env
        )
        self._round_steps, self._steps = round_steps, 0
        # With a bound of 255, SB3 would take the observations for images and transpose them.
        space = Box(0, 1, self._env.single_observation_space.shape, np.uint8)
        super().__init__(self._env.num_envs, space, self._env.single_action_space)

    def reset(self):
        return self._env.reset(seed=self._seeds[0])[0]

    def step_async(self, actions):
        self._actions = actions

    def step_wait(self):
        seen, rewards, terminated, truncated, _ = self._env.step(self._actions)
        self._steps += 1
        round_over = self._round_steps and self._steps % self._round_steps == 0
        ended = terminated | truncated | bool(round_over)
        infos = [{} for _ in ended]
        for index in np.flatnonzero(ended & ~terminated):
            infos[index] = {"terminal_observation": seen[index], "TimeLimit.truncated": True}
        if round_over:
            seen = self._env.reset()[0]
        elif ended.any():
            seen = self._env.reset(options={"reset_mask": ended})[0]
        return seen, rewards, ended, infos

    def get_attr(self, *_):
        return [None] * self.num_envs

    def unused(self, *_, **__):
        raise NotImplementedError

    close = set_attr = env_method = env_is_wrapped = unused


class Together:
    """Several optimisers as the one that SB3 steps."""

    def __init__(self, parts):
        self._parts = parts
        self.param_groups = [group for part in parts for group in part.param_groups]

    def zero_grad(self):
        for part in self._parts:
            part.zero_grad()

    def step(self):
        for part in self._parts:
            part.step()


class Policy(BasePolicy):
    def __init__(self, observation_space, action_space, schedule, *, config, shape, use_sde):
        super().__init__(observation_space, action_space)
        self.network = build_network(config.network, shape)
        weights = list(self.network.parameters())
        if config.optimizer == "muon":
            self.optimizer = Together([one for one, _ in optimizers(weights).values()])
        else:
            self.optimizer = torch.optim.Adam(weights)

    def _outputs(self, observations):
        logits, values = self.network(observations)
        return torch.distributions.Categorical(logits=logits), values[:, None]

    def forward(self, observations):
        chances, values = self._outputs(observations)
        actions = chances.sample()
        return actions, values, chances.log_prob(actions)

    def evaluate_actions(self, observations, actions):
        chances, values = self._outputs(observations)
        return values, chances.log_prob(actions), chances.entropy()

    def predict_values(self, observations):
        return self.network(observations)[1][:, None]

    def obs_to_tensor(self, observation):
        return torch.from_numpy(observation[None]), False

    def _predict(self, observations, deterministic=True):
        return self.network.logits(observations).argmax(dim=1)


def make_ppo(config, shape):
    """RLlib's defaults stand in for what the preset doesn't set."""
    rllib = config.rllib
    round_steps = config.env["max_turns"] if config.envs_per_maze > 1 else 0
    steps = round_steps or rllib["train_batch_size_per_learner"] // config.num_envs
    schedule = rllib["lr"] if isinstance(rllib["lr"], list) else [[0, rllib["lr"]]]
    model = PPO(
        Policy,
        Envs(config, round_steps),
        n_steps=steps,
        batch_size=rllib.get("minibatch_size") or steps * config.num_envs,
        n_epochs=rllib["num_epochs"],
        gamma=rllib["gamma"],
        gae_lambda=rllib["lambda_"],
        clip_range=rllib.get("clip_param", 0.3),
        ent_coef=rllib["entropy_coeff"],
        vf_coef=rllib.get("vf_loss_coeff", 1.0),
        max_grad_norm=rllib["grad_clip"],
        policy_kwargs={"config": config, "shape": shape},
        seed=config.seed,
        device="cpu",
    )
    model.lr_schedule = lambda _: np.interp(model.num_timesteps, *zip(*schedule, strict=True))
    return model
