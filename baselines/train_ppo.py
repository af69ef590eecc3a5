"""Train PPO on gridnav in RLlib. The same as `gridnav train ppo`; see `--help`."""

from gridnav_baselines.train_command import ppo

if __name__ == "__main__":
    ppo()
