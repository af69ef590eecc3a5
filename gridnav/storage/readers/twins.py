"""Stored twins. Each episode scores its first move, and a pair is one sample."""

import itertools
from collections.abc import Hashable

from gridnav.maze.maze import Maze
from gridnav.storage.readers.base import Metrics, Reader
from gridnav.storage.readers.maze_replay import recorded_maze
from gridnav.storage.records import Record

BOTH_RIGHT = "both_right"


class TwinsReader(Reader):
    """Reads the episodes of a `TwinsTask`."""

    experiment = "probe"

    def counted(
        self, records: list[Record], metrics: list[Metrics]
    ) -> tuple[list[Record], list[Metrics]]:
        """The episodes whose twin is finished too, each with `both_right` among its metrics."""
        kept: tuple[list[Record], list[Metrics]] = [], []
        played = zip(records, metrics, strict=True)
        for _, group in itertools.groupby(played, lambda one: self.unit(one[0])):
            if len(pair := list(group)) == 2:
                both = float(all(scores["score"] for _, scores in pair))
                kept[0].extend(record for record, _ in pair)
                kept[1].extend(scores | {BOTH_RIGHT: both} for _, scores in pair)
        return kept

    def unit(self, record: Record) -> Hashable:
        return record.index // 2

    def maze(self, record: Record) -> Maze:
        return recorded_maze(record.episode)
