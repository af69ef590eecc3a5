"""RLlib's learners with Muon, which teaches the recurrent conv net several times as fast."""

from collections.abc import Iterable
from typing import Any

import torch
from ray.rllib.algorithms.dqn.torch.dqn_torch_learner import DQNTorchLearner
from ray.rllib.algorithms.ppo.torch.ppo_torch_learner import PPOTorchLearner
from ray.rllib.core.learner.torch.torch_learner import TorchLearner

_LEAST_SIDE = 8  # thinner matrices are heads, which do better with Adam


def optimizers(parameters: Iterable[Any]) -> dict[str, tuple[Any, list[Any]]]:
    """Muon for the weight matrices and Adam for the rest, by name, each with its parameters."""
    matrices: list[Any] = []
    others: list[Any] = []
    for weights in parameters:
        wide = weights.ndim == 2 and min(weights.shape) >= _LEAST_SIDE
        (matrices if wide else others).append(weights)
    found: dict[str, tuple[Any, list[Any]]] = {"adam": (torch.optim.Adam(others), others)}
    if matrices:
        muon = torch.optim.Muon(
            matrices, weight_decay=0.0, momentum=0.9, adjust_lr_fn="match_rms_adamw"
        )
        found["muon"] = muon, matrices
    return found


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
