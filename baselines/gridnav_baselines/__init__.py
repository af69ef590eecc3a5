"""RLlib baselines for gridnav, and the pieces for your own RLlib scripts."""

import importlib
from typing import TYPE_CHECKING, Any

from gridnav_baselines.executor import ray_executor
from gridnav_baselines.ray_start import start_ray

if TYPE_CHECKING:
    from gridnav_baselines.connectors import FloatObservations
    from gridnav_baselines.envs import TeamEnv
    from gridnav_baselines.fixed_module import policy_module

__all__ = ["FloatObservations", "TeamEnv", "policy_module", "ray_executor", "start_ray"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """These import RLlib, which takes seconds."""
        homes = {
            "FloatObservations": "connectors",
            "TeamEnv": "envs",
            "policy_module": "fixed_module",
        }
        if name not in homes:
            raise AttributeError(f"module 'gridnav_baselines' has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{homes[name]}"), name)
