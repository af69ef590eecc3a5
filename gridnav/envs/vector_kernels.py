"""The vector env's kernels. They fill in all that a step returns, so that threads share it all."""

import numba
import numpy as np

from gridnav.envs import engine
from gridnav.envs.scores import SCORES
from gridnav.maze.kernel import Array, kernel, threaded_kernel
from gridnav.maze.rng import below, open_draw

# For each game: the reward and then SCORES; terminated and truncated; the optimal steps.
Results = tuple[Array, Array, Array]


def blank_results(games: int) -> Results:
    """New arrays for `report` to fill."""
    return np.empty((1 + len(SCORES), games)), np.empty((2, games), bool), np.empty(games, np.int64)


@kernel
def all_below(actions: Array, count: int) -> bool:
    """Whether every action is from 0 to `count` - 1."""
    fine = True
    for action in actions.ravel():
        fine &= (action >= 0) & (action < count)
    return fine


@kernel
def report(seats: Array, results: Results, first: int, last: int) -> None:
    """Copy out how each game's last turn went."""
    numbers, flags, optimal_steps = results
    for index in range(first, last):
        seat = seats[index, 0]
        values = (
            *(seat.reward, seat.reached_goal, seat.path_efficiency),
            *(seat.progress_metric, seat.invalid_move_rate, seat.score, seat.optimal),
        )
        for row, value in enumerate(values):
            numbers[row, index] = value
        flags[0, index], flags[1, index] = seat.terminated, seat.truncated
        optimal_steps[index] = seat.optimal_steps


@kernel
def restart(arrays: engine.Arrays, chosen: Array, group: int) -> None:
    """Begin an episode in each chosen game: its group's first game's maze, from a random start."""
    _, games, seats, scenery, distance = arrays
    walls = scenery.reshape(len(games), -1)
    for index in np.flatnonzero(chosen):
        first = index - index % group
        game, dealt, seat = games[index], games[first], seats[index, 0]
        game.height, game.width, game.max_turns = dealt.height, dealt.width, dealt.max_turns
        game.turn, game.over, seat.goal = 0, False, seats[first, 0].goal
        for byte in range(walls.shape[1]):
            walls[index, byte] = walls[first, byte]
        for position in range(distance.shape[2]):
            distance[index, 0, position] = distance[first, 0, position]
        starts = np.flatnonzero(distance[index, 0] > 0)
        dealt.restarts += 1  # counted below 0, apart from the draws of mazes
        seat.start = starts[below(open_draw(dealt.key, -1 - dealt.restarts), len(starts))]
        engine.begin(seat, distance[index, 0], scenery.shape[2])


@threaded_kernel
def step_on_threads(
    arrays: engine.Arrays,
    blueprints: Array,
    varied: bool | None,
    actions: Array,
    observations: Array,
    masks: Array,
    results: Results,
    threads: int,
) -> None:
    """`engine.step` and `report`, with an equal share of the games for each thread."""
    # A parallel loop can capture arrays, but no tuple of them.
    rules, games, seats, scenery, distance = arrays
    numbers, flags, optimal_steps = results
    for thread in numba.prange(threads):
        share = int(np.int64(thread))  # unsigned, it would make floats of the sums below
        first, last = len(games) * share // threads, len(games) * (share + 1) // threads
        own = rules, games, seats, scenery, distance
        engine.step(own, blueprints, varied, actions, observations, masks, first, last)
        report(seats, (numbers, flags, optimal_steps), first, last)
