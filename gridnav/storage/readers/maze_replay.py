"""Stored decisions, played again through the engine to learn where each agent went."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gridnav.agents.player import ACTION_NUMBERS
from gridnav.envs import engine
from gridnav.envs.options import EnvOptions
from gridnav.envs.world import World
from gridnav.errors import GridnavError
from gridnav.maze.kernel import Array
from gridnav.maze.maze import Maze
from gridnav.maze.moves import STAY, Position
from gridnav.storage.records import Record

_RULES = ("num_agents", "max_turns", "moves", "collisions")
_VIEW = ("view", "view_radius")
_ENTRIES_AT_ONCE = 2**18  # positions and turns, over all the seats of a batch


@dataclass(frozen=True, slots=True)
class Walk:
    """One seat's way through a maze.

    `positions` holds where it stood before each decision, and after the last. `events` says what
    came of each decision: `moved`, `wall`, `blocked` (by another agent), `waited`, `unusable`,
    `cut_off` or `give_up`. `distance` is each position's steps to the goal.
    """

    positions: list[Position]
    actions: list[int]
    events: list[str]
    goal: Position
    max_turns: int
    wall_channels: Array
    distance: Array

    @property
    def arrived(self) -> bool:
        return self.positions[-1] == self.goal


def recorded_maze(description: Mapping[str, Any]) -> Maze:
    """The maze that a record describes."""
    starts, goals = (tuple(map(tuple, description[end])) for end in ("starts", "goals"))
    return _maze(tuple(description["walls"]), starts, goals)


@functools.lru_cache(maxsize=1024)  # every agent of a comparison plays the same mazes
def _maze(rows: tuple[str, ...], starts: tuple[Position, ...], goals: tuple[Position, ...]) -> Maze:
    tiles = np.frombuffer("".join(rows).encode(), np.uint8)
    if not rows or len(tiles) != len(rows) * len(rows[0]):
        raise GridnavError("a stored maze is damaged: its rows differ in length")
    walls = tiles.reshape(len(rows), -1) == ord("#")
    return Maze(walls, starts, goals)


def replay(
    task: Mapping[str, Any], records: Sequence[Record], *, source: str = "the run"
) -> Iterator[list[Walk]]:
    """Each seat's walk in each finished episode. Raises if one ends elsewhere than stored."""
    options = EnvOptions.parse({key: task[key] for key in _RULES})
    height = max((len(record.episode["walls"]) for record in records), default=1)
    width = max((len(record.episode["walls"][0]) for record in records), default=1)
    turns = max((len(seat.kinds) for record in records for seat in record.seats), default=0)
    size = max(1, _ENTRIES_AT_ONCE // (options.num_agents * (height * width + turns)))
    for first in range(0, len(records), size):
        batch = records[first : first + size]
        for record, walks in zip(batch, _replay(options, batch), strict=True):
            ends = [list(walk.positions[-1]) for walk in walks]
            if ends != [seat.outcome["position"] for seat in record.seats]:
                raise GridnavError(
                    f"episode {record.index} of {source} is damaged: its "
                    "moves don't lead to where it ended. Delete its line to have it played again."
                )
            yield walks


def _replay(options: EnvOptions, records: Sequence[Record]) -> Iterator[list[Walk]]:
    mazes = [recorded_maze(record.episode) for record in records]
    heights, widths = zip(*(maze.shape(options.moves) for maze in mazes), strict=True)
    shape, seats = (max(heights), max(widths)), options.num_agents
    world = World(options, shape, games=len(records), team=seats > 1)
    turns = max(len(seat.kinds) for record in records for seat in record.seats)
    actions = np.full((turns, len(records), seats), STAY)
    for game, (maze, record) in enumerate(zip(mazes, records, strict=True)):
        world.load(game, maze)
        for number, seat in enumerate(record.seats):
            pairs = zip(seat.choices, seat.kinds, strict=False)
            numbers = [ACTION_NUMBERS.get(choice or kind, STAY) for choice, kind in pairs]
            actions[: len(numbers), game, number] = numbers

    state = world.state
    positions = np.empty((turns + 1, len(records), seats), int)
    hit_wall = np.empty(actions.shape, bool)
    positions[0] = state.seats["position"]
    for turn in range(turns):
        engine.advance(state, actions[turn], 0, len(records))
        positions[turn + 1], hit_wall[turn] = state.seats["position"], state.seats["hit_wall"]
    moved = positions[1:] != positions[:-1]
    names = np.array(["moved", "wall", "waited", "blocked"], object)
    events = names[np.select([moved, hit_wall, actions == STAY], [0, 1, 2], 3)]
    rows, cols = np.divmod(positions, shape[1])

    for game, record in enumerate(records):
        walks = []
        for number, seat in enumerate(record.seats):
            count = len(seat.kinds)
            before, decided = (slice(count + 1), game, number), (slice(count), game, number)
            outcomes = zip(events[decided].tolist(), seat.kinds, strict=True)
            walks.append(
                Walk(
                    positions=list(zip(rows[before].tolist(), cols[before].tolist(), strict=True)),
                    actions=actions[decided].tolist(),
                    events=[
                        event if kind in ("choice", "illegal") else kind for event, kind in outcomes
                    ],
                    goal=divmod(state.seats["goal"].item(game, number), shape[1]),
                    max_turns=record.episode["max_turns"],
                    wall_channels=state.scenery[game],
                    distance=state.distance[game, number].reshape(shape),
                )
            )
        yield walks


def replayed_worlds(task: Mapping[str, Any], record: Record) -> Iterator[World]:
    """One world, before each turn of a stored maze episode and after the last."""
    seats, maze = record.seats, recorded_maze(record.episode)
    options = EnvOptions.parse({key: task[key] for key in (*_RULES, *_VIEW) if key in task})
    world = World(options, maze.shape(options.moves), team=len(seats) > 1)
    world.load(0, maze, record.episode["max_turns"])
    yield world
    for turn in range(max(len(seat.kinds) for seat in seats)):
        world.actions[0] = [
            ACTION_NUMBERS[one.choices[turn] or one.kinds[turn]] if turn < len(one.kinds) else STAY
            for one in seats
        ]
        engine.advance(world.state, world.actions, 0, 1)
        yield world
