"""gridnav's side of each benchmark."""

import itertools
import time
from collections.abc import Callable

import gymnasium
import numpy as np
from timing import main, parallel_env_rate, rate, single_env_rate

import gridnav
from gridnav.maze.generator import GENERATORS
from gridnav.maze.suites import Dealer, Recipe

ENVS = 1024


def single() -> float:
    return single_env_rate(gymnasium.make("gridnav/Hard-v0"), 4)


def _stepping(threads: int, copy: bool = True) -> Callable[[], int]:
    envs = gymnasium.make_vec("gridnav/Hard-v0", num_envs=ENVS, threads=threads, copy=copy)
    envs.reset(seed=0)
    actions = np.random.default_rng(0).integers(0, 4, (101, ENVS))

    def work() -> int:
        resets = 0
        for row in actions:
            _, _, terminated, truncated, _ = envs.step(row)
            resets += np.count_nonzero(terminated) + np.count_nonzero(truncated)
        return actions.size - resets  # a call that only resets an env is no step of it

    return work


def vector() -> float:
    return rate(_stepping(1))


def in_place() -> float:
    return rate(_stepping(1, copy=False))


def bandwidth() -> float:
    """Bytes a second of a plain copy of one step's observations."""
    source, target = np.ones((2, ENVS, 13, 13, 8), np.uint8)
    return rate(lambda: np.copyto(target, source) or source.nbytes)


def threads() -> list[float]:
    return [rate(_stepping(count), time.perf_counter) for count in (1, 2)]


def generation(generator: str = "backtracker") -> float:
    recipe = Recipe.parse({"maze_sizes": "6", "split": "all", "generator": generator})
    dealer = Dealer(recipe)
    key, draws = np.uint64(0), itertools.count()
    return rate(lambda: len([dealer.draw(key, next(draws)) for _ in range(1000)]))


def generators() -> dict[str, tuple[float, float]]:
    """6x6 mazes a second, and the mean seconds for a 512x512 maze of the test split."""
    figures = {}
    for name in GENERATORS:
        small, began = generation(name), time.process_time()
        gridnav.suite(5, maze_sizes="512", generator=name)
        figures[name] = small, (time.process_time() - began) / 5
    return figures


def corridor() -> float:
    """Seconds to find that `wilson` has only two mazes on one long corridor."""
    gridnav.suite(1, generator="wilson")
    began = time.process_time()
    assert len(gridnav.suite(200, maze_sizes="1x512", generator="wilson", split="all")) == 2
    return time.process_time() - began


def twins() -> list[tuple[str, str, int, int, float]]:
    """Seconds for 50 pairs of each size and depth, with the trial that shows that it holds them."""
    gridnav.twins(1, depth=3, tier="5")
    gridnav.twins(1, depth=4, kind="goal", tier="5")
    suites = [
        *(("wall", "hard", depth, 0) for depth in (3, 7, 15)),
        *(("wall", "16x16", 63, 0), ("wall", "32x32", 63, 0), ("wall", "hard", 15, 2)),
        *(("goal", "hard", depth, 0) for depth in (8, 16, 24)),
        *(("goal", "12x12", 64, 0), ("goal", "24x24", 256, 0), ("goal", "8x8", 16, 2)),
    ]
    figures = []
    for kind, tier, depth, forks in suites:
        began = time.process_time()
        assert len(gridnav.twins(50, depth=depth, kind=kind, forks=forks, tier=tier)) == 50
        figures.append((kind, tier, depth, forks, time.process_time() - began))
    return figures


def suite() -> float:
    return rate(lambda: len(gridnav.suite(10_000, maze_sizes="6", split="all")))


def team() -> float:
    return parallel_env_rate(gridnav.parallel_env(maze_sizes="6", num_agents=8))


def large() -> float:
    """Seconds for the slowest of 20 mazes."""
    gridnav.suite(1)
    seconds = []
    for seed in range(20):
        began = time.process_time()
        gridnav.suite(1, seed=seed, maze_sizes="128")
        seconds.append(time.process_time() - began)
    return max(seconds)


def cooperative() -> dict[str, float]:
    gridnav.evaluate("cooperative", gridnav.MazeTask(episodes=20, num_agents=4))
    task, began = gridnav.MazeTask("16", episodes=50, num_agents=32), time.process_time()
    row = gridnav.evaluate("cooperative", task).summary()
    return row | {"seconds": (time.process_time() - began) / len(task)}


def first_step() -> None:
    env = gymnasium.make("gridnav/Hard-v0")
    env.reset(seed=0)
    env.step(0)


main(
    single,
    vector,
    in_place,
    bandwidth,
    threads,
    generation,
    generators,
    corridor,
    twins,
    suite,
    team,
    large,
    cooperative,
    first_step,
)
