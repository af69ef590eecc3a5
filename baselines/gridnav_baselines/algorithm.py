"""From a training config to RLlib's."""

import logging
from typing import Any

import torch
from ray.rllib.algorithms import AlgorithmConfig
from ray.rllib.algorithms.dqn import DQNConfig
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module import MultiRLModuleSpec, RLModuleSpec

import gridnav
from gridnav_baselines.array_sampling import use_arrays
from gridnav_baselines.config import TrainingConfig
from gridnav_baselines.learners import MuonDqnLearner, MuonPpoLearner
from gridnav_baselines.modules import DqnModule, PpoModule
from gridnav_baselines.networks import network_class

ENV_NAME = "gridnav-training"
_SHARED = "shared"  # a team's one module; under RLlib's default id it would count as single-agent


def rllib_config(config: TrainingConfig, shape: tuple[int, int], seed: int) -> AlgorithmConfig:
    """RLlib's config, checked. `shape` is that of the env's observations."""
    team, dqn = network_class(config.network.kind).team_aware, config.algorithm == "dqn"
    if team and dqn:
        raise gridnav.GridnavError("the team network trains with PPO only")
    if config.envs_per_maze > 1 and (team or "mazes" in config.env):
        raise gridnav.GridnavError("envs_per_maze needs one agent and generated mazes")
    if config.device == "gpu" and not torch.cuda.is_available():
        raise gridnav.GridnavError('device is "gpu", and torch finds none; use "auto" or "cpu"')
    gpu = config.device != "cpu" and torch.cuda.is_available()
    logging.getLogger("ray.rllib").setLevel(logging.ERROR)  # it warns of its own defaults
    rllib: Any = DQNConfig() if dqn else PPOConfig()
    rllib.environment(
        ENV_NAME,
        env_config={
            "network": config.network.kind,
            "envs_per_maze": config.envs_per_maze,
            "options": config.env,
        },
        normalize_actions=False,  # it does nothing to discrete actions, slowly
        disable_env_checking=True,
    )
    rllib.env_runners(
        num_env_runners=config.env_runners,
        num_envs_per_env_runner=max(1, config.num_envs // max(1, config.env_runners)),
        gym_env_vectorize_mode="sync" if team else "vector_entry_point",
        batch_mode="complete_episodes" if config.envs_per_maze > 1 else "truncate_episodes",
        rollout_fragment_length=config.rollout_steps or (1 if dqn else "auto"),
    )
    rllib.learners(num_learners=0, num_gpus_per_learner=int(gpu))
    if config.optimizer == "muon":
        rllib.learners(learner_class=MuonDqnLearner if dqn else MuonPpoLearner)
    rllib.debugging(seed=seed, log_level="ERROR", log_sys_usage=False)
    # One `train()` is long enough for its bookkeeping not to count, and short enough to watch.
    rllib.reporting(
        min_sample_timesteps_per_iteration=min(config.validation.every, config.steps, 4096),
        min_time_s_per_iteration=0,
    )
    options = dict(config.rllib)
    if dqn:
        if options.get("n_step", 1) != 1:
            raise gridnav.GridnavError("rllib.n_step must be 1: the replay buffer has single steps")
        buffer = {"type": "gridnav_baselines.replay.MazeEpisodeReplayBuffer", "seed": seed}
        options["replay_buffer_config"] = buffer | options.get("replay_buffer_config", {})
    else:
        options.setdefault("minibatch_size", None)  # the whole batch, which TOML can't say
    if not (team or dqn):
        use_arrays(rllib)
    try:
        rllib.training(**options)
        model = {"network": config.network.model_dump(), "shape": shape}
        spec = RLModuleSpec(DqnModule if dqn else PpoModule, model_config=model)
        rllib.rl_module(
            rl_module_spec=MultiRLModuleSpec(rl_module_specs={_SHARED: spec}) if team else spec
        )
        if team:
            rllib.multi_agent(policies={_SHARED}, policy_mapping_fn=_shared_policy)
        rllib.validate()
    except (TypeError, ValueError, AssertionError) as error:
        raise gridnav.GridnavError(f"RLlib refuses the config's [rllib] table: {error}") from None
    checked: AlgorithmConfig = rllib
    return checked


def _shared_policy(*_: Any, **__: Any) -> str:
    return _SHARED
