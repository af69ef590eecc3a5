"""maze-lm's replies: a breadth-first search from the goal, then the route from the start.

    <think>
    (5,5): (3,5) DOWN (5,3) RIGHT
    (3,5): (1,5) DOWN
    </think>
    Route: (1,5) DOWN, DOWN, (3,5) DOWN, DOWN,

A line of the trace expands one cell. It lists the neighbours that are new, each with its way back.
Positions are tiles, and neighbouring cells are two tiles apart.
"""

import functools
import itertools
import random
import re
from collections.abc import Sequence
from typing import NamedTuple

import gridnav

Position = tuple[int, int]

OPENING, CLOSING = "<think>", "\n</think>\nRoute:"
_BACK = {"UP": "DOWN", "DOWN": "UP", "LEFT": "RIGHT", "RIGHT": "LEFT"}
_CELL = r"\((\d{1,4}),(\d{1,4})\)"
_FOUND = re.compile(rf" {_CELL} ({'|'.join(gridnav.MOVES)})")
_LINE = re.compile(rf"{_CELL}:((?:{_FOUND.pattern})*)")
_LONGEST_RANDOM_ROUTE = 24  # cells


class Step(NamedTuple):
    """A cell, and the move that leads from it toward the goal."""

    cell: Position
    move: str

    @property
    def target(self) -> Position:
        """The cell that the move leads to."""
        down, right = gridnav.MOVES[self.move]
        return self.cell[0] + 2 * down, self.cell[1] + 2 * right

    @property
    def reverse(self) -> "Step":
        """The same passage, the other way."""
        return Step(self.target, _BACK[self.move])


Trace = list[tuple[Position, list[Step]]]  # each expanded cell, and what was found from it


def expanded_text(cell: Position) -> str:
    """The start of a line of the trace."""
    return f"\n({cell[0]},{cell[1]}):"


def found_text(step: Step) -> str:
    """A cell that was found, in a line of the trace."""
    return f" ({step.cell[0]},{step.cell[1]}) {step.move}"


def route_text(step: Step) -> str:
    """The two tile moves from one cell of the route to the next."""
    return f"{found_text(step)}, {step.move},"


def reply_text(trace: Trace, route: Sequence[Step]) -> str:
    """A whole reply."""
    lines = (expanded_text(cell) + "".join(map(found_text, found)) for cell, found in trace)
    return "".join([OPENING, *lines, CLOSING, *map(route_text, route)])


def has_one_route_of_cells(maze: gridnav.Maze) -> bool:
    """Whether the maze is a grid of cells, with one start and one goal that are both cells."""
    ends = (*maze.starts, *maze.goals)
    return maze.has_cells and len(ends) == 2 and all(row % 2 and col % 2 for row, col in ends)


def passages(maze: gridnav.Maze) -> dict[Position, list[Step]]:
    """For each cell, the cells that are open from it, each with its way back."""
    blocked = maze.wall_channels("cell")
    return {
        cell: list(itertools.compress(steps, is_open))
        for (cell, steps), is_open in zip(
            _neighbours(*blocked.shape[:2]).items(),
            (blocked == 0).reshape(-1, 4).tolist(),
            strict=True,
        )
    }


@functools.lru_cache(maxsize=16)
def _neighbours(rows: int, cols: int) -> dict[Position, list[Step]]:
    cells = itertools.product(range(1, 2 * rows, 2), range(1, 2 * cols, 2))
    return {cell: [Step(cell, move).reverse for move in gridnav.MOVES] for cell in cells}


def search(maze: gridnav.Maze) -> tuple[Trace, list[Step]]:
    """A breadth-first search from the goal that stops at the start, and the route that it finds."""
    (start,), (goal,) = maze.starts, maze.goals
    trace: Trace = []
    neighbours = passages(maze)
    queue, ways = [goal], dict[Position, Step]()
    for cell in queue:
        trace.append((cell, []))
        for step in neighbours[cell]:
            if step.cell != goal and step.cell not in ways and start not in ways:
                ways[step.cell] = step
                queue.append(step.cell)
                trace[-1][1].append(step)
        if start in ways:
            break
    route = [ways[start]]
    while route[-1].target != goal:
        route.append(ways[route[-1].target])
    return trace, route


def random_reply(maze: gridnav.Maze, draws: random.Random) -> tuple[Trace, list[Step]]:
    """The format alone: a trace of random cells, and a random walk that ignores the walls."""
    cells = list(passages(maze))
    steps = [Step(cell, move) for cell in cells for move in gridnav.MOVES]
    steps = [step for step in steps if step.target in cells]
    trace = [
        (draws.choice(cells), draws.sample(steps, draws.randrange(3)))
        for _ in range(draws.randint(1, len(cells)))
    ]
    route, cell = [], maze.starts[0]
    for _ in range(draws.randint(1, _LONGEST_RANDOM_ROUTE)):
        route.append(draws.choice([step for step in steps if step.cell == cell]))
        cell = route[-1].target
    return trace, route


def trace_fault(maze: gridnav.Maze, reply: str) -> str | None:
    """Check whether a reply in maze-lm's format holds a valid search of the maze.

    A valid search starts at the goal and ends when it finds the start. It expands only cells that
    it has found, each once. For each, it lists exactly the open neighbours that are new, with the
    right way back. The order is free, so a depth-first search is valid too. The route is not read.

    Args:
        maze: The maze, with the start that the model was shown.
        reply: The model's whole reply.

    Returns:
        None if the search is valid, or else its first fault in words.

    Raises:
        GridnavError: If the maze has several agents, or is not a grid of cells.

    Examples:
        >>> maze = gridnav.suite(1, maze_sizes="easy")[0]
        >>> llm_adapter.trace_fault(maze, "<think>\\n</think>\\nRoute: DOWN")
        "the search doesn't find the start"
    """
    if not has_one_route_of_cells(maze):
        raise gridnav.GridnavError("a trace describes the search of one agent in a maze of cells")
    (start,), (goal,) = maze.starts, maze.goals
    known, waiting, neighbours = {goal}, {goal}, passages(maze)
    for line in reply.partition(OPENING)[2].partition("</think>")[0].strip().splitlines():
        if start in known:
            return "the search goes on after it has found the start"
        if not (parts := _LINE.fullmatch(line.strip())):
            return f"the line {line!r:.80} is no step of a search"
        cell = int(parts[1]), int(parts[2])
        if cell not in waiting:
            return f"{cell} is expanded " + ("twice" if cell in known else "before it is found")
        waiting.remove(cell)
        new = [step for step in neighbours[cell] if step.cell not in known]
        for row, col, move in _FOUND.findall(parts[3]):
            if (step := Step((int(row), int(col)), move)) not in new:
                return f"{step.cell} is no new neighbour of {cell} with the way back {move}"
            new.remove(step)
            known.add(step.cell)
            waiting.add(step.cell)
        if new and start not in known:
            return f"{new[0].cell} is missed when {cell} is expanded"
    return None if start in known else "the search doesn't find the start"
