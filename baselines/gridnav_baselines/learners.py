"""RLlib's learners with Muon, which teaches the recurrent conv net several times as fast."""

from typing import Any

import torch
from ray.rllib.algorithms.dqn.torch.dqn_torch_learner import DQNTorchLearner
from ray.rllib.algorithms.ppo.torch.ppo_torch_learner import PPOTorchLearner
from ray.rllib.core.learner.torch.torch_learner import TorchLearner

_LEAST_SIDE = 8  # thinner matrices are heads, which do better with Adam


class _Muon(TorchLearner):
    def configure_optimizers_for_module(self, module_id: str, config: Any = None) -> None:
        matrices: list[Any] = []
        others: list[Any] = []
        for weights in self.get_parameters(self.module[module_id]):
            wide = weights.ndim == 2 and min(weights.shape) >= _LEAST_SIDE
            (matrices if wide else others).append(weights)
        optimizers: dict[str, Any] = {"adam": (torch.optim.Adam(others), others)}
        if matrices:
            muon = torch.optim.Muon(
                matrices, weight_decay=0.0, momentum=0.9, adjust_lr_fn="match_rms_adamw"
            )
            optimizers["muon"] = muon, matrices
        for name, (optimizer, parameters) in optimizers.items():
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
