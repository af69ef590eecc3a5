"""The compiled game loop: any number of mazes, each with any number of agents."""

from typing import NamedTuple

import numpy as np

from gridnav.envs.options import Reward
from gridnav.envs.scores import SCORES, scores
from gridnav.envs.tensor import (
    AGENT,
    GOAL,
    OTHER_GOALS,
    OTHERS,
    RANK,
    SOLO_CHANNELS,
    START,
    VISIBLE,
)
from gridnav.maze.generator import generate
from gridnav.maze.kernel import Array, inlined_kernel, kernel
from gridnav.maze.moves import STAY, block_collisions, fill_distances, fill_wall_channels, move

# Besides the actions: a move that the rules forbid, which counts as a wall hit, and giving up.
ILLEGAL, LEAVE = 5, 6


def _record(**fields: tuple[str, ...]) -> np.dtype[np.void]:
    return np.dtype([(name, kind) for kind in fields for name in fields[kind]], align=True)


RULES = _record(
    float64=tuple(Reward.model_fields),
    # max_turns is 0 for each maze's default. time_limit can only shorten an episode.
    int64=("stride", "view_radius", "max_turns", "time_limit"),
    # With in_place, `paint` always gets the same array, and mends only what a turn has changed.
    bool=("local", "blocking", "in_place"),
)
GAME = _record(
    uint64=("key",),
    int64=("draws", "restarts", "height", "width", "max_turns", "turn"),
    bool=("over",),
)
SEAT = _record(
    float64=("reward", *SCORES),
    int32=(
        *("position", "target", "start", "goal", "painted"),
        *("optimal_steps", "turns", "wall_hits", "collisions"),
    ),
    bool=("active", "terminated", "truncated", "hit_wall", "collided"),
)


class State(NamedTuple):
    """All games' state. Positions are numbered row by row over the padded width."""

    rules: Array  # (1,) of RULES
    games: Array  # (games,) of GAME
    seats: Array  # (games, agents) of SEAT
    scenery: Array  # (games, height, width, channels): the full view with nobody in it
    distance: Array  # (games, agents, positions): steps to each agent's goal


# A State as a plain tuple, which Numba takes from Python in half the time.
Arrays = tuple[Array, Array, Array, Array, Array]


@kernel
def load(state: State, index: int, tiles: Array, ends: Array, max_turns: int) -> None:
    """Begin an episode in one game. `ends` is (agents, start or goal, row or col) in tiles."""
    rules, game, scenery = state.rules[0], state.games[index], state.scenery[index]
    stride, width = rules.stride, scenery.shape[1]
    game.height, game.width = tiles.shape[0] // stride, tiles.shape[1] // stride
    game.max_turns = min(rules.max_turns or max_turns, rules.time_limit)
    game.turn, game.over = 0, False
    for row in range(scenery.shape[0]):
        for col in range(width):
            scenery[row, col, VISIBLE] = row < game.height and col < game.width
            for action in range(4):
                scenery[row, col, action] = 1
    fill_wall_channels(tiles, stride, scenery)

    walls = scenery.reshape(-1, scenery.shape[2])
    queue = np.empty(len(walls) + 1, np.int32)
    for number, seat in enumerate(state.seats[index]):
        seat.start = ends[number, 0, 0] // stride * width + ends[number, 0, 1] // stride
        seat.goal = ends[number, 1, 0] // stride * width + ends[number, 1, 1] // stride
        fill_distances(walls, width, seat.goal, state.distance[index, number], queue)
        begin(seat, state.distance[index, number], width)


@kernel
def begin(seat: np.record, distance: Array, width: int) -> None:
    """Put an agent on its start."""
    seat.position, seat.optimal_steps = seat.start, distance[seat.start]
    seat.turns = seat.wall_hits = seat.collisions = seat.reward = 0
    seat.terminated = seat.truncated = seat.hit_wall = seat.collided = False
    seat.active = True
    _score(seat, width)


@kernel
def advance(state: State, actions: Array, first: int, last: int) -> None:
    """Play one turn of each game that isn't over. `actions` is (games, agents)."""
    rules, seats, distance = state.rules[0], state.seats, state.distance
    _, height, width, channels = state.scenery.shape
    walls, area = state.scenery.reshape(-1, channels), height * width
    games, agents = state.games, seats.shape[1]
    # Three passes, and unsigned indices: the processor then works on several games at a time.
    for index in range(np.uint32(first), np.uint32(last)):
        for number in range(np.uint32(0 if games[index].over else agents)):
            seat, action = seats[index, number], actions[index, number]
            if seat.active and action == LEAVE:
                seat.active, seat.terminated, seat.reward = False, True, 0
                _score(seat, width)
            here = index * area + seat.position
            shift = (move(walls, width, here, action & 3) - here) * (seat.active & (action < STAY))
            seat.target, seat.collided = seat.position + shift, False
            seat.hit_wall = seat.active & (action != STAY) & (shift == 0)
    for index in range(first, last if rules.blocking and agents > 1 else first):
        if not games[index].over:
            block_collisions(seats[index])
    for index in range(np.uint32(first), np.uint32(last)):
        game = games[index]
        if game.over:
            continue
        game.turn += 1
        game.over = True
        for number in range(np.uint32(agents)):
            seat = seats[index, number]
            if seat.active:
                before, after = np.uint32(seat.position), np.uint32(seat.target)
                gain = distance[index, number, before] - distance[index, number, after]
                _finish_turn(seat, rules, gain, game.turn >= game.max_turns, width)
                game.over &= not seat.active


