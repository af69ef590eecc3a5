"""What `watch` and `play` share: choosing the mazes, and telling how an episode went."""

from typing import cast

from gridnav.errors import GridnavError
from gridnav.evaluation.experiment_config import Comparison
from gridnav.evaluation.games.maze import MazeGame
from gridnav.evaluation.maze_task import MazeTask
from gridnav.evaluation.metrics import episode_metrics
from gridnav.evaluation.records import Record


def maze_tasks(comparison: Comparison) -> list[MazeTask]:
    """The comparison's tasks, which must be mazes."""
    if comparison.task != "maze":
        raise GridnavError(f"only mazes can be shown live, and the task is {comparison.task}")
    return cast(list[MazeTask], comparison.model_copy(update={"repeats": 1}).tasks())


def verdict(task: MazeTask, record: Record) -> str:
    """How a finished episode ended, in a sentence or two."""
    metrics, seats = episode_metrics(MazeGame(task.describe()), record), len(record.seats)
    if seats > 1:
        ending = f"{round(metrics['reached_goal'] * seats)} of {seats} reached their goals."
    else:
        how = "Reached the goal" if metrics["reached_goal"] else "Ran out of turns"
        ending = (
            f"{'Gave up' if metrics['gave_up'] else how} on turn {metrics['turns']:,}; "
            f"the shortest route takes {metrics['optimal_steps']:,}."
        )
    return f"{ending} Score {metrics['score']:.2f}."
