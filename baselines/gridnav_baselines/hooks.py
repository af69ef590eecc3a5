"""Reading and replacing a recurrent network's state."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
import torch

import gridnav
from gridnav_baselines.network_policy import NetworkPolicy
from gridnav_baselines.networks.base import Array


def run_with_hook(
    agent: str | gridnav.Policy, maze: gridnav.Maze, hook: Callable[[int, Array], Any] | None = None
) -> Array:
    """Run a recurrent network on a maze, and read or replace its state after each iteration.

    The network iterates as in play. For a fixed number of iterations, add `iterations=N` to the
    agent's spec.

    Args:
        agent: A policy or a spec whose network is of kind `latch` or `conv`, such as `ppo-sparse`.
        maze: A maze for one agent.
        hook: Gets the iteration's number, from 1, and a copy of the state as a NumPy array. The
            state is (height, width, channels), over tiles for `latch`, and over cells for `conv`.
            If the hook returns an array, the network goes on from that state.

    Returns:
        The logits of the four moves on each tile, as (height, width, 4).

    Raises:
        GridnavError: If the agent has no such network, or the hook returns another shape.

    Examples:
        >>> (maze,) = gridnav.suite(1, maze_sizes="hard", split="val")
        >>> states = []
        >>> logits = gridnav_baselines.run_with_hook(
        ...     "ppo-sparse,iterations=60", maze, lambda iteration, state: states.append(state)
        ... )
        >>> len(states), states[0].shape[:2], logits.shape
        (60, (13, 13), (13, 13, 4))
    """
    policy = gridnav.make_policy(agent) if isinstance(agent, str) else agent
    if not isinstance(policy, NetworkPolicy):
        raise gridnav.GridnavError("only recurrent networks, of kind latch or conv, have a state")
    observation = gymnasium.make("gridnav/Maze-v0", mazes=[maze]).reset()[0]
    iterations = 0

    def visit(state: torch.Tensor) -> torch.Tensor:
        nonlocal iterations
        iterations += 1
        if hook is None or (new := hook(iterations, state.numpy().copy())) is None:
            return state.clone()
        if np.shape(new) != state.shape:
            raise gridnav.GridnavError(
                f"the hook must return None or a state of shape {tuple(state.shape)}, "
                f"not {np.shape(new)}"
            )
        return torch.from_numpy(np.array(new, np.float32))

    with torch.no_grad():
        logits = policy.network.visiting(torch.from_numpy(observation), visit)
    return logits.view(*maze.walls.shape, 4).numpy()
