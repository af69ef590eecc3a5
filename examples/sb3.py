"""Train with Stable-Baselines3, and put that policy in gridnav's table.

pip install stable-baselines3
python sb3.py [STEPS]
"""

import sys

import gymnasium
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

import gridnav


def make_env():
    return gymnasium.make("gridnav/Easy-v0", split="train", reward="shaped")


def train(steps):
    envs = make_vec_env(make_env, n_envs=16, seed=0)
    model = PPO("MlpPolicy", envs, n_steps=32, batch_size=256, n_epochs=4, gamma=0.8, seed=0)
    return model.learn(steps)


def as_policy(model):
    def act(observation):
        return int(model.predict(observation, deterministic=True)[0])

    return gridnav.Policy.from_function(act)


if __name__ == "__main__":
    model = train(int(sys.argv[1]) if sys.argv[1:] else 100_000)
    agents = [{"spec": as_policy(model), "name": "sb3-ppo"}, "greedy", "astar"]
    gridnav.compare(agents, tiers=["easy"], episodes=50).show()
