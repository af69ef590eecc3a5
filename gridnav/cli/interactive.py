"""What `watch` and `play` share: choosing the mazes, and telling how an episode went."""

from collections.abc import Mapping
from typing import Any

import click

from gridnav.errors import GridnavError
from gridnav.evaluation.maze_task import MazeTask
from gridnav.experiments.options import LiveKeywords, Settings, read_options, unused_note
from gridnav.experiments.tasks import game_of
from gridnav.storage.metrics import episode_metrics
from gridnav.storage.readers.maze import MazeReader
from gridnav.storage.records import Record


def live_options(
    command: str, config: str | None, flags: Mapping[str, Any], **defaults: Any
) -> Settings:
    """The options of `watch` or `play`, whose task must be mazes."""
    settings, unused = read_options(LiveKeywords, config, flags, **defaults)
    if (game := game_of(unused)) != "maze":
        raise GridnavError(f"only mazes can be shown live, and the task is {game}")
    for note in unused_note(command, unused):
        click.echo(note, err=True)
    return settings


def verdict(task: MazeTask, record: Record) -> str:
    """How a finished episode ended, in a sentence or two."""
    metrics, seats = episode_metrics(MazeReader(task.describe()), record), len(record.seats)
    if seats > 1:
        ending = f"{round(metrics['reached_goal'] * seats)} of {seats} reached their goals."
    else:
        how = "Reached the goal" if metrics["reached_goal"] else "Ran out of turns"
        ending = (
            f"{'Gave up' if metrics['gave_up'] else how} on turn {metrics['turns']:,}; "
            f"the shortest route takes {metrics['optimal_steps']:,}."
        )
    return f"{ending} Score {metrics['score']:.2f}."
