"""RLlib's learners with Muon."""

from typing import Any

from ray.rllib.algorithms.dqn.torch.dqn_torch_learner import DQNTorchLearner
from ray.rllib.algorithms.ppo.torch.ppo_torch_learner import PPOTorchLearner
from ray.rllib.core.learner.torch.torch_learner import TorchLearner

from gridnav_baselines.optimizers import optimizers


class _Muon(TorchLearner):
    def configure_optimizers_for_module(self, module_id: str, config: Any = None) -> None:
        weights = self.get_parameters(self.module[module_id])
        for name, (optimizer, parameters) in optimizers(weights).items():
            self.register_optimizer(
                module_id=module_id,
                optimizer_name=name,
                optimizer=optimizer,
                params=parameters,
                lr_or_lr_schedule=config.lr,
            )


class MuonPpoLearner(_Muon, PPOTorchLearner):
    """PPO's loss, unchanged."""


class MuonDqnLearner(_Muon, DQNTorchLearner):
    """DQN's loss, unchanged."""
