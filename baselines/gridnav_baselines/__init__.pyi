# lazy-loader reads this stub to import each name on first use. Editors and mypy read it too.

from .connectors import FloatObservations
from .envs import TeamEnv
from .executor import ray_executor
from .fixed_module import policy_module
from .hooks import run_with_hook
from .ray_start import start_ray

__all__ = [
    "FloatObservations",
    "TeamEnv",
    "policy_module",
    "ray_executor",
    "run_with_hook",
    "start_ray",
]
