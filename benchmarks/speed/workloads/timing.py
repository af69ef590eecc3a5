"""How every workload is timed. It runs in the peers' environments too, so it needs no library."""

import itertools
import json
import random
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

ROUNDS, ROUND_SECONDS = 5, 1.0


def rate(work: Callable[[], int], clock: Callable[[], float] = time.process_time) -> float:
    """Units a second in the best of several rounds, after a warm-up. `work` returns its units."""
    work()
    rates = []
    for _ in range(ROUNDS):
        units, began = 0, clock()
        while clock() - began < ROUND_SECONDS:
            units += work()
        rates.append(units / (clock() - began))
    return max(rates)


def random_actions(count: int) -> Iterator[int]:
    """Endless actions, drawn beforehand so that drawing them isn't timed."""
    return itertools.cycle(random.Random(0).choices(range(count), k=100_003))


def single_env_rate(env: Any, actions: int) -> float:
    """Steps a CPU-second of a Gymnasium env."""
    env.reset(seed=0)
    stream = random_actions(actions)

    def work() -> int:
        for action in itertools.islice(stream, 1000):
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return 1000

    return rate(work)


def parallel_env_rate(env: Any) -> float:
    """Agent steps a CPU-second of a PettingZoo parallel env with five actions."""
    env.reset(seed=0)
    stream = random_actions(5)

    def work() -> int:
        steps = 0
        while env.agents:
            steps += len(env.agents)
            env.step(dict(zip(env.agents, stream, strict=False)))
        env.reset()
        return steps

    return rate(work)


def main(*workloads: Callable[[], Any]) -> None:
    """Run the workload that the command line names, and print its result as the last line."""
    by_name = {workload.__name__: workload for workload in workloads}
    print(json.dumps(by_name[sys.argv[1]]()))
