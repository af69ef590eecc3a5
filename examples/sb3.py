"""Train with Stable-Baselines3, and put that policy in gridnav's table.

pip install stable-baselines3
python sb3.py [STEPS]
"""

import sys

import gymnasium
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

import gridnav


class AtAgent(BaseFeaturesExtractor):
    """Convolutions over the maze, read where the agent stands."""

    def __init__(self, space, width=24):
        super().__init__(space, features_dim=width)
        self.first = nn.Conv2d(space.shape[2], width, 3, padding=1)
        self.others = nn.ModuleList(nn.Conv2d(width, width, 3, padding=1) for _ in range(3))

    def forward(self, observations):
        planes = observations.permute(0, 3, 1, 2)
        features = self.first(planes).relu()
        for layer in self.others:
            features = features + layer(features).relu()
        return (features * planes[:, [gridnav.Channel.AGENT]]).sum(dim=(2, 3))


def make_env():
    return gymnasium.make("gridnav/Easy-v0", split="train", reward="shaped")


def train(steps):
    envs = make_vec_env(make_env, n_envs=16, seed=0)
    network = {"features_extractor_class": AtAgent, "net_arch": []}
    settings = {
        "n_steps": 16,
        "batch_size": 128,
        "n_epochs": 3,
        "learning_rate": 0.002,
        "gamma": 0.5,
    }
    return PPO("MlpPolicy", envs, policy_kwargs=network, seed=0, **settings).learn(steps)


def as_policy(model):
    def act(observation):
        return int(model.predict(observation, deterministic=True)[0])

    return gridnav.Policy.from_function(act)


if __name__ == "__main__":
    model = train(int(sys.argv[1]) if sys.argv[1:] else 60_000)
    agents = [{"spec": as_policy(model), "name": "sb3-ppo"}, "greedy", "astar"]
    gridnav.compare(agents, tiers=["easy"], episodes=50).show()
