"""Our networks as RLlib modules, for PPO and for DQN."""

import copy
from typing import Any

import torch
from ray.rllib.algorithms.dqn.dqn_learner import QF_NEXT_PREDS, QF_PREDS, QF_TARGET_NEXT_PREDS
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import QNetAPI, TargetNetworkAPI, ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.utils.schedules.scheduler import Scheduler
from torch import Tensor

from gridnav_baselines.config import network_config
from gridnav_baselines.networks import build_network
from gridnav_baselines.networks.base import Network

Batch = dict[str, Any]

# The planner's logits run to -10 and below, where its rewards differ by less than 1.
_ADVANTAGE_SCALE = {"planner": 0.1, "explorer": 0.1}


class _Module(TorchRLModule):
    model_config: Any
    action_space: Any

    def setup(self) -> None:
        self.network_config = network_config(self.model_config["network"])
        self.network = build_network(self.network_config, self.model_config["shape"])


class PpoModule(_Module, ValueFunctionAPI):
    """The logits are the policy, and the value is the critic."""

    def _forward(self, batch: Batch, **_: Any) -> Batch:
        return {Columns.ACTION_DIST_INPUTS: self.network.logits(batch[Columns.OBS])}

    def _forward_train(self, batch: Batch, **_: Any) -> Batch:
        logits, values = self.network(batch[Columns.OBS])
        return {Columns.ACTION_DIST_INPUTS: logits, Columns.EMBEDDINGS: values}

    def compute_values(self, batch: Batch, embeddings: Any = None) -> Any:
        if embeddings is not None:
            return embeddings
        with torch.no_grad():  # these are for the advantages
            return self.network(batch[Columns.OBS])[1]


class DqnModule(_Module, QNetAPI, TargetNetworkAPI):
    """Duelling double DQN: the value is the best action's, and the logits are advantages."""

    def setup(self) -> None:
        super().setup()
        self._epsilon = Scheduler(self.model_config["epsilon"], framework="torch")

    def make_target_networks(self) -> None:
        # In a list, so that it is no part of the weights that go to the env runners.
        self._target = [copy.deepcopy(self.network).requires_grad_(False)]

    def get_target_network_pairs(self) -> list[tuple[Any, Any]]:
        return [(self.network, self._target[0])]

    def _q_values(self, network: Network, inputs: Tensor) -> Tensor:
        logits, values = network(inputs)
        advantages = logits - logits.max(dim=1, keepdim=True).values
        scale = _ADVANTAGE_SCALE.get(self.network_config.kind, 1.0)
        q_values: Tensor = values[:, None] + scale * advantages
        return q_values

    def compute_q_values(self, batch: Batch) -> Batch:
        return {QF_PREDS: self._q_values(self.network, batch[Columns.OBS])}

    def forward_target(self, batch: Batch) -> Batch:
        inputs = batch[Columns.OBS]
        with torch.no_grad():
            return {QF_PREDS: self._q_values(self._target[0].to(inputs.device), inputs)}

    @torch.no_grad()
    def _forward_inference(self, batch: Batch, **_: Any) -> Batch:
        return {Columns.ACTIONS: self.network.logits(batch[Columns.OBS]).argmax(dim=1)}

    def _forward_exploration(self, batch: Batch, t: int = 0, **_: Any) -> Batch:
        greedy = self._forward_inference(batch)[Columns.ACTIONS]
        self._epsilon.update(t)
        epsilon = float(self._epsilon.get_current_value())
        explore = torch.rand(len(greedy), device=greedy.device) < epsilon
        random = torch.randint_like(greedy, int(self.action_space.n))
        return {Columns.ACTIONS: torch.where(explore, random, greedy)}

    def _forward_train(self, batch: Batch, **_: Any) -> Batch:
        both = torch.cat([batch[Columns.OBS], batch[Columns.NEXT_OBS]])
        now, later = self._q_values(self.network, both).chunk(2)
        target = self.forward_target({Columns.OBS: batch[Columns.NEXT_OBS]})[QF_PREDS]
        return {QF_PREDS: now, QF_NEXT_PREDS: later, QF_TARGET_NEXT_PREDS: target}
