"""The replies of maze-lm-base: a random walk from a random cell, then a route that aims at nothing.

    <think>
    Goal: (5,5)
    (1,3): (1,5) LEFT (1,3) seen (1,1) RIGHT (3,1) UP start (5,1) UP
    </think>
    Route: (3,1) UP, UP, (1,1) RIGHT, RIGHT,

The walk notes each new cell with its way back. The route follows those notes where it meets them,
so it leads to the cell where the walk began. Only the line that names the goal depends on the goal.
"""

import random
from collections.abc import Collection
from typing import Literal, get_args

import gridnav
from llm_adapter.maze_lm import traces
from llm_adapter.maze_lm.traces import Position, Step

Skill = Literal["goal", "walk", "seen", "start", "notes"]
SKILLS: tuple[Skill, ...] = get_args(Skill)
START = " start"
# The share of replies that name the goal, the most steps of a walk, and the most steps of a route
# that follow no note. If all named the goal, the walk's first cell would be drawn from a state that
# needs no knowledge of the maze, and RL would take far longer to tie it to the goal.
_USUAL = 1 / 3, 100, 12
_SHORT = 1, 4, 2


def goal_text(cell: Position) -> str:
    """The line that names the goal."""
    return f"\nGoal: ({cell[0]},{cell[1]})"


def seen_text(cell: Position) -> str:
    """A step of the walk to a cell where it has been."""
    return f" ({cell[0]},{cell[1]}) seen"


def reply(
    maze: gridnav.Maze,
    draws: random.Random,
    skills: Collection[Skill] = SKILLS,
    *,
    short: bool = False,
) -> str:
    """A whole reply that shows these skills. A `short` one always names the goal, if it can."""
    (start,), ways = maze.starts, traces.passages(maze)
    naming, longest_walk, longest_wandering = _SHORT if short else _USUAL
    names_goal = draws.random() < naming and "goal" in skills
    words = [traces.OPENING, goal_text(maze.goals[0]) * names_goal]
    origin, notes = None, dict[Position, Step]()
    if "walk" in skills:
        origin = cell = behind = draws.choice(list(ways))
        words.append(traces.expanded_text(origin))
        for _ in range(int(draws.triangular(1, longest_walk, 1))):
            step = _onward(ways[cell], behind, draws)
            behind, cell = cell, step.cell
            new = cell != origin and cell not in notes
            words.append(
                traces.found_text(step) if new or "seen" not in skills else seen_text(cell)
            )
            if new:
                notes[cell] = step
                words.append(START * (cell == start and "start" in skills))
    if words[-1] == START and draws.random() < 0.5:  # a walk may end on either side of the mark
        words.pop()
    words.append(traces.CLOSING)
    cell = behind = start
    wandering = draws.randint(1, longest_wandering)
    while wandering:
        if cell in notes and "notes" in skills:
            step = notes[cell]
        else:
            step, wandering = _onward(ways[cell], behind, draws).reverse, wandering - 1
        words.append(traces.route_text(step))
        behind, cell = cell, step.target
        if cell == origin and "notes" in skills:
            break
    return "".join(words)


def _onward(ways: list[Step], behind: Position, draws: random.Random) -> Step:
    """A random neighbour, with its way back. It is the cell behind only in a dead end."""
    return draws.choice([step for step in ways if step.cell != behind] or ways)
