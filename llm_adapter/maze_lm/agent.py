"""The name under which RLlib checkpoints of format 2 have pickled the agent `maze-lm`."""

from llm_adapter.trained import TrainedPolicy

MazeLmPolicy = TrainedPolicy
