"""What each agent saw in the local view, read from the observations that it was given."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gridnav.envs.tensor import OTHERS, VISIBLE, ranked
from gridnav.envs.text import UNSEEN, tile_codes
from gridnav.maze.maze import to_tile
from gridnav.maze.moves import Position
from gridnav.storage.readers.maze_replay import replayed_worlds
from gridnav.storage.records import Record

_MOST_TILES_READ = 100_000_000  # in one episode, which takes about a second


def visibility(task: Mapping[str, Any], record: Record) -> list[dict[str, Any] | None]:
    """For each seat, lists with an entry for each turn. None if they would take too long to make.

    `revealed` holds the tiles first seen then, numbered row by row. `frame` holds the top left and
    the bottom right tile in view, and `others` the other seats in view.
    """
    moves, walls, seats = task["moves"], record.episode["walls"], record.seats
    area, turns = len(walls) * len(walls[0]), max(len(seat.kinds) for seat in seats)
    if area * turns * len(seats) > _MOST_TILES_READ:
        return [None] * len(seats)
    known = np.zeros((len(seats), area), bool)
    frames: dict[tuple[int, Position], list[int]] = {}
    found: list[dict[str, Any]] = [{"revealed": [], "frame": [], "others": []} for _ in seats]
    for turn, world in enumerate(replayed_worlds(task, record)):
        for seat, tensor in enumerate(world.observe()[0][0]):
            if turn > len(seats[seat].kinds):
                continue
            place, new = (seat, world.position(0, seat)), []
            if place not in frames:  # the walls look the same from the same position
                seen = tile_codes(tensor, moves).ravel() != ord(UNSEEN)
                new = np.flatnonzero(seen & ~known[seat]).tolist()
                known[seat] |= seen
                first, last = np.argwhere(tensor[..., VISIBLE])[[0, -1]].tolist()
                frames[place] = [*to_tile(first, moves), *to_tile(last, moves)]
            found[seat]["revealed"].append(new)
            found[seat]["frame"].append(frames[place])
            found[seat]["others"].append([rank - 1 for rank in ranked(tensor, OTHERS)])
    return list(found)
