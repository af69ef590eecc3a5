"""How a reply in maze-lm-base's format explores its maze."""

import re

import gridnav
from llm_adapter.maze_lm import traces

_STEP = re.compile(r"\((\d{1,4}),(\d{1,4})\)(?::| [a-zA-Z])")


def habits(maze: gridnav.Maze, reply: str) -> dict[str, float]:
    """Measures of the reply's walk. One that the walk gives no occasion for is left out."""
    trace = reply.partition(traces.CLOSING)[0]
    walk = [(int(row), int(col)) for row, col in _STEP.findall(trace)]
    if not walk:
        return {}
    (start,), ways = maze.starts, traces.passages(maze)
    seen, legal, choices = {walk[0]}, [], []
    for behind, here, there in zip([None, *walk], walk, walk[1:], strict=False):
        around = {step.cell for step in ways.get(here, ())}
        legal.append(there in around)
        if (around - {behind}) & seen and around - seen:
            choices.append(there not in seen)
        seen.add(there)
    found: dict[str, float] = {
        "begins_at_goal": walk[0] == maze.goals[0],
        "walk_steps": len(legal),
        "repeated_steps": len(walk) - len(seen),
        "meets_start": start in seen,
    }
    if start in seen:
        found["stops_at_start"] = walk.index(start) == len(walk) - 1
    for name, values in (("legal_steps", legal), ("prefers_new", choices)):
        if values:
            found[name] = sum(values) / len(values)
    return found
