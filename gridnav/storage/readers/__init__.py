"""How each kind of task's stored episodes are scored and replayed, without the task's own code."""

from pathlib import Path

from gridnav.storage.readers.base import Reader
from gridnav.storage.readers.maze import MazeReader
from gridnav.storage.readers.twins import TwinsReader
from gridnav.storage.records import Header

_BUILT_IN: dict[str, type[Reader]] = {"maze": MazeReader, "twins": TwinsReader}


def reader_of(header: Header, folder: Path | None = None) -> Reader:
    """The reader of a run's episodes. `folder` is named in an error about a damaged episode."""
    kind = _BUILT_IN.get(header.task["game"], Reader)
    return kind(header.task, header.task_metrics(), source=str(folder or header.agent))
