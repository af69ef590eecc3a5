"""Train DQN on gridnav in RLlib. The same as `gridnav train dqn`; see `--help`."""

from gridnav_baselines.train_command import dqn

if __name__ == "__main__":
    dqn()
