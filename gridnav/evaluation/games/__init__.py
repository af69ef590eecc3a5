"""How each kind of task's stored episodes are scored and replayed, without the task's own code."""

from pathlib import Path

from gridnav.evaluation.games.base import Game
from gridnav.evaluation.games.maze import MazeGame
from gridnav.evaluation.games.twins import TwinsGame
from gridnav.evaluation.records import Header

_BUILT_IN: dict[str, type[Game]] = {"maze": MazeGame, "twins": TwinsGame}


def game_of(header: Header, folder: Path | None = None) -> Game:
    """The reader of a run's episodes. `folder` is named in an error about a damaged episode."""
    kind = _BUILT_IN.get(header.task["game"], Game)
    return kind(header.task, header.task_metrics(), source=str(folder or header.agent))
