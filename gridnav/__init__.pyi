# lazy-loader reads this stub to import each name on first use. Editors and mypy read it too.

from .agents.identity import Identity
from .agents.player import Player
from .agents.policy import Briefing, Decision, Policy, Turn
from .agents.shipped import shipped_folder
from .agents.specs import AgentSpec, make_policy
from .agents.usage import Forecast, Journal, Usage
from .agents.wall_map import WallMap
from .analysis.trajectory import Trajectory
from .config import Options, read_config
from .envs.keywords import EnvKeywords
from .envs.options import Setting
from .envs.single import MazeEnv
from .envs.teams import MazeParallelEnv, aec_env, parallel_env
from .envs.tensor import Channel
from .envs.text import Places, TextStyle
from .envs.vector import MazeVectorEnv
from .envs.wrappers import TextObservation
from .errors import GridnavError, ServiceError, TooLargeError
from .evaluation.budget import Budget
from .evaluation.evaluate import evaluate
from .evaluation.maze_task import MazeTask
from .evaluation.task import Episode, Task
from .evaluation.twins_task import TwinsTask
from .experiments.compare import compare
from .experiments.ladder import ladder
from .experiments.probe import probe
from .experiments.results import Results
from .files import write_atomically
from .maze.formats import read_mazes
from .maze.keywords import SuiteKeywords
from .maze.maze import Maze
from .maze.moves import MOVES
from .maze.suites import suite
from .maze.twins import Twins, twins
from .storage.metric import Metric
from .storage.run import Run
from .terminal import exit_on_error
from .training.held_out import hold_out
from .training.run import TrainingRun
from .training.validation import Validation
from .training.validation_config import ValidationConfig
from .user_code import import_object, source_digest
from .version import __version__

__all__ = [
    "MOVES",
    "AgentSpec",
    "Briefing",
    "Budget",
    "Channel",
    "Decision",
    "EnvKeywords",
    "Episode",
    "Forecast",
    "GridnavError",
    "Identity",
    "Journal",
    "Maze",
    "MazeEnv",
    "MazeParallelEnv",
    "MazeTask",
    "MazeVectorEnv",
    "Metric",
    "Options",
    "Places",
    "Player",
    "Policy",
    "Results",
    "Run",
    "ServiceError",
    "Setting",
    "SuiteKeywords",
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
    "ValidationConfig",
    "WallMap",
    "__version__",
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
    "shipped_folder",
    "source_digest",
    "suite",
    "twins",
    "write_atomically",
]
