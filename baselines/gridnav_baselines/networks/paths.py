"""The search that is built into the planner: cheapest paths, with a gradient."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
import torch
from torch import Tensor

import gridnav
from gridnav_baselines.networks.base import Array

_Function = TypeVar("_Function", bound=Callable[..., Any])
_OFFSETS = tuple(gridnav.MOVES.values())


def kernel(function: _Function) -> _Function:
    """Compile with Numba, and cache on disk if some folder can be written to."""
    try:
        return cast(_Function, numba.njit(cache=True)(function))
    except RuntimeError:
        return cast(_Function, numba.njit(function))


@kernel
def _dijkstra(costs: Array, width: int, goal: int, total: Array, move: Array, order: Array) -> None:
    """Fill each position's least cost to the goal, its first move, and the order of settling."""
    count = len(costs)
    total[:] = np.inf
    total[goal] = 0
    # A binary heap of the frontier, with each position's slot in it; -1 before it is reached.
    heap, slots = np.empty(count, np.int32), np.full(count, -1, np.int32)
    heap[0], slots[goal], size = goal, 0, 1
    for settled in range(count):
        position = order[settled] = heap[0]
        size -= 1
        _sink(heap, slots, total, size)
        for action, (down, right) in enumerate(_OFFSETS):
            source = position - (down * width + right)
            if not 0 <= source < count or (right != 0 and source // width != position // width):
                continue
            through = total[position] + costs[source, action]
            if slots[source] < 0 or through < total[source]:
                total[source], move[source] = through, action
                if slots[source] < 0:
                    slots[source], size = size, size + 1
                _lift(heap, slots, total, source)


@kernel
def _sink(heap: Array, slots: Array, total: Array, size: int) -> None:
    """Fill the heap's empty top with the entry just past its end."""
    position, slot = heap[size], 0
    while 2 * slot + 1 < size:
        child = 2 * slot + 1
        if child + 1 < size and total[heap[child + 1]] < total[heap[child]]:
            child += 1
        if total[heap[child]] >= total[position]:
            break
        heap[slot] = heap[child]
        slots[heap[slot]] = slot
        slot = child
    heap[slot], slots[position] = position, slot


@kernel
def _lift(heap: Array, slots: Array, total: Array, position: int) -> None:
    """Move up a position whose total has fallen."""
    slot = slots[position]
    while slot > 0 and total[heap[(slot - 1) // 2]] > total[position]:
        heap[slot] = heap[(slot - 1) // 2]
        slots[heap[slot]] = slot
        slot = (slot - 1) // 2
    heap[slot], slots[position] = position, slot


@kernel
def _solve(costs: Array, width: int, goals: Array) -> tuple[Array, Array, Array]:
    total = np.empty(costs.shape[:2])
    move, order = np.zeros(costs.shape[:2], np.int32), np.empty(costs.shape[:2], np.int32)
    for maze in range(len(costs)):
        _dijkstra(costs[maze], width, goals[maze], total[maze], move[maze], order[maze])
    return total, move, order


@kernel
def _spread(gradient: Array, width: int, move: Array, order: Array) -> Array:
    """A move's gradient is the sum over the positions whose cheapest path takes it."""
    by_move = np.zeros((*gradient.shape, 4))
    for maze in range(len(gradient)):
        flow = gradient[maze].copy()
        for position in order[maze, :0:-1]:
            action = move[maze, position]
            by_move[maze, position, action] = flow[position]
            down, right = _OFFSETS[action]
            flow[position + down * width + right] += flow[position]
    return by_move


class _CostToGo(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, costs: Tensor, goal_planes: Tensor) -> Tensor:
        mazes, height, width, _ = costs.shape
        goals = goal_planes.flatten(1).argmax(1).cpu().numpy()
        flat = costs.detach().reshape(mazes, -1, 4).contiguous().cpu().numpy()
        total, *ctx.tree = _solve(flat, width, goals)
        return torch.from_numpy(total).view(mazes, height, width).to(costs.device)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        flat = gradient.flatten(1).contiguous().cpu().numpy()
        by_move = torch.from_numpy(_spread(flat, gradient.shape[2], *ctx.tree))
        return by_move.view(*gradient.shape, 4).to(gradient.device), None


def move_totals(costs: Tensor, goal_planes: Tensor) -> Tensor:
    """For each position and move, its cost plus the least cost to the goal from where it aims.

    `costs` is (mazes, height, width, 4) and positive. The search knows nothing of walls: any move
    goes through, at its cost. A move off the grid aims at where it began.
    """
    costs = costs.double()
    total = _CostToGo.apply(costs, goal_planes)  # type: ignore[no-untyped-call]
    rim = torch.nn.functional.pad(total, (1, 1, 1, 1), mode="replicate")
    aims = rim[:, :-2, 1:-1], rim[:, 2:, 1:-1], rim[:, 1:-1, :-2], rim[:, 1:-1, 2:]
    return costs + torch.stack(aims, dim=-1)
