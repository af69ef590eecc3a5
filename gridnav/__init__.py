"""Mazes in which search, learned-RL and LLM agents are compared on the same tiers.

Importing this registers the Gymnasium ids. Every other name is imported on first use.
"""

import importlib
from typing import TYPE_CHECKING, Any

import gymnasium

if TYPE_CHECKING:
    from gridnav.agents.player import Player
    from gridnav.agents.policy import Briefing, Decision, Policy, Turn
    from gridnav.agents.specs import AgentSpec, make_policy
    from gridnav.agents.usage import Forecast, Journal, Usage
    from gridnav.agents.wall_map import WallMap
    from gridnav.config import Options, read_config
    from gridnav.envs.options import Setting
    from gridnav.envs.teams import aec_env, parallel_env
    from gridnav.envs.tensor import Channel
    from gridnav.envs.text import Places, TextStyle
    from gridnav.envs.wrappers import TextObservation
    from gridnav.errors import GridnavError, ServiceError, TooLargeError
    from gridnav.evaluation.budget import Budget
    from gridnav.evaluation.evaluate import evaluate
    from gridnav.evaluation.maze_task import MazeTask
    from gridnav.evaluation.run import Run
    from gridnav.evaluation.task import Episode, Metric, Task
    from gridnav.evaluation.trajectory import Trajectory
    from gridnav.evaluation.twins_task import TwinsTask
    from gridnav.experiments.compare import compare
    from gridnav.experiments.ladder import ladder
    from gridnav.experiments.probe import probe
    from gridnav.experiments.results import Results
    from gridnav.files import write_atomically
    from gridnav.maze.formats import read_mazes
    from gridnav.maze.maze import Maze
    from gridnav.maze.moves import MOVES
    from gridnav.maze.suites import suite
    from gridnav.maze.twins import Twins, twins
    from gridnav.terminal import exit_on_error
    from gridnav.training.held_out import hold_out
    from gridnav.training.run import TrainingRun
    from gridnav.training.validation import Validation
    from gridnav.user_code import import_object, source_digest

_HOMES = {
    "agents.player": ["Player"],
    "agents.policy": ["Briefing", "Decision", "Policy", "Turn"],
    "agents.usage": ["Forecast", "Journal", "Usage"],
    "agents.specs": ["AgentSpec", "make_policy"],
    "agents.wall_map": ["WallMap"],
    "config": ["Options", "read_config"],
    "envs.options": ["Setting"],
    "envs.teams": ["aec_env", "parallel_env"],
    "envs.tensor": ["Channel"],
    "envs.text": ["Places", "TextStyle"],
    "envs.wrappers": ["TextObservation"],
    "errors": ["GridnavError", "ServiceError", "TooLargeError"],
    "evaluation.budget": ["Budget"],
    "evaluation.evaluate": ["evaluate"],
    "evaluation.maze_task": ["MazeTask"],
    "evaluation.run": ["Run"],
    "evaluation.task": ["Episode", "Metric", "Task"],
    "evaluation.trajectory": ["Trajectory"],
    "evaluation.twins_task": ["TwinsTask"],
    "experiments.compare": ["compare"],
    "experiments.ladder": ["ladder"],
    "experiments.probe": ["probe"],
    "experiments.results": ["Results"],
    "files": ["write_atomically"],
    "maze.formats": ["read_mazes"],
    "maze.maze": ["Maze"],
    "maze.moves": ["MOVES"],
    "maze.suites": ["suite"],
    "maze.twins": ["Twins", "twins"],
    "terminal": ["exit_on_error"],
    "training.held_out": ["hold_out"],
    "training.run": ["TrainingRun"],
    "training.validation": ["Validation"],
    "user_code": ["import_object", "source_digest"],
}

__all__ = [
    "MOVES",
    "AgentSpec",
    "Briefing",
    "Budget",
    "Channel",
    "Decision",
    "Episode",
    "Forecast",
    "GridnavError",
    "Journal",
    "Maze",
    "MazeTask",
    "Metric",
    "Options",
    "Places",
    "Player",
    "Policy",
    "Results",
    "Run",
    "ServiceError",
    "Setting",
    "Task",
    "TextObservation",
    "TextStyle",
    "TooLargeError",
    "TrainingRun",
    "Trajectory",
    "Turn",
    "Twins",
    "TwinsTask",
    "Usage",
    "Validation",
    "WallMap",
    "aec_env",
    "compare",
    "evaluate",
    "exit_on_error",
    "hold_out",
    "import_object",
    "ladder",
    "make_policy",
    "parallel_env",
    "probe",
    "read_config",
    "read_mazes",
    "source_digest",
    "suite",
    "twins",
    "write_atomically",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for home, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(importlib.import_module(f"gridnav.{home}"), name)
                return globals()[name]
        raise AttributeError(f"module 'gridnav' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


for _name in ("Easy", "Medium", "Hard", "Maze"):
    gymnasium.register(
        f"gridnav/{_name}-v0",
        entry_point="gridnav.envs.single:MazeEnv",
        vector_entry_point="gridnav.envs.vector:MazeVectorEnv",
        kwargs={} if _name == "Maze" else {"maze_sizes": _name.lower()},
        # The env checks its own order of calls, and the tests run the checker on every id.
        order_enforce=False,
        disable_env_checker=True,
    )