@inlined_kernel
def _finish_turn(seat: np.record, rules: np.record, gain: int, last_turn: bool, width: int) -> None:
    seat.position = seat.target
    seat.turns += 1
    seat.wall_hits += seat.hit_wall
    seat.collisions += seat.collided
    seat.terminated = seat.position == seat.goal
    seat.truncated = last_turn and not seat.terminated
    seat.reward = (
        rules.shaping * gain
        - rules.step_penalty
        - rules.wall_penalty * seat.hit_wall
        - rules.collision_penalty * seat.collided
    )
    if seat.terminated or seat.truncated:
        seat.active = False
        _score(seat, width)
        seat.reward += rules.goal * seat.reached_goal + rules.efficiency * seat.path_efficiency


@kernel
def _gap(first: int, second: int, width: int) -> int:
    return abs(first // width - second // width) + abs(first % width - second % width)


@kernel
def _score(seat: np.record, width: int) -> None:
    first_gap, last_gap = _gap(seat.start, seat.goal, width), _gap(seat.position, seat.goal, width)
    (
        seat.reached_goal,
        seat.path_efficiency,
        seat.progress_metric,
        seat.invalid_move_rate,
        seat.score,
        seat.optimal,
    ) = scores(seat.optimal_steps, seat.turns, seat.wall_hits, first_gap, last_gap)


@kernel
def paint(
    state: State, observations: Array, masks: Array, first: int, last: int, first_seat: int
) -> None:
    """Write the observations and action masks of as many seats as fit, from `first_seat` on."""
    rules, seats = state.rules[0], state.seats
    games, height, width, channels = state.scenery.shape
    size = height * width * channels
    scenery = state.scenery.reshape(games, size)
    out = observations.reshape(games, masks.shape[1], size)
    for index in range(np.uint32(first), np.uint32(last)):
        for number in range(np.uint32(masks.shape[1])):
            seat, own_rank = seats[index, first_seat + number], first_seat + number + 1
            if rules.in_place and seat.turns and not rules.local:
                out[index, number, seat.painted * channels + AGENT] = 0
            else:
                for byte in range(size):
                    out[index, number, byte] = scenery[index, byte]
                if rules.local:
                    _hide(observations[index, number], state.games[index], seat, rules.view_radius)
                out[index, number, seat.goal * channels + GOAL] = 1
                out[index, number, seat.start * channels + START] = 1
            seat.painted, here = seat.position, seat.position * channels
            out[index, number, here + AGENT] = 1
            for action in range(STAY):
                masks[index, number, action] = scenery[index, np.uint32(here + action)] == 0
            for action in range(STAY, masks.shape[2]):
                masks[index, number, action] = 1
            if channels == SOLO_CHANNELS:
                continue
            out[index, number, here + RANK] = own_rank
            for rank in range(1, seats.shape[1] + 1):
                other = seats[index, rank - 1]
                there = other.position * channels
                in_maze = other.active or other.truncated
                if rank != own_rank and in_maze and out[index, number, there + VISIBLE]:
                    out[index, number, there + OTHERS] = rank
                    out[index, number, other.goal * channels + OTHER_GOALS] = rank


@kernel
def _hide(observation: Array, game: np.record, seat: np.record, radius: int) -> None:
    """Blank all of the maze but the square around the agent. The padding stays."""
    height, width, channels = observation.shape
    rows = observation.reshape(height, width * channels)
    here_row, here_col = divmod(seat.position, width)
    end = game.width * channels
    for row in range(game.height):
        if abs(row - here_row) > radius:
            rows[row, :end] = 0
        else:
            rows[row, : max(0, here_col - radius) * channels] = 0
            rows[row, (here_col + radius + 1) * channels : end] = 0


@kernel
def play(arrays: Arrays, actions: Array, observations: Array, masks: Array) -> None:
    """Play a turn of every game and paint. It has no generator in it, so it compiles quickly."""
    state = State(*arrays)
    first = int(np.int64(0))  # a plain 0 would compile both kernels again, for that constant
    advance(state, actions, first, len(masks))
    paint(state, observations, masks, first, len(masks), first)


@kernel
def step(
    arrays: Arrays,
    blueprints: Array,
    varied: bool | None,
    actions: Array,
    observations: Array,
    masks: Array,
    first: int,
    last: int,
) -> None:
    """Play a turn and paint. Games that were over get a new maze instead."""
    state = State(*arrays)
    waiting = first
    for index in range(first, last):
        game = state.games[index]
        if game.over:
            advance(state, actions, waiting, index)
            choice, tiles, ends = generate(blueprints, game.key, game.draws, varied)
            game.draws += 1
            load(state, index, tiles, ends, blueprints[choice].max_turns)
            waiting = index + 1
    advance(state, actions, waiting, last)
    paint(state, observations, masks, first, last, int(np.int64(0)))
