"""Jumanji's Maze on 13x13 tiles, compiled and vectorised by JAX."""

from typing import Any

import jax
from jumanji.environments.routing.maze import Maze
from jumanji.environments.routing.maze.generator import RandomGenerator
from timing import main, rate

ENVS, TURNS = 1024, 100
ENV = Maze(RandomGenerator(13, 13), time_limit=TURNS)
KEYS = jax.random.split(jax.random.PRNGKey(0), ENVS)


def _rate(function: Any, units: int, *arguments: Any) -> float:
    compiled = jax.jit(function)

    def work() -> int:
        jax.block_until_ready(compiled(*arguments))
        return units

    return rate(work)


def generation() -> float:
    """The better of a batch at once and one after another in a compiled loop."""
    ways = jax.vmap(ENV.reset), lambda keys: jax.lax.map(ENV.reset, keys)
    return max(_rate(way, ENVS, KEYS) for way in ways)


def vector() -> float:
    """Its bare step, and one reset every 100. Its own autoreset would generate at every step."""
    step, (states, _) = jax.vmap(ENV.step), jax.vmap(ENV.reset)(KEYS)
    actions = jax.random.randint(KEYS[0], (TURNS, ENVS), 0, 4)
    stepping = max(
        _rate(step, ENVS, states, actions[0]),
        _rate(lambda *rollout: jax.lax.scan(step, *rollout), actions.size, states, actions),
    )
    return 1 / (1 / stepping + 1 / (TURNS * generation()))


main(generation, vector)
